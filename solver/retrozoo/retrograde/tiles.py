"""Tiles: 64 words of 64 lanes, as one value in a kernel. `vectors` gives them their operators."""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from retrozoo.core.arrays import Ints
from retrozoo.retrograde.vectors import (
    WORD,
    Vector,
    address,
    call,
    fetch,
    instruction,
    spread,
)

Tile: TypeAlias = Any
WORDS = 64
ALL = -1  # a word with every lane set
COPIED = 16  # bytes that any processor with vectors moves in one instruction

_VECTOR = ir.VectorType(WORD, WORDS)
_BITS = ir.VectorType(ir.IntType(1), WORDS)
_BYTES = ir.VectorType(ir.IntType(8), WORDS)
_LINE_WORDS = 8  # in a cache line
_LINE = ir.VectorType(WORD, _LINE_WORDS)


_TILE = Vector(WORDS)


def zeroed(*shape: int) -> Ints:
    """An array of empty words that starts on a cache line. Untouched pages cost no memory."""
    size = int(np.prod(shape))
    spare = np.zeros(size + 8, np.int64)
    skip = -spare.ctypes.data % 64 // 8
    return spare[skip : skip + size].reshape(shape)


def _as_vector(builder: Any, value: Any) -> Any:
    return spread(builder, value, _VECTOR)


@instruction(_TILE)
def load(builder: Any, array: Any, start: Any) -> Any:
    """The 64 words from a flat offset into an array."""
    return builder.load(address(builder, array, start, _VECTOR), align=8)


def _cache_lines(builder: Any, array: Any, start: Any, words: Any) -> list[Any]:
    """The addresses of a tile's cache lines, or of zeros for those with none of `words`."""
    zeros = builder.module.globals.get("empty_line")
    if zeros is None:
        zeros = cgutils.global_constant(builder.module, "empty_line", _LINE(None))
    addresses = []
    for first in range(0, WORDS, _LINE_WORDS):
        wanted = builder.trunc(builder.lshr(words, WORD(first)), ir.IntType(_LINE_WORDS))
        own = address(builder, array, builder.add(start, WORD(first)), _LINE)
        addresses.append(builder.select(cgutils.is_not_null(builder, wanted), own, zeros))
    return addresses


@instruction(types.void)
def store(builder: Any, array: Any, start: Any, tile: Any) -> None:
    builder.store(_as_vector(builder, tile), address(builder, array, start, _VECTOR), align=8)


@instruction(types.void)
def prefetch(builder: Any, array: Any, at: Any) -> None:
    """Start fetching an element that will soon be read."""
    fetch(builder, builder.gep(array, [at]))


@instruction(types.void)
def prefetch_words(builder: Any, array: Any, start: Any, words: Any) -> None:
    """Start fetching the cache lines of a tile that have any of some words."""
    for line in _cache_lines(builder, array, start, words):
        fetch(builder, line)


@instruction(_TILE)
def lanes_as_words(builder: Any, word: Any) -> Any:
    """A tile whose n-th word is full if the n-th lane of a word is set."""
    picked = builder.and_(_as_vector(builder, word), _VECTOR([1 << n for n in range(WORDS)]))
    return builder.sext(builder.icmp_signed("!=", picked, _VECTOR(None)), _VECTOR)


@instruction(types.boolean)
def is_empty(builder: Any, tile: Any) -> Any:
    union = call(builder, "llvm.vector.reduce.or.v64i64", WORD, tile)
    return builder.icmp_signed("==", union, WORD(0))


@instruction(types.int64)
def count_word(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@instruction(types.int64)
def occupied_words(builder: Any, tile: Any) -> Any:
    """A word whose n-th lane is set if the tile's n-th word is not empty."""
    return builder.bitcast(builder.icmp_signed("!=", tile, _VECTOR(None)), WORD)


@instruction(types.int64)
def lowest_lane(builder: Any, word: Any) -> Any:
    """The number of a word's lowest set lane, or 64."""
    return builder.cttz(word, ir.IntType(1)(0))


@instruction(types.void)
def paint_lanes(builder: Any, array: Any, start: Any, word: Any, byte: Any) -> None:
    """Of 64 bytes, one a lane, give those of a word's set lanes a value."""
    pointer = address(builder, array, start, _BYTES)
    paint = builder.trunc(_as_vector(builder, byte), _BYTES)
    painted = builder.select(builder.bitcast(word, _BITS), paint, builder.load(pointer, align=1))
    builder.store(painted, pointer, align=1)


@instruction(types.void)
def add_to_lanes(builder: Any, array: Any, start: Any, word: Any, byte: Any) -> None:
    """Of 64 bytes, one a lane, add a value to those of a word's set lanes."""
    pointer = address(builder, array, start, _BYTES)
    step = builder.trunc(_as_vector(builder, byte), _BYTES)
    steps = builder.select(builder.bitcast(word, _BITS), step, _BYTES(None))
    builder.store(builder.add(builder.load(pointer, align=1), steps), pointer, align=1)


@instruction(types.void)
def copy_bytes(builder: Any, target: Any, at: Any, source: Any, start: Any) -> None:
    """Copy COPIED bytes from an offset into one array to an offset into another."""
    piece = ir.VectorType(ir.IntType(8), COPIED)
    copied = builder.load(address(builder, source, start, piece), align=1)
    builder.store(copied, address(builder, target, at, piece), align=1)
