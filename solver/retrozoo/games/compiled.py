"""The scalar rules of every game, for kernels that serve them all.

Each function here takes a game's tag first, such as `Dobutsu()`, and compiles to that game's
function of the same name. Passing the functions themselves would defeat numba's cache.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from numba.extending import overload

from retrozoo.core import scalar
from retrozoo.core.position import Position
from retrozoo.core.scalar import Moves, State
from retrozoo.games.dobutsu.rules import Dobutsu
from retrozoo.games.jungle.rules import Jungle
from retrozoo.retrograde.jit import OPTIONS, Function, allow_in_kernels

_TAGS: tuple[Callable[[], NamedTuple], ...] = (Dobutsu, Jungle)

allow_in_kernels(scalar, *(sys.modules[tag.__module__] for tag in _TAGS))


def tag_of(position: Position) -> NamedTuple:
    """The tag of a position's game."""
    return next(tag() for tag in _TAGS if sys.modules[tag.__module__] is position._game.scalar)


def _by_game(stub: Function) -> Function:
    def choose(game: Any, *_: Any) -> Any:
        chosen = getattr(sys.modules[game.instance_class.__module__], stub.__name__)
        return lambda game, *arguments: chosen(*arguments)

    overload(stub, jit_options=OPTIONS, strict=False)(choose)
    return stub


@_by_game
def verdict(game: NamedTuple, state: State) -> int:
    raise TypeError("only kernels can call this")


@_by_game
def generate_moves(game: NamedTuple, state: State, moves: Moves) -> int:
    raise TypeError("only kernels can call this")


@_by_game
def make_move(game: NamedTuple, state: State, move: int) -> None:
    raise TypeError("only kernels can call this")


@_by_game
def unmake_move(game: NamedTuple, state: State, move: int) -> None:
    raise TypeError("only kernels can call this")
