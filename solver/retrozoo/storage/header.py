"""What a file says about itself. Tables get passed around, so none of it is taken on trust."""

import re
from typing import Any, BinaryIO, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from retrozoo.core.errors import CorruptTableError
from retrozoo.storage.format import FORMAT, FORMAT_VERSION, TableKey

_GZIP, _FLETCHER = h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_FLETCHER32
_FILTERS = {1: [_GZIP], 2: [_GZIP, _FLETCHER]}  # by format version
_KEY_FIELDS = {1: ("game", "rules", "material"), 2: TableKey._fields}
_LARGEST_CHUNK = 1 << 24


class Header(NamedTuple):
    """A table's attributes."""

    version: int
    key: TableKey
    statistics: str  # JSON
    digest: str


class ChunkIndex(NamedTuple):
    """Where the chunks of one dataset lie in its file."""

    size: int  # of the dataset, unpacked
    chunk_size: int
    places: NDArray[np.unsignedinteger[Any]]  # [chunk]: its offset and its length, or zeros

    def read(self, file: BinaryIO, number: int) -> bytes:
        """A chunk as it is stored."""
        offset, length = self.places[number].tolist()
        if not length:
            raise ValueError("a chunk is missing or is not compressed")
        file.seek(offset)
        return file.read(length)


def read_header(file: h5py.File) -> Header:
    stored = file.attrs
    if _text(stored, "format") != FORMAT:
        raise ValueError("it has another format")
    version = int(stored["format_version"])
    if version > FORMAT_VERSION:
        raise CorruptTableError(
            f"{file.filename} has table format {version}, and this retrozoo reads up to "
            f"{FORMAT_VERSION}; upgrade retrozoo"
        )
    if version < 1:
        raise ValueError(f"there is no format version {version}")
    key = TableKey(*(_text(stored, name) for name in _KEY_FIELDS[version]))
    if not re.fullmatch("[0-9a-f]{64}", digest := _text(stored, "digest")):
        raise ValueError("its digest is malformed")
    return Header(version, key, _text(stored, "statistics"), digest)


def open_dataset(file: h5py.File, version: int, name: str, size: int) -> h5py.Dataset:
    """A dataset that lies in the file itself, and is stored as its format says."""
    if not isinstance(file.get(name, getlink=True), h5py.HardLink):
        raise ValueError(f"{name} is missing or is a link")
    dataset = file[name]
    if not isinstance(dataset, h5py.Dataset) or dataset.is_virtual or dataset.external:
        raise ValueError(f"{name} is not stored in the file")
    if dataset.shape != (size,) or dataset.dtype != np.uint8:
        raise ValueError(f"{name} should be {size:,} bytes")
    layout = dataset.id.get_create_plist()
    filters = [layout.get_filter(at)[0] for at in range(layout.get_nfilters())]
    if filters != _FILTERS[version] or dataset.chunks[0] > _LARGEST_CHUNK:
        raise ValueError(f"{name} is not in the chunks of format {version}")
    return dataset


def index_chunks(dataset: h5py.Dataset) -> ChunkIndex:
    (size,), (chunk_size,) = dataset.shape, dataset.chunks
    places = np.zeros((-(-size // chunk_size), 2), np.uint64)
    found: list[Any] = []
    dataset.id.chunk_iter(found.append)
    for (start,), skipped_filters, offset, length in found:
        if not skipped_filters and length <= 2 * chunk_size + 1024:  # gzip never makes more
            places[start // chunk_size] = offset, length
    return ChunkIndex(size, chunk_size, places.astype(np.min_scalar_type(places.max(initial=0))))


def _text(attributes: Any, name: str) -> str:
    if name not in attributes:
        raise ValueError(f"it has no {name} attribute")
    value = attributes[name]
    return value if isinstance(value, str) else bytes.decode(value)
