"""Reading a table file. Tables get passed around, so nothing in one is taken on trust."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.errors import CorruptTableError, RetrozooError
from retrozoo.storage.chunks import unpack_chunk
from retrozoo.storage.format import FORMAT, FORMAT_VERSION, Digest, Statistics, TableKey

_GZIP, _FLETCHER = h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_FLETCHER32
_FILTERS = {1: [_GZIP], 2: [_GZIP, _FLETCHER]}  # by format version
_KEY_FIELDS = {1: ("game", "rules", "material"), 2: TableKey._fields}
_LARGEST_CHUNK = 1 << 24
_BLOCK_BYTES = 1 << 22


@contextmanager
def _as_damage(path: Path, remedy: str) -> Iterator[None]:
    """HDF5 reports damage through nearly every built-in exception."""
    try:
        yield
    except (RetrozooError, MemoryError):
        raise
    except PermissionError as error:
        raise CorruptTableError(f"cannot read {path}: permission denied") from error
    except Exception as error:
        cause = re.sub(r"^[^(]*synchronously[^(]*\((.*)\)\W*$", r"\1", str(error))
        raise CorruptTableError(
            f"{path} is damaged or is no retrozoo table ({cause}){remedy}"
        ) from error


class StoredBytes:
    """One dataset, read a chunk at a time until reading all of it would have been quicker."""

    def __init__(self, dataset: h5py.Dataset, path: Path, remedy: str) -> None:
        self.size: int = dataset.size
        self._chunk_size: int = dataset.chunks[0]
        self._inflate = partial(
            _inflate, dataset.id, self._chunk_size, dataset.fletcher32, path, remedy
        )
        self._recent = lru_cache(maxsize=16)(self._inflate)
        self._chunks_read = 0
        self._whole: Bytes | None = None

    def __getitem__(self, index: int) -> int:
        if (whole := self._whole) is not None:
            return int(whole[index])
        number, offset = divmod(index, self._chunk_size)
        return int(self._recent(number)[offset])

    def read(self, start: int, stop: int) -> Bytes:
        """A fresh copy of a range of bytes."""
        stop, size = min(stop, self.size), self._chunk_size
        data = np.empty(max(stop - start, 0), np.uint8)
        for number in range(start // size, -(-stop // size) if data.size else 0):
            low, high = max(start, number * size), min(stop, (number + 1) * size)
            data[low - start : high - start] = self._inflate(number)[low % size :][: high - low]
        return data

    def blocks(self) -> Iterator[Bytes]:
        for start in range(0, self.size, _BLOCK_BYTES):
            yield self.read(start, start + _BLOCK_BYTES)

    def take(self, indices: Ints) -> Bytes:
        """The bytes at many indices."""
        if (whole := self._whole) is not None:
            return whole[indices]
        numbers, offsets = np.divmod(indices, self._chunk_size)
        wanted = np.flatnonzero(np.bincount(numbers))
        self._chunks_read += wanted.size
        if self._chunks_read > 0.75 * self.size / self._chunk_size:
            self._whole = whole = self.read(0, self.size)
            return whole[indices]
        found, order = np.empty(indices.size, np.uint8), np.argsort(numbers)
        groups = np.split(order, np.searchsorted(numbers[order], wanted))[1:]
        for number, rows in zip(wanted.tolist(), groups, strict=True):
            found[rows] = self._recent(number)[offsets[rows]]
        return found

    @property
    def bytes_held(self) -> int:
        return 0 if self._whole is None else self.size


def _inflate(dataset: Any, size: int, summed: bool, path: Path, remedy: str, number: int) -> Bytes:
    """One chunk. It must exist, be compressed, pass its checksum and have the right length."""
    with _as_damage(path, remedy):
        room = np.empty(2 * size + 1024, np.uint8)  # or h5py would allocate what the file says
        skipped_filters, data = dataset.read_direct_chunk((number * size,), out=room)
        if skipped_filters:
            raise ValueError("a chunk is not compressed")
        return unpack_chunk(data, size, summed)


class TableFile:
    """An open table. Many threads may read it at once."""

    def __init__(self, path: Path, rebuild_command: str | None = None) -> None:
        self.path = path
        self._remedy = f"; to build it again, run: {rebuild_command}" if rebuild_command else ""
        self.datasets: dict[str, StoredBytes] = {}
        with self.guard():
            self._file = h5py.File(path, "r")
            stored = self._file.attrs
            self.version = _version(stored, path)
            self.key = TableKey(*(_text(stored, name) for name in _KEY_FIELDS[self.version]))
            self.digest = _text(stored, "digest")
            if not re.fullmatch("[0-9a-f]{64}", self.digest):
                raise ValueError("its digest is malformed")
            self._statistics_text = _text(stored, "statistics")
            self.statistics: Statistics = json.loads(self._statistics_text)

    def guard(self) -> Any:
        """A context in which any failure counts as damage to this file."""
        return _as_damage(self.path, self._remedy)

    def expect(self, key: TableKey, sizes: Mapping[str, int]) -> None:
        """Insist that this is the table for `key`, and open its datasets."""
        if self.key != key:
            held = str(self.key).encode("unicode_escape").decode()[:200]
            raise CorruptTableError(f"{self.path} holds {held}, not {key}{self._remedy}")
        with self.guard():
            for name, size in sorted(sizes.items()):
                self.datasets[name] = StoredBytes(self._open(name, size), self.path, self._remedy)

    @property
    def bytes_held(self) -> int:
        return sum(dataset.bytes_held for dataset in self.datasets.values())

    def damaged(self, cause: str) -> CorruptTableError:
        return CorruptTableError(f"{self.path} is damaged ({cause}){self._remedy}")

    def compute_digest(self) -> str:
        """The digest of what the file really holds."""
        digest = Digest()
        for dataset in self.datasets.values():
            for block in dataset.blocks():
                digest.add(block)
        return digest.finish(self.key, self._statistics_text)

    def close(self) -> None:
        self._file.close()

    def _open(self, name: str, size: int) -> h5py.Dataset:
        if not isinstance(self._file.get(name, getlink=True), h5py.HardLink):
            raise ValueError(f"{name} is missing or is a link")
        dataset = self._file[name]
        if not isinstance(dataset, h5py.Dataset) or dataset.is_virtual or dataset.external:
            raise ValueError(f"{name} is not stored in the file")
        if dataset.shape != (size,) or dataset.dtype != np.uint8:
            raise ValueError(f"{name} should be {size:,} bytes")
        layout = dataset.id.get_create_plist()
        filters = [layout.get_filter(at)[0] for at in range(layout.get_nfilters())]
        if filters != _FILTERS[self.version] or dataset.chunks[0] > _LARGEST_CHUNK:
            raise ValueError(f"{name} is not in the chunks of format {self.version}")
        return dataset


def _version(attributes: Any, path: Path) -> int:
    if _text(attributes, "format") != FORMAT:
        raise ValueError("it has another format")
    version = int(attributes["format_version"])
    if version > FORMAT_VERSION:
        raise CorruptTableError(
            f"{path} has table format {version}, and this retrozoo reads up to "
            f"{FORMAT_VERSION}; upgrade retrozoo"
        )
    if version < 1:
        raise ValueError(f"there is no format version {version}")
    return version


def _text(attributes: Any, name: str) -> str:
    if name not in attributes:
        raise ValueError(f"it has no {name} attribute")
    value = attributes[name]
    return value if isinstance(value, str) else bytes(value).decode()
