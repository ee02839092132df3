"""A bounded cache of unpacked table bytes, shared by single probes, array probes and searches.

A dataset is unpacked on demand, one 64 KiB *page* at a time. An array probe must first sort its
indices by page, which is slow, so a dataset that such probes keep visiting is unpacked whole
instead. As the cache fills, small whole datasets are kept run-length encoded, which halves a Jungle
table and still allows random access.

Eviction only drops a reference, so bytes are never overwritten or freed under a reader.
"""

import itertools
import mmap
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.types import Bytes, Ints
from retrozoo.runtime.fork import fork_safe_lock
from retrozoo.storage.format import CHUNK_BYTES

PAGE_BYTES = CHUNK_BYTES
PAGE_BITS = PAGE_BYTES.bit_length() - 1

_SMALL_BYTES = 1 << 25  # every Jungle table of up to four pieces is smaller
_UNENCODED_SHARE = 1 / 8  # of the cache; until it is this full, nothing is run-length encoded
_HITS_PER_MISS, _INDICES_PER_MISS = 16, 8192  # these take as long as unpacking one page

_ticks = itertools.count(1)  # a logical clock
_lock = fork_safe_lock()  # for the entries of every cache
_unpacking_whole = fork_safe_lock()  # or two threads could each make a copy of a large table


class ByteReader(Protocol):
    """One dataset of an open table. Many threads may read it at once."""

    size: int

    def __getitem__(self, index: int) -> int:
        """Return the byte at an index."""

    def take(self, indices: Ints) -> Bytes:
        """Return the bytes at an array of indices."""

    def read(self, start: int, stop: int, out: Bytes | None = None) -> Bytes:
        """Copy a range of bytes, clipped to the end of the dataset, into `out` or a new array."""

    def page(self, number: int) -> Bytes:
        """Return the page from `number * PAGE_BYTES` on. Its address never changes."""


class _Entry(NamedTuple):
    value: Any
    size: int
    last_used: int  # a tick


