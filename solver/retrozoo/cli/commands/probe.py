"""Look a position up: its value, and every move from best to worst.

examples:
  retrozoo probe dobutsu
  retrozoo probe dobutsu --moves "b2b3 c4b3" --line
  retrozoo probe "7/7/L6/7/7/w6/7/7/7 w" --solve
  retrozoo probe --batch positions.txt --json
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from retrozoo.cli.options import add_options, add_position, position_from
from retrozoo.cli.output import paint, print_json
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.position import Position
from retrozoo.core.values import WIN, Outcome, Value
from retrozoo.core.words import count
from retrozoo.tablebase.report import probe_report
from retrozoo.tablebase.tablebase import open_tablebase


def configure(parser: ArgumentParser) -> None:
    add_position(parser, optional=True)
    parser.add_argument("--line", action="store_true", help="add a perfect game from here")
    parser.add_argument("--solve", action="store_true", help="build the tables that are missing")
    parser.add_argument("--batch", metavar="FILE", help="one position a line; - is standard input")
    add_options(parser, "threads", "tables", "json")


def run(args: Namespace) -> int:
    if (args.position is None) == (args.batch is None):
        raise InvalidInputError("give a position or --batch FILE, such as: retrozoo probe dobutsu")
    with open_tablebase(args.tables) as tables:
        if args.batch is not None:
            from retrozoo.cli.batch import run_batch

            return run_batch(tables, args)
        position = position_from(args)
        if args.solve:
            from retrozoo.tablebase.build import build_for

            build_for(tables, position, args.threads)
        report = probe_report(tables, position, line=args.line)
    if args.json:
        print_json(report)
    else:
        _show(position, report)
    return 0


def _show(position: Position, report: dict[str, Any]) -> None:
    print(f"{position}\n\n{position.fen()}\n{paint(_verdict(position, report), 'bold')}")
    if report.get("reachable") is False and report["plies"] != 0:
        print("This position cannot be reached from the start.")
    if report["moves"]:
        print()
    for move in report["moves"]:
        value = paint(str(Value(Outcome(move["outcome"]), move["plies"])), move["outcome"])
        print(f"{'*' if move['best'] else ' '} {move['move']:<6} {move['san']:<7} {value}")
    if report.get("line"):
        print(f"\nPerfect play: {' '.join(report['line'])}")


def _verdict(position: Position, report: dict[str, Any]) -> str:
    mover, plies = position.to_move, report["plies"]
    if plies is None:
        return f"The {mover} player is to move, and it is a draw."
    if plies == 0:
        winner = mover if report["outcome"] == WIN else mover.opponent
        return f"The game is over: the {winner} player has won."
    verb = "wins" if report["outcome"] == WIN else "loses"
    return f"The {mover} player is to move, and {verb} in {count(plies, 'ply', 'plies')}."
