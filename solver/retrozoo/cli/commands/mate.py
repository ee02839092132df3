"""Prove the shortest forced win for the player to move, or that there is none within some plies.

It needs no tables. Every move counts, not only checks.

examples:
  retrozoo mate "2k2/5/2P2/5/5/2K2[G] w - - 0 1"
  retrozoo mate dobutsu --moves "b1a2 b3b2 a2a3" --plies 7
  retrozoo mate greenwood --time 2 --json
"""

from argparse import SUPPRESS, ArgumentParser, Namespace

from retrozoo.cli.options import add_options, add_position, history_from
from retrozoo.cli.output import note, print_json
from retrozoo.cli.probe_text import game_over
from retrozoo.cli.thinking import add_time, warm_up
from retrozoo.core.position import Position, game_of
from retrozoo.core.words import count
from retrozoo.engine.engine import Engine
from retrozoo.engine.limits import Limits
from retrozoo.engine.mate import USUAL_PLIES, Mate, find_mate


def configure(parser: ArgumentParser) -> None:
    add_position(parser)
    parser.add_argument(
        "--plies",
        metavar="N",
        type=int,
        help=f"the longest win to look for; default: {USUAL_PLIES}, or as far as --time allows",
    )
    add_time(parser, "stop after this long, and say how far the proof got")
    parser.add_argument("--tables", help=SUPPRESS)  # for scripts that give it to every command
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
        return f"{mover} wins in {count(mate.plies, 'ply')}: {' '.join(mate.line)}"
    proved = f"{mover} has no forced win within {count(mate.proved_plies, 'ply')}."
    return proved if mate.complete else f"{proved} The time ran out before more was proved."
