"""Files that appear whole or not at all. Every file that retrozoo writes is written here.

Data goes to a `.partial` file beside its destination, is synced, and is then renamed. A run that is
killed leaves that file behind, and the next to write in the folder deletes it: see `claims`.
"""

import errno
import os
import shutil
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import BinaryIO

from retrozoo.storage.claims import OWNER, create_own, is_locked, remove_unclaimed
from retrozoo.storage.folder import files_under
from retrozoo.storage.raw import writing

_PARTIAL = ".partial"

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
        for leftover in path.parent.glob(f"*{OWNER}*{_PARTIAL}"):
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
        partial, file = create_own(path.with_name(stem + _PARTIAL), mode)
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


def clear_leftovers(folder: Path) -> None:
    """Delete the partial files of runs that died, in a folder and those below it."""
    for partial in files_under(folder, _PARTIAL):
        if OWNER in partial.name:
            remove_unclaimed(partial)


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
