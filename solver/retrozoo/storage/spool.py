"""The file that HDF5 writes to. HDF5 does not recover from a failed write, so here none fails."""

import os
from contextlib import suppress
from io import FileIO

from retrozoo.storage.raw import write_all


class Spool:
    """A file whose writes wait in memory until `drain`, which is called outside HDF5.

    A full disk is then an ordinary exception, after which HDF5 can still close its file in peace.
    Its global lock is not held while the disk is slow, and many chunks take one system call.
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
        """Have the disk work while the next chunks are made, and not only in the final sync."""
        if hasattr(os, "posix_fadvise"):
            with suppress(OSError):
                os.posix_fadvise(self._file.fileno(), offset, size, os.POSIX_FADV_DONTNEED)

    # The rest is what h5py asks of a file.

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
