"""Write positions with their values as CSV, TSV or JSON Lines, each position once.

A Jungle MATERIAL chooses the table. A Dōbutsu MATERIAL keeps the positions in which the player to
move owns the pieces left of the v, and the opponent those right of it.

examples:
  retrozoo export dobutsu --reachable --plies 173
  retrozoo export dobutsu GGEEvCC --outcome loss --sample 1000 --seed 7
  retrozoo export jungle ERvLT --plies 40- --format jsonl --output long.jsonl
"""

import re
import sys
from argparse import ArgumentParser, Namespace
from itertools import chain
from pathlib import Path

from retrozoo.cli.file_names import format_in_name
from retrozoo.cli.options import add_options, selection_from
from retrozoo.cli.output import saving
from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.value_code import MAX_PLIES
from retrozoo.core.values import Outcome
from retrozoo.games.registry import SOLVED_GAMES
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.machine import thread_count
from retrozoo.retrograde.progress import Progress
from retrozoo.tablebase.tablebase import open_tablebase

_FORMATS = {"csv": "csv", "tsv": "tsv", "jsonl": "jsonl", "ndjson": "jsonl"}  # by a name's ending


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("game", metavar="GAME", help=" or ".join(SOLVED_GAMES))
    add("materials", metavar="MATERIAL", nargs="?", help="such as ERvLT")
    add(
        "--outcome",
        choices=list(map(str, Outcome)),
        action="append",
        help="for the player to move; may be repeated",
    )
    add("--plies", metavar="RANGE", help="such as 173, 10-20 or 100-")
    add("--reachable", action="store_const", const=True, help="only what the start can lead to")
    add("--unreachable", dest="reachable", action="store_const", const=False, help="only the rest")
    add("--sample", metavar="N", type=int, help="keep N of the rows, drawn evenly")
    add("--seed", metavar="N", type=int, default=0, help="for the sample; default: 0")
    add("--count", action="store_true", help="print only how many rows there would be")
    add(
        "--format",
        choices=sorted({*_FORMATS.values()}),
        help="default: csv, or as --output's name ends",
    )
    add("--output", metavar="FILE", type=Path, help="default: standard output")
    add_options(parser, "rules", "without", "threads", "tables", "json")


def run(args: Namespace) -> None:
    from retrozoo.research.export import format_rows, header
    from retrozoo.research.scan import Scanner

    plies = None if args.plies is None else _range(args.plies)
    form = _format(args)
    shown = args.count or args.output is not None or not sys.stdout.isatty()
    with open_tablebase(args.tables) as tables, Progress("Exporting", 1, shown) as bar:
        scanner = Scanner(tables, selection_from(args), args.outcome, plies, args.reachable)
        listener = bar.listener(args.game, 1)
        blocks = scanner.stream(
            lambda rows: format_rows(rows, form), args.sample, args.seed, args.threads, listener
        )
        if args.count:
            with Job(thread_count(args.threads), listener) as job:
                total = int(scanner.count(job).sum())
        elif args.output and str(args.output) != "-":
            with saving(args.output), args.output.open("wb") as out:
                out.writelines(chain([header(args.game, form)], blocks))
        else:
            sys.stdout.buffer.writelines(chain([header(args.game, form)], blocks))
    if args.count:
        print(total if args.sample is None else min(total, args.sample))


def _format(args: Namespace) -> str:
    """--format, --json and --output's name may each say it, and must agree."""
    if args.count and args.output:
        raise InvalidInputError("--count prints a number and writes no --output; keep one")
    ending = None
    if args.output:
        with saving(args.output):
            args.output.parent.stat()  # a missing folder is refused before any work
        ending = format_in_name(args.output, _FORMATS)
    said = {
        "--format": args.format,
        "--json": "jsonl" if args.json and not args.count else None,
        "the name of --output": _FORMATS.get(ending or ""),
    }
    given = {form: option for option, form in said.items() if form}
    if len(given) > 1:
        clauses = (f"{option} asks for {form}" for form, option in given.items())
        raise InvalidInputError(f"{', but '.join(clauses)}; keep one")
    return next(iter(given), "csv")


def _range(text: str) -> range:
    bounds = re.fullmatch(r"([0-9]{1,9})(?:(-)([0-9]{0,9}))?", text)
    if not bounds or int(bounds[3] or bounds[1]) < int(bounds[1]):
        raise InvalidInputError(f"--plies is {quote(text)}; write it as 173, 10-20 or 100-")
    low, dash, high = bounds.groups()
    return range(int(low), int(high or (MAX_PLIES if dash else low)) + 1)
