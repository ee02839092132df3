"""Writing a table file, in an amount of memory that does not grow with the table.

Worker threads each produce a batch of about 2 MiB, and compress the chunks that lie wholly inside
it. The calling thread takes the batches in order, joins their loose ends into the remaining chunks,
and hands every chunk to HDF5. Meanwhile one more thread adds the batch to the digest.

    chunks    |    0    |    1    |    2    |    3    |    4    |
    batches   |    0         1     tail|head     3         4    |
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from io import BytesIO, FileIO
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import h5py
import numpy as np

from retrozoo.core.errors import ResourceError
from retrozoo.core.types import Bytes, Ints
from retrozoo.runtime.files import atomic_write, write_all, writing
from retrozoo.storage.format import (
    CHUNK_BYTES,
    FORMAT,
    FORMAT_VERSION,
    Digest,
    Header,
    Statistics,
    TableKey,
    pack_chunk,
)

BLOCK_BYTES = 32 * CHUNK_BYTES  # the size of a batch

_MAX_ATTRIBUTES = 32
_MAX_ATTRIBUTE_BYTES = 65_000  # a message in an HDF5 header has a 16-bit length

Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


class Dataset(NamedTuple):
    """A byte array that is produced piece by piece, so that it is never all in memory.

    `produce(start, stop)` is called once for each piece, from several threads, and must not change
    the array that it has returned. `cuts` are the ascending offsets between pieces, by default
    every BLOCK_BYTES. They need not be aligned with the chunks.
    """

    size: int
    produce: Callable[[int, int], Bytes]
    cuts: Sequence[int] | Ints | None = None

    @classmethod
    def of(cls, data: Bytes) -> "Dataset":
        return cls(data.size, lambda start, stop: data[start:stop])


class Solution(NamedTuple):
    """The contents of a table."""

    datasets: dict[str, Dataset]  # writing empties it, so that each frees its memory for the next
    statistics: Callable[[], Statistics]  # called when all the datasets have been written


class _Batch(NamedTuple):
    """Consecutive pieces of a dataset. `head`, `chunks` and `tail` together cover `data`."""

    data: Bytes
    head: Bytes  # continues a chunk that began in an earlier batch
    chunks: list[bytes]  # compressed
    tail: Bytes  # begins a chunk that a later batch completes


def write_table(path: Path, key: TableKey, solution: Solution, ordered_map: Mapper = map) -> str:
    """Write a table atomically, and return its digest.

    `ordered_map` may spread the batches over threads, and the batches that it has pending are all
    the memory that writing takes. The file's bytes depend neither on it nor on the cuts.
    """
    digest = Digest()
    with ExitStack() as unfinished, ThreadPoolExecutor(1, "retrozoo-digest") as hasher:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            spool = _Spool(unfinished.enter_context(atomic_write(path)))
        with create_hdf5(spool) as file:
            for name in sorted(solution.datasets):
                chunks = _ChunkWriter(file, name, solution.datasets[name].size)
                for batch in _batches(solution.datasets.pop(name), chunks.chunk_size, ordered_map):
                    hashed = hasher.submit(digest.add, batch.data)
                    chunks.append(batch)
                    with writing(path):
                        spool.drain()
                    hashed.result()
                    del batch  # free it before waiting for the next
                chunks.finish()
            statistics = json.dumps(solution.statistics(), separators=(",", ":"))
            hexdigest = digest.finish(key, statistics)
            write_header(file, Header(FORMAT_VERSION, key, statistics, hexdigest))
        with writing(path):
            spool.finish()
            unfinished.close()
    return hexdigest


def create_hdf5(output: "_Spool | BytesIO", user_block: int = 0) -> h5py.File:
    """Create an HDF5 file whose metadata is all checksummed. Chunks get their own checksums.

    That needs the HDF5 1.10 file format, and attributes that stay in the root's header. By default,
    more than eight would move to a heap, where a long one has no checksum.
    """
    creation, access = h5py.h5p.create(h5py.h5p.FILE_CREATE), h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    creation.set_userblock(user_block)
    creation.set_attr_phase_change(_MAX_ATTRIBUTES, 0)
    creation.set_obj_track_times(False)
    access.set_libver_bounds(h5py.h5f.LIBVER_V110, h5py.h5f.LIBVER_V110)
    access.set_fileobj_driver(h5py.h5fd.fileobj_driver, output)
    return h5py.File(h5py.h5f.create(repr(output).encode(), h5py.h5f.ACC_TRUNC, creation, access))


def write_header(file: h5py.File, header: Header) -> None:
    version, key, statistics, digest = header
    file.attrs["format_version"] = np.int64(version)
    texts = {"format": FORMAT, **key._asdict(), "statistics": statistics, "digest": digest}
    for name, text in texts.items():
        if len(encoded := text.encode()) > _MAX_ATTRIBUTE_BYTES:
            raise ResourceError(f"a table's {name} cannot be over {_MAX_ATTRIBUTE_BYTES:,} bytes")
        file.attrs[name] = np.bytes_(encoded)  # one of variable length would have no checksum


def _batches(dataset: Dataset, chunk_size: int, ordered_map: Mapper) -> Iterator[_Batch]:
    """Group the pieces into batches of up to BLOCK_BYTES, so that few chunks straddle two."""
    cuts = range(0, dataset.size, BLOCK_BYTES) if dataset.cuts is None else dataset.cuts
    offsets = sorted({0, *map(int, cuts), dataset.size})
    assert offsets[0] == 0 and offsets[-1] == dataset.size, "a cut is outside its dataset"
    groups: list[list[tuple[int, int]]] = []
    for start, stop in pairwise(offsets):
        if not groups or stop - groups[-1][0][0] > BLOCK_BYTES:
            groups.append([])
        groups[-1].append((start, stop))
    return ordered_map(partial(_make_batch, dataset, chunk_size), groups)


def _make_batch(dataset: Dataset, chunk_size: int, pieces: list[tuple[int, int]]) -> _Batch:
    parts = [dataset.produce(start, stop) for start, stop in pieces]
    for part, (start, stop) in zip(parts, pieces, strict=True):
        assert part.shape == (stop - start,) and part.dtype == np.uint8, "a piece is misshapen"
    data = np.concatenate(parts) if len(parts) > 1 else np.ascontiguousarray(parts[0])
    head, rest = np.split(data, [-pieces[0][0] % chunk_size])
    whole, tail = np.split(rest, [rest.size - rest.size % chunk_size])
    return _Batch(data, head, [pack_chunk(row) for row in whole.reshape(-1, chunk_size)], tail)


class _ChunkWriter:
    """Appends the chunks of one dataset to the file, completing those that straddle batches."""

    def __init__(self, file: h5py.File, name: str, size: int) -> None:
        self.chunk_size = min(CHUNK_BYTES, size)
        self._dataset = file.create_dataset(
            name,
            (size,),
            np.uint8,
            chunks=(self.chunk_size,),
            compression="gzip",
            compression_opts=1,
            fletcher32=True,
        ).id
        self._offset = 0
        self._loose = np.empty(0, np.uint8)  # the beginning of the next chunk

    def append(self, batch: _Batch) -> None:
        self._add_loose(batch.head)
        for chunk in batch.chunks:
            self._put(chunk)
        self._add_loose(batch.tail)

    def finish(self) -> None:
        """Pad the last chunk, which HDF5 stores at full length too."""
        self._add_loose(np.zeros(-self._loose.size % self.chunk_size, np.uint8))

    def _add_loose(self, end: Bytes) -> None:
        self._loose = np.concatenate([self._loose, end])
        if self._loose.size == self.chunk_size:
            self._put(pack_chunk(self._loose))
            self._loose = self._loose[:0]

    def _put(self, chunk: bytes) -> None:
        self._dataset.write_direct_chunk((self._offset,), chunk)
        self._offset += self.chunk_size


class _Spool:
    """The file object that HDF5 writes to. Writes wait in memory until we call `drain`.

    HDF5 does not recover from a failed write. This way it never sees one: a full disk raises in
    `drain`, and HDF5 can still close its file. Nor is its global lock held while the disk is slow.
    """

    def __init__(self, file: FileIO) -> None:
        self._file = file
        self._waiting: list[tuple[int, bytearray]] = []  # with their offsets, the oldest first
        self._offset = self._size = 0

    def drain(self) -> None:
        for offset, data in self._waiting:
            self._file.seek(offset)
            write_all(self._file, data)
            self._start_syncing(offset, len(data))
        self._waiting.clear()

    def finish(self) -> None:
        self.drain()
        self._file.truncate(self._size)

    def _start_syncing(self, offset: int, size: int) -> None:
        """Start writing to the disk now, so that the final sync has little left to wait for."""
        if hasattr(os, "posix_fadvise"):
            with suppress(OSError):
                os.posix_fadvise(self._file.fileno(), offset, size, os.POSIX_FADV_DONTNEED)

    # The remaining methods are the file interface that h5py calls.

    def write(self, data: memoryview) -> int:
        offset, last = self._waiting[-1] if self._waiting else (-1, bytearray())
        if offset + len(last) == self._offset:
            last += data
        else:
            self._waiting.append((self._offset, bytearray(data)))
        self._offset += len(data)
        self._size = max(self._size, self._offset)
        return len(data)

    def read(self, size: int) -> bytes:
        start = self._file.seek(self._offset)
        found = bytearray(self._file.read(size).ljust(size, b"\0"))
        for offset, data in self._waiting:
            low, high = max(start, offset), min(start + size, offset + len(data))
            if low < high:
                found[low - start : high - start] = data[low - offset : high - offset]
        self._offset += size
        return bytes(found)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._offset = offset + (0, self._offset, self._size)[whence]
        return self._offset

    def tell(self) -> int:
        return self._offset

    def truncate(self, size: int) -> None:
        self._size = size

    def flush(self) -> None:
        pass
