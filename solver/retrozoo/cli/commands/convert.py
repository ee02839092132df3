"""Write a position, and any moves from it, in another notation.

notations:
  positions and moves   fen, sfen, kif, csa
    only in Dōbutsu     lishogi, clausecker, tanaka
  moves alone           san, lan, hodges, hosking, kitao-kawasaki
    only in Dōbutsu     japanese

Jungle has only fen, san and lan.

examples:
  retrozoo convert "rkb/1p1/1P1/BKR b - 1" --to fen
  retrozoo convert dobutsu --moves "b2b3 c4b3" --to tanaka
  retrozoo convert dobutsu --moves "b2b3 c4b3" --to kif --line
  retrozoo convert jungle --svg jungle.svg
"""

from argparse import ArgumentParser, Namespace

from retrozoo.cli.options import add_options, add_position, history_from
from retrozoo.cli.output import print_json, save_svg
from retrozoo.formats.position import conversion_report


def configure(parser: ArgumentParser) -> None:
    add_position(parser)
    parser.add_argument(
        "--line", action="store_true", help="write the moves, not the position after them"
    )
    add_options(parser, "to", "svg", "json")


def run(args: Namespace) -> None:
    history = history_from(args)
    report = conversion_report(history, args.to or "fen")
    save_svg(args.svg, history.position)
    if args.json:
        print_json(report)
    else:
        print(" ".join(report["moves"]) if args.line else report["position"])
