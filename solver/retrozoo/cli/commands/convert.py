"""Write a position, and any moves from it, in another notation.

Positions: fen, sfen and kif, and for Dōbutsu also lishogi, clausecker and tanaka.
Moves: those, and san, lan, hodges and japanese. Jungle has fen, san and lan.

examples:
  retrozoo convert "rkb/1p1/1P1/BKR b - 1" --to fen
  retrozoo convert dobutsu --moves "b2b3 c4b3" --to tanaka
  retrozoo convert dobutsu --moves "b2b3 c4b3" --to kif --line
  retrozoo convert jungle --svg jungle.svg
"""

from argparse import ArgumentParser, Namespace

from retrozoo.cli.options import add_options, add_position, save_svg, start_from
from retrozoo.cli.output import print_json
from retrozoo.notation.move_list import read_moves, write_moves


def configure(parser: ArgumentParser) -> None:
    add_position(parser)
    parser.add_argument(
        "--line", action="store_true", help="write the --moves, not the position after them"
    )
    add_options(parser, "to", "svg", "json")


def run(args: Namespace) -> None:
    start, notation = start_from(args), args.to or "fen"
    played, position = read_moves(start, args.moves)
    text, moves = position.write(notation), write_moves(start, played, notation)
    save_svg(args, position)
    if args.json:
        report = {"game": position.game, "notation": notation, "position": text}
        print_json(report | {"start": start.write(notation), "moves": moves})
    else:
        print(" ".join(moves) if args.line else text)
