"""Look a position up: its value, and every move from best to worst.

Lengths are in plies: one ply is a move of one player. In Jungle, the 30-move rule goes by the
FEN's count of plies since the last capture.

examples:
  retrozoo probe dobutsu
  retrozoo probe dobutsu --moves "b2b3 c4b3" --line
  retrozoo probe "7/7/L6/7/7/w6/7/7/7 w" --solve
  retrozoo probe "rkb/1p1/1P1/BKR b - 1" --to lishogi --svg board.svg
  retrozoo probe --batch positions.txt --json
  retrozoo probe --batch puzzles.csv --column diagram
"""

from argparse import ArgumentParser, Namespace
from functools import partial

from retrozoo.cli.options import add_options, add_position, history_from
from retrozoo.cli.output import note, print_json, save_svg, show_probe
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.history import counters_of
from retrozoo.core.position import Position
from retrozoo.core.values import why_unknown
from retrozoo.tablebase.clocks import ClockProber
from retrozoo.tablebase.report import probe_report
from retrozoo.tablebase.tablebase import Tablebase, open_tablebase


def configure(parser: ArgumentParser) -> None:
    add_position(parser, optional=True)
    parser.add_argument("--line", action="store_true", help="add a perfect game from here")
    parser.add_argument("--solve", action="store_true", help="build the tables that are missing")
    parser.add_argument(
        "--batch",
        metavar="FILE",
        help="look up each position of a list or a CSV file; - is standard input",
    )
    parser.add_argument(
        "--column",
        metavar="NAME",
        help="the batch's column of positions, by heading or number, if it is not found by itself",
    )
    add_options(parser, "to", "svg", "threads", "tables", "cache", "json")


def run(args: Namespace) -> int:
    if (args.position is None) == (args.batch is None):
        raise InvalidInputError("give a position or --batch FILE, such as: retrozoo probe dobutsu")
    single = args.batch is None
    for option in ("column",) if single else ("moves", "line", "svg"):
        if getattr(args, option):
            kind = "a --batch" if single else "a single position"
            raise InvalidInputError(f"--{option} is only for {kind}")
    with open_tablebase(args.tables, args.cache) as tables:
        build = partial(_build, tables, args.threads) if args.solve else None
        if not single:
            from retrozoo.cli.batch import Batch

            return Batch(tables, args, build).run()
        history = history_from(args)
        position, counters = history.position, counters_of(history)
        if build:
            build(position)
        clocks = ClockProber(tables)
        report = probe_report(
            tables, position, counters, line=args.line, notation=args.to or "fen", clocks=clocks
        )
        save_svg(args.svg, position)
        if args.json:
            print_json(report)
        else:
            show_probe(position, counters, report)
        if clocks.missing:
            note(why_unknown(clocks.missing))
    return 0


def _build(tables: Tablebase, threads: int | None, position: Position) -> None:
    from retrozoo.solvers.build import build_for

    build_for(tables, position, threads)
