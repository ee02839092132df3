"""Files that appear whole or not at all.

Data goes to a `.partial` file beside its destination, is synced, and is then renamed. The writer
locks that file, and the system drops the lock when the writer dies, however it dies. So a partial
file that can be locked is a leftover, and one that cannot belongs to another run.
"""

import glob
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from retrozoo.storage.folder import files_under
from retrozoo.storage.raw import writing

_PARTIAL = ".partial"
_DIGITS = 12  # hexadecimal, before it in a name

if sys.platform == "win32":

    def _lock(file: FileIO, alone: bool) -> bool:
        return True  # Windows itself refuses to delete an open file

else:
    import fcntl

    def _lock(file: FileIO, alone: bool) -> bool:
        try:
            fcntl.flock(file, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)  # some file systems have no locks
        return True


def prepare_folder(folder: Path) -> None:
    """Make a folder, and find out before any long work whether files can be written there."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


@contextmanager
def whole_file(path: Path) -> Iterator[FileIO]:
    """A file to fill, which then appears at `path`. On any failure, what was there before stays.

    It has no buffer, so that a write fails where it is made: see `raw`.
    """
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        partial, file = _claim_partial(path)
    try:
        yield file
        with writing(path):
            os.fsync(file.fileno())
            if sys.platform == "win32":
                file.close()
            partial.replace(path)
    finally:
        with suppress(OSError), file:
            if sys.platform == "win32":
                file.close()
            partial.unlink()
    _sync_folder(path.parent)


def _claim_partial(path: Path) -> tuple[Path, FileIO]:
    while True:
        partial = path.with_name(f"{path.name}.{secrets.token_hex(_DIGITS // 2)}{_PARTIAL}")
        file = FileIO(partial, "x+")
        # A shared lock, so that a reader can take its own from the moment of the rename.
        if _lock(file, alone=False) and partial.exists():
            return partial, file
        file.close()  # another run took it for a leftover before the lock was on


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
    for partial in files_under(folder, _PARTIAL):
        if ".h5." in partial.name:
            remove_unclaimed(partial)


def clear_leftovers_of(path: Path) -> None:
    """Delete the partial files that runs which died have left of one file."""
    for partial in path.parent.glob(f"{glob.escape(path.name)}.{'[0-9a-f]' * _DIGITS}{_PARTIAL}"):
        remove_unclaimed(partial)


@contextmanager
def marker_in(folder: Path) -> Iterator[Path]:
    """An empty file by which other machines know a folder. If the run dies, it is a leftover."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        marker, file = _claim_partial(folder.absolute() / ".shared.h5")
    try:
        yield marker
    finally:
        file.close()
        remove_unclaimed(marker)


def claim(path: Path) -> FileIO | None:
    """Open or make a file for this run alone, unless another has it."""
    file = FileIO(os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o666), "r+")
    if _lock(file, alone=True) and path.exists():
        return file
    file.close()
    return None


def remove_unclaimed(path: Path) -> None:
    """Delete a file, unless a run that is alive has it."""
    with suppress(OSError), FileIO(path, "r+") as file:
        if _lock(file, alone=True):
            if sys.platform == "win32":
                file.close()
            path.unlink()
