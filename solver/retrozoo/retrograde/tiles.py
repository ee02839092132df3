"""Tiles: 64 words of 64 lanes, as one value in a kernel.

A tile is an LLVM vector, so `a & b | c >> 7` on tiles becomes whatever SIMD instructions the
processor has. The operators are & | ^ ~ << >>; an integer beside a tile stands for 64 copies of
itself, and >> brings in zeros. This is the only module that speaks to LLVM. Nothing here runs as
Python.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from retrozoo.core.arrays import Ints
from retrozoo.retrograde.jit import OPTIONS

Tile: TypeAlias = Any
WORDS = 64
ALL = -1  # a word with every lane set
COPIED = 16  # bytes that any processor with vectors moves in one instruction

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS)
_BITS = ir.VectorType(ir.IntType(1), WORDS)
_BYTES = ir.VectorType(ir.IntType(8), WORDS)
_LINE_WORDS = 8  # in a cache line
_LINE = ir.VectorType(_WORD, _LINE_WORDS)


class _TileType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Tile")


@register_model(_TileType)
class _TileModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_TILE = _TileType()


def zeroed(*shape: int) -> Ints:
    """An array of empty words that starts on a cache line. Untouched pages cost no memory."""
    size = int(np.prod(shape))
    spare = np.zeros(size + 8, np.int64)
    skip = -spare.ctypes.data % 64 // 8
    return spare[skip : skip + size].reshape(shape)


def _instruction(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a function that emits LLVM code callable from kernels.

    It receives a builder, then its arguments: arrays as pointers and integers as 64-bit words.
    """

    def decorate(emit: Callable[..., Any]) -> Callable[..., Any]:
        def lower(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
            if isinstance(numba_type, types.Array):
                return context.make_array(numba_type)(context, builder, value).data
            if isinstance(numba_type, types.Integer):
                return context.cast(builder, value, numba_type, types.int64)
            return value

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            given = zip(signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
            emitted = emit(builder, *(lower(context, builder, *each) for each in given))
            return context.get_dummy_value() if result is types.void else emitted

        def typed(_: Any, *arguments: Any) -> Any:
            return result(types.StarArgTuple.from_types(arguments)), generate

        typed.__name__ = emit.__name__
        return intrinsic(typed)  # type: ignore[no-any-return]

    return decorate


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), WORDS)(order))


