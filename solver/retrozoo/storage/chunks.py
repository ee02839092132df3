"""One chunk of a dataset, as HDF5's gzip and Fletcher-32 filters would store it.

HDF5 runs its filters under one global lock, and with a slower gzip, so they are applied here.

gzip's own Adler-32 covers the bytes that come out, where one flipped bit of the stream can change
many, and it misses about one such flip in 10,000. Fletcher-32 covers the stream itself. A flip
there moves the sum of the words by a power of two, which is never a multiple of 65,535.
"""

import numpy as np
from isal import isal_zlib

from retrozoo.core.arrays import Bytes

_CHECKSUM_BYTES = 4
_MODULUS = 0xFFFF
_COUNTDOWN = np.arange(1 << 16, 0, -1, dtype=np.uint64)


def pack_chunk(chunk: Bytes) -> bytes:
    stream = isal_zlib.compress(chunk.data, 1)
    return stream + fletcher32(stream)


def unpack_chunk(stored: bytes | memoryview, size: int, has_checksum: bool) -> Bytes:
    """The `size` bytes of a chunk, which are read-only. Damage raises a ValueError."""
    if has_checksum:
        stored, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
        if fletcher32(stored) != checksum:
            raise ValueError("a chunk fails its checksum")
    stream = isal_zlib.decompressobj()
    try:
        chunk = stream.decompress(stored, size + 1)
    except isal_zlib.error:  # type: ignore[misc]
        raise ValueError("a chunk does not decompress") from None
    if not stream.eof or len(chunk) != size:
        raise ValueError("a chunk has the wrong length")
    return np.frombuffer(chunk, np.uint8)


def fletcher32(data: bytes | memoryview) -> bytes:
    """HDF5's checksum: the sum of the big-endian 16-bit words, and the sum of its running totals.

    A word is part of as many running totals as there are words from it to the end, so the second
    sum is a dot product. Both are taken modulo 65,535, but a sum that is not 0 never becomes 0.
    Words are read little-endian, which is quicker, and a factor of 256 then swaps their bytes.
    """
    words = np.frombuffer(bytes(data) + b"\0" if len(data) % 2 else data, "<u2").astype(np.uint64)
    total = totals = 0
    for start in range(0, words.size, _COUNTDOWN.size):
        part = words[start : start + _COUNTDOWN.size]
        totals += total * part.size + int(part.dot(_COUNTDOWN[-part.size :]))
        total += int(part.sum())
    low, high = (number and (256 * number - 1) % _MODULUS + 1 for number in (total, totals))
    return (high << 16 | low).to_bytes(_CHECKSUM_BYTES, "little")
