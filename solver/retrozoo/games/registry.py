"""The list of games: their names, their Position classes, and their positions in arrays.

A game's code is imported only when it is wanted, which keeps a single lookup quick. Each layer
above finds its own part of a game by `package_of`, as `engine/eval/jungle.py` for Jungle.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from retrozoo.core.errors import InvalidInputError, quote, unknown_name
from retrozoo.core.game import Game
from retrozoo.core.position import Position, game_of, state_of
from retrozoo.core.types import Board, Bytes, Ints, Packed
from retrozoo.games.index import Successors


class _Entry(NamedTuple):
    package: str  # under games/
    position: str  # the class, in that package's position.py
    is_solved: bool = False


_GAMES = {
    "dobutsu": _Entry("dobutsu", "Position", is_solved=True),
    "jungle": _Entry("jungle", "Position", is_solved=True),
    "gorogoro": _Entry("shogi", "GorogoroPosition"),
    "greenwood": _Entry("shogi", "GreenwoodPosition"),
}

GAME_WITH_VARIANTS = "dobutsu"

GAME_NAMES = tuple(_GAMES)
SOLVED_GAMES = tuple(name for name, entry in _GAMES.items() if entry.is_solved)


def package_of(game: str) -> str:
    """The name of the package that has a game's rules. Goro goro and Greenwood share one."""
    if game not in _GAMES:
        raise unknown_name("game", game, _GAMES)
    return _GAMES[game].package


def _module(game: str, name: str) -> Any:
    return import_module(f"{__package__}.{package_of(game)}.{name}")


def require_solved(game: str) -> None:
    """Refuse a game that has no tables."""
    if game not in SOLVED_GAMES:
        raise InvalidInputError(
            f"{game_of(position_type(game)).title} is far too big to solve, and has no tables; "
            "use retrozoo mate for proved wins, or retrozoo bestmove for a good move"
        )


def rules_summary(position: Position) -> list[str]:
    """The rules in force, in a few sentences."""
    return cast(list[str], _module(position.game, "position").rules_summary(state_of(position)))


def position_type(game: str) -> type[Position]:
    """A game's Position class."""
    return cast(type[Position], getattr(_module(game, "position"), _GAMES[game].position))


def variant_type(variant: object) -> type[Position] | None:
    """The Position class for what a user gives as a variant, if anything."""
    if variant is None:
        return None
    return cast(type[Position], _module(GAME_WITH_VARIANTS, "position").position_class(variant))


def defined_type(definition: str) -> type[Position] | None:
    """The same for a Game's `definition` inside a user's text, where it must not name a file."""
    if definition and not definition.startswith('{"'):
        raise InvalidInputError(f"{quote(definition)} is no definition of a variant")
    return variant_type(definition or None)


@cache
def built_in_types(game: str) -> list[type[Position]]:
    """A game's Position classes: the usual one, and those of variants that a board can tell."""
    if game != GAME_WITH_VARIANTS:
        return [position_type(game)]
    return cast(list[type[Position]], _module(game, "position").built_in_classes())


@cache
def arrays_of(game: str) -> "Arrays":
    require_solved(game)
    return cast(Arrays, _module(game, "arrays"))


def game_in(packed: Packed) -> Game:
    """The game, with its board, whose positions an array holds."""
    if isinstance(packed, np.ndarray) and packed.ndim == 1:
        for name in SOLVED_GAMES:
            if game := arrays_of(name).game_in(packed):
                return game
    raise InvalidInputError("expected a one-dimensional array from a game's pack()")


_OTHER_NAMES = {
    **dict.fromkeys(("dobutsushogi", "doubutsu", "doubutsushogi", "animalshogi"), "dobutsu"),
    **dict.fromkeys(("doushouqi", "junglechess", "animalchess"), "jungle"),
    **dict.fromkeys(("gorogoroshogi", "gorogorodobutsushogi"), "gorogoro"),
    "shogi": "greenwood",
}


def game_named(text: str) -> str | None:
    """The game that a name stands for, in any letter case: "Dōbutsu shōgi", "Goro goro"."""
    name = re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", text[:40]).lower())
    name = _OTHER_NAMES.get(name, name)
    return name if name in GAME_NAMES else None


def definition_named(text: str) -> str:
    """That of the taller board that a name such as "3x5" or "Dobutsu 3x5" stands for, or ""."""
    parts = re.fullmatch("(.*?)([0-9])[x×]([0-9])", text.strip()[:40].lower())
    if not parts or (parts[1] and game_named(parts[1]) != GAME_WITH_VARIANTS):
        return ""
    games, shape = map(game_of, built_in_types(GAME_WITH_VARIANTS)), (int(parts[2]), int(parts[3]))
    return next((g.definition for g in games if (g.board.files, g.board.ranks) == shape), "")


class Arrays(Protocol):
    """A solved game's `arrays` module: positions packed in numpy arrays, and moves as actions."""

    def game_in(self, packed: Packed) -> Game | None:
        """The game, with its board, of an array's positions, or None if it is not from `pack`."""

    def pack(self, positions: Iterable[Any]) -> Packed:
        """An array of positions, rules included."""

    def unpack(self, packed: Packed) -> list[Any]:
        """The positions in an array."""

    def states(self, packed: Packed) -> Bytes:
        """Legal packed positions as rows of states: their boards, hands and turns."""

    def from_states(self, states: Bytes, game: Game) -> Packed:
        """The reverse of `states`, with the switches too. An illegal position is refused."""

    def successors(self, packed: Packed) -> Successors:
        """Every legal move of some legal positions."""

    def action_count(self, board: Board) -> int:
        """How many actions there are."""

    def actions_of_moves(self, board: Board, moves: Ints) -> Ints:
        """The actions of an array of the scalar rules' moves. It accepts moves that cannot be."""
