"""`reproduce --outcomes`: setting each published outcome of a file beside the table's.

Reading a sheet of published outcomes: a position, its outcome and perhaps its plies a row.

Van Rijn and Vis's two-piece Jungle outcomes: OpenML's data set 41027, as ARFF or as CSV.

A row has the strength, file and rank of White's animal and then of Black's, each counted from 0,
and a class: w, b or d. White is the first player, and is to move.
"""

import re
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeAlias

from retrozoo.cli.batch import (
    BLANKS,
    LONGEST_LINE,
    Line,
    Lines,
    is_empty,
    line_too_long,
    looks_like_comment,
    no_position_in,
    read_row,
    skip_heading,
)
from retrozoo.cli.options import reading_from
from retrozoo.cli.output import DIFFERENCE, note, print_json
from retrozoo.core.errors import InvalidInputError, InvalidPositionError, RetrozooError, quote
from retrozoo.core.text import format_count, normalized
from retrozoo.core.values import DRAW, LOSS, WIN, Outcome
from retrozoo.formats.position import ParseOptions, check_notation, read_counted, rule_flags_by_game
from retrozoo.games.jungle.position import GAME
from retrozoo.solvers.build import build_for
from retrozoo.tablebase.report import BulkProber, Counted, Report
from retrozoo.tablebase.tablebase import Tablebase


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


def sheet_of_positions(lines: Lines, column: str | None, reading: ParseOptions) -> Sheet:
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


RULES = "leiden"

_LETTERS = [GAME.kinds[rank].letter for rank in sorted(GAME.kinds)]
_BOUNDS = {"strength": len(_LETTERS), "file": GAME.board.files, "rank": GAME.board.ranks}
_NUMBERS = {
    f"{colour}_piece0_{part}": bound
    for colour in ("white", "black")
    for part, bound in _BOUNDS.items()
}
_CLASSES = {"w": WIN, "d": DRAW, "b": LOSS}
_MOST_ABOVE = 1000  # lines; an ARFF file may begin with its whole description


def openml_sheet(lines: Lines) -> Sheet | None:
    """Read the header, or leave `lines` as they were if the file is of another kind."""
    seen: list[Line] = []
    for number, line in lines:
        seen.append((number, line))
        text = line.strip(BLANKS).lower()
        if text.startswith("@relation"):
            return _sheet(",", _attributes(lines))
        if re.search(r"white.piece0.strength\b", text) and not text.startswith(("%", "#")):
            delimiter = max(",;\t", key=text.count)
            return _sheet(delimiter, read_row(line.lower(), delimiter, lines)[0])
        if len(seen) == _MOST_ABOVE:
            break
    lines.put_back(seen)
    return None


def _attributes(lines: Lines) -> list[str]:
    """The names of an ARFF file's columns."""
    names: list[str] = []
    for number, line in lines:
        text = line.strip(BLANKS).lower()
        if text.startswith("@data"):
            return names
        if found := re.match(r"""@attribute\s+('[^']*'|"[^"]*"|\S+)""", text):
            names.append(found[1].strip("'\""))
        elif not (is_empty(text) or text.startswith("%")):
            raise InvalidInputError(f"line {number}: {quote(line, 60)} is no @attribute or @data")
    raise InvalidInputError("the ARFF file ends before its line @data")


def _sheet(delimiter: str, headings: list[str]) -> Sheet:
    headings = [heading.replace(" ", "_") for heading in headings]
    columns = {name: column_of(name, headings) for name in (*_NUMBERS, "class")}
    return Sheet(delimiter, partial(_openml_outcome, columns), comment=("%",))


def _openml_outcome(columns: dict[str, int], cells: Sequence[str]) -> Published:
    row = {name: cell_at(column, cells).strip("'") for name, column in columns.items()}
    numbers = []
    for name, bound in _NUMBERS.items():
        numbers.append(number := number_in(name, row[name]))
        if number >= bound:
            raise InvalidInputError(f"{name} is {number}; it must be from 0 to {bound - 1}")
    if (outcome := _CLASSES.get(row["class"].lower())) is None:
        raise InvalidInputError(f"class is {quote(row['class'], 30)}; it must be w, b or d")
    return Published(_fen(numbers[:3], numbers[3:]), outcome)


