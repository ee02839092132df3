"""The options that commands share, and what they mean.

What the commands that use the engine share: its options, and its moves in words.
"""

import os
import re
import sys
import threading
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from retrozoo.cli.main import Joined, wrap
from retrozoo.cli.output import note
from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.game import STANDARD
from retrozoo.core.history import History
from retrozoo.core.position import Position
from retrozoo.core.text import format_count, read_text
from retrozoo.core.values import effect_of
from retrozoo.engine.engine import Engine
from retrozoo.engine.types import LEVELS, Choice
from retrozoo.formats.detect import is_link
from retrozoo.formats.position import ParseOptions, check_notation, read_history, rule_flags_by_game
from retrozoo.games.registry import GAME_NAMES, SOLVED_GAMES, game_named
from retrozoo.tablebase.registry import selection_of
from retrozoo.tablebase.table import Selection, metrics_named

_OPTIONS: dict[str, dict[str, Any]] = {
    "json": {"action": "store_true", "help": "print JSON"},
    "rules": {
        "metavar": "NAME",
        "action": Joined,
        "const": ",",
        "default": STANDARD,
        "help": "one or more of those, with commas between; default: standard",
    },
    "variant": {"metavar": "NAME", "help": "a Dōbutsu variant: 3x5, 3x6 or a TOML file"},
    "without": {
        "metavar": "PIECE",
        "action": "append",
        "default": [],
        "help": "a Dōbutsu handicap: chick, elephant or giraffe; may be repeated",
    },
    "moves": {
        "metavar": "MOVES",
        "action": Joined,
        "const": " ",
        "default": "",
        "help": 'moves to play first: "b2b3 c4b3"',
    },
    "from": {
        "metavar": "NOTATION",
        "dest": "notation",
        "help": "the input's notation, such as fen or sfen; default: told from the text",
    },
    "to": {
        "metavar": "NOTATION",
        "help": "the output's notation; retrozoo convert --help lists them",
    },
    "encoding": {
        "metavar": "NAME",
        "help": "an input file's encoding, such as shift_jis or gbk; default: detected",
    },
    "metric": {
        "metavar": "NAME",
        "action": "append",
        "default": [],
        "help": "which tables: dtm (plies to the end) or dtz (under Jungle's 30-move rule)",
    },
    "cache": {"metavar": "SIZE", "help": "the memory for unpacked table pages; default: 512M"},
    "svg": {"metavar": "FILE", "help": "draw the position in an SVG file"},
    "threads": {"metavar": "N", "type": int, "help": "how many to run; default: one for each core"},
    "tables": {
        "metavar": "DIR",
        "help": "the tables' folder; default: $RETROZOO_TABLES, ./tablebases or your data folder",
    },
}
# Spelt out, since asking the games would load them all for every command.
_RULES = (
    "Dōbutsu has the rules no-far-drop, safe-try, no-drops, no-try and no-promotion. Jungle has "
    "leiden, elephant-takes-rat, elephant-never-takes-rat, rats-fight-across-bank, "
    "tiger-lengthwise-only and trapped-cannot-capture."
)
# The fields of all games' selections.
_SELECTING = ("materials", "pieces", "rules", "variant", "without", "each")
_ONE_A_POSITION = re.compile(  # a line that no position has twice; a date has two slashes too
    r"^(?!\s*\[(?!S?FEN\b))(?:(?:[^/]*/){3}|(?:[^/]*/){2}\S*\[|.*\bstartpos\b|\s*\|.*\|一)", re.I
)
_LONGEST_POSITION_FILE = 64_000


def add_options(parser: ArgumentParser, *names: str) -> None:
    """Those that change the game go below the command's own, where a newcomer can pass them by."""
    others = (
        parser.add_argument_group("other rules", wrap(_RULES, 2)) if "rules" in names else parser
    )
    for name in names:
        group = others if name in ("rules", "variant", "without") else parser
        group.add_argument(f"--{name}", **_OPTIONS[name])


def add_position(parser: ArgumentParser, optional: bool = False) -> None:
    parser.add_argument(
        "position",
        metavar="POSITION",
        nargs="?" if optional else None,
        help=f"a FEN or other position, a file with one, or a game's name: {', '.join(GAME_NAMES)}",
    )
    add_options(parser, "moves", "from", "encoding", "rules", "variant", "without")


def history_from(args: Namespace) -> History:
    """The game that `add_position`'s arguments describe."""
    text = position_text(args.position, args.encoding)
    return read_history(text, reading_from(args), args.moves)


def reading_from(args: Namespace) -> ParseOptions:
    return ParseOptions.of(args.rules, args.without, args.notation, args.variant)


def check_for_many(args: Namespace, output: str | None) -> None:
    """Refuse a wrong option once, and not for each position or game of a file."""
    rule_flags_by_game(args.rules)
    check_notation(args.notation)
    check_notation(output)


def position_text(argument: str, encoding: str | None = None) -> str:
    """An argument, or what is in the file that it names. A game's name is never a file's."""
    is_name = argument == "-" or re.fullmatch(r"[^?=\n]*\w\.[A-Za-z]{2,4}", argument)
    if game_named(argument) or not (is_name or os.path.isfile(argument)):  # noqa: PTH113 - never raises
        return argument
    lines = read_text(argument, _LONGEST_POSITION_FILE, "a position's file", encoding).split("\n")
    lines = [line for line in lines if is_link(line) or line.strip()[:1] not in ("", "#")]
    if not lines:
        raise InvalidInputError(f"{quote(argument)} holds no position")
    if sum(bool(_ONE_A_POSITION.search(line)) for line in lines) > 1:
        raise InvalidInputError(
            f"{quote(argument)} holds more than one position; to look up all, use probe --batch"
        )
    return "\n".join(lines).rstrip("\x1a")


def add_selection(parser: ArgumentParser, pieces: str, optional: bool = False) -> None:
    parser.add_argument(
        "game", metavar="GAME", nargs="?" if optional else None, help=" or ".join(SOLVED_GAMES)
    )
    parser.add_argument(
        "materials",
        metavar="MATERIAL",
        nargs="*",
        default=[],
        help="for Jungle: ERvLT is elephant and rat against lion and tiger; P is the leopard",
    )
    parser.add_argument("--pieces", metavar="N", type=int, help=f"for Jungle: {pieces}")
    add_options(parser, "rules", "variant", "without")


def selection_from(args: Namespace) -> Selection:
    """What a command's arguments select in the game that it names."""
    names = (*_SELECTING, "metric", "dtz")
    options: dict[str, Any] = {name: getattr(args, name, None) for name in names}
    return selection_of(args.game, **options)


def selections_from(args: Namespace) -> dict[str, Selection]:
    """What `add_selection`'s arguments select, by game. With no game, it is the usual sets."""
    if args.game:
        return {args.game: selection_from(args)}
    for name in _SELECTING:
        given = getattr(args, name, None)
        if given is not False and given not in (None, [], STANDARD):
            raise InvalidInputError(f"--{name} needs a game: {' or '.join(SOLVED_GAMES)}")
    wanted = metrics_named(args.metric, args.dtz)
    usual = {game: selection_of(game) for game in SOLVED_GAMES}
    return {
        game: replace(selection, metric=metric)
        for game, selection in usual.items()
        if (metric := tuple(name for name in wanted if name in selection.metrics)) or not wanted
    }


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
    depth, nodes = format_count(choice.depth or 0, "ply"), format_count(choice.nodes or 0, "node")
    text = f"{verdict}, from a search of {depth} and {nodes}"
    return effect.after(text) if choice.value else text
