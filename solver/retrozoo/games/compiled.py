"""The scalar functions of every game, for kernels that serve them all.

Each function here takes a game's tag first, such as `Dobutsu()`, and compiles to the function of
the same name in that game's folder. Passing the functions themselves would defeat numba's cache.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from numba.extending import overload

from retrozoo.core import scalar
from retrozoo.core.position import Position, game_of
from retrozoo.core.scalar import ScalarRules
from retrozoo.games.contract import Evaluation, Lookup, Play
from retrozoo.games.registry import play_of
from retrozoo.retrograde.jit import OPTIONS, allow_in_kernels, kernel
from retrozoo.storage.fork import fork_safe_lock

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_modules: dict[type, dict[type, Any]] = {}  # by the type of a game's tag, then by protocol
_specialising = fork_safe_lock()


def for_game(function: Callable[..., int], position: Position) -> Callable[..., int]:
    """A function that takes a tag first, as a kernel of the other arguments for one game."""
    with _specialising:
        rules: Any = game_of(position).scalar  # a module, and so hashable
        return _specialise(function, rules, play_of(position.game))


@cache
def _specialise(function: Callable[..., int], rules: Any, play: Play) -> Callable[..., int]:
    """numba files machine code under the function's name, so the name covers the game's source."""
    parts: dict[type, Any] = {
        ScalarRules: rules,
        Evaluation: play.evaluation,
        Lookup: play.lookup,
    }
    _modules[type(rules.TAG)] = parts
    used = (
        each for part in parts.values() for _, each in inspect.getmembers(part, inspect.isfunction)
    )
    modules = {sys.modules[each.__module__] for each in used}
    allow_in_kernels(scalar, *modules)
    folder = Path(inspect.getfile(rules.verdict)).parent
    sources = sorted({*folder.glob("*.*"), *(Path(inspect.getfile(each)) for each in modules)})
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    copy = FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = f"{function.__name__}_{folder.name}_{digest.hexdigest()[:16]}"
    return partial(kernel(copy), rules.TAG)


def _by_tag(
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


verdict = _by_tag(ScalarRules.verdict)
generate_moves = _by_tag(ScalarRules.generate_moves)
make_move = _by_tag(ScalarRules.make_move)
unmake_move = _by_tag(ScalarRules.unmake_move)
in_check = _by_tag(ScalarRules.in_check)

evaluate = _by_tag(Evaluation.evaluate)
evaluate_boldly = _by_tag(Evaluation.evaluate_boldly)
wins_next = _by_tag(Evaluation.wins_next)
surely_has_move = _by_tag(Evaluation.surely_has_move)
may_capture = _by_tag(Evaluation.may_capture)
moving_helps = _by_tag(Evaluation.moving_helps)
moves_to_win = _by_tag(Evaluation.moves_to_win)
is_urgent = _by_tag(Evaluation.is_urgent)

table_code = _by_tag(Lookup.table_code)
informed_guess = _by_tag(Lookup.informed_guess)
