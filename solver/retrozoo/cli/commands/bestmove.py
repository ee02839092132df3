"""Choose a move: from the tables where they cover the position, or else by a search.

Moves given with --moves are the game's history, so repetitions count.

examples:
  retrozoo bestmove dobutsu --moves "b2b3"
  retrozoo bestmove jungle --time 2
  retrozoo bestmove gorogoro --level easy --seed 7 --json
"""

from argparse import ArgumentParser, Namespace

from retrozoo.cli.options import (
    add_engine_options,
    add_options,
    add_position,
    add_time,
    assessment,
    history_from,
    warm_up,
)
from retrozoo.cli.output import note, print_json
from retrozoo.engine.engine import Engine
from retrozoo.engine.types import Limits
from retrozoo.tablebase.tablebase import open_tablebase


def configure(parser: ArgumentParser) -> None:
    add_position(parser)
    add_time(parser, "search for this long")
    parser.add_argument("--depth", metavar="N", type=int, help="search no more plies than this")
    parser.add_argument("--nodes", metavar="N", type=int, help="search no more positions than this")
    add_engine_options(parser)
    add_options(parser, "json")


def run(args: Namespace) -> None:
    history = history_from(args)
    Limits(args.time, args.depth, args.nodes)  # refuse bad values before any compiling
    with open_tablebase(args.tables, args.cache) as tables:
        engine = Engine(tables, level=args.level, seed=args.seed)
        warm_up(engine, history.position)
        choice = engine.choose(history, time=args.time, depth=args.depth, nodes=args.nodes)
    if args.json:
        print_json(choice.report())
    else:
        print(f"{choice.move} ({history.position.san(choice.move)}): {assessment(choice)}")
        if len(choice.line) > 1:
            print(f"Expected play: {' '.join(choice.line)}")
    for sentence in choice.notes:
        note(sentence)
