"""`reproduce --outcomes`: setting each published outcome of a file beside the table's."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from itertools import islice

from retrozoo.cli.batch import openml
from retrozoo.cli.batch.lines import Lines
from retrozoo.cli.batch.published import Published, Row, read_rows, sheet_of_positions
from retrozoo.cli.options import reading_from
from retrozoo.cli.output import DIFFERENCE, note, print_json
from retrozoo.core.errors import InvalidInputError, RetrozooError, quote
from retrozoo.core.words import count
from retrozoo.games.parse import Reading, check_notation, read_counted, switches_by_game
from retrozoo.tablebase.build import build_for
from retrozoo.tablebase.bulk import BulkProber, Counted
from retrozoo.tablebase.report import Report
from retrozoo.tablebase.tablebase import Tablebase

_BLOCK = 5000  # rows that are looked up together


def compare_outcomes(tables: Tablebase, args: Namespace) -> int:
    """Print the rows that differ, and a total. A row that cannot be checked is a failure too."""
    switches = switches_by_game(args.rules)
    check_notation(args.notation)
    reading = reading_from(args)._replace(mixed=True)
    lines = Lines(args.outcomes, lambda: None, args.encoding)
    of_openml = openml.openml_sheet(lines)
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
    if of_openml and differences and switches != switches_by_game(openml.RULES):
        note(f"This data set was computed under other rules; use --rules {openml.RULES}")
    return exit_code or (DIFFERENCE if differences else 0)


def _looked_up(
    rows: Iterator[Row], prober: BulkProber, reading: Reading
) -> Iterator[tuple[Row, Report | RetrozooError]]:
    while block := list(islice(rows, _BLOCK)):
        positions = [_position(published, reading) for _, published in block]
        yield from zip(block, prober.reports(positions), strict=True)


def _position(row: Published | InvalidInputError, reading: Reading) -> Counted | RetrozooError:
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
    outcomes = count(total["rows"], "outcome")
    print(f"{total['matches']:,} of {outcomes} match under {total['rules']} rules.")
    if total["with_plies"]:
        print(f"The plies were compared too in {count(total['with_plies'], 'row')}.")
    if total["errors"]:
        print(f"{count(len(total['errors']), 'row')} could not be checked.")


def _in_words(outcome: str, plies: int | None) -> str:
    return outcome if plies is None else f"{outcome} in {count(plies, 'ply')}"
