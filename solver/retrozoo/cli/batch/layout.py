"""Whether a file is a list or a sheet, and in which column a sheet has its positions.

The first row with a position in it shows the delimiter and the column. What stands above it is a
title and a header, or else rows that are wrong.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from retrozoo.cli.batch.diagrams import begins_diagram
from retrozoo.cli.batch.lines import LONGEST_LINE, Line, Lines
from retrozoo.cli.batch.rows import (
    BLANKS,
    is_empty,
    is_failed_formula,
    looks_like_comment,
    peek_row,
    read_row,
    without_remark,
)
from retrozoo.cli.output import note
from retrozoo.core.errors import InvalidInputError, quote, unknown_name
from retrozoo.games.names import game_named
from retrozoo.games.parse import Reading, read_counted
from retrozoo.games.wrappings import is_link

_DELIMITERS = "\t;,"
HEADINGS = ("position", "positions", "fen", "sfen", "pos", "board", "局面")
_MOST_ABOVE = 30  # rows of title and header
_MOST_COMMENTS = 1000  # that are kept in case they prove to be rows
_RESEMBLES = re.compile(  # a date has three parts too, but no brackets
    r"[^\s/,;:]{1,20}(?:/[^\s/,;]{1,20}){2}[/\[]|(?:position )?(?:startpos|s?fen )"
)
_WITH_MOVES = re.compile(r"[^\t;,\"]*\bmoves[= ]")


class Layout(NamedTuple):
    delimiter: str = ""  # none in a list
    column: int = 0
    headings: tuple[str, ...] = ()  # in lower case

    @property
    def has_header(self) -> bool:
        return bool(self.headings)


class _FirstRow(NamedTuple):
    delimiter: str
    cells: list[str]
    with_positions: list[int]


def skip_heading(lines: Lines, chosen: str | None, reading: Reading) -> Layout:
    """Find the layout, and leave `lines` at the first that is neither title nor header.

    If no position turns up, the rows above still show a delimiter, so that each gets its own error.
    A header without a usual name in it could be a wrong row, so the user is told of it.
    """
    above, first = _down_to_a_position(lines, reading)
    delimiter = first.delimiter
    if not first.cells:
        texts = [text for (_, text), *_ in above if not _is_prose(text)]
        texts = list(filter(_is_header, texts))[:1] or texts
        delimiter = next((d for d in _DELIMITERS for text in texts if d in text), "")
    above = [row for row in above if not _is_comment(row[0][1], delimiter, len(first.cells))]
    rows = [_cells(row, delimiter or ",", lines) for row in above]
    header = _header_among(rows, chosen, len(first.cells))
    lines.put_back([line for row in above[header + 1 :] for line in row])
    names = [name.lower().lstrip("# ") for name in rows[header]] if header >= 0 else []
    if names and not {*names} & {*HEADINGS, (chosen or "").lower()}:
        number, text = above[header][0]
        note(f"line {number} is taken for a heading: {quote(text, 60)}")
    return Layout(delimiter, _column(names, first, chosen), tuple(names))


def _down_to_a_position(lines: Lines, reading: Reading) -> tuple[list[list[Line]], _FirstRow]:
    """The lines of each row above the first position. That one's row stays in `lines`.

    On the way it keeps the likeliest header so far, whose delimiter helps to split the next line. A
    row may take several lines if a quoted cell has a line break. It gives up after _MOST_ABOVE
    rows.
    """
    above: list[list[Line]] = []
    header, others = "", 0  # the last of them that could be one, and how many are no comments
    for number, line in lines:
        if is_empty(text := line.strip(BLANKS)):
            continue
        is_comment = looks_like_comment(text)
        first = _positions_on(line[:LONGEST_LINE], lines, reading, header)
        if first and is_comment:  # a list's comment may well mention a position
            is_row = first.with_positions != [0] and (header or not _is_prose(text))
            first = first if is_row else None
        if first or others == _MOST_ABOVE:
            lines.put_back([(number, line)])
            return above, first or _FirstRow("", [], [])
        row = [(number, line)]
        if not is_comment:
            known = [d for d in _DELIMITERS if d in header and _is_header(header)]
            further = (read_row(line, delimiter, lines)[1] for delimiter in known or _DELIMITERS)
            row += next(filter(None, further), [])
            others += 1
        if _is_header(text) or not (_is_prose(text) or _is_header(header)):
            header = "\n".join(part for _, part in row)
        if not is_comment or len(above) < _MOST_COMMENTS:
            above.append(row)
    return above, _FirstRow("", [], [])


def _is_header(text: str) -> bool:
    return any(word in HEADINGS for word in re.split(r'[\t;,#"] ?', text.lower()))


def _is_prose(text: str) -> bool:
    return text.startswith(("# ", "// ", "```"))


def _is_comment(line: str, delimiter: str, width: int) -> bool:
    """Above a sheet, a line that looks like a comment is a row if it is as wide as one."""
    return looks_like_comment(line.strip(BLANKS)) and not (
        delimiter and line.count(delimiter) >= max(width - 1, 1)
    )


def _cells(row: list[Line], delimiter: str, lines: Lines) -> list[str]:
    lines.put_back(row[1:])
    cells, taken = read_row(row[0][1], delimiter, lines)
    lines.put_back(taken)
    for _ in row[1:]:
        next(lines)
    return [" ".join(cell.split()) for cell in cells]


def _positions_on(line: str, lines: Lines, reading: Reading, header: str) -> _FirstRow | None:
    """A line as the first row of positions, or None if it has none.

    The line is tried whole first, since a link or a list of moves may have commas of its own. They
    part cells only under a header or after a quoted cell. Then each delimiter is tried: first for a
    cell that is a position, and then for one that only looks like it.
    """
    text = line.strip(BLANKS)
    rows = [(d, peek_row(line, d, lines)) for d in _DELIMITERS if d in line or '"' in line]
    rows.sort(key=lambda row: len(row[1]) == 1)
    headed = [(d, cells) for d, cells in rows if 0 < header.count(d) < len(cells)]
    is_sheet = headed or (line.startswith('"') and any(any(cells[1:]) for _, cells in rows))
    if headed and _is_header(header):
        rows = headed
    as_list = _FirstRow("\t" * line.endswith("\t"), [text], [0])
    if not is_sheet and (
        game_named(text)
        or begins_diagram(text)
        or (_WITH_MOVES.match(text) and "\t" not in text and _resembles_position(text))
        or _is_position(without_remark(text), reading)
    ):
        return as_list
    for is_wanted in (lambda cell: _is_position(cell, reading), _resembles_position):
        for delimiter, cells in rows:
            if columns := [n for n, cell in enumerate(cells) if is_wanted(cell)]:
                return _FirstRow(delimiter, cells, columns)
    return as_list if _resembles_position(text) and not is_sheet else None


def _is_position(text: str, reading: Reading) -> bool:
    try:
        return not game_named(text) and bool(read_counted(text, reading))
    except InvalidInputError:
        return False


def _resembles_position(text: str) -> bool:
    """Whether text is a position with a mistake in it."""
    return bool(
        _RESEMBLES.match(text)
        or ("\n" in text and begins_diagram(text.partition("\n")[0].strip("'" + BLANKS)))
        or (is_link(text) and re.search("fen=|position=|moves=|/analysis/|/editor/", text))
    )


def _header_among(rows: Sequence[list[str]], chosen: str | None, width: int) -> int:
    """The last of the rows that are a title or a header, or -1.

    A row with a known heading is the header. Failing that, it is the first row of several cells,
    unless that looks like data: a number, a failed formula or a slash.
    """
    known = {*HEADINGS, (chosen or HEADINGS[0]).lower()}
    filled = [sum(map(bool, cells)) for cells in rows]
    named = [n for n, row in enumerate(rows) if {cell.lower().lstrip("# ") for cell in row} & known]
    if named or width < 2:  # a title such as "Positions" is narrower than the header below it
        return max(named, key=lambda n: (filled[n], n if filled[n] == 1 else -n), default=-1)
    for n, cells in enumerate(rows):
        if any(cell.isdigit() or is_failed_formula(cell) for cell in cells):
            return n - 1
        if filled[n] > 1 and not _is_prose(cells[0]):
            return n - any("/" in cell for cell in cells)
    return len(rows) - 1


def _column(names: list[str], first: _FirstRow, chosen: str | None) -> int:
    """The column of positions: the one `chosen`, or else the one that the first row shows.

    Among several with a position, one with a usual heading is taken. With no such heading, the user
    must choose.
    """
    if chosen is not None:
        if chosen.lower() in names:
            return names.index(chosen.lower())
        if re.fullmatch("[1-9][0-9]{0,4}", chosen):
            return int(chosen) - 1
        if not names:
            raise InvalidInputError(f"no header has {quote(chosen)}; give the column's number")
        raise unknown_name("column", chosen, (quote(name, 30)[1:-1] for name in names))
    named = [names.index(heading) for heading in HEADINGS if heading in names]
    # A column of that name may also hold names or board numbers, but not a gap or a slip.
    cells = dict(enumerate(first.cells))
    slips = [n for n in named if not re.fullmatch(r"\w[\w .]*", cells.get(n, ""))]
    likely = [n for n in named if n in first.with_positions] or slips or first.with_positions
    if len(likely) > 1 and likely[0] not in named:
        both = " and ".join(str(column + 1) for column in likely)
        raise InvalidInputError(f"columns {both} hold positions; choose one with --column")
    if named and likely and likely[0] not in named:
        note(f"column {likely[0] + 1} holds the positions, and not {quote(names[named[0]])}")
    return (likely or named or [0])[0]
