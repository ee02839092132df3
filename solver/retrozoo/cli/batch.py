"""The numbered lines of a file or a pipe, in bounded memory.

A thread reads ahead, so that all that has arrived can be taken at once without waiting for more.
A big file then comes in big blocks, and a program that writes one line gets its answer at once.

A sheet's rows and cells, and the lines that are no rows.

Whether a file is a list or a sheet, and in which column a sheet has its positions.

The first row with a position in it shows the delimiter and the column. What stands above it is a
title and a header, or else rows that are wrong.

Finding the positions in a file: each line of a list, a cell of each row, or a JSON field.

Positions that take several lines of a list: Tanaka's six, and KIF's diagrams.

One answer for each position of a file, in the file's order.
"""

import csv
import gc
import json
import re
import sys
import threading
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from queue import Queue
from typing import NamedTuple, TypeAlias

from retrozoo.cli.options import check_for_many, reading_from
from retrozoo.cli.output import as_spreadsheet_text, note
from retrozoo.core.errors import InvalidInputError, RetrozooError, quote, unknown_name
from retrozoo.core.position import Position
from retrozoo.core.text import Decoder, normalized, open_input
from retrozoo.core.values import effect_of, why_unknown
from retrozoo.formats.detect import is_link, lines_from
from retrozoo.formats.position import ParseOptions, read_counted
from retrozoo.games.registry import game_named
from retrozoo.runtime.resources import resident_memory
from retrozoo.tablebase.report import BulkProber, Counted, Report
from retrozoo.tablebase.tablebase import Tablebase, files_of

LONGEST_LINE = 100_000  # characters; a longer one may be cut short, but stays longer than this

Line: TypeAlias = tuple[int, str]

_READ_BYTES, _BLOCK_BYTES, _READS_AHEAD = 1 << 17, 1 << 21, 32


class Lines(Iterator[Line]):
    """`before_waiting` is called whenever the lines that have arrived are used up."""

    def __init__(
        self, name: str, before_waiting: Callable[[], None], encoding: str | None = None
    ) -> None:
        self._name, self._before_waiting = name, before_waiting
        self._reads: Queue[bytes | Exception] = Queue(_READS_AHEAD)
        self._decoder = Decoder(name, encoding)
        self._ready: deque[Line] = deque()
        self._unfinished, self._count, self._ended = "", 0, False
        threading.Thread(target=self._read_ahead, daemon=True).start()

    def __next__(self) -> Line:
        while not self._ready:
            if self._ended:
                raise StopIteration
            self._before_waiting()
            self._refill()
        return self._ready.popleft()

    def put_back(self, lines: Sequence[Line]) -> None:
        self._ready.extendleft(reversed(lines))

    def _read_ahead(self) -> None:
        try:
            with open_input(self._name) as file:
                while data := file.read1(_READ_BYTES):
                    self._reads.put(data)
            self._reads.put(b"")
        except (InvalidInputError, OSError, ValueError) as error:
            self._reads.put(error)

    def _refill(self) -> None:
        data, least = bytearray(), 1 if self._count or self._unfinished else 4  # enough for any BOM
        while not self._ended and len(data) < (least if self._reads.empty() else _BLOCK_BYTES):
            if isinstance(read := self._reads.get(), Exception):
                raise read
            data += read
            self._ended = not read
        lines = (self._unfinished + self._decoder.decode(bytes(data), self._ended)).split("\n")
        self._unfinished = "" if self._ended else lines.pop()[: LONGEST_LINE + 1]
        self._ready.extend(enumerate(lines, self._count + 1))
        self._count += len(lines)


BLANKS = " \t\u00a0\u3000\ufeff\u200b\x0c\x1a\0"

_FAILED_FORMULA = re.compile(r"""["']?#(?:N/[AD]|NV|[¡¿]?[A-ZÀ-Ý/0]+[!?])"?(?:[\t;,]|$)""")
_COMMENT = re.compile(r'"?(?:#(?! ?[0-9]+"?[\t;,])|//|```)')  # but #12 may be a row's name
_REMARK = re.compile(r"\s(?:#|//).*")
_TALLEST_ROW = 10_000  # lines of a row with line breaks in its cells


def line_too_long() -> InvalidInputError:
    return InvalidInputError(f"the line is over {LONGEST_LINE:,} characters, the limit")


