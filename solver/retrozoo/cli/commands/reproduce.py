"""Compute each published result on Dōbutsu anew, and set it beside the published figure.

--claim and --json give each one's definition. --outcomes checks a file of positions with published
outcomes instead, in either game. The tables that are missing are built.

examples:
  retrozoo reproduce
  retrozoo reproduce --claim zugzwangs
  retrozoo reproduce --claim far-drop-needed --list
  retrozoo reproduce --outcomes jungle_chess_2pcs_raw_endgame_complete.arff --rules leiden
"""

import sys
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import chain
from typing import Any

from retrozoo.cli.options import add_options
from retrozoo.cli.output import DIFFERENCE, paint, print_json, print_rows
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.game import STANDARD
from retrozoo.core.text import format_count
from retrozoo.tablebase.tablebase import Tablebase, open_tablebase

_MOST_PARTS = 8  # a figure with more is shown by the parts that differ
_WIDEST = 28


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--claim",
        metavar="NAME",
        action="append",
        default=[],
        help="only this one; may be repeated",
    )
    parser.add_argument("--list", action="store_true", help="print the positions that it counts")
    parser.add_argument(
        "--outcomes",
        metavar="FILE",
        help="a sheet with the columns position, outcome and perhaps plies, or OpenML's 41027",
    )
    parser.add_argument(
        "--column", metavar="NAME", help="its column of positions, by heading or number"
    )
    add_options(
        parser,
        "from",
        "encoding",
        "rules",
        "variant",
        "without",
        "threads",
        "tables",
        "cache",
        "json",
    )


def run(args: Namespace) -> int:
    _refuse_needless_options(args)
    with open_tablebase(args.tables, args.cache) as tables:
        if args.outcomes is not None:
            from retrozoo.cli.outcomes import compare_outcomes

            return compare_outcomes(tables, args)
        if args.list:
            _list(tables, args)
            return 0
        from retrozoo.analysis.published.reproduce import reproduce

        report = reproduce(tables, *dict.fromkeys(args.claim), threads=args.threads)
    if args.json:
        print_json(report)
    else:
        _show(report, explained=bool(args.claim))
    return 0 if all(claim["matches"] for claim in report["claims"]) else DIFFERENCE


def _refuse_needless_options(args: Namespace) -> None:
    if args.outcomes is not None:
        if args.claim or args.list:
            raise InvalidInputError("--claim and --list are not for --outcomes; run each alone")
    elif args.rules != STANDARD or any((args.variant, args.without, args.notation, args.column)):
        raise InvalidInputError(
            "--rules, --variant, --without, --from and --column are only for --outcomes FILE"
        )


def _list(tables: Tablebase, args: Namespace) -> None:
    from retrozoo.analysis.export_text import format_rows
    from retrozoo.analysis.published.reproduce import positions_behind

    if len({*args.claim}) != 1:
        raise InvalidInputError("--list needs one claim, as in: --claim zugzwangs --list")
    for rows in positions_behind(tables, args.claim[0], args.threads):
        sys.stdout.buffer.write(format_rows(rows, "jsonl" if args.json else "fen"))


def _show(report: dict[str, Any], explained: bool) -> None:
    if claims := report["claims"]:
        for claim in claims if explained else ():
            print(textwrap.fill(claim["definition"], 88), end="\n\n")
        heading = ("claim", "source", "published", "computed", "")
        print_rows([heading, *chain.from_iterable(map(_rows, claims))], "<<>><")
        matching = sum(claim["matches"] for claim in claims)
        print(f"\n{matching} of {format_count(len(claims), 'claim')} match.")
    for saying in report["folklore"]:
        print(f"\n{paint(saying['name'], 'bold')}\n{textwrap.fill(saying['definition'], 88)}")
        changes = ("better", "same", "worse")
        rows = [
            (name, f"{n['pairs']:,}", *(f"{n[change] / n['pairs']:.2%}" for change in changes))
            for name, n in saying["computed"].items()
        ]
        print_rows([("", "pairs", *changes), *rows])
    print(f"\nretrozoo {report['version']}, table {report['digest']}")


def _rows(claim: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    published, computed = claim["published"], claim["computed"]
    verdict = paint("match", "win") if claim["matches"] else paint("DIFFERS", "loss")
    if isinstance(published, list):
        published, computed = dict(enumerate(published)), dict(enumerate(computed))
    if not isinstance(published, dict):
        yield claim["name"], claim["source"], _text(published), _text(computed), verdict
        return
    many = len(published) > _MOST_PARTS
    sizes = [format_count(len(parts), "row") if many else "" for parts in (published, computed)]
    yield claim["name"], claim["source"], *sizes, verdict
    for part in {**published, **computed}:
        if not many or published.get(part) != computed.get(part):
            yield f"  {part}", "", _text(published.get(part)), _text(computed.get(part)), ""


def _text(figure: object) -> str:
    if isinstance(figure, bool):
        return "yes" if figure else "no"
    text = f"{figure:,}" if isinstance(figure, int) else str(figure)
    return text if len(text) <= _WIDEST else text[:16] + "..."
