"""The commands that need neither tables nor the engine: `convert` and `perft`."""

from argparse import Namespace

from retrozoo.cli.options import add_position, history_from
from retrozoo.cli.output import print_json, print_rows, save_svg
from retrozoo.cli.parser import Parser
from retrozoo.formats.position import conversion_report


def configure_convert(parser: Parser) -> None:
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
    add_position(parser)
    parser.add_flag("--line", "write the moves, not the position after them")
    parser.add_shared("to", "svg", "json")


def run_convert(args: Namespace) -> None:
    history = history_from(args)
    report = conversion_report(history, args.to or "fen")
    save_svg(args.svg, history.position)
    if args.json:
        print_json(report)
    else:
        print(" ".join(report["moves"]) if args.line else report["position"])


def configure_perft(parser: Parser) -> None:
    """Count the sequences of legal moves from a position, at each depth.

    examples:
      retrozoo perft dobutsu 7
      retrozoo perft jungle 5 --rules leiden
    """
    add_position(parser)
    parser.add_option("depth DEPTH", "in plies", type=int)
    parser.add_shared("threads", "json")


def run_perft(args: Namespace) -> None:
    from retrozoo.games.perft import perft

    history = history_from(args)
    position = history.position
    nodes = perft(position, args.depth, threads=args.threads)
    if args.json:
        print_json({"game": position.game, "position": history.fen(), "nodes": nodes})
    else:
        rows = [(str(depth), f"{number:,}") for depth, number in enumerate(nodes, 1)]
        print_rows([("depth", "nodes"), *rows], ">")
