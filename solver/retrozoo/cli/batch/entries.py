"""Finding the positions in a file: each line of a list, a cell of each row, or a JSON field."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import TypeAlias

from retrozoo.cli.batch.diagrams import with_following
from retrozoo.cli.batch.layout import HEADINGS, Layout, skip_heading
from retrozoo.cli.batch.lines import LONGEST_LINE, Lines
from retrozoo.cli.batch.rows import (
    BLANKS,
    is_empty,
    line_too_long,
    looks_like_comment,
    no_position_in,
    read_row,
    without_remark,
)
from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.games.parse import Reading

Entry: TypeAlias = tuple[int, str | InvalidInputError]  # after its line's number

_NO_DELIMITER = "\x1f"  # the csv module needs one
_MOST_COMMENTS = 1000  # lines above the first JSON object


def read_entries(lines: Lines, column: str | None, reading: Reading) -> Iterator[Entry]:
    """The text of each position. `column` is a heading, or a number from 1.

    Sheets and lists get mixed, so each line is judged by itself. One with a quote or the delimiter
    is a row, and is never a comment. One with a slash is a whole position. Any other may begin a
    diagram.
    """
    layout = Layout() if (is_json := _is_json(lines)) else skip_heading(lines, column, reading)
    for number, line in lines:
        if len(line) > LONGEST_LINE:
            yield number, line_too_long()
        elif is_empty(text := line.strip(BLANKS)):
            continue
        elif is_json and not looks_like_comment(text):
            yield number, _field(text, column)
        elif text[0] == '"' or (layout.delimiter and (layout.delimiter in line or '"' in line)):
            if any(cells := _row(line, layout, lines)):
                yield number, _cell(cells, layout.column)
        elif looks_like_comment(text):
            continue
        elif "/" in text and text[0].isascii():
            yield number, without_remark(text).rstrip(",;")
        else:
            yield number, _cell([with_following(without_remark(text), lines)], layout.column)


def _is_json(lines: Lines) -> bool:
    """Whether the file is JSON Lines, as `export` and `probe --batch --json` write them."""
    taken, text = [], ""
    for line in islice(lines, _MOST_COMMENTS):
        taken.append(line)
        if (text := line[1].strip(BLANKS)) and not looks_like_comment(text):
            break
    lines.put_back(taken)
    if re.match(r'\[\s*(?:$|\{|"[^"]*"\s*[],])', text):
        raise InvalidInputError("the file is a JSON array; give one position or one object a line")
    return bool(re.match(r'\{\s*"', text))


def _field(line: str, key: str | None) -> str | InvalidInputError:
    try:
        fields = {name.lower(): value for name, value in json.loads(line).items()}
    except (ValueError, RecursionError, AttributeError):
        return InvalidInputError(f"{quote(line, 60)} is no JSON object; each line must be one")
    names = [key.lower()] if key else HEADINGS
    if text := next((fields[name] for name in names if isinstance(fields.get(name), str)), ""):
        return text
    return InvalidInputError(f"the object has no text under {quote(names[0])}")


def _row(line: str, layout: Layout, lines: Lines) -> list[str]:
    """In a list with no header, quotes around several positions are not those of one cell."""
    cells, taken = read_row(line, layout.delimiter or _NO_DELIMITER, lines)
    if len(cells) != 1 or layout.has_header:
        return cells
    if line.count("/") >= 2 and any(text.count("/") >= 2 for _, text in taken):
        lines.put_back(taken)
        return [line.strip(BLANKS)]
    text = cells[0] if taken else without_remark(cells[0]).rstrip(",;")
    return [text] if text and not looks_like_comment(text) else []


def _cell(cells: list[str], column: int) -> str | InvalidInputError:
    if column < len(cells) and cells[column]:
        return cells[column]
    if len(cells) == 1 and ("/" in cells[0] or "\n" in cells[0]):  # it lacks the cells before it
        return cells[0]
    return no_position_in(column)
