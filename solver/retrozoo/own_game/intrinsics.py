"""Instructions that numba lacks: for arrays that threads share, and for a call by address."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_WORD, _INT, _BYTES = ir.IntType(64), ir.IntType(32), ir.IntType(8).as_pointer()


def _on_element(emit: Callable[..., Any]) -> Any:
    """An intrinsic of (array, index, *integers). `emit` gets a pointer, and the array's type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, (array, index, *numbers) = signature.args[0], arguments
        pointer = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
        numbers = [context.cast(builder, each, types.int64, kind.dtype) for each in numbers]
        if (found := emit(builder, pointer, *numbers)) is None:
            return _WORD(0)
        return context.cast(builder, found, kind.dtype, types.int64)

    typed: list[Callable[..., Any]] = [
        lambda _, array, at: (types.int64(array, types.int64), generate),
        lambda _, array, at, one: (types.int64(array, *[types.int64] * 2), generate),
        lambda _, array, at, one, other: (types.int64(array, *[types.int64] * 3), generate),
    ]
    return intrinsic(typed[emit.__code__.co_argcount - 2])


@_on_element
def prefetch(builder: Any, pointer: Any) -> None:
    """prefetch(array, at): start to bring an element from memory, and do not wait for it."""
    kind = ir.FunctionType(ir.VoidType(), [_BYTES, _INT, _INT, _INT])
    function = builder.module.declare_intrinsic("llvm.prefetch", [_BYTES], kind)
    builder.call(function, [builder.bitcast(pointer, _BYTES), _INT(0), _INT(3), _INT(1)])


@_on_element
def fetch_add(builder: Any, pointer: Any, number: Any) -> Any:
    """fetch_add(array, at, number): add in one step, and return what was there."""
    return builder.atomic_rmw("add", pointer, number, "monotonic")


@_on_element
def swap_if(builder: Any, pointer: Any, old: Any, new: Any) -> Any:
    """swap_if(array, at, old, new): replace `old` in one step, and return what was there."""
    return builder.extract_value(builder.cmpxchg(pointer, old, new, "monotonic", "monotonic"), 0)


def _call(_: Any, address: Any, position: Any, out: Any, size: Any) -> Any:
    """Call the C function int64(int64, int64*, int64). Any other way would defeat the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_WORD, [_WORD, _WORD.as_pointer(), _WORD])
        data = context.make_array(out)(context, builder, arguments[2]).data
        function = builder.inttoptr(arguments[0], kind.as_pointer())
        return builder.call(function, [arguments[1], data, arguments[3]])

    return types.int64(types.int64, types.int64, out, types.int64), generate


call_address = intrinsic(_call)
