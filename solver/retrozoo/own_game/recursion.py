"""Making endless recursion in a user's function an exception, where it would crash the process.

Compiled code never looks at its stack. So a function that can call itself is compiled with one more
call at its head, which measures how far the stack has grown since the highest point at which its
thread has made that call.
"""

import ctypes
from types import FunctionType
from typing import Any
from weakref import WeakSet

from numba import types
from numba.core import cgutils, ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import TranslateByteCode

from retrozoo.retrograde.jit import inline
from retrozoo.retrograde.vectors import WORD, instruction

_MOST_STACK = 1 << 20  # bytes: thousands of calls, and an eighth of a thread's usual stack

RECURSIVE: WeakSet[FunctionType] = WeakSet()  # the functions to guard

# A slot of Python's thread-specific storage, which needs no GIL, holds that highest point.
_new_slot = ctypes.PYFUNCTYPE(ctypes.c_ssize_t)(("PyThread_tss_alloc", ctypes.pythonapi))
ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(_SLOT := _new_slot()))
_get = types.ExternalFunction("PyThread_tss_get", types.intp(types.intp))
_set = types.ExternalFunction("PyThread_tss_set", types.intc(types.intp, types.intp))


@instruction(types.int64)
def _stack_address(builder: Any, _: Any) -> Any:
    return builder.ptrtoint(cgutils.alloca_once(builder, WORD), WORD)


@inline
def _check_stack() -> None:
    here, highest = _stack_address(0), _get(_SLOT)
    if here > highest:
        _set(_SLOT, here)
    elif highest - here > _MOST_STACK:
        raise RecursionError("its recursion is too deep, or has no end")


@register_pass(mutates_CFG=False, analysis_only=False)
class _AddCheck(FunctionPass):  # type: ignore[misc]
    _name = "retrozoo_check_stack"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        if state.func_id.func not in RECURSIVE:
            return False
        first = state.func_ir.blocks[min(state.func_ir.blocks)]
        at = first.loc
        check, nothing = first.scope.make_temp(at), first.scope.make_temp(at)
        first.body[:0] = [
            ir.Assign(ir.Global("_check_stack", _check_stack, at), check, at),
            ir.Assign(ir.Expr.call(check, [], (), at), nothing, at),
        ]
        return True


class GuardingCompiler(CompilerBase):  # type: ignore[misc]
    """numba's usual compiler, but for that call."""

    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_AddCheck, TranslateByteCode)
        passes.finalize()
        return [passes]
