"""Several words as one value in a kernel: what `tiles`, `strips` and `quads` are made of.

Such a value is an LLVM vector, so `a & b | c >> 7` becomes whatever SIMD instructions the processor
has. The operators are & | ^ ~ << >>; an integer beside a vector stands for a copy of itself in each
word, and >> brings in zeros. Only kernels can call these functions.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from retrozoo.retrograde.jit import OPTIONS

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
