"""Changing an element of an array in one step, for kernels whose threads share the array.

Each returns what was there before. The array may hold integers of any width.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_ORDER = "monotonic"  # no other memory is ordered by it: the end of a task does that


def _on_element(emit: Callable[..., Any]) -> Any:
    """An intrinsic of (array, index, *integers). `emit` gets a pointer, and the array's type."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (kind, *kinds), (array, *rest) = signature.args[0], cgutils.unpack_tuple(builder, values[0])
        wanted = [types.int64] + [kind.dtype] * (len(rest) - 1)
        at, *numbers = map(partial(context.cast, builder), rest, kinds, wanted)
        pointer = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
        return context.cast(builder, emit(builder, pointer, *numbers), kind.dtype, types.int64)

    def typed(_: Any, *arguments: Any) -> Any:
        return types.int64(types.StarArgTuple.from_types(arguments)), generate

    typed.__name__ = emit.__name__
    return intrinsic(typed)


@_on_element
def fetch_add(builder: Any, pointer: Any, number: Any) -> Any:
    """fetch_add(array, at, number)"""
    return builder.atomic_rmw("add", pointer, number, _ORDER)


@_on_element
def fetch_or(builder: Any, pointer: Any, bits: Any) -> Any:
    """fetch_or(array, at, bits)"""
    return builder.atomic_rmw("or", pointer, bits, _ORDER)


@_on_element
def swap_if(builder: Any, pointer: Any, old: Any, new: Any) -> Any:
    """swap_if(array, at, old, new) changes the element only if it is `old`."""
    return builder.extract_value(builder.cmpxchg(pointer, old, new, _ORDER, _ORDER), 0)
