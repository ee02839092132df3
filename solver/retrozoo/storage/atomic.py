"""Files that appear whole or not at all.

Data goes to a `.partial` file beside its destination, is synced, and is then renamed. The writer
locks that file, and the system drops the lock when the writer dies, however it dies. So a partial
file that can be locked is a leftover, and one that cannot belongs to another run.
"""

import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from retrozoo.core.errors import ResourceError

_PARTIAL = ".partial"

if sys.platform == "win32":

    def _lock(file: BinaryIO, alone: bool) -> bool:
        return True  # Windows itself refuses to delete an open file

else:
    import fcntl

    def _lock(file: BinaryIO, alone: bool) -> bool:
        try:
            fcntl.flock(file, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)  # some file systems have no locks
        return True


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ResourceError(f"cannot write to {path}: {error.strerror or error}") from error


def prepare_folder(folder: Path) -> None:
    """Make a folder, and find out before any long work whether files can be written there."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


def write_whole(path: Path, data: bytes | memoryview) -> None:
    """Put `data` at `path`. On any failure, what was there before stays."""
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        while not _try_write(path, data):
            pass


def _try_write(path: Path, data: bytes | memoryview) -> bool:
    partial = path.with_name(f"{path.name}.{secrets.token_hex(6)}{_PARTIAL}")
    try:
        with partial.open("x+b") as file:
            # A shared lock, so that HDF5 can take its own from the moment of the rename.
            if not _lock(file, alone=False) or not partial.exists():
                return False  # another run took it for a leftover before the lock was on
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":
                file.close()
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    _sync_folder(path.parent)
    return True


def _sync_folder(folder: Path) -> None:
    """Make a rename last through a power cut, where the system allows it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def clear_leftovers(folder: Path) -> None:
    """Delete the partial tables of runs that died."""
    for partial in folder.rglob(f"*.h5.*{_PARTIAL}"):
        with suppress(OSError), partial.open("r+b") as file:
            if _lock(file, alone=True):
                if sys.platform == "win32":
                    file.close()
                partial.unlink()
