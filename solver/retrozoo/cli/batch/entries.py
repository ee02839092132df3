"""Finding the positions in a file: a plain list, or one column of a CSV or TSV.

The first line with a position on it shows the delimiter and the column. What stands above it is a
title and a header, or else lines that are wrong.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

from retrozoo.cli.batch.lines import LONGEST_LINE, Line, Lines
from retrozoo.cli.output import note
from retrozoo.core.errors import InvalidInputError, quote, unknown_name
from retrozoo.games.detect import lines_from
from retrozoo.games.parse import game_named, parse_position

Entry: TypeAlias = tuple[int, str | InvalidInputError]  # after its line's number

_DELIMITERS = "\t;,"
_HEADINGS = ("position", "positions", "fen", "sfen", "pos", "board", "局面")
_BLANKS = " \t\u00a0\u3000\ufeff\u200b\x0c\x1a"
_COMMENT = re.compile(r'"?(?:#(?![0-9]+"?[\t;,])|//|```)')  # but #12 may be a row's name
_REMARK = re.compile(r"\s(?:#|//).*")
_MOST_ABOVE = 30  # lines of title and header
_TALLEST_ROW = 100  # lines of a row with line breaks in its cells


class _Layout(NamedTuple):
    delimiter: str = ""  # none in a plain list
    column: int = 0


def read_entries(lines: Lines, column: str | None, notation: str | None) -> Iterator[Entry]:
    """The text of each position. `column` is a heading, or a number from 1."""
    layout = _skip_heading(lines, column, notation)
    for number, line in lines:
        if len(line) > LONGEST_LINE:
            limit = f"the line is over {LONGEST_LINE:,} characters, the limit"
            yield number, InvalidInputError(limit)
        elif _is_ignored(text := line.strip(_BLANKS)):
            continue
        elif layout.delimiter and (layout.delimiter in line or '"' in line):
            if any(cells := _row(line, layout.delimiter, lines)[0]):
                yield number, _cell(cells, layout.column)
        elif "/" in text:
            yield number, _without_remark(text).rstrip(",;")
        else:
            yield number, _with_following(text, lines)


def _is_ignored(text: str) -> bool:
    return not text.strip(',;"\t ') or (text[0] in '#/`"' and bool(_COMMENT.match(text)))


def _without_remark(text: str) -> str:
    return _REMARK.sub("", text).rstrip() if "#" in text or "//" in text else text


def _cell(cells: list[str], column: int) -> str | InvalidInputError:
    if len(cells) == 1 or (column < len(cells) and cells[column]):
        return cells[column if len(cells) > 1 else 0]
    return InvalidInputError(f"column {column + 1}, where the positions are, is empty")


def _row(line: str, delimiter: str, lines: Lines) -> tuple[list[str], list[Line]]:
    """A row's cells, and the further lines that a quoted one takes. A stray quote takes none."""
    if line.count('"') % 2 == 0:
        return _split(line, delimiter), []
    taken: list[Line] = []

    def source() -> Iterator[str]:
        yield line + "\n"
        for following in islice(lines, _TALLEST_ROW):
            taken.append(following)
            yield following[1] + "\n"

    try:
        cells = next(csv.reader(source(), delimiter=delimiter, strict=True))
        if not any(cell.count("/") >= 3 and "\n" in cell for cell in cells):
            return [cell.strip(_BLANKS) for cell in cells], taken
    except csv.Error:
        pass
    lines.put_back(taken)
    return _split(line.replace('"', ""), delimiter), []


def _preview(line: str, delimiter: str, lines: Lines) -> list[str]:
    cells, taken = _row(line, delimiter, lines)
    lines.put_back(taken)
    return cells


