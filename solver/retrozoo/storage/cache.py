"""The one cache of unpacked table bytes, for single probes, arrays and searches alike.

Bytes are unpacked a page at a time, and only when they are asked for. No page is ever overwritten
or freed under a reader, so reading takes no lock: the cache makes room by giving a dataset new and
empty `Pages`, and the old ones go when their last reader lets go.
"""

import itertools
import threading
from collections.abc import Callable
from weakref import WeakSet

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.storage.datasets import PackedBytes
from retrozoo.storage.format import CHUNK_BYTES

PAGE_BYTES = CHUNK_BYTES
PAGE_BITS = PAGE_BYTES.bit_length() - 1

_SHARE = 0.5  # of the memory that is free or already in the cache
_STEP = 1 << 24  # bytes that the cache may grow by before it looks at the machine again

_ticks = itertools.count()


class Pages:
    """The unpacked pages of one dataset. They stay where they are for as long as this exists."""

    def __init__(self, count: int, flat: Bytes | None = None) -> None:
        self.arrays: dict[int, Bytes] = {}  # by number
        self.addresses: Ints = np.zeros(count, np.int64)  # of the same, for kernels; 0 if absent
        self.flat = flat  # if the pages are parts of one array, which has room for them all

    @property
    def bytes_held(self) -> int:
        return len(self.arrays) * PAGE_BYTES if self.flat is None else self.flat.size


class Cache:
    """Keeps datasets within a share of memory. The one that was used least recently goes first."""

    def __init__(self, free_memory: Callable[[], int]) -> None:
        self._free_memory = free_memory
        self._members: WeakSet[StoredBytes] = WeakSet()
        self._allowance = _STEP
        self._lock = threading.Lock()

    @property
    def bytes_held(self) -> int:
        with self._lock:
            return sum(member.pages.bytes_held for member in self._members)

    def capacity(self) -> int:
        with self._lock:  # the empty part of a flat array still counts as free
            filled = sum(len(member.pages.arrays) for member in self._members) * PAGE_BYTES
        return int(_SHARE * (self._free_memory() + filled))

    def make_room(self, member: "StoredBytes", size: int) -> None:
        """Prepare for `size` more bytes of a dataset, which may itself lose its pages for them."""
        with self._lock:
            self._members.add(member)
            self._allowance -= size
            if self._allowance >= 0:
                return
            self._allowance = _STEP
            members = sorted(self._members, key=lambda each: each.last_used)
        excess = self.bytes_held + size - self.capacity()
        for oldest in members:
            if excess > 0:
                excess -= oldest.pages.bytes_held
                oldest.forget()


class StoredBytes:
    """One dataset of an open table. Lookups go through the cache, and streams go past it."""

    def __init__(self, packed: PackedBytes, cache: Cache) -> None:
        self.size, self.read = packed.size, packed.read
        self.last_used = 0
        self._packed, self._cache = packed, cache
        self._count = -(-self.size // PAGE_BYTES)
        self.forget()

    def forget(self) -> None:
        self.pages = Pages(self._count)
        self._visits = 0  # of arrays to pages

    def __getitem__(self, index: int) -> int:
        number = index >> PAGE_BITS
        return int(self.load(number).arrays[number][index % PAGE_BYTES])

    def load(self, number: int) -> Pages:
        """Pages that include one. They may be other `Pages` than the last call gave."""
        self.last_used = next(_ticks)
        if number not in (pages := self.pages).arrays:
            if pages.flat is None:
                self._cache.make_room(self, PAGE_BYTES)
            self._unpack(pages := self.pages, number)
        return pages

    def take(self, indices: Ints) -> Bytes:
        """The bytes at many indices.

        With loose pages the indices have to be sorted by page. That is slow beside one lookup in a
        flat array, so a dataset that arrays keep visiting is given one, if the cache can hold it.
        """
        self.last_used, pages = next(_ticks), self.pages
        if pages.flat is not None and len(pages.arrays) == self._count:
            return pages.flat[indices]
        numbers = indices >> PAGE_BITS
        wanted = np.flatnonzero(np.bincount(numbers))
        self._visits += wanted.size
        if pages.flat is None and self._visits > self._count // 4:
            pages = self._flatten()
        if pages.flat is not None:
            for number in wanted[pages.addresses[wanted] == 0].tolist():
                self._unpack(pages, number)
            return pages.flat[indices]
        del pages  # they may have to make room for the next ones
        found, order = np.empty(indices.size, np.uint8), np.argsort(numbers)
        groups = np.split(order, np.searchsorted(numbers[order], wanted))[1:]
        for number, rows in zip(wanted.tolist(), groups, strict=True):
            found[rows] = self.load(number).arrays[number][indices[rows] % PAGE_BYTES]
        return found

    def _flatten(self) -> Pages:
        self._visits = 0
        if self.size > _STEP and self.size > self._cache.capacity():
            return self.pages
        self.forget()
        self._cache.make_room(self, self.size)
        self.pages = pages = Pages(self._count, np.empty(self.size, np.uint8))
        return pages

    def _unpack(self, pages: Pages, number: int) -> None:
        """Two threads may do this at once. They write the same bytes, and keep the same array."""
        self._packed.vouch()
        start, stop = number * PAGE_BYTES, (number + 1) * PAGE_BYTES
        page = self.read(start, stop, None if pages.flat is None else pages.flat[start:stop])
        pages.addresses[number] = pages.arrays.setdefault(number, page).ctypes.data
