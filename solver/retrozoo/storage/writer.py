"""Writing a table file."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import h5py
import numpy as np
from isal import isal_zlib

from retrozoo.core.arrays import Bytes
from retrozoo.storage.atomic import write_whole
from retrozoo.storage.format import (
    CHUNK_BYTES,
    FORMAT,
    FORMAT_VERSION,
    Digest,
    Statistics,
    TableKey,
)

BLOCK_BYTES = 32 * CHUNK_BYTES  # what one task produces and compresses

Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


class Dataset(NamedTuple):
    """Bytes that are produced a block at a time, so that they never all exist at once."""

    size: int
    produce: Callable[[int, int], Bytes]  # from start to stop; called from several threads

    @classmethod
    def of(cls, data: Bytes) -> "Dataset":
        return cls(data.size, lambda start, stop: data[start:stop])


class Solution(NamedTuple):
    """The contents of a table."""

    datasets: dict[str, Dataset]  # writing empties it, so that each frees its memory for the next
    statistics: Statistics


def write_table(path: Path, key: TableKey, solution: Solution, ordered_map: Mapper = map) -> str:
    """Write a table, and return its digest. `ordered_map` may spread blocks over threads.

    The file is put together in memory, because HDF5 does not recover from a failed write.
    """
    image, digest = io.BytesIO(), Digest()
    # The oldest file format has no checksums on its chunk index or attributes.
    with h5py.File(image, "w", libver=("v110", "v110")) as file:
        for name in sorted(solution.datasets):
            _write_dataset(file, name, solution.datasets.pop(name), digest, ordered_map)
        attributes: dict[str, str | int] = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            **key._asdict(),
            "statistics": json.dumps(solution.statistics, separators=(",", ":")),
        }
        attributes["digest"] = signature = digest.finish(attributes)
        for name, value in attributes.items():
            # Strings of variable length would go to a heap that has no checksum.
            file.attrs[name] = np.bytes_(value) if isinstance(value, str) else np.int64(value)
    with image.getbuffer() as data:
        write_whole(path, data)
    return signature


def _write_dataset(
    file: h5py.File, name: str, dataset: Dataset, digest: Digest, ordered_map: Mapper
) -> None:
    chunk = min(CHUNK_BYTES, dataset.size)
    stored = file.create_dataset(
        name, (dataset.size,), np.uint8, chunks=(chunk,), compression="gzip", compression_opts=1
    )

    def compress(start: int) -> tuple[int, Bytes, list[bytes]]:
        block = dataset.produce(start, min(start + BLOCK_BYTES, dataset.size))
        padded = np.pad(block, (0, -block.size % chunk)) if block.size % chunk else block
        return start, block, [isal_zlib.compress(row.data, 1) for row in padded.reshape(-1, chunk)]

    # h5py holds one global lock, so the threads compress and it only places the result.
    for start, block, chunks in ordered_map(compress, range(0, dataset.size, BLOCK_BYTES)):
        digest.add(block)
        for number, data in enumerate(chunks):
            stored.id.write_direct_chunk((start + number * chunk,), data)
