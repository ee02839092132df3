"""Write positions with their values as CSV, TSV, JSON Lines, .npz or Parquet, each position once.

A Jungle MATERIAL chooses the table. A Dōbutsu MATERIAL keeps the positions in which the player to
move owns the pieces left of the v, and the opponent those right of it.

examples:
  retrozoo export dobutsu --reachable --plies 173
  retrozoo export dobutsu GGEEvCC --outcome loss --sample 1000 --seed 7
  retrozoo export jungle ERvLT --plies 40- --format jsonl --output long.jsonl
  retrozoo export dobutsu --non-terminal --sample 100000 --shuffle --with-moves --output train.npz
  retrozoo export jungle LvT --zugzwang
"""

import re
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from retrozoo.cli.options import add_options, selection_from
from retrozoo.cli.output import check_output, note, saving
from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.metrics import MAX_PLIES
from retrozoo.core.values import Outcome, why_unknown
from retrozoo.games.registry import SOLVED_GAMES
from retrozoo.runtime.files import file_to_replace, output_file
from retrozoo.runtime.jobs import Progress
from retrozoo.tablebase.tablebase import open_tablebase

_BINARY = ("npz", "parquet")
_FORMATS = {form: form for form in ("csv", "tsv", "jsonl", *_BINARY)}  # by a name's suffix
_FORMATS["ndjson"] = "jsonl"
_FLAGS = {
    "--non-terminal": "leave out games that are over, or all but over",
    "--zugzwang": "only where the player to move loses, and would win by passing",
    "--half-zugzwang": "only where a pass would turn a loss into a draw, or a draw into a win",
    "--changed": "for Jungle: only the wins and losses that the 30-move rule draws",
    "--with-moves": "add the best moves, and every legal move with its value",
    "--shuffle": "in random order, not in order of index",
}


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("game", metavar="GAME", help=" or ".join(SOLVED_GAMES))
    add("materials", metavar="MATERIAL", nargs="?", help="such as ERvLT or GGEvECC")
    add(
        "--outcome",
        choices=list(map(str, Outcome)),
        action="append",
        help="only this, for the player to move; may be repeated",
    )
    add("--plies", metavar="RANGE", help="only wins and losses this long: 173, 10-20 or 100-")
    add("--reachable", action="store_const", const=True, help="only what the start can lead to")
    add("--unreachable", dest="reachable", action="store_const", const=False, help="only the rest")
    for flag, meaning in _FLAGS.items():
        add(flag, action="store_true", help=meaning)
    add("--sample", metavar="N", type=int, help="keep N of the rows, drawn evenly")
    add("--seed", metavar="N", type=int, default=0, help="for --sample and --shuffle; default: 0")
    add("--count", action="store_true", help="print only how many rows there would be")
    add(
        "--format",
        choices=sorted({*_FORMATS.values()}),
        help="default: csv, or as --output's name ends",
    )
    add("--output", metavar="FILE", type=Path, help="default: standard output")
    add_options(parser, "rules", "variant", "without", "threads", "tables", "cache", "json")


def run(args: Namespace) -> None:
    from retrozoo.analysis.export import exporter
    from retrozoo.analysis.sample import Filters
    from retrozoo.analysis.scan import SampleOptions, Scanner

    plies = None if args.plies is None else _range(args.plies)
    filters = Filters(*(getattr(args, name) for name in Filters._fields))._replace(plies=plies)
    form, path = _format(args), None if str(args.output) == "-" else args.output
    if form in _BINARY and not (path or args.count) and sys.stdout.isatty():
        raise InvalidInputError(f"{form} is not for a terminal; give --output FILE")
    with open_tablebase(args.tables, args.cache) as tables, ExitStack() as showing:
        bar = showing.enter_context(Progress("Exporting", 1))
        lottery = SampleOptions(args.sample, args.shuffle, args.seed)
        listener = bar.listener(args.game, 1)
        scanner = Scanner(tables, selection_from(args), filters, lottery, args.threads, listener)
        if args.count:
            total = scanner.count()
        elif path is None:
            end_wait = showing.close if sys.stdout.isatty() else lambda: None  # rows need the line
            exporter(scanner, form, args.with_moves, None, end_wait)(sys.stdout.buffer)
        else:
            with saving(path):
                # Scratch files go beside it, since the system's temporary folder may be in memory.
                target = file_to_replace(path)
                write = exporter(scanner, form, args.with_moves, target and target.parent)
                with output_file(path) as file:
                    write(file)
    if args.count:
        print(total)
    if scanner.clocks and scanner.clocks.missing:
        note(why_unknown(scanner.clocks.missing))


def _format(args: Namespace) -> str:
    """--format, --json and --output's name may each say it, and must agree."""
    if args.count and args.output:
        raise InvalidInputError("--count prints a number and writes no --output; keep one")
    # JSON Lines often go in a .json file. That name alone would promise one JSON value, though.
    offered = [*_FORMATS, *["json"] * (args.json or args.format == "jsonl")]
    suffix = check_output(args.output and str(args.output), offered, has_json=False)
    said = {
        "--format": args.format,
        "--json": "jsonl" if args.json and not args.count else None,
        "the name of --output": _FORMATS.get(suffix or ""),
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
