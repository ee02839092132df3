"""Count the sequences of legal moves from a position, at each depth.

examples:
  retrozoo perft dobutsu 7
  retrozoo perft jungle 5 --rules leiden
"""

from argparse import ArgumentParser, Namespace

from retrozoo.cli.options import add_options, add_position, history_from
from retrozoo.cli.output import print_json, print_rows


def configure(parser: ArgumentParser) -> None:
    add_position(parser)
    parser.add_argument("depth", metavar="DEPTH", type=int, help="in plies")
    add_options(parser, "threads", "json")


def run(args: Namespace) -> None:
    from retrozoo.games.perft import perft

    history = history_from(args)
    position = history.position
    nodes = perft(position, args.depth, threads=args.threads)
    if args.json:
        print_json({"game": position.game, "position": history.fen(), "nodes": nodes})
    else:
        rows = [(str(depth), f"{number:,}") for depth, number in enumerate(nodes, 1)]
        print_rows([("depth", "nodes"), *rows], ">")