class Cache:
    """An LRU cache that holds at most `capacity` bytes, and at most half of the free memory."""

    def __init__(self, capacity: int, free_memory: Callable[[], int] | None = None) -> None:
        self.capacity, self.bytes_held = capacity, 0
        self._free_memory = free_memory  # slow, so called only once, when the cache gets large
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()  # the oldest first

    def get(self, key: Hashable) -> Any:
        with _lock:
            if (entry := self._entries.pop(key, None)) is None:
                return None
            self._entries[key] = _Entry(entry.value, entry.size, next(_ticks))
            return entry.value

    def put(self, key: Hashable, value: object, size: int) -> None:
        with _lock:
            self.discard(key)
            self._entries[key] = _Entry(value, size, next(_ticks))
            self.bytes_held += size
            self._evict()

    def discard(self, key: Hashable) -> None:
        with _lock:
            if entry := self._entries.pop(key, None):
                self.bytes_held -= entry.size

    def shrink(self, size: int) -> None:
        """Lower the capacity by `size` bytes."""
        with _lock:
            self.capacity = max(self.capacity - size, 0)
            self._evict()

    def clear(self) -> None:
        with _lock:
            self._entries, self.bytes_held = OrderedDict(), 0

    def admits(self, size: int, since: int) -> bool:
        """Return whether `size` more bytes fit without evicting anything used after tick `since`.

        This gives scan resistance: array probes that cycle through more tables than fit would
        otherwise evict each table just before it is needed again.
        """
        with _lock:
            free = self._free_after(size)
            for entry in self._entries.values():
                if free >= 0 or entry.last_used > since:
                    break
                free += entry.size
            return free >= 0

    def _evict(self) -> None:
        while self._free_after(0) < 0 and self._entries:
            self.discard(next(iter(self._entries)))

    def _free_after(self, size: int) -> int:
        if self._free_memory and self.bytes_held + size > _SMALL_BYTES:
            self.capacity = min(self.capacity, (self._free_memory() + self.bytes_held) // 2)
            self._free_memory = None
        return self.capacity - self.bytes_held - size


class CachedBytes:
    """The ByteReader of a compressed dataset. Only `read` bypasses the cache."""

    def __init__(self, size: int, unpack: Callable[[int, Bytes], Bytes], cache: Cache) -> None:
        """`unpack(start, out)` fills an array with the bytes from `start` on, and returns it."""
        self.size, self._unpack, self._cache = size, unpack, cache
        self._key = next(_ticks)  # of the whole dataset; a page's key is this and its number
        self._page_count = -(-size // PAGE_BYTES)
        self._last_take = 0  # a tick
        self._paging_cost = 0.0  # of the array probes so far, in page misses

    def __getitem__(self, index: int) -> int:
        if (whole := self._cache.get(self._key)) is not None:
            return int(whole[index])
        return int(self.page(index >> PAGE_BITS)[index % PAGE_BYTES])

    def take(self, indices: Ints) -> Bytes:
        whole = self._cache.get(self._key)
        found = self._take_by_pages(indices) if whole is None else whole[indices]
        self._last_take = next(_ticks)
        return found

    def read(self, start: int, stop: int, out: Bytes | None = None) -> Bytes:
        size = max(min(stop, self.size) - start, 0)
        self._unpack(start, (data := np.empty(size, np.uint8) if out is None else out)[:size])
        return data

    def page(self, number: int) -> Bytes:
        page: Bytes | None = self._cache.get((self._key, number))
        if page is None:
            start = number * PAGE_BYTES
            page = self._unpack(start, _allocate(min(PAGE_BYTES, self.size - start)))
            self._cache.put((self._key, number), page, page.size)
        return page

    def _take_by_pages(self, indices: Ints) -> Bytes:
        """Serve an array probe page by page, unless it now pays to unpack the whole dataset."""
        numbers, cache = indices >> PAGE_BITS, self._cache
        counts = np.bincount(numbers)
        wanted = np.flatnonzero(counts).tolist()
        fits_whole = cache.admits(self.size, self._last_take)  # before we touch our own pages
        missing = {number for number in wanted if cache.get((self._key, number)) is None}
        self._paging_cost += (
            len(missing) + len(wanted) / _HITS_PER_MISS + indices.size / _INDICES_PER_MISS
        )
        if fits_whole and self._paging_cost > self._page_count / 2:
            return self._unpack_whole()[indices]

        narrow = numbers.astype(np.min_scalar_type(self._page_count))  # for a radix sort
        order, ends = np.argsort(narrow, kind="stable"), counts[wanted].cumsum().tolist()
        offsets, found = indices[order] % PAGE_BYTES, np.empty(indices.size, np.uint8)
        for number, (start, stop) in zip(wanted, itertools.pairwise([0, *ends]), strict=True):
            if number in missing and not cache.admits(PAGE_BYTES, self._last_take):
                page = self.read(number * PAGE_BYTES, (number + 1) * PAGE_BYTES)
            else:
                page = self.page(number)
            found[order[start:stop]] = page[offsets[start:stop]]
        return found

    def _unpack_whole(self) -> "Bytes | RunLengths":
        """Unpack the whole dataset into the cache, in place of its pages."""
        cache = self._cache
        with _unpacking_whole:
            whole: Bytes | RunLengths | None = cache.get(self._key)
            if whole is None:
                self._paging_cost = 0
                for number in range(self._page_count):
                    cache.discard((self._key, number))
                is_filling = cache.bytes_held > _UNENCODED_SHARE * cache.capacity
                cache.put(self._key, None, self.size)  # evict first, to bound the peak
                if is_filling and self.size < _SMALL_BYTES:
                    whole = RunLengths(self)
                else:
                    whole = self._unpack(0, _allocate(self.size))
                cache.put(self._key, whole, whole.nbytes)
            return whole


class RunLengths:
    """Run-length encoded bytes with random access, by a rank query on a bit vector.

    A bit marks each byte that begins a run, so the number of set bits up to an index says which run
    it is in. The bits of earlier words are counted in advance, and the rest by popcount.
    """

    def __init__(self, reader: ByteReader) -> None:
        bits, runs, step = [], [], 4 * PAGE_BYTES  # a step stays in the processor's cache
        for start in range(0, reader.size, step):
            data = reader.read(start, start + step)
            begins_run = np.zeros(data.size + -data.size % 64, np.bool_)
            begins_run[0], begins_run[1 : data.size] = True, data[1:] != data[:-1]
            bits.append(np.packbits(begins_run).view(">u8"))
            runs.append(data.take(np.flatnonzero(begins_run)))
        self._words, self._runs = _concatenate(bits, np.uint64), _concatenate(runs, np.uint8)
        counts = np.bitwise_count(self._words)
        self._last_run_before = _concatenate([counts.cumsum(dtype=np.int32) - counts - 1], np.int32)
        self.nbytes = self._words.nbytes + self._runs.nbytes + self._last_run_before.nbytes

    def __getitem__(self, indices: Any) -> Bytes:
        word, later_bits = indices >> 6, np.uint8(~indices & 63)
        begun = np.bitwise_count(self._words.take(word) >> later_bits)
        return np.asarray(self._runs.take(self._last_run_before.take(word) + begun))


def _concatenate(parts: list[NDArray[Any]], dtype: type[np.integer[Any]]) -> NDArray[Any]:
    size = sum(part.size for part in parts) * np.dtype(dtype).itemsize
    return np.concatenate(parts, out=_allocate(size).view(dtype))


def _allocate(size: int) -> Bytes:
    """Allocate memory that returns to the system when freed, as malloc's does only if large."""
    if size >= _SMALL_BYTES:
        return np.empty(size, np.uint8)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.uint8)
