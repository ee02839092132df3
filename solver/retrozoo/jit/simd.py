"""Several words as one value in a kernel: what `tiles`, `strips` and `quads` are made of.

Such a value is an LLVM vector, so `a & b | c >> 7` becomes whatever SIMD instructions the processor
has. The operators are & | ^ ~ << >>; an integer beside a vector stands for a copy of itself in each
word, and >> brings in zeros. Only kernels can call these functions.

Quads: four words of 64 lanes, as one value in a kernel. `vectors` gives them their operators.

That is the width of most processors' SIMD registers. Arrays are indexed here in whole quads.

Strips: eight words of a tile as one value in a kernel. `vectors` gives them their operators.

A strip is one cache line, and fits the processor's registers where a whole tile does not.

Tiles: 64 words of 64 lanes, as one value in a kernel. `vectors` gives them their operators.

Changing an element of an array in one step, for kernels whose threads share the array.

Each returns what was there before. The array may hold integers of any width.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from retrozoo.core.types import Ints
from retrozoo.jit.compile import OPTIONS

WORD = ir.IntType(64)


class Vector(types.Type):  # type: ignore[misc]
    """numba's type for so many words."""

    def __init__(self, words: int) -> None:
        self.words = words
        super().__init__(name=f"Vector{words}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Vector) -> None:
        super().__init__(manager, numba_type, ir.VectorType(WORD, numba_type.words))


def instruction(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a function that emits LLVM code callable from kernels.

    It receives a builder, then its arguments: arrays as pointers and integers as 64-bit words.
    Its `result` is a numba type, or None for that of its vector argument.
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
            vectors = (each for each in arguments if isinstance(each, Vector))
            returned = next(vectors) if result is None else result
            return returned(types.StarArgTuple.from_types(arguments)), generate

        typed.__name__ = emit.__name__
        return intrinsic(typed)  # type: ignore[no-any-return]

    return decorate


def shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(order))(order))


def spread(builder: Any, value: Any, vector_type: Any) -> Any:
    """A word in every element of a vector. A vector stays as it is."""
    if value.type == vector_type:
        return value
    first = builder.insert_element(vector_type(ir.Undefined), value, ir.IntType(32)(0))
    return shuffle(builder, first, [0] * vector_type.count)


def address(builder: Any, array: Any, start: Any, pointee: Any) -> Any:
    return builder.bitcast(builder.gep(array, [start]), pointee.as_pointer())


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def fetch(builder: Any, pointer: Any) -> None:
    """Start bringing a cache line in."""
    byte = builder.bitcast(pointer, ir.IntType(8).as_pointer())
    call(builder, "llvm.prefetch.p0", ir.VoidType(), byte, *map(ir.IntType(32), (0, 3, 1)))


def _define_operator(method: str, *operators: Any) -> None:
    @instruction(None)
    def apply(builder: Any, *sides: Any) -> Any:
        vector_type = next(side.type for side in sides if isinstance(side.type, ir.VectorType))
        return getattr(builder, method)(*(spread(builder, side, vector_type) for side in sides))

    def binary(left: Any, right: Any) -> Any:
        has_vector = isinstance(left, Vector) or isinstance(right, Vector)
        return (lambda left, right: apply(left, right)) if has_vector else None

    def unary(vector: Any) -> Any:
        return (lambda vector: apply(vector)) if isinstance(vector, Vector) else None

    for each in operators:
        implementation = unary if each is operator.invert else binary
        overload(each, jit_options={"forceinline": True, **OPTIONS}, strict=False)(implementation)


_define_operator("and_", operator.and_, operator.iand)
_define_operator("or_", operator.or_, operator.ior)
_define_operator("xor", operator.xor, operator.ixor)
_define_operator("shl", operator.lshift)
_define_operator("lshr", operator.rshift)
_define_operator("not_", operator.invert)


Quad: TypeAlias = Any
QUAD = 4  # words
MARKS = 16  # bytes that `marked_quads` looks at: one for each quad of a tile

_QUAD, _QUAD_VECTOR = Vector(QUAD), ir.VectorType(WORD, QUAD)


def _quad_at(builder: Any, array: Any, number: Any) -> Any:
    return address(builder, array, builder.mul(number, WORD(QUAD)), _QUAD_VECTOR)


@instruction(_QUAD)
def load_quad(builder: Any, array: Any, number: Any) -> Any:
    return builder.load(_quad_at(builder, array, number), align=8)


@instruction(types.void)
def store_quad(builder: Any, array: Any, number: Any, quad: Any) -> None:
    builder.store(spread(builder, quad, _QUAD_VECTOR), _quad_at(builder, array, number), align=8)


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
    return call(builder, "llvm.bitreverse.v4i64", _QUAD_VECTOR, quad)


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


Strip: TypeAlias = Any
STRIP = 8  # words

_STRIP, _STRIP_VECTOR = Vector(STRIP), ir.VectorType(WORD, STRIP)


@instruction(_STRIP)
def load_strip(builder: Any, array: Any, start: Any) -> Any:
    """The eight words from a flat offset into an array."""
    return builder.load(address(builder, array, start, _STRIP_VECTOR), align=8)


@instruction(types.void)
def store_strip(builder: Any, array: Any, start: Any, strip: Any) -> None:
    builder.store(
        spread(builder, strip, _STRIP_VECTOR),
        address(builder, array, start, _STRIP_VECTOR),
        align=8,
    )


@instruction(_STRIP)
def words_with_lane(builder: Any, strip: Any, lane: Any) -> Any:
    """Full words where a strip has one lane set, and empty words elsewhere."""
    raised = builder.shl(strip, spread(builder, builder.sub(WORD(63), lane), _STRIP_VECTOR))
    return builder.sext(builder.icmp_signed("<", raised, _STRIP_VECTOR(None)), _STRIP_VECTOR)


@instruction(types.int64)
def occupied_in_strip(builder: Any, strip: Any) -> Any:
    """A word whose n-th lane is set if the strip's n-th word is not empty."""
    flags = builder.icmp_signed("!=", strip, _STRIP_VECTOR(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(STRIP)), WORD)


Tile: TypeAlias = Any
WORDS = 64
ALL = -1  # a word with every lane set
COPIED = 16  # bytes that any processor with vectors moves in one instruction

_TILE_VECTOR = ir.VectorType(WORD, WORDS)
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
    return spread(builder, value, _TILE_VECTOR)


@instruction(_TILE)
def load(builder: Any, array: Any, start: Any) -> Any:
    """The 64 words from a flat offset into an array."""
    return builder.load(address(builder, array, start, _TILE_VECTOR), align=8)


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
    builder.store(_as_vector(builder, tile), address(builder, array, start, _TILE_VECTOR), align=8)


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
    picked = builder.and_(_as_vector(builder, word), _TILE_VECTOR([1 << n for n in range(WORDS)]))
    return builder.sext(builder.icmp_signed("!=", picked, _TILE_VECTOR(None)), _TILE_VECTOR)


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
    return builder.bitcast(builder.icmp_signed("!=", tile, _TILE_VECTOR(None)), WORD)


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
def compare_and_swap(builder: Any, pointer: Any, old: Any, new: Any) -> Any:
    """swap_if(array, at, old, new) changes the element only if it is `old`."""
    return builder.extract_value(builder.cmpxchg(pointer, old, new, _ORDER, _ORDER), 0)
