"""Making the C library give memory back, so that a budget counts what is really in use."""

import ctypes
import mmap
from contextlib import suppress

import numpy as np

from retrozoo.core.arrays import Ints

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # from glibc's malloc.h
_LARGE = 1 << 20  # bytes


def keep_heap_small() -> None:
    """Stop glibc from keeping large arrays for reuse, and from giving each thread its own heap.

    The first can hold tens of megabytes a thread, and the second takes 64 MB of addresses each.
    """
    with suppress(OSError, AttributeError, TypeError):  # another C library
        library = ctypes.CDLL(None)
        library.mallopt(_M_MMAP_THRESHOLD, _LARGE)
        library.mallopt(_M_ARENA_MAX, 1)


class ShrinkingArray:
    """A copy of some words, in memory that goes back to the system as they become fewer."""

    def __init__(self, words: Ints) -> None:
        private = {"flags": mmap.MAP_PRIVATE} if hasattr(mmap, "MAP_PRIVATE") else {}
        self._map = mmap.mmap(-1, max(words.nbytes, 1), **private)
        with suppress(OSError, AttributeError):
            self._map.madvise(mmap.MADV_HUGEPAGE)
        self.words: Ints = np.frombuffer(self._map, np.int64, words.size)
        self.words[:] = words

    def shorten(self, size: int) -> None:
        self.words = self.words[:size]
        used = -(-self.words.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
        with suppress(OSError, AttributeError, ValueError):
            self._map.madvise(mmap.MADV_DONTNEED, used)
