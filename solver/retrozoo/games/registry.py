"""The list of games, and the way to what is in their folders."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from retrozoo.core.arrays import Packed
from retrozoo.core.errors import InvalidInputError, quote, unknown_name
from retrozoo.core.game import Game
from retrozoo.core.position import Position, game_of
from retrozoo.core.rule_sets import STANDARD

if TYPE_CHECKING:
    from retrozoo.games.contract import Actions, Packing, Play, Summary, Tables
    from retrozoo.games.selection import Selection
    from retrozoo.games.tables import Table, TableFamily


class _Entry(NamedTuple):
    position: str  # module:class
    play: str  # module:function
    tables: str | None = None  # module:function


_GAMES = {
    "dobutsu": _Entry("dobutsu.position:Position", "dobutsu.parts:play", "dobutsu.parts:tables"),
    "jungle": _Entry("jungle.position:Position", "jungle.parts:play", "jungle.parts:tables"),
    "gorogoro": _Entry("shogi.position:GorogoroPosition", "shogi.parts:play"),
    "greenwood": _Entry("shogi.position:GreenwoodPosition", "shogi.parts:play"),
}

GAME_WITH_VARIANTS = "dobutsu"
_VARIANT_TYPE = "dobutsu.position:position_class"
_BUILT_IN_TYPES = "dobutsu.position:built_in_classes"

GAME_NAMES = tuple(_GAMES)
SOLVED_GAMES = tuple(name for name, entry in _GAMES.items() if entry.tables)


def position_type(game: str) -> type[Position]:
    """A game's Position class."""
    return cast(type[Position], _load(_entry(game).position))


def variant_type(variant: object) -> type[Position] | None:
    """The Position class for what a user gives as a variant, if anything."""
    if variant is None:
        return None
    return cast("Callable[[object], type[Position]]", _load(_VARIANT_TYPE))(variant)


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
    return cast("Callable[[], list[type[Position]]]", _load(_BUILT_IN_TYPES))()


@cache
def play_of(game: str) -> "Play":
    return cast("Callable[[], Play]", _load(_entry(game).play))()


def selection_of(
    game: str,
    materials: Iterable[str] | None = (),
    rules: str = STANDARD,
    without: Iterable[str] | None = (),
    variant: object = None,
    **options: object,
) -> "Selection":
    """A game's selection. Other `options` are such as `pieces`, and any may be left unset."""
    if not isinstance(game, str):
        raise InvalidInputError(
            f"game takes a name, {' or '.join(SOLVED_GAMES)}, not {game!r:.100}"
        )
    options |= {"materials": materials, "rules": rules, "without": without, "variant": variant}
    return cast("Selection", _tables(game).selection.of(**options))


def selected_tables(selection: "Selection") -> list["Table"]:
    """The tables that answer for a selection and for every position that follows from it."""
    return table_family(selection.game.name).select(selection)


def table_family(game: str) -> "TableFamily[Selection]":
    return _tables(game).family


def packing_of(game: str) -> "Packing":
    return _tables(game).packing


def actions_of(game: str) -> "Actions":
    return _tables(game).actions


def summary_of(game: str) -> "Summary[Selection]":
    return _tables(game).summary


def game_in(packed: Packed) -> Game:
    """The game, with its board, whose positions an array holds."""
    if isinstance(packed, np.ndarray) and packed.ndim == 1:
        for name in SOLVED_GAMES:
            if game := packing_of(name).game_in(packed):
                return game
    raise InvalidInputError("expected a one-dimensional array from a game's pack()")


@cache
def _tables(game: str) -> "Tables[Any]":
    if (tables := _entry(game).tables) is None:
        raise InvalidInputError(
            f"{game_of(position_type(game)).title} is far too big to solve, and has no tables; "
            "use retrozoo mate for proved wins, or retrozoo bestmove for a good move"
        )
    return cast("Callable[[], Tables[Any]]", _load(tables))()


def _entry(game: str) -> _Entry:
    if game not in _GAMES:
        raise unknown_name("game", game, _GAMES)
    return _GAMES[game]


def _load(reference: str) -> object:
    module, name = reference.split(":")
    return getattr(import_module(f"{__package__}.{module}"), name)
