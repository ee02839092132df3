"""The user's function, made safe to call from our kernels.

Compiled code does not check its indices, so a slip would overwrite memory. We therefore call a
copy that does check them, and so do the copies of the compiled functions that it calls. A copy that
can call itself checks its stack too.
"""

import re
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numba
from numba import types
from numba.extending import is_jitted

from retrozoo.core.errors import InvalidInputError
from retrozoo.own_game.recursion import RECURSIVE, GuardingCompiler

RAISED = -(1 << 62)  # what the C function returns in place of an exception

_ARGUMENTS = types.int64, types.int64[::1]
_FORM = "expand(position, out), with an int64 and an int64 array"

_prepared: "WeakKeyDictionary[Any, Prepared]" = WeakKeyDictionary()


class Prepared(NamedTuple):
    name: str
    checked: Any  # for Python, where it raises
    c_function: Any  # for kernels


def prepare(expand: Any) -> Prepared:
    """Compile a user's function, or say what is wrong with it."""
    if not is_jitted(expand) or expand.targetoptions.get("forceobj"):
        raise InvalidInputError(f"expand must be a function with @numba.njit, not {expand!r}")
    if expand not in _prepared:
        checked = _compile(expand)

        def call(position: int, pointer: Any, size: int) -> Any:
            try:
                return numba.int64(checked(position, numba.carray(pointer, size)))
            except Exception:
                return RAISED

        signature = types.int64(types.int64, types.CPointer(types.int64), types.int64)
        _prepared[expand] = Prepared(expand.__name__, checked, numba.cfunc(signature)(call))
    return _prepared[expand]


def _compile(expand: Any) -> Any:
    name = expand.__name__
    try:
        checked = _checked_copy(expand, {}, ())
        signature = numba.typeof(checked).get_call_type(checked.typingctx, _ARGUMENTS, {})
    except Exception as error:  # numba raises many kinds
        cause = re.sub(r"\x1b\[[\d;]*m|Failed in nopython mode pipeline.*\n", "", str(error))
        raise InvalidInputError(f"{name} does not compile as {_FORM}: {cause.strip()}") from None
    if signature is None or signature.args[0] != types.int64:  # any other would be cut silently
        declared = " or ".join(map(str, expand.signatures))
        raise InvalidInputError(f"{name} is declared for {declared}; it must be {_FORM}")
    if not isinstance(returned := signature.return_type, types.Integer):
        raise InvalidInputError(
            f"{name} returns {returned}; on every path it must return an integer: "
            "the number of moves, ENDS_WON or ENDS_DRAWN"
        )
    return checked


def _checked_copy(original: Any, copies: dict[Any, Any], callers: tuple[Any, ...]) -> Any:
    """The same code, with globals and cells in which every compiled function is such a copy.

    It is registered in `copies` before those are filled in, since it may call itself. Every circle
    of calls has a function that is met again among its own `callers`, and that one is guarded.
    """
    if original in callers:
        RECURSIVE.add(copies[original].py_func)
    if original in copies:
        return copies[original]
    source = original.py_func
    names, space = _names_in(source.__code__), {"__name__": source.__module__}
    cells = tuple(CellType() for _ in source.__closure__ or ())
    function = FunctionType(source.__code__, space, source.__name__, source.__defaults__, cells)
    # numba's own threads abort the process when two of ours use them at once.
    options = original.targetoptions | {"boundscheck": True, "parallel": False}
    compile_with = numba.jit(locals=original.locals, pipeline_class=GuardingCompiler, **options)
    copies[original] = copy = compile_with(function)

    def replaced(thing: Any) -> Any:
        if isinstance(thing, ModuleType):
            helpers = {
                name: vars(thing)[name] for name in names if is_jitted(vars(thing).get(name))
            }
            if helpers:
                vars(module := ModuleType(thing.__name__)).update(vars(thing))
                vars(module).update({name: replaced(each) for name, each in helpers.items()})
                return module
        return _checked_copy(thing, copies, (*callers, original)) if is_jitted(thing) else thing

    # Only the names that it uses, or the copy would keep a user's earlier results alive.
    space.update({n: replaced(source.__globals__[n]) for n in names & source.__globals__.keys()})
    for cell, theirs in zip(cells, source.__closure__ or (), strict=True):
        cell.cell_contents = replaced(theirs.cell_contents)
    if not original._can_compile:  # noqa: SLF001 - declared types convert the arguments
        for signature in original.nopython_signatures:
            copy.compile(signature)
        copy.disable_compile()
    return copy


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)
