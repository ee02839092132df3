"""`reproduce` on the published claims: printing each as it finishes, and saving the report."""

import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Sequence

from retrozoo.analysis.published.claim import FOLKLORE, Claim
from retrozoo.analysis.published.markup import DIFFERS, MARKUPS, Markup
from retrozoo.analysis.published.report import format_report
from retrozoo.analysis.published.reproduce import (
    Result,
    as_json,
    claim_positions,
    compute_claims,
    folklore_rows,
    format_figure,
    format_summary,
    prepare_claims,
    stored_digest,
)
from retrozoo.cli.output import DIFFERENCE, check_output, paint, print_json, print_rows, save
from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.version import __version__
from retrozoo.tablebase.tablebase import Tablebase

_MAX_PARTS_SHOWN = 8  # of a figure with more parts, only those that differ are shown
_HEADING = ("claim", "source", "published", "computed", "")


def check_claims(tables: Tablebase, args: Namespace) -> int:
    markup = None if args.report is None else _markup_for(args.report)
    claims = prepare_claims(tables, dict.fromkeys(args.claim), args.threads)
    claims.sort(key=lambda claim: claim.source == FOLKLORE)  # it is printed after the table
    computing = compute_claims(tables, claims, args.threads)
    results = list(computing if args.json else _printed(claims, computing, bool(args.claim)))
    if args.json:
        print_json(as_json(tables, results))
    else:
        print(f"\n{format_summary(results)}\nretrozoo {__version__}, table {stored_digest(tables)}")
    if markup:
        save(args.report, format_report(results, stored_digest(tables), markup).encode())
        if not args.json:
            print(f"The report is in {args.report}")
    return DIFFERENCE if any(result.matches is False for result in results) else 0


def list_positions(tables: Tablebase, args: Namespace) -> None:
    from retrozoo.analysis.export_text import format_rows

    if len({*args.claim}) != 1:
        raise InvalidInputError("--list needs one claim, as in: --claim zugzwangs --list")
    for rows in claim_positions(tables, args.claim[0], args.threads):
        sys.stdout.buffer.write(format_rows(rows, "jsonl" if args.json else "fen"))


def _markup_for(path: str) -> Markup:
    """Choose the format by the file's name. A file that cannot be saved is refused at once."""
    if (suffix := check_output(path, MARKUPS, has_json=False)) is None:
        raise InvalidInputError(
            f"cannot tell a report's format from {quote(path, 300)}; end it in .md, .html or .tex"
        )
    return MARKUPS[suffix]


def _printed(claims: list[Claim], results: Iterator[Result], explained: bool) -> Iterator[Result]:
    """Print each result as it comes. The published figures settle the columns' widths."""
    in_table = [claim for claim in claims if claim.source != FOLKLORE]
    for claim in in_table if explained else ():
        print(textwrap.fill(f"{claim.name}: {claim.definition}", 88), end="\n\n")
    expected = (row for claim in in_table for row in _rows(Result(claim, claim.published)))
    names, sources, figures, *_ = (max(map(len, c)) for c in zip(_HEADING, *expected, strict=True))

    def print_row(row: Sequence[str]) -> None:
        line = f"{row[0]:<{names}}  {row[1]:<{sources}}  {row[2]:>{figures}}  {row[3]:>{figures}}"
        print(f"{line}  {row[4]}".rstrip(), flush=True)

    if in_table:
        print_row(_HEADING)
    for result in results:
        if (claim := result.claim).source == FOLKLORE:
            print(f"\n{paint(claim.name, 'bold')}\n{textwrap.fill(claim.definition, 88)}")
            print_rows(folklore_rows(result))
            sys.stdout.flush()
        else:
            for row in _rows(result):
                print_row(row)
        yield result


def _rows(result: Result) -> Iterator[tuple[str, ...]]:
    claim, parts = result.claim, result.parts()
    status = {True: paint("match", "win"), False: paint(DIFFERS, "loss"), None: "not compared"}
    shown = [
        (f"  {name}", "", format_figure(published), format_figure(computed), "")
        for name, published, computed in parts
        if len(parts) <= _MAX_PARTS_SHOWN or published != computed
    ]
    figures = [
        "" if parts and len(shown) == len(parts) else format_figure(figure, brief=True)
        for figure in (claim.published, result.computed)
    ]
    yield claim.name, claim.source or "", *figures, status[result.matches]
    yield from shown