def no_position_in(column: int) -> InvalidInputError:
    return InvalidInputError(f"column {column + 1}, where the positions are, is empty")


def is_empty(text: str) -> bool:
    """A lone quote may open a cell that begins with a line break."""
    return not text.strip(',;"\t ') and text.count('"') % 2 == 0


def is_failed_formula(text: str) -> bool:
    """Whether text begins with a cell such as #N/A or #REF!."""
    return bool(_FAILED_FORMULA.match(text))


def looks_like_comment(text: str) -> bool:
    return (
        text[0] in '#/`"'
        and bool(_COMMENT.match(text))
        and not (is_failed_formula(text) or is_link(text))
    )


def without_remark(text: str) -> str:
    return _REMARK.sub("", text).rstrip() if "#" in text or "//" in text else text


def read_row(line: str, delimiter: str, lines: Lines) -> tuple[list[str], list[Line]]:
    """A row's cells, and the further lines that its quoted cells take.

    A quote that is not closed as CSV demands is a stray one. It must not swallow the rows below.
    """
    if '"' not in line:
        return _stripped(line.split(delimiter)), []
    taken: list[Line] = []

    def source() -> Iterator[str]:
        yield line.rstrip(" ") + "\n"
        for following in islice(lines, _TALLEST_ROW):
            taken.append(following)
            yield following[1].rstrip(" ") + "\n"

    try:
        reader = csv.reader(source(), delimiter=delimiter, skipinitialspace=True, strict=True)
        return _stripped(next(reader)), taken
    except csv.Error:
        lines.put_back(taken)
    line = line[:LONGEST_LINE].replace('"', "" if line.count('"') % 2 else '"')
    return _stripped(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [""])), []


def peek_row(line: str, delimiter: str, lines: Lines) -> list[str]:
    cells, taken = read_row(line, delimiter, lines)
    lines.put_back(taken)
    return cells


def _stripped(cells: list[str]) -> list[str]:
    return [cell.strip(BLANKS) for cell in cells]


_JAPANESE = "[▲△☗☖\u3040-\u30ff\u4e00-\u9fff]"
_FILES, _EDGE, _RANK = r"[1-9](?: +[1-9])+$", r"\+-{3}", rf"\|.*{_JAPANESE}.*\|"
_KIF_START = re.compile(
    rf"{_FILES}|{_EDGE}|{_RANK}|{_JAPANESE}{{1,12}} ?:[^\t,]*$|.?[先後上下]手番"
)
_KIF_LINE = re.compile(rf"{_FILES}|{_EDGE}|\||{_JAPANESE}")
_BELOW_THE_BOARD = re.compile(r"[先下]手の持|.?[先後上下]?手番")
_TALLEST = 60  # lines of a KIF diagram with its header


def begins_diagram(text: str) -> bool:
    return lines_from(text) > 1 or bool(_KIF_START.match(normalized(text)))


def with_following(text: str, lines: Lines) -> str:
    """All of the position whose first line this is."""
    if _KIF_START.match(normalized(text)):
        return _kif_diagram(text, lines)
    parts, wanted = [text], lines_from(text.lstrip("\"'"))
    while len(parts) < wanted and (line := next(lines, None)):
        if "/" in line[1]:
            lines.put_back([line])
            break
        parts += filter(None, [line[1].strip(BLANKS)])
    return "\n".join(parts)


def _kif_diagram(first: str, lines: Lines) -> str:
    """Nothing marks a diagram's end, since the lines below its board may be left out.

    So it ends at a blank line there, or before a line that is no KIF or that begins the next one.
    """
    parts = [normalized(first)]
    for number, line in lines:
        text = normalized(line).strip(BLANKS)
        ranks = sum(part[0] == "|" for part in parts)
        past_the_board = ranks > 0 and parts[-1][0] != "|"
        if not text:
            if past_the_board or (not ranks and _BELOW_THE_BOARD.match(parts[-1])):
                break
        elif looks_like_comment(text):
            continue
        elif (
            len(parts) == _TALLEST
            or not _KIF_LINE.match(text)
            or (ranks and _begins_another(text, parts, past_the_board))
        ):
            lines.put_back([(number, line)])
            break
        else:
            parts.append(text)
    return "\n".join(parts)


def _begins_another(text: str, parts: list[str], past_the_board: bool) -> bool:
    if text[0] in "|+":
        return past_the_board
    keys = {part.partition(":")[0] for part in parts if ":" in part}
    is_title = past_the_board and not re.search("[:手]", text)
    return is_title or text[0].isdigit() or text.partition(":")[0] in keys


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


