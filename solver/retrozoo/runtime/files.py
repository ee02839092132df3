"""Files that appear whole or not at all. Every file that retrozoo writes is written here.

Data goes to a `.partial` file beside its destination, is synced, and is then renamed. A run that is
killed leaves that file behind, and the next to write in the folder deletes it: see `claims`.

Reading and writing files that have no buffer, so that a failure shows where it happens.

Telling the working files of a live run from those that a dead run has left.

A run locks its files, and the system drops the locks when it dies, however it dies. Some network
file systems have no locks, so a file's name also has its machine and its process. There, a file is
abandoned only if it is from this machine and its process has ended.
"""

import errno
import os
import re
import shutil
import stat
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import BinaryIO

from retrozoo.core.errors import ResourceError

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


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A context in which a failure of the system is reported as a failure to write `path`."""
    try:
        yield
    except OSError as error:
        raise ResourceError(f"cannot write to {path}: {error.strerror or error}") from error


def write_all(file: FileIO, data: bytes | bytearray | memoryview) -> None:
    """One write may take only some of the bytes, and the next then says why."""
    rest = memoryview(data).cast("B") if len(data) else memoryview(b"")
    while rest:
        rest = rest[file.write(rest) :]


def read_all(file: FileIO, offset: int, room: memoryview) -> None:
    """Fill `room` with the bytes from an offset."""
    file.seek(offset)
    rest = room.cast("B") if room.nbytes else room
    while rest.nbytes:
        if not (size := file.readinto(rest)):
            raise ResourceError("a scratch file was cut short while in use; run the command again")
        rest = rest[size:]


PARTIAL = ".partial"

_unfinished: set[Path] = set()  # this process's partial files
_starting = threading.RLock()  # held from making a partial file until it is in that set
if sys.platform != "win32":
    os.register_at_fork(
        before=_starting.acquire,
        after_in_parent=_starting.release,
        after_in_child=_starting.release,
    )


@contextmanager
def output_file(path: Path) -> Iterator[BinaryIO]:
    """A `whole_file` under a name that a user gave. A pipe or a device is written in place."""
    if target := file_to_replace(path):
        with whole_file(target) as raw, open(raw.fileno(), "wb", closefd=False) as file:
            yield file
    else:
        number = _descriptor(path)  # opening it by name would empty what the shell appends to
        with path.open("wb") if number is None else open(number, "wb", closefd=False) as file:
            yield file


def file_to_replace(path: Path) -> Path | None:
    """Where a user's output goes, past any links; or None if that is a pipe or a device.

    An OSError says why it cannot be written. A rename would pass over a file's being read-only.
    """
    with suppress(FileNotFoundError):
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise IsADirectoryError(errno.EISDIR, "It is a folder")
        if not stat.S_ISREG(mode) or _descriptor(path) is not None:
            return None
        if not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "It is read-only")
    target = path.resolve()
    if not os.access(target.parent, os.W_OK):
        target.parent.stat()  # a folder that is missing is reported as that
        raise PermissionError(errno.EACCES, "Its folder is read-only")
    return target


def _descriptor(path: Path) -> int | None:
    """The open file that a name such as /dev/stdout or /dev/fd/63 stands for."""
    while path.parent.resolve() != Path("/dev/fd").resolve():
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    return int(path.name)


@contextmanager
def whole_file(path: Path) -> Iterator[FileIO]:
    """A file to fill, which then appears at `path`. On any failure, what was there before stays.

    It has no buffer, so that a write fails where it is made: see `raw`.
    """
    with suppress(OSError):
        for leftover in path.parent.glob(f"*{OWNER}*{PARTIAL}"):
            remove_unclaimed(leftover)
    # Nobody else may read it before it has the permissions of the file that it replaces.
    with _partial_file(path, 0o600 if path.exists() else 0o666) as (partial, file):
        yield file
        _copy_permissions(path, partial)
        os.fsync(file.fileno())
        if sys.platform == "win32":
            file.close()
        partial.replace(path)
    _sync_folder(path.parent)


@contextmanager
def _partial_file(path: Path, mode: int = 0o666) -> Iterator[tuple[Path, FileIO]]:
    # Names may have 255 bytes, and 143 under eCryptfs. The owner and the suffix take up to 45.
    stem = os.fsencode(path.name)[:96].decode(errors="ignore")
    with _starting:
        partial, file = create_own(path.with_name(stem + PARTIAL), mode)
        _unfinished.add(partial)
    try:
        yield partial, file
    finally:
        with suppress(OSError):
            file.close()
        with suppress(OSError):
            partial.unlink()
        _unfinished.discard(partial)


def _copy_permissions(earlier: Path, partial: Path) -> None:
    """The mode, access lists, group and owner, as far as the system allows."""
    with suppress(OSError):
        shutil.copystat(earlier, partial)
        os.utime(partial)
        if sys.platform != "win32":
            os.chown(partial, -1, earlier.stat().st_gid)
            os.chown(partial, earlier.stat().st_uid, -1)  # last, since only root may


def _sync_folder(folder: Path) -> None:
    """Make a rename last through a power cut, where the system allows it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def discard_unfinished() -> bool:
    """Delete the partial files of a process that is about to end, and say whether it had any."""
    _starting.acquire()  # for good, so that no other thread starts one more
    for partial in (unfinished := list(_unfinished)):
        with suppress(OSError):
            partial.unlink()
    return bool(unfinished)


@contextmanager
def marker_in(folder: Path) -> Iterator[Path]:
    """An empty file by which other machines know a folder. If the run dies, it is a leftover."""
    with ExitStack() as stack:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            marker, _ = stack.enter_context(_partial_file(folder.absolute() / ".marker"))
        yield marker


def prepare_folder(folder: Path) -> None:
    """Make a folder, and find out before any long work whether files can be written there."""
    with marker_in(folder):
        pass


def has_locks(folder: Path) -> bool:
    """Whether a lock on a file in a folder keeps others out. The folder is made if need be."""
    with marker_in(folder) as marker:
        return is_locked(marker)
