"""Quads: four words of 64 lanes, as one value in a kernel. `vectors` gives them their operators.

That is the width of most processors' SIMD registers. Arrays are indexed here in whole quads.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types

from retrozoo.retrograde.vectors import (
    WORD,
    Vector,
    address,
    call,
    fetch,
    instruction,
    shuffle,
    spread,
)

Quad: TypeAlias = Any
QUAD = 4  # words
MARKS = 16  # bytes that `marked_quads` looks at: one for each quad of a tile

_QUAD, _VECTOR = Vector(QUAD), ir.VectorType(WORD, QUAD)


def _quad_at(builder: Any, array: Any, number: Any) -> Any:
    return address(builder, array, builder.mul(number, WORD(QUAD)), _VECTOR)


@instruction(_QUAD)
def load_quad(builder: Any, array: Any, number: Any) -> Any:
    return builder.load(_quad_at(builder, array, number), align=8)


@instruction(types.void)
def store_quad(builder: Any, array: Any, number: Any, quad: Any) -> None:
    builder.store(spread(builder, quad, _VECTOR), _quad_at(builder, array, number), align=8)


@instruction(types.void)
def add_to_quad(builder: Any, array: Any, number: Any, quad: Any) -> None:
    """Set some more lanes of a quad in an array."""
    pointer = _quad_at(builder, array, number)
    builder.store(builder.or_(builder.load(pointer, align=8), quad), pointer, align=8)


@instruction(types.void)
def flip_in_quad(builder: Any, array: Any, number: Any, quad: Any) -> None:
    pointer = _quad_at(builder, array, number)
    builder.store(builder.xor(builder.load(pointer, align=8), quad), pointer, align=8)


@instruction(types.void)
def prefetch_quad(builder: Any, array: Any, number: Any) -> None:
    fetch(builder, _quad_at(builder, array, number))


@instruction(types.boolean)
def has_lanes(builder: Any, quad: Any) -> Any:
    return builder.icmp_signed(
        "!=", call(builder, "llvm.vector.reduce.or.v4i64", WORD, quad), WORD(0)
    )


@instruction(_QUAD)
def reverse_quad(builder: Any, quad: Any) -> Any:
    """Reverse the lanes of each word."""
    return call(builder, "llvm.bitreverse.v4i64", _VECTOR, quad)


def quad_shuffle(order: list[int]) -> Callable[[Quad], Quad]:
    """A function that gives a quad whose n-th word is the `order[n]`-th word of another."""
    return instruction(_QUAD)(lambda builder, quad: shuffle(builder, quad, order))


@instruction(types.int64)
def marked_quads(builder: Any, marks: Any, start: Any) -> Any:
    """From a byte for each quad of a tile, a word with a lane for each word of a marked quad."""
    row = ir.VectorType(ir.IntType(8), MARKS)
    loaded = builder.load(address(builder, marks, start, row), align=1)
    by_word = shuffle(builder, loaded, [word // QUAD for word in range(QUAD * MARKS)])
    return builder.bitcast(builder.icmp_unsigned("!=", by_word, by_word.type(None)), WORD)