def _as_vector(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return _shuffle(builder, first, [0] * WORDS)


def _address(builder: Any, array: Any, start: Any, pointee: Any = _VECTOR) -> Any:
    return builder.bitcast(builder.gep(array, [start]), pointee.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


@_instruction(_TILE)
def load(builder: Any, array: Any, start: Any) -> Any:
    """The 64 words from a flat offset into an array."""
    return builder.load(_address(builder, array, start), align=8)


def _cache_lines(builder: Any, array: Any, start: Any, words: Any) -> list[Any]:
    """The addresses of a tile's cache lines, or of zeros for those with none of `words`."""
    zeros = builder.module.globals.get("empty_line")
    if zeros is None:
        zeros = cgutils.global_constant(builder.module, "empty_line", _LINE(None))
    addresses = []
    for first in range(0, WORDS, _LINE_WORDS):
        wanted = builder.trunc(builder.lshr(words, _WORD(first)), ir.IntType(_LINE_WORDS))
        own = _address(builder, array, builder.add(start, _WORD(first)), _LINE)
        addresses.append(builder.select(cgutils.is_not_null(builder, wanted), own, zeros))
    return addresses


@_instruction(_TILE)
def load_words(builder: Any, array: Any, start: Any, words: Any) -> Any:
    """Like `load`, but a word whose lane is not set in `words` may come back empty.

    Only the cache lines with those words are read, and there is no branch to mispredict.
    """
    parts = [builder.load(line, align=8) for line in _cache_lines(builder, array, start, words)]
    while len(parts) > 1:
        size = 2 * parts[0].type.count
        order = ir.VectorType(ir.IntType(32), size)(list(range(size)))
        parts = [builder.shuffle_vector(*parts[n : n + 2], order) for n in range(0, len(parts), 2)]
    return parts[0]


@_instruction(_TILE)
def load_bytes(builder: Any, array: Any, start: Any) -> Any:
    """The 64 bytes from an offset into an array, each as a word."""
    return builder.zext(builder.load(_address(builder, array, start, _BYTES), align=1), _VECTOR)


@_instruction(types.void)
def store(builder: Any, array: Any, start: Any, tile: Any) -> None:
    builder.store(_as_vector(builder, tile), _address(builder, array, start), align=8)


def _prefetch(builder: Any, address: Any) -> None:
    address = builder.bitcast(address, ir.IntType(8).as_pointer())
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(ir.IntType(32), (0, 3, 1)))


@_instruction(types.void)
def prefetch(builder: Any, array: Any, at: Any) -> None:
    """Start fetching an element that will soon be read."""
    _prefetch(builder, builder.gep(array, [at]))


@_instruction(types.void)
def prefetch_words(builder: Any, array: Any, start: Any, words: Any) -> None:
    """Start fetching what `load_words` will read."""
    for line in _cache_lines(builder, array, start, words):
        _prefetch(builder, line)


@_instruction(_TILE)
def filled(builder: Any, word: Any) -> Any:
    """A tile of 64 copies of a word."""
    return _as_vector(builder, word)


@_instruction(_TILE)
def words_with_lane(builder: Any, tile: Any, lane: Any) -> Any:
    """Full words where a tile has one lane set, and empty words elsewhere."""
    raised = builder.shl(tile, _as_vector(builder, builder.sub(_WORD(63), lane)))
    return builder.sext(builder.icmp_signed("<", raised, _VECTOR(None)), _VECTOR)


@_instruction(_TILE)
def lanes_as_words(builder: Any, word: Any) -> Any:
    """A tile whose n-th word is full if the n-th lane of a word is set."""
    picked = builder.and_(_as_vector(builder, word), _VECTOR([1 << n for n in range(WORDS)]))
    return builder.sext(builder.icmp_signed("!=", picked, _VECTOR(None)), _VECTOR)


@_instruction(_TILE)
def reverse_lanes(builder: Any, tile: Any) -> Any:
    return _call(builder, "llvm.bitreverse.v64i64", _VECTOR, tile)


@_instruction(types.int64)
def reverse_word(builder: Any, word: Any) -> Any:
    return builder.bitreverse(word)


def word_shuffle(order: list[int]) -> Callable[[Tile], Tile]:
    """A function that gives a tile whose n-th word is the `order[n]`-th word of another."""
    return _instruction(_TILE)(lambda builder, tile: _shuffle(builder, tile, order))


@_instruction(types.boolean)
def is_empty(builder: Any, tile: Any) -> Any:
    union = _call(builder, "llvm.vector.reduce.or.v64i64", _WORD, tile)
    return builder.icmp_signed("==", union, _WORD(0))


@_instruction(types.int64)
def count_lanes(builder: Any, tile: Any) -> Any:
    counts = _call(builder, "llvm.ctpop.v64i64", _VECTOR, tile)
    return _call(builder, "llvm.vector.reduce.add.v64i64", _WORD, counts)


@_instruction(types.int64)
def count_word(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_instruction(types.int64)
def occupied_words(builder: Any, tile: Any) -> Any:
    """A word whose n-th lane is set if the tile's n-th word is not empty."""
    return builder.bitcast(builder.icmp_signed("!=", tile, _VECTOR(None)), _WORD)


@_instruction(types.int64)
def lowest_lane(builder: Any, word: Any) -> Any:
    """The number of a word's lowest set lane, or 64."""
    return builder.cttz(word, ir.IntType(1)(0))


@_instruction(types.void)
def store_transposed(builder: Any, array: Any, start: Any, *words: Any) -> None:
    """Write 64 bytes, one a lane: bit k of each comes from the k-th of eight words."""
    result = _BYTES(None)
    for bit, word in enumerate(words):
        weight = builder.select(builder.bitcast(word, _BITS), _BYTES(1 << bit), _BYTES(None))
        result = builder.or_(result, weight)
    builder.store(result, _address(builder, array, start, _BYTES), align=1)


@_instruction(types.void)
def paint_lanes(builder: Any, array: Any, start: Any, word: Any, byte: Any) -> None:
    """Of 64 bytes, one a lane, give those of a word's set lanes a value."""
    address = _address(builder, array, start, _BYTES)
    paint = builder.trunc(_as_vector(builder, byte), _BYTES)
    painted = builder.select(builder.bitcast(word, _BITS), paint, builder.load(address, align=1))
    builder.store(painted, address, align=1)


@_instruction(types.void)
def copy_bytes(builder: Any, target: Any, at: Any, source: Any, start: Any) -> None:
    """Copy COPIED bytes from an offset into one array to an offset into another."""
    piece = ir.VectorType(ir.IntType(8), COPIED)
    copied = builder.load(_address(builder, source, start, piece), align=1)
    builder.store(copied, _address(builder, target, at, piece), align=1)


def _define_operator(method: str, *operators: Any) -> None:
    apply = _instruction(_TILE)(
        lambda builder, *sides: getattr(builder, method)(*(_as_vector(builder, s) for s in sides))
    )

    def binary(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if _TILE in (left, right) else None

    def unary(tile: Any) -> Any:
        return (lambda tile: apply(tile)) if tile == _TILE else None

    for each in operators:
        implementation = unary if each is operator.invert else binary
        overload(each, jit_options={"forceinline": True, **OPTIONS}, strict=False)(implementation)


_define_operator("and_", operator.and_, operator.iand)
_define_operator("or_", operator.or_, operator.ior)
_define_operator("xor", operator.xor)
_define_operator("shl", operator.lshift)
_define_operator("lshr", operator.rshift)
_define_operator("not_", operator.invert)
