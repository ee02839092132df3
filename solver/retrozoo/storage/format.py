"""What the writer and the reader agree on. docs/table-format.md is the specification.

What a file says about itself. Tables get passed around, so none of it is taken on trust.

One chunk of a dataset, as HDF5's gzip and Fletcher-32 filters would store it.

HDF5 runs its filters under one global lock, and with a slower gzip, so they are applied here.

gzip's own Adler-32 covers the bytes that come out, where one flipped bit of the stream can change
many, and it misses about one such flip in 10,000. Fletcher-32 covers the stream itself. A flip
there moves the sum of the words by a power of two, which is never a multiple of 65,535.
"""

import hashlib
import re
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import h5py
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from retrozoo.core.errors import CorruptTableError
from retrozoo.core.metrics import DTM
from retrozoo.core.types import Bytes

FORMAT = "retrozoo"
FORMAT_VERSION = 2
CHUNK_BYTES = 1 << 16

VALUES = "values"  # one byte an index
REACHABLE = "reachable"  # one bit an index, the lowest first


Statistics: TypeAlias = dict[str, Any]


class TableKey(NamedTuple):
    """What a table answers for."""

    game: str
    rules: str
    material: str
    metric: str = DTM.name
    variant: str = ""  # the whole definition, of any board but the game's usual one

    def __str__(self) -> str:
        notes = [f"{self.rules} rules"]
        notes += [] if self.metric == DTM.name else [self.metric]
        notes += [f"variant {_fingerprint(self.variant)}"] if self.variant else []
        return f"{self.game} {self.material} ({', '.join(notes)})"


OWN_GAME = TableKey("own", "", "")  # a file from `SolvedGame.save`, which is no game's table


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


class Digest:
    """SHA-256 over the uncompressed datasets in order of name, and then over what they mean.

    People publish digests, so the same values must keep theirs in every format. The signed text is
    therefore format 1's, and a field that format 1 lacks is signed only if it is not the default.
    """

    def __init__(self) -> None:
        self._sha = hashlib.sha256()

    def add(self, data: Any) -> None:
        self._sha.update(data)

    def finish(self, key: TableKey, statistics: str) -> str:
        """The digest, given the statistics as the JSON that the file holds."""
        signed = {
            "format": FORMAT,
            "format_version": "1",
            "game": key.game,
            "rules": key.rules,
            "material": key.material,
            "statistics": statistics,
        }
        for name, default in TableKey._field_defaults.items():
            if (value := getattr(key, name)) != default:
                signed[name] = value
        self.add("".join(f"{name}={value}\n" for name, value in signed.items()).encode())
        return self._sha.hexdigest()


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