def _fen(white: list[int], black: list[int]) -> str:
    if white[1:] == black[1:]:
        raise InvalidPositionError("both animals are on one square")
    ranks = [["1"] * GAME.board.files for _ in range(GAME.board.ranks)]
    for (strength, file, rank), case in ((white, str.upper), (black, str.lower)):
        ranks[rank][file] = case(_LETTERS[strength])
    board = "/".join(map("".join, reversed(ranks)))
    return re.sub("1+", lambda empty: str(len(empty[0])), board) + " w"


_BLOCK = 5000  # rows that are looked up together


def compare_outcomes(tables: Tablebase, args: Namespace) -> int:
    """Print the rows that differ, and a total. A row that cannot be checked is a failure too."""
    rule_flags = rule_flags_by_game(args.rules)
    check_notation(args.notation)
    reading = reading_from(args)._replace(mixed=True)
    lines = Lines(args.outcomes, lambda: None, args.encoding)
    of_openml = openml_sheet(lines)
    rows = read_rows(lines, of_openml or sheet_of_positions(lines, args.column, reading))
    prober = BulkProber(tables, "fen", partial(build_for, tables, threads=args.threads))

    total: Report = {"rules": args.rules, "rows": 0, "with_plies": 0, "matches": 0}
    differences, errors, exit_code = [], [], 0
    for (number, published), found in _looked_up(rows, prober, reading):
        total["rows"] += 1
        if isinstance(found, RetrozooError):
            exit_code = exit_code or found.exit_code
            errors.append({"line_number": number, "error": str(found)})
            continue
        assert isinstance(published, Published)
        total["with_plies"] += published.plies is not None
        if published.outcome == found["outcome"] and published.plies in (None, found["plies"]):
            total["matches"] += 1
        else:
            differences.append(_difference(number, published, found))
    if not total["rows"]:
        raise InvalidInputError(f"{quote(args.outcomes, 300)} has no row below its header")

    total |= {"differences": differences, "errors": errors}
    (print_json if args.json else _show)(total)
    if of_openml and differences and rule_flags != rule_flags_by_game(RULES):
        note(f"This data set was computed under other rules; use --rules {RULES}")
    return exit_code or (DIFFERENCE if differences else 0)


def _looked_up(
    rows: Iterator[Row], prober: BulkProber, reading: ParseOptions
) -> Iterator[tuple[Row, Report | RetrozooError]]:
    while block := list(islice(rows, _BLOCK)):
        positions = [_position(published, reading) for _, published in block]
        yield from zip(block, prober.reports(positions), strict=True)


def _position(row: Published | InvalidInputError, reading: ParseOptions) -> Counted | RetrozooError:
    try:
        return read_counted(row.position, reading) if isinstance(row, Published) else row
    except InvalidInputError as error:
        return error


def _difference(number: int, published: Published, found: Report) -> Report:
    return {
        "line_number": number,
        "position": found["position"],
        "published": {"outcome": str(published.outcome), "plies": published.plies},
        "computed": {"outcome": found["outcome"], "plies": found["plies"]},
    }


def _show(total: Report) -> None:
    for each in total["errors"]:
        note(f"error: line {each['line_number']}: {each['error']}")
    for each in total["differences"]:
        values = "; ".join(
            f"{name} {_in_words(**each[name])}" for name in ("published", "computed")
        )
        print(f"line {each['line_number']}: {each['position']}: {values}")
    outcomes = format_count(total["rows"], "outcome")
    print(f"{total['matches']:,} of {outcomes} match under {total['rules']} rules.")
    if total["with_plies"]:
        print(f"The plies were compared too in {format_count(total['with_plies'], 'row')}.")
    if total["errors"]:
        print(f"{format_count(len(total['errors']), 'row')} could not be checked.")


def _in_words(outcome: str, plies: int | None) -> str:
    return outcome if plies is None else f"{outcome} in {format_count(plies, 'ply')}"
