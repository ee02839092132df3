"""A file of numbered entries that is only ever added to, and that notices its own damage.

Each entry is a header, with a CRC over itself and the entry's data, and then that data.
"""

import os
import struct
import threading
from collections.abc import Iterator
from io import FileIO
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from isal import isal_zlib

from retrozoo.core.arrays import Ints
from retrozoo.core.errors import ResourceError
from retrozoo.storage.raw import read_all, write_all, writing

Key: TypeAlias = tuple[int, int]

_FIELDS = struct.Struct("<qqq?")  # the key, the bytes of data, and whether they are deflated
_CRC = struct.Struct("<I")
_HEADER_BYTES = _FIELDS.size + _CRC.size
_SMALL = 1 << 17  # bytes that are quicker to copy than to write apart


class _Entry(NamedTuple):
    key: Key
    data: np.ndarray
    deflated: bool


class Log:
    """Arrays of int64 in an open file. Threads may share it."""

    def __init__(self, path: Path, file: FileIO) -> None:
        self.path, self._file = path, file
        self._end = 0
        self._lock = threading.Lock()
        self.damaged = False

    def scan(self) -> Iterator[tuple[Key, int]]:
        """The key and offset of each entry that the file already has, up to the first bad one.

        That one and the rest are cut off. It is `damaged` unless it is just the torn end that a
        killed writer leaves.
        """
        size = self._file.seek(0, os.SEEK_END)
        while entry := self._read(self._end, size):
            yield entry.key, self._end
            self._end += _HEADER_BYTES + entry.data.size
        self._file.truncate(self._end)

    def append(self, key: Key, words: Ints, deflate: bool) -> int:
        """Add an entry, and return its offset."""
        data = memoryview(
            isal_zlib.compress(words.data, 1) if deflate else words.view(np.uint8).data
        )
        fields = _FIELDS.pack(*key, data.nbytes, deflate)
        header = fields + _CRC.pack(isal_zlib.crc32(data, isal_zlib.crc32(fields)))
        with self._lock, writing(self.path):
            offset = self._file.seek(self._end)
            if data.nbytes < _SMALL:
                write_all(self._file, header + data)
            else:
                write_all(self._file, header)
                write_all(self._file, data)
            self._end = self._file.tell()
        return offset

    def first(self) -> bytes | None:
        """The data of the first entry, if that is sound. The file is not changed."""
        entry = self._read(0, self._file.seek(0, os.SEEK_END))
        return entry and entry.data.tobytes()

    def read(self, key: Key, offset: int) -> Ints:
        """The entry at an offset. A sound one under another key is damage too."""
        if (entry := self._read(offset, self._end)) is None or entry.key != key:
            raise ResourceError(f"{self.path} was damaged while in use; run the command again")
        return np.frombuffer(
            bytearray(isal_zlib.decompress(entry.data.data)) if entry.deflated else entry.data,
            np.int64,
        )

    def sync(self) -> None:
        with writing(self.path):
            os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def _read(self, offset: int, limit: int) -> _Entry | None:
        if offset + _HEADER_BYTES > limit:
            return None
        header = memoryview(bytearray(_HEADER_BYTES))
        with self._lock:
            read_all(self._file, offset, header)
            step, task, size, deflated = _FIELDS.unpack_from(header)
            if not 0 <= size <= limit - offset - _HEADER_BYTES:
                return None
            data = np.empty(size, np.uint8)
            read_all(self._file, offset + _HEADER_BYTES, data.data)
        crc = isal_zlib.crc32(data.data, isal_zlib.crc32(header[: _FIELDS.size]))
        if (crc,) != _CRC.unpack_from(header, _FIELDS.size):
            self.damaged = True
            return None
        return _Entry((step, task), data, deflated)
