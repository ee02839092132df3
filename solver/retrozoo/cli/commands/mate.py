"""Prove the shortest forced win for the player to move, or that there is none within some plies.

It needs no tables. Every move counts, not only checks.

examples:
  retrozoo mate "2k2/5/2P2/5/5/2K2[G] w - - 0 1"
  retrozoo mate dobutsu --moves "b1a2 b3b2 a2a3" --plies 7
  retrozoo mate greenwood --time 2 --json
"""

from argparse import ArgumentParser, Namespace

from retrozoo.cli.options import add_options, add_position, add_time, history_from, warm_up
from retrozoo.cli.output import game_over, note, print_json
from retrozoo.core.position import Position, game_of
from retrozoo.core.text import format_count
from retrozoo.engine.engine import Engine
from retrozoo.engine.mate import DEFAULT_PLIES, Mate, find_mate
from retrozoo.engine.types import Limits


def configure(parser: ArgumentParser) -> None:
    add_position(parser)
    parser.add_argument(
        "--plies",
        metavar="N",
        type=int,
        help=f"the longest win to look for; default: {DEFAULT_PLIES}, or as far as --time allows",
    )
    add_time(parser, "stop after this long, and say how far the proof got")
    add_options(parser, "json")


def run(args: Namespace) -> None:
    history = history_from(args)
    position = history.position
    Limits(args.time, args.plies)  # refuse bad values before any compiling
    warm_up(Engine(), position)
    mate = find_mate(position, args.plies, time=args.time, quiet_plies=history.quiet_plies)
    if args.json:
        print_json(mate.report())
    else:
        print(_in_words(position, mate))
    limit, so_far = game_of(position).repetition.quiet_plies, history.quiet_plies
    if limit and so_far < limit < so_far + mate.proved_plies:
        note(f"At a count of {so_far}, only wins that beat the {limit // 2}-move rule are counted.")


def _in_words(position: Position, mate: Mate) -> str:
    mover = f"The {position.to_move} player"
    if position.result():
        return game_over(position)
    if mate.plies is not None:
        return f"{mover} wins in {format_count(mate.plies, 'ply')}: {' '.join(mate.line)}"
    proved = f"{mover} has no forced win within {format_count(mate.proved_plies, 'ply')}."
    return proved if mate.complete else f"{proved} The time ran out before more was proved."