def _split(line: str, delimiter: str) -> list[str]:
    if '"' in line:
        cells = next(csv.reader([line[:LONGEST_LINE]], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split(delimiter)
    return [cell.strip(_BLANKS) for cell in cells]


def _with_following(text: str, lines: Lines) -> str:
    """A position that takes several lines, from its first."""
    parts, wanted = [text], lines_from(text.lstrip("\"'"))
    while len(parts) < wanted and (line := next(lines, None)):
        if "/" in line[1]:
            lines.put_back([line])
            break
        parts += filter(None, [line[1].strip(_BLANKS)])
    return "\n".join(parts)


def _skip_heading(lines: Lines, chosen: str | None, notation: str | None) -> _Layout:
    """Find the layout, and leave `lines` at the first that is neither title nor header."""
    above: list[Line] = []
    delimiter, columns, width = "", list[int](), 0
    for number, line in lines:
        if _is_ignored(line.strip(_BLANKS)):
            continue
        if found := _positions_on(line[:LONGEST_LINE], lines, notation):
            delimiter, columns, width = found
        if found or len(above) == _MOST_ABOVE:
            lines.put_back([(number, line)])
            break
        above.append((number, line))
    if not columns and above:
        delimiter = next((d for d in _DELIMITERS for _, line in above if d in line), "")
    rows = [_split(line, delimiter or ",") for _, line in above]
    header = _header_among(rows, chosen, width)
    lines.put_back(above[header + 1 :])
    names = [name.lower() for name in rows[header]] if header >= 0 else []
    if names and not {*names} & {*_HEADINGS, (chosen or "").lower()}:
        note(f"line {above[header][0]} is taken for a heading: {quote(above[header][1], 60)}")
    return _Layout(delimiter, _column(names, columns, chosen))


def _positions_on(
    line: str, lines: Lines, notation: str | None
) -> tuple[str, list[int], int] | None:
    """The delimiter, the columns that hold positions, and the number of cells, if any does."""
    text = line.strip(_BLANKS)
    if game_named(text) or lines_from(text) > 1 or _is_position(_without_remark(text), notation):
        return ("\t", [0], 1) if line.endswith("\t") else ("", [0], 1)
    possible = [d for d in _DELIMITERS if d in line or line.count('"') % 2]
    rows = [(d, _preview(line, d, lines)) for d in possible] or [("", [text])]
    rows.sort(key=lambda row: len(row[1]) == 1)
    for is_wanted in (lambda cell: _is_position(cell, notation), _resembles_position):
        for delimiter, cells in rows:
            if columns := [n for n, cell in enumerate(cells) if is_wanted(cell)]:
                return delimiter, columns, len(cells)
    return None


def _is_position(text: str, notation: str | None) -> bool:
    try:
        return not game_named(text) and bool(parse_position(text, notation=notation))
    except InvalidInputError:
        return False


def _resembles_position(text: str) -> bool:
    """Whether text is a position with a mistake in it, or the first line of one."""
    return lines_from(text) > 1 or bool(re.match(r"[^\s/,;:]{1,20}(?:/[^\s/,;]{1,20}){3}", text))


def _header_among(rows: Sequence[list[str]], chosen: str | None, width: int) -> int:
    """The last of the rows that are a title or a header, or -1."""
    known = {*_HEADINGS, (chosen or _HEADINGS[0]).lower()}
    worded = [not any(cell.isdigit() or "/" in cell for cell in cells) for cells in rows]
    named = [n for n, cells in enumerate(rows) if {cell.lower() for cell in cells} & known]
    if named or width < 2:
        return named[-1] if named else -1
    filled = [sum(map(bool, cells)) for cells in rows]
    titles = next((n for n, number in enumerate(filled) if number > 1), len(rows))
    return titles if titles < len(rows) and worded[titles] else titles - 1


def _column(names: list[str], with_positions: list[int], chosen: str | None) -> int:
    if chosen is not None:
        if chosen.lower() in names:
            return names.index(chosen.lower())
        if re.fullmatch("[1-9][0-9]{0,4}", chosen):
            return int(chosen) - 1
        if not names:
            raise InvalidInputError(f"no header has {quote(chosen)}; give the column's number")
        raise unknown_name("column", chosen, (quote(name, 30)[1:-1] for name in names))
    named = [names.index(heading) for heading in _HEADINGS if heading in names]
    likely = [column for column in named if column in with_positions] or with_positions or named
    if len(likely) > 1 and likely[0] not in named:
        both = " and ".join(str(column + 1) for column in likely)
        raise InvalidInputError(f"columns {both} hold positions; choose one with --column")
    return likely[0] if likely else 0
