"""Telling the working files of a live run from those that a dead run has left.

A run locks its files, and the system drops the locks when it dies, however it dies. Some network
file systems have no locks, so a file's name also has its machine and its process. There, a file is
abandoned only if it is from this machine and its process has ended.
"""

import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path

OWNER = ".retrozoo-"  # in a name, before the machine, the process and a random number

if sys.platform == "win32":

    def _lock(descriptor: int, alone: bool, wait: bool = False) -> bool:
        return True

    def _machine() -> int:
        return 0

    def _owner_has_ended(path: Path) -> bool:
        return True  # Windows itself refuses to delete an open file

else:
    import fcntl

    def _lock(descriptor: int, alone: bool, wait: bool = False) -> bool:
        """Take a lock, and return False only if another is in the way."""
        kind = fcntl.LOCK_EX if alone else fcntl.LOCK_SH
        try:
            fcntl.flock(descriptor, kind if wait else kind | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True

    def _machine() -> int:
        """Containers may share a host name, but each has process numbers of its own."""
        namespace = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
        return zlib.crc32(os.fsencode(os.uname().nodename + namespace))

    def _owner_has_ended(path: Path) -> bool:
        if owner := re.search(rf"{re.escape(OWNER)}{_machine():08x}-(\d{{1,9}})-", path.name):
            try:
                os.kill(int(owner[1]), 0)  # signal 0 only asks whether the process exists
            except OSError as error:
                return isinstance(error, ProcessLookupError)
        return False


def create_own(path: Path, mode: int = 0o666) -> tuple[Path, FileIO]:
    """Make and lock a new file, named as `path` is but with its owner before the suffix."""
    while True:
        owner = f"{OWNER}{_machine():08x}-{os.getpid()}-{os.urandom(4).hex()}"
        own = path.with_name(path.stem + owner + path.suffix)
        file = FileIO(own, "x+", opener=lambda name, flags: os.open(name, flags, mode))
        # A shared lock, so that a reader can take its own from the moment of a rename.
        if _lock(file.fileno(), alone=False) and own.exists():
            return own, file
        file.close()  # another run took it for a leftover before the lock was on


def claim(path: Path) -> FileIO | None:
    """Open or make a file for this run alone, unless another has it. The folder must have locks."""
    with suppress(PermissionError):  # it is another user's
        file = FileIO(path, "r+", opener=lambda n, flags: os.open(n, flags | os.O_CREAT, 0o666))
        if _lock(file.fileno(), alone=True) and os.fstat(file.fileno()).st_nlink:
            return file
        file.close()
    return None


def is_locked(path: Path) -> bool:
    """Whether a lock keeps others from a file, be it this run's own lock."""
    with FileIO(path, "r+") as file:
        return not _lock(file.fileno(), alone=True)


def remove_unclaimed(path: Path) -> bool:
    """Delete a file, unless a live run may have it, and say whether it was deleted."""
    with suppress(OSError), FileIO(path, "r+") as file:
        # Getting the lock proves that the file is free only where that lock then holds.
        if _lock(file.fileno(), alone=True) and (is_locked(path) or _owner_has_ended(path)):
            if sys.platform == "win32":
                file.close()
            path.unlink()
            return True
    return False


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """Keep other runs waiting while a file in a folder is read, changed and replaced."""
    with ExitStack() as stack:
        with suppress(OSError):
            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            _lock(descriptor, alone=True, wait=True)
        yield
