"""What the commands that use the engine share: its options, and its moves in words."""

import sys
import threading
from argparse import ArgumentParser

from retrozoo.cli.options import add_options
from retrozoo.cli.output import note
from retrozoo.core.clock import effect_of
from retrozoo.core.position import Position
from retrozoo.core.words import count
from retrozoo.engine.choice import Choice
from retrozoo.engine.engine import Engine
from retrozoo.engine.levels import LEVELS

_PATIENCE = 2  # seconds; loading a search that is already compiled takes less


def add_engine_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--level",
        metavar="LEVEL",
        default="hard",
        help=f"the engine's: {', '.join(LEVELS)}; default: hard",
    )
    parser.add_argument(
        "--seed", metavar="N", type=int, help="the same number gives the same choices"
    )
    add_options(parser, "tables", "cache")


def add_time(parser: ArgumentParser, purpose: str) -> None:
    parser.add_argument("--time", metavar="SECONDS", type=float, help=purpose)


def warm_up(engine: Engine, position: Position) -> None:
    """Get an engine ready, and tell a person why, if that takes long."""
    timer = threading.Timer(
        _PATIENCE, note, ["Compiling the search, which later runs will not have to do..."]
    )
    if sys.stderr.isatty():
        timer.start()
    try:
        engine.warm_up(position)
    finally:
        timer.cancel()


def assessment(choice: Choice) -> str:
    """What the engine knows of its move, from the mover's side."""
    effect = effect_of(choice.report())
    if choice.source == "table":
        return effect.after(f"{choice.value}, from the tables")
    verdict = f"score {choice.score:+}"
    if choice.value:
        verdict = f"forced {choice.value}" if choice.value.plies is None else str(choice.value)
    depth, nodes = count(choice.depth or 0, "ply"), count(choice.nodes or 0, "node")
    text = f"{verdict}, from a search of {depth} and {nodes}"
    return effect.after(text) if choice.value else text
