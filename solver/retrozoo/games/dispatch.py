"""The scalar functions of every game, for kernels that serve them all.

Each function here takes a game's tag first, such as `Dobutsu()`, and compiles to the function of
the same name in that game's folder. Passing the functions themselves would defeat numba's cache.
"""

import inspect
import sys
from collections.abc import Callable
from functools import cache, partial
from types import FunctionType
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from numba.extending import overload

from retrozoo.core import types
from retrozoo.core.position import Position, game_of
from retrozoo.core.types import ScalarRules
from retrozoo.jit.compile import OPTIONS, allow_in_kernels, kernel
from retrozoo.runtime.fork import fork_safe_lock
from retrozoo.runtime.sources import source_digest

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_modules: dict[type, dict[type, Any]] = {}  # by the type of a game's tag, then by protocol
_specialising = fork_safe_lock()


def for_game(
    function: Callable[..., int], position: Position, *parts: tuple[type, Any]
) -> Callable[..., int]:
    """Compile a function that takes a tag first, as a kernel of the other arguments for one game.

    It may call the game's scalar rules, and further `parts`: pairs of a protocol and its module.
    """
    with _specialising:
        rules: Any = game_of(position).scalar
        return _specialise(function, rules, ((ScalarRules, rules), *parts))


@cache
def _specialise(
    function: Callable[..., int], rules: Any, parts: tuple[tuple[type, Any], ...]
) -> Callable[..., int]:
    """Machine code is filed under the function's name, so the name covers the parts' source."""
    _modules.setdefault(type(rules.TAG), {}).update(parts)
    used = (f for _, part in parts for _, f in inspect.getmembers(part, inspect.isfunction))
    allow_in_kernels(types, *{sys.modules[each.__module__] for each in used})
    copy = FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = (
        f"{function.__name__}_{source_digest(*(part.__name__ for _, part in parts))}"
    )
    return partial(kernel(copy), rules.TAG)


def by_tag(
    declared: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate[NamedTuple, Arguments], Result]:
    """A function of the contract that compiles to a game's own, and takes that game's tag first."""

    def choose(game: Any, *_: Any) -> Any:
        parts = _modules[game.instance_class].items()
        (module,) = (part for protocol, part in parts if declared in vars(protocol).values())
        chosen = getattr(module, declared.__name__)
        return lambda game, *arguments: chosen(*arguments)

    overload(declared, jit_options=OPTIONS | {"forceinline": True}, strict=False)(choose)
    return declared


game_result = by_tag(ScalarRules.game_result)
generate_moves = by_tag(ScalarRules.generate_moves)
make_move = by_tag(ScalarRules.make_move)
unmake_move = by_tag(ScalarRules.unmake_move)
in_check = by_tag(ScalarRules.in_check)
