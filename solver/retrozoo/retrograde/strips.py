"""Strips: eight words of a tile as one value in a kernel. `vectors` gives them their operators.

A strip is one cache line, and fits the processor's registers where a whole tile does not.
"""

from typing import Any, TypeAlias

from llvmlite import ir
from numba import types

from retrozoo.retrograde.vectors import WORD, Vector, address, instruction, spread

Strip: TypeAlias = Any
STRIP = 8  # words

_STRIP, _VECTOR = Vector(STRIP), ir.VectorType(WORD, STRIP)


@instruction(_STRIP)
def load_strip(builder: Any, array: Any, start: Any) -> Any:
    """The eight words from a flat offset into an array."""
    return builder.load(address(builder, array, start, _VECTOR), align=8)


@instruction(types.void)
def store_strip(builder: Any, array: Any, start: Any, strip: Any) -> None:
    builder.store(spread(builder, strip, _VECTOR), address(builder, array, start, _VECTOR), align=8)


@instruction(_STRIP)
def words_with_lane(builder: Any, strip: Any, lane: Any) -> Any:
    """Full words where a strip has one lane set, and empty words elsewhere."""
    raised = builder.shl(strip, spread(builder, builder.sub(WORD(63), lane), _VECTOR))
    return builder.sext(builder.icmp_signed("<", raised, _VECTOR(None)), _VECTOR)


@instruction(types.int64)
def occupied_in_strip(builder: Any, strip: Any) -> Any:
    """A word whose n-th lane is set if the strip's n-th word is not empty."""
    flags = builder.icmp_signed("!=", strip, _VECTOR(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(STRIP)), WORD)
