"""Reading a sheet of published outcomes: a position, its outcome and perhaps its plies a row."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from retrozoo.cli.batch.layout import skip_heading
from retrozoo.cli.batch.lines import LONGEST_LINE, Lines
from retrozoo.cli.batch.rows import (
    BLANKS,
    is_empty,
    line_too_long,
    looks_like_comment,
    no_position_in,
    read_row,
)
from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.text_files import normalized
from retrozoo.core.values import DRAW, Outcome
from retrozoo.games.parse import Reading


class Published(NamedTuple):
    """What a row says."""

    position: str
    outcome: Outcome
    plies: int | None = None


class Sheet(NamedTuple):
    """How the rows below a header are to be read."""

    delimiter: str
    read: Callable[[Sequence[str]], Published]
    comment: tuple[str, ...] = ()  # what begins one, besides the usual marks


Row: TypeAlias = tuple[int, Published | InvalidInputError]  # after its line's number


def sheet_of_positions(lines: Lines, column: str | None, reading: Reading) -> Sheet:
    """Read the header. With none, the outcome and the plies follow the position, as in a batch."""
    delimiter, position, headings = skip_heading(lines, column, reading)
    if not delimiter or (headings and "outcome" not in headings):
        raise InvalidInputError(
            'the file needs a column of positions and one headed "outcome", '
            "with commas, semicolons or tabs between them"
        )
    if not headings:
        return Sheet(delimiter, partial(_published, position, position + 1, position + 2))
    plies = column_of("plies", headings) if "plies" in headings else None
    return Sheet(delimiter, partial(_published, position, column_of("outcome", headings), plies))


def read_rows(lines: Lines, sheet: Sheet) -> Iterator[Row]:
    for number, line in lines:
        text = line.strip(BLANKS)
        if is_empty(text) or text.startswith(sheet.comment):
            continue
        if looks_like_comment(text) and sheet.delimiter not in text:
            continue
        try:
            if len(line) > LONGEST_LINE:
                raise line_too_long()
            yield number, sheet.read(read_row(line, sheet.delimiter, lines)[0])
        except InvalidInputError as error:
            yield number, error


def column_of(name: str, headings: Sequence[str]) -> int:
    if (found := headings.count(name)) != 1:
        raise InvalidInputError(f'the header needs one column "{name}", and has {found or "none"}')
    return headings.index(name)


def cell_at(column: int | None, cells: Sequence[str]) -> str:
    return normalized(cells[column]) if column is not None and column < len(cells) else ""


def number_in(name: str, cell: str) -> int:
    """A column with gaps comes back from pandas or a spreadsheet as 78.0 or 78,00."""
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:[.,]0{1,2})?", cell)):
        raise InvalidInputError(f"{name} is {quote(cell, 30)}; it must be a whole number")
    return int(found[1])


def _published(position: int, outcome: int, plies: int | None, cells: Sequence[str]) -> Published:
    text, word, distance = (cell_at(column, cells) for column in (position, outcome, plies))
    if not text:
        raise no_position_in(position)
    try:
        said = Outcome(word.lower())
    except ValueError:
        raise InvalidInputError(
            f"the outcome is {quote(word, 30)}; write win, draw or loss, for the player to move"
        ) from None
    has_plies = distance and said is not DRAW
    return Published(text, said, number_in("plies", distance) if has_plies else None)
