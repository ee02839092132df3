"""The options that commands share, and what they mean."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.position import Position
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.parse import parse_position
from retrozoo.games.registry import SOLVED_GAMES
from retrozoo.games.tables import Selection

_OPTIONS: dict[str, dict[str, Any]] = {
    "json": {"action": "store_true", "help": "print JSON"},
    "rules": {
        "metavar": "NAME",
        "default": STANDARD,
        "help": "a rule set, and switches after commas: leiden, or standard,no-far-drop",
    },
    "without": {
        "metavar": "PIECE",
        "action": "append",
        "default": [],
        "help": "a Dōbutsu handicap: chick, elephant or giraffe; may be repeated",
    },
    "moves": {"metavar": "MOVES", "default": "", "help": 'moves to play first: "b2b3 c4b3"'},
    "threads": {"metavar": "N", "type": int, "help": "default: the cores this process may use"},
    "tables": {
        "metavar": "DIR",
        "help": "default: $RETROZOO_TABLES, ./tablebases, or the user's data folder",
    },
}
_LONGEST_POSITION_FILE = 1 << 16


def add_options(parser: ArgumentParser, *names: str) -> None:
    for name in names:
        parser.add_argument(f"--{name}", **_OPTIONS[name])


def add_position(parser: ArgumentParser, optional: bool = False) -> None:
    parser.add_argument(
        "position",
        metavar="POSITION",
        nargs="?" if optional else None,
        help="a position, a file that holds one, or a game's name for its start",
    )
    add_options(parser, "moves", "rules", "without")


def position_from(args: Namespace) -> Position:
    """The position that `add_position`'s arguments describe."""
    text = args.position
    if os.path.isfile(text):  # noqa: PTH113 - this never raises
        with Path(text).open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_LONGEST_POSITION_FILE)
    position = parse_position(text, rules=args.rules, without=args.without)
    for number, move in enumerate(args.moves.split(), 1):
        try:
            position = position.play(move)
        except InvalidInputError as error:
            raise type(error)(f"move {number}: {error}") from None
    return position


def add_selection(parser: ArgumentParser, pieces: str, optional: bool = False) -> None:
    parser.add_argument(
        "game", metavar="GAME", nargs="?" if optional else None, help=" or ".join(SOLVED_GAMES)
    )
    parser.add_argument(
        "materials", metavar="MATERIAL", nargs="*", default=[], help="for Jungle, such as ERvLT"
    )
    parser.add_argument("--pieces", metavar="N", type=int, help=f"for Jungle: {pieces}")
    add_options(parser, "rules", "without")


def selections_from(args: Namespace) -> dict[str, Selection]:
    """What `add_selection`'s arguments select, by game. With no game, it is the usual sets."""
    selection = Selection.of(args.rules, args.materials, args.pieces, args.without)
    if args.game:
        return {args.game: selection}
    if selection != Selection():
        raise InvalidInputError(
            f"--rules, --pieces and --without need a game: {' or '.join(SOLVED_GAMES)}"
        )
    return dict.fromkeys(SOLVED_GAMES, selection)
