"""Importing this module lets kernels call the functions of `runtime.memory`."""

import zlib
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import overload

from retrozoo.jit.compile import INLINE_OPTIONS, OPTIONS
from retrozoo.jit.simd import WORD, emit_prefetch, instruction
from retrozoo.runtime import memory

_BYTE = ir.IntType(8)
_ONES = 0xFFFFFFFF  # CRC-32 inverts its register before and after

# _CRCS[zeros, byte] is the register after a byte and so many zero bytes.
_CRCS = _ONES ^ np.array(
    [[zlib.crc32(bytes([byte, *[0] * zeros]), _ONES) for byte in range(256)] for zeros in range(8)]
)


@instruction(types.int64)
def _load(builder: Any, address: Any) -> Any:
    return builder.load(builder.inttoptr(address, WORD.as_pointer()), align=1)


@instruction(types.void)
def _store(builder: Any, address: Any, byte: Any) -> None:
    builder.store(builder.trunc(byte, _BYTE), builder.inttoptr(address, _BYTE.as_pointer()))


@instruction(types.void)
def _fetch(builder: Any, address: Any) -> None:
    emit_prefetch(builder, builder.inttoptr(address, _BYTE.as_pointer()))


def _crc32(address: int, size: int, start: int) -> int:
    """Slicing-by-8. It loads only whole words, so seven more bytes must be readable."""
    crc, rest = start ^ _ONES, address + (size & -8)
    for at in range(address, rest, 8):
        word, crc = crc ^ _load(at), 0
        for byte in range(8):
            crc ^= _CRCS[7 - byte, word >> 8 * byte & 0xFF]
    for at in range(rest, address + size):
        crc = _CRCS[0, (crc ^ _load(at)) & 0xFF] ^ crc >> 8
    return crc ^ _ONES


_INLINED = {"jit_options": INLINE_OPTIONS, "strict": False}
overload(memory.peek, **_INLINED)(lambda address: lambda address: _load(address))
overload(memory.poke, **_INLINED)(lambda address, byte: lambda address, byte: _store(address, byte))
overload(memory.prefetch, **_INLINED)(lambda address: lambda address: _fetch(address))
overload(memory.crc32, jit_options=OPTIONS, strict=False)(lambda address, size, start: _crc32)
