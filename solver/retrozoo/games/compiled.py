"""The scalar functions of every game, for kernels that serve them all.

Each function here takes a game's tag first, such as `Dobutsu()`, and compiles to the function of
the same name in that game's folder. Passing the functions themselves would defeat numba's cache.
"""

import hashlib
import inspect
import sys
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, cast

from numba.extending import overload

from retrozoo.core import scalar
from retrozoo.core.arrays import Ints
from retrozoo.core.position import Position, game_of
from retrozoo.core.scalar import Moves, State
from retrozoo.games.registry import module_beside
from retrozoo.retrograde.jit import OPTIONS, Function, allow_in_kernels, kernel

_PARTS = ("evaluation", "endings")  # a game's modules of scalar functions, beside its rules
_specialising = threading.Lock()


def for_game(function: Callable[..., int], position: Position) -> Callable[..., int]:
    """A function that takes a tag first, as a kernel of the other arguments for one game."""
    with _specialising:
        return _specialise(function, cast(ModuleType, game_of(position).scalar))


@cache
def _specialise(function: Callable[..., int], rules: ModuleType) -> Callable[..., int]:
    """numba files machine code under the function's name, so the name covers the game's source."""
    allow_in_kernels(scalar, rules)
    for module in filter(None, (module_beside(rules.__name__, part) for part in _PARTS)):
        used = inspect.getmembers(module, inspect.isfunction)
        allow_in_kernels(*{sys.modules[each.__module__] for _, each in used})
    folder = Path(inspect.getfile(rules)).parent
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))
    copy = FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = f"{function.__name__}_{folder.name}_{digest.hexdigest()[:16]}"
    return partial(kernel(copy), rules.TAG)


def _from(part: str) -> Callable[[Function], Function]:
    """Compile a function to its namesake in one of a game's modules, or else to its own body."""

    def decorate(default: Function) -> Function:
        def choose(game: Any, *_: Any) -> Any:
            module = module_beside(game.instance_class.__module__, part)
            if chosen := getattr(module, default.__name__, None):
                return lambda game, *arguments: chosen(*arguments)
            return default

        overload(default, jit_options=OPTIONS | {"forceinline": True}, strict=False)(choose)
        return default

    return decorate


@_from("rules")
def verdict(game: NamedTuple, state: State) -> int:
    raise NotImplementedError


@_from("rules")
def generate_moves(game: NamedTuple, state: State, moves: Moves) -> int:
    raise NotImplementedError


@_from("rules")
def make_move(game: NamedTuple, state: State, move: int) -> None:
    raise NotImplementedError


@_from("rules")
def unmake_move(game: NamedTuple, state: State, move: int) -> None:
    raise NotImplementedError


@_from("rules")
def in_check(game: NamedTuple, state: State) -> bool:
    raise NotImplementedError


@_from("evaluation")
def evaluate(game: NamedTuple, state: State) -> int:
    """A guess at the mover's advantage, where the least piece is worth about 100."""
    raise NotImplementedError


@_from("evaluation")
def wins_next(game: NamedTuple, state: State) -> bool:
    """True only if the mover has a move that ends the game in a win."""
    return False


@_from("evaluation")
def surely_has_move(game: NamedTuple, state: State) -> bool:
    """True only if the mover has a move. It is quicker than listing them."""
    return False


@_from("evaluation")
def may_capture(game: NamedTuple, state: State) -> bool:
    """False only if the mover has no capture. It is quicker than listing the moves."""
    return True


@_from("evaluation")
def moving_helps(game: NamedTuple, state: State) -> bool:
    """Whether zugzwang is so unlikely that some move can be taken to be as good as a pass."""
    return False


@_from("endings")
def ending_number(game: NamedTuple, state: State) -> int:
    """A number below 65,536 for the material if a table could cover it, or else 0."""
    return 0


@_from("endings")
def ending_index(game: NamedTuple, guide: Ints, state: State) -> int:
    """A state's index in its table, from the array that the module's `guide` made for it."""
    return 0


@_from("endings")
def is_near_tables(game: NamedTuple, state: State) -> bool:
    """Whether a table could cover the position without one of its pieces."""
    return False


@_from("endings")
def lift(game: NamedTuple, state: State, piece: int) -> int:
    """Take a piece off the board and return its square, or return -1 if it is not there."""
    return -1


@_from("endings")
def put_back(game: NamedTuple, state: State, piece: int, square: int) -> None:
    """Undo `lift`."""
