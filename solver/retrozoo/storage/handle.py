"""The HDF5 file behind a table, and the true cause when it cannot be read.

A handle may be closed at any moment, by its owner or to free a descriptor, and opens again when it
is next read. So any number of tables can be in use, and closing one never breaks a reader.
"""

import errno
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import h5py
import numpy as np

from retrozoo.core.arrays import Bytes
from retrozoo.core.errors import CorruptTableError, ResourceError, RetrozooError
from retrozoo.storage.chunks import unpack_chunk
from retrozoo.storage.header import Header, open_dataset, read_header

_MOST_OPEN = 200
_FRESH_SECONDS = 1.0  # how long a file is taken to be the same without a look
_OUT_OF_DESCRIPTORS = (errno.EMFILE, errno.ENFILE)
_NOT_DAMAGE = (
    *_OUT_OF_DESCRIPTORS,
    *(errno.EACCES, errno.EPERM, errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.ELOOP),
    *(errno.EIO, errno.ESTALE, errno.ENOMEM, errno.ENOLCK, errno.ETIMEDOUT, errno.ENOTCONN),
)

# HDF5 does one thing at a time in any case, so one lock for all handles costs nothing.
_lock = threading.RLock()
_open: "WeakKeyDictionary[Handle, h5py.File]" = WeakKeyDictionary()  # the oldest first

if sys.platform != "win32":
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class Handle:
    """One table file. Threads may share it."""

    def __init__(self, path: Path, remedy: str) -> None:
        self.path, self._remedy = path, remedy
        self._absolute = path.absolute()  # the process may move to another folder
        self._sizes: dict[str, int] = {}
        self._datasets: dict[str, Any] = {}  # those that are open
        self._failed = False
        with self.guard(), _lock:
            self._stamp, self._looked = _stamp(path), time.monotonic()
            self.header: Header = read_header(self._open_file())

    def chunk_size(self, name: str, size: int) -> int:
        """Insist that the file has a dataset of `size` bytes, and say how long its chunks are."""
        with self.guard(), _lock:
            self._sizes[name] = size
            return int(self._dataset(name).chunks[0])

    def read_chunk(self, name: str, start: int, chunk_size: int) -> Bytes:
        """The unpacked bytes of the chunk that begins at `start`. Call this inside `guard`."""
        room = np.empty(2 * chunk_size + 1024, np.uint8)  # or h5py would allocate what it is told
        with _lock:
            skipped_filters, data = self._dataset(name).id.read_direct_chunk((start,), out=room)
            has_checksum = self.header.version > 1
        if skipped_filters:
            raise ValueError("a chunk is not compressed")
        return unpack_chunk(data, chunk_size, has_checksum)

    def is_stale(self) -> bool:
        """Whether the path is worth opening afresh: reading failed, or it has another file now."""
        if (now := time.monotonic()) > self._looked + _FRESH_SECONDS:
            self._looked = now
            self._failed |= _stamp(self._absolute) not in (None, self._stamp)
        return self._failed

    def close(self) -> None:
        with _lock:
            self._datasets.clear()
            if (file := _open.pop(self, None)) is not None:
                file.close()

    def damaged(self, cause: str, verdict: str = "is damaged") -> CorruptTableError:
        return self.refusal(f"{verdict} ({cause})")

    def refusal(self, problem: str) -> CorruptTableError:
        self._give_up()
        return CorruptTableError(f"{self.path} {problem}{self._remedy}")

    @contextmanager
    def guard(self) -> Iterator[None]:
        """HDF5 reports damage through nearly every built-in exception, and other trouble too."""
        try:
            yield
        except (RetrozooError, MemoryError):
            self._give_up()
            raise
        except Exception as error:
            if cause := _other_than_damage(error):
                self._give_up()
                raise ResourceError(f"cannot read {self.path}: {cause}") from error
            cause = re.sub(r"^[^(]*synchronously[^(]*\((.*)\)\W*$", r"\1", str(error))
            raise self.damaged(cause, "is damaged or is no retrozoo table") from error

    def _give_up(self) -> None:
        """While a file is open, HDF5 gives what it remembers of it to anyone who opens it again."""
        self._failed = True
        self.close()

    def _dataset(self, name: str) -> Any:
        if name not in self._datasets:
            if self not in _open:
                self._reopen()
            self._datasets[name] = open_dataset(
                _open[self], self.header.version, name, self._sizes[name]
            )
        return self._datasets[name]

    def _reopen(self) -> None:
        """The table may have been built again meanwhile, perhaps in a newer format."""
        header = read_header(self._open_file())
        if header.digest != self.header.digest:
            self.close()
            raise ResourceError(f"{self.path} was replaced while it was being read; try again")
        self.header = header

    def _open_file(self) -> h5py.File:
        _keep_open(_most_open() - 1)
        try:
            _open[self] = _open_hdf5(self._absolute)
        except OSError as error:
            if error.errno not in _OUT_OF_DESCRIPTORS:
                raise
            _keep_open(0)
            _open[self] = _open_hdf5(self._absolute)
        return _open[self]


def _open_hdf5(path: Path) -> h5py.File:
    """HDF5 opens a file twice in a process only if both times agree on locking.

    So the default comes first, which leaves the user's own h5py free to open the table too.
    """
    for locking in (None, False, "best-effort"):
        try:
            return h5py.File(path, "r", locking=locking)
        except OSError as error:
            if "file locking" not in str(error) and error.errno != errno.ENOLCK:
                raise
    return h5py.File(path, "r", locking=True)


def _other_than_damage(error: Exception) -> str | None:
    number = error.errno if isinstance(error, OSError) else None
    if number == errno.EAGAIN:
        return "another program has it open for writing"
    if "already open for write" in str(error):
        return "another program has it open for writing, or stopped without closing it"
    if number in _OUT_OF_DESCRIPTORS:
        return "too many files are open; raise the limit with: ulimit -n 1024"
    return os.strerror(number).lower() if number in _NOT_DAMAGE else None


def _keep_open(most: int) -> None:
    for handle in list(_open)[: max(len(_open) - most, 0)]:
        handle.close()


def _most_open() -> int:
    """Most of the descriptors that the process may have are left to its other work."""
    if sys.platform == "win32":
        return _MOST_OPEN
    import resource

    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _MOST_OPEN if allowed < 0 else min(_MOST_OPEN, max(allowed // 4, 1))


def _stamp(path: Path) -> tuple[int, int, int] | None:
    """What changes when a file is replaced or written to."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