def skip_heading(lines: Lines, chosen: str | None, reading: ParseOptions) -> Layout:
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


def _down_to_a_position(lines: Lines, reading: ParseOptions) -> tuple[list[list[Line]], _FirstRow]:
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


def _positions_on(line: str, lines: Lines, reading: ParseOptions, header: str) -> _FirstRow | None:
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


def _is_position(text: str, reading: ParseOptions) -> bool:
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


Entry: TypeAlias = tuple[int, str | InvalidInputError]  # after its line's number

_NO_DELIMITER = "\x1f"  # the csv module needs one
_MOST_COMMENTS = 1000  # lines above the first JSON object


def read_entries(lines: Lines, column: str | None, reading: ParseOptions) -> Iterator[Entry]:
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


# An entry takes 2 kB while it is answered. Fewer at a time would be slow if the tables do not fit
# in the cache, since each block unpacks their pages again.
_BLOCK = 28_000
_FIRST_BLOCK = 2000  # just enough to load the array kernels, or to compile them
_USUAL_MEMORY, _COMPILER_MEMORY = 160_000_000, 80_000_000  # beside the cache and a block


class Batch:
    """Collects entries, and answers all that it has whenever the input pauses."""

    def __init__(
        self, tables: Tablebase, args: Namespace, build: Callable[[Position], object] | None
    ) -> None:
        check_for_many(args, args.to)
        self._args, self._prober = args, BulkProber(tables, args.to or "fen", build)
        self._reading = reading_from(args)._replace(mixed=True)
        self._waiting: list[Entry] = []
        self._cache, self._block, self._exit_code = files_of(tables).cache, _FIRST_BLOCK, 0

    def run(self) -> int:
        """Returns the exit code of the first line that fails."""
        lines, entry = Lines(self._args.batch, self._answer, self._args.encoding), None
        for entry in read_entries(lines, self._args.column, self._reading):
            self._waiting.append(entry)
            if len(self._waiting) == self._block:
                self._answer()
                if self._block == _FIRST_BLOCK:
                    self._block = _BLOCK
                    self._make_way_for_compiler()
        self._answer()
        if entry is None:
            note(f"{quote(self._args.batch, 300)} holds no position")
        if self._prober.clocks.missing:
            note(why_unknown(self._prober.clocks.missing))
        return self._exit_code

    def _make_way_for_compiler(self) -> None:
        """A batch stays within the cache's bound plus 250 MB, also on a run that has to compile."""
        excess = resident_memory() - self._cache.bytes_held - _USUAL_MEMORY
        self._cache.shrink(min(max(excess, 0), _COMPILER_MEMORY))

    def _answer(self) -> None:
        entries, self._waiting = self._waiting, []
        gc.disable()  # it would walk over the whole block again and again, and find nothing
        try:
            reports = self._prober.reports([self._parse(text) for _, text in entries])
            self._write(entries, reports)
        finally:
            gc.enable()
        sys.stdout.flush()

    def _parse(self, text: str | InvalidInputError) -> Counted | RetrozooError:
        if not isinstance(text, str):
            return text
        try:
            return read_counted(text, self._reading)
        except InvalidInputError as error:
            return error.with_traceback(None)

    def _write(self, entries: Sequence[Entry], reports: Sequence[Report | RetrozooError]) -> None:
        """A line that fails has an answer too, so that the answers stay level with the input."""
        out, as_json = sys.stdout, self._args.json
        write_row = csv.writer(out, "excel-tab", lineterminator="\n").writerow
        for (number, text), report in zip(entries, reports, strict=True):
            if isinstance(report, RetrozooError):
                self._exit_code = self._exit_code or report.exit_code
                if as_json:
                    out.write(json.dumps({"line_number": number, "error": str(report)}) + "\n")
                else:
                    note(f"error: line {number}: {report}")
                    echo = quote(text)[1:-1] if isinstance(text, str) else ""
                    write_row((as_spreadsheet_text(echo), "error", None))
            elif as_json:
                out.write(json.dumps(report) + "\n")
            else:
                position = as_spreadsheet_text(report["position"])
                cells = [position, report["outcome"], report["plies"]]
                write_row([*cells, flag] if (flag := effect_of(report).flag) else cells)
