"""Lets one kernel, such as perft or the search, be compiled for any game.

A kernel that takes a function as an argument cannot use numba's cache. So a generic kernel takes a
game's *tag* instead: a named tuple, such as `Dobutsu()`, whose type identifies the game. At compile
time numba resolves a call such as `make_move(tag, state, move)` to that game's own `make_move`.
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
from retrozoo.jit.compile import INLINE_OPTIONS, allow_in_kernels, kernel
from retrozoo.runtime.fork import fork_safe_lock
from retrozoo.runtime.sources import source_digest

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_modules: dict[type, dict[type, Any]] = {}  # by the type of a game's tag, then by protocol
_specialising = fork_safe_lock()


def compile_for_game(
    function: Callable[..., int], position: Position, *parts: tuple[type, Any]
) -> Callable[..., int]:
    """Compile a generic function for a position's game, and bind its first argument to the tag.

    It may call the game's scalar rules and the `parts`, each a protocol and its implementing
    module.
    """
    with _specialising:
        rules: Any = game_of(position).scalar
        return _specialise(function, rules, ((ScalarRules, rules), *parts))


@cache
def _specialise(
    function: Callable[..., int], rules: Any, parts: tuple[tuple[type, Any], ...]
) -> Callable[..., int]:
    """Compile a copy whose name includes a hash of the parts, as numba caches code by name."""
    _modules.setdefault(type(rules.TAG), {}).update(parts)
    used = (f for _, part in parts for _, f in inspect.getmembers(part, inspect.isfunction))
    allow_in_kernels(types, *{sys.modules[each.__module__] for each in used})
    copy = FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = (
        f"{function.__name__}_{source_digest(*(part.__name__ for _, part in parts))}"
    )
    return partial(kernel(copy), rules.TAG)


def dispatch_by_tag(
    method: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate[NamedTuple, Arguments], Result]:
    """Make a protocol's method callable in kernels, where the tag selects the implementation."""

    def resolve(game: Any, *_: Any) -> Any:
        parts = _modules[game.instance_class].items()
        (module,) = (part for protocol, part in parts if method in vars(protocol).values())
        implementation = getattr(module, method.__name__)
        return lambda game, *arguments: implementation(*arguments)

    overload(method, jit_options=INLINE_OPTIONS, strict=False)(resolve)
    return method


game_result = dispatch_by_tag(ScalarRules.game_result)
generate_moves = dispatch_by_tag(ScalarRules.generate_moves)
make_move = dispatch_by_tag(ScalarRules.make_move)
unmake_move = dispatch_by_tag(ScalarRules.unmake_move)
in_check = dispatch_by_tag(ScalarRules.in_check)
