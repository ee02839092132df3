"""The list of games, and lookup of their Position classes and array modules by name.

A game's modules are imported on first use, which keeps a single probe fast. The higher layers find
their own part of a game in the same way: `engine/eval/jungle.py`, `tablebase/jungle.py`.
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


class Arrays(Protocol):
    """What a solved game's `arrays` module provides: packed positions, and moves as actions."""

    def game_in(self, packed: Packed) -> Game | None:
        """Return the game of an array's positions, or None if this module did not pack it."""

    def pack(self, positions: Iterable[Any]) -> Packed:
        """Pack positions, with their rules, into an array."""

    def unpack(self, packed: Packed) -> list[Any]:
        """Return the positions in an array."""

    def states(self, packed: Packed) -> Bytes:
        """Unpack legal positions into one state per row."""

    def from_states(self, states: Bytes, game: Game) -> Packed:
        """Pack one state per row. Raise BadRowError if a state is illegal."""

    def successors(self, packed: Packed) -> Successors:
        """List every legal move of some legal positions."""

    def action_count(self, board: Board) -> int:
        """Return the number of actions."""

    def actions_of_moves(self, board: Board, moves: Ints) -> Ints:
        """Convert an array of moves to actions. Impossible moves must not raise an error."""


def package_of(game: str) -> str:
    """Return the name of a game's package under `games`. Goro goro and Greenwood share one."""
    if game not in _GAMES:
        raise unknown_name("game", game, _GAMES)
    return _GAMES[game].package


def _module(game: str, name: str) -> Any:
    return import_module(f"{__package__}.{package_of(game)}.{name}")


def require_solved(game: str) -> None:
    """Raise an error for a game that has no tables."""
    if game not in SOLVED_GAMES:
        raise InvalidInputError(
            f"{game_of(position_type(game)).title} is far too big to solve, and has no tables; "
            "use retrozoo mate for proved wins, or retrozoo bestmove for a good move"
        )


def rules_summary(position: Position) -> list[str]:
    """Describe a position's rules in a few sentences."""
    return cast(list[str], _module(position.game, "position").rules_summary(state_of(position)))


def position_type(game: str) -> type[Position]:
    """Return a game's Position class."""
    return cast(type[Position], getattr(_module(game, "position"), _GAMES[game].position))


def variant_type(variant: object) -> type[Position] | None:
    """Return the Position class for a user's `variant` argument, or None if there is none."""
    if variant is None:
        return None
    return cast(type[Position], _module(GAME_WITH_VARIANTS, "position").position_class(variant))


def type_from_definition(definition: str) -> type[Position] | None:
    """Like `variant_type`, for a JSON definition in a record or URL, which may not name a file."""
    if definition and not definition.startswith('{"'):
        raise InvalidInputError(f"{quote(definition)} is no definition of a variant")
    return variant_type(definition or None)


@cache
def built_in_types(game: str) -> list[type[Position]]:
    """Return a game's Position classes: the standard one, and those of its built-in variants."""
    if game != GAME_WITH_VARIANTS:
        return [position_type(game)]
    return cast(list[type[Position]], _module(game, "position").built_in_classes())


@cache
def arrays_of(game: str) -> Arrays:
    require_solved(game)
    return cast(Arrays, _module(game, "arrays"))


def game_in(packed: Packed) -> Game:
    """Return the game, or the variant, whose positions a packed array holds."""
    if isinstance(packed, np.ndarray) and packed.ndim == 1:
        for name in SOLVED_GAMES:
            if game := arrays_of(name).game_in(packed):
                return game
    raise InvalidInputError("expected a one-dimensional array from a game's pack()")


_ALIASES = {
    **dict.fromkeys(("dobutsushogi", "doubutsu", "doubutsushogi", "animalshogi"), "dobutsu"),
    **dict.fromkeys(("doushouqi", "junglechess", "animalchess"), "jungle"),
    **dict.fromkeys(("gorogoroshogi", "gorogorodobutsushogi"), "gorogoro"),
    "shogi": "greenwood",
}


def parse_game_name(text: str) -> str | None:
    """Return the game that a name such as "Dōbutsu shōgi" or "Goro goro" means, or None."""
    name = re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", text[:40]).lower())
    name = _ALIASES.get(name, name)
    return name if name in GAME_NAMES else None


def parse_board_name(text: str) -> str:
    """Return the definition of the built-in variant "3x5", "Dobutsu 3x5" or the like, or ""."""
    parts = re.fullmatch("(.*?)([0-9])[x×]([0-9])", text.strip()[:40].lower())
    if not parts or (parts[1] and parse_game_name(parts[1]) != GAME_WITH_VARIANTS):
        return ""
    games, shape = map(game_of, built_in_types(GAME_WITH_VARIANTS)), (int(parts[2]), int(parts[3]))
    return next((g.definition for g in games if (g.board.files, g.board.ranks) == shape), "")
