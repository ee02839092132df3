"""The journal of a solve: the result of each of its tasks, kept until the table is written.

It has two uses. The distances are in it and nowhere else, so they need no memory. And it is the
checkpoint: a solve that starts again asks for the same tasks, and is given their results at once.
A task's result depends on nothing but its key, so any part of a journal is as sound as the whole.

Where a solve keeps what it does not need at random: in memory if it may, or else on disk.

A file of numbered entries that is only ever added to, and that notices its own damage.

Each entry is a header, with a CRC over itself and the entry's data, and then that data.
"""

import glob
import hashlib
import logging
import os
import struct
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from isal import isal_zlib

from retrozoo.core.errors import ResourceError
from retrozoo.core.types import Ints
from retrozoo.runtime.files import (
    claim,
    create_own,
    has_locks,
    read_all,
    remove_unclaimed,
    write_all,
    writing,
)
from retrozoo.runtime.resources import ShrinkingArray
from retrozoo.solvers.retrograde import TooLongError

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


SECONDS_IN_MEMORY = 20  # a solve that lasts longer moves its journal to disk
SECONDS_TO_SYNC = 60  # the most work that a power cut can undo

_HEADING: Key = (-(2**63), 0)  # the first entry, which says whose journal it is
_SLAB_WORDS = 1 << 21  # entries in memory share arrays that are large enough for huge pages

_log = logging.getLogger("retrozoo")


class Allowance:
    """Bytes of memory that several keepers draw on."""

    def __init__(self, size: int) -> None:
        self._left, self._lock = size, threading.Lock()

    def take(self, least: int, most: int = 0) -> int | None:
        """As many bytes as are left, between two numbers; or None if there are too few."""
        with self._lock:
            if least > self._left:
                return None
            self._left -= (taken := max(least, min(most, self._left)))
        return taken

    def give_back(self, size: int) -> None:
        with self._lock:
            self._left += size


class CheckpointLog:
    """Arrays of int64, each under the key (step, task). Threads may share it.

    They stay in memory while the allowance lasts and the solve is young, and else go to `path`.
    What an earlier run left there is used if it was for the same `owner`, and is else left alone.
    """

    def __init__(self, path: Path, owner: str, allowance: Allowance, deflate: bool = False) -> None:
        self._path, self._allowance, self._deflate = path, allowance, deflate
        self._heading = hashlib.sha256(owner.encode()).digest()
        self._held: dict[Key, Ints] = {}
        self._slab = np.empty(0, np.int64)  # its unused part
        self._offsets: dict[Key, int] = {}
        self._file: Log | None = None
        self._began = self._next_save = time.monotonic()
        self._closed = False
        self._lock = threading.Lock()
        if earlier := next(filter(self._can_resume, journals_like(path)), None):
            with writing(path):
                self._resume(earlier)

    def __contains__(self, key: Key) -> bool:
        return key in self._held or key in self._offsets

    @property
    def is_young(self) -> bool:
        """Whether it has so little work in it that it need not outlast the process."""
        return time.monotonic() - self._began < SECONDS_IN_MEMORY

    def remember(self, key: Key, compute: Callable[[], Ints]) -> Ints:
        """A task's result: the one that is kept, or else a new one. Do not change it."""
        if key in self:
            return self.recall(key)
        self.keep(key, words := compute())
        return words

    def recall(self, key: Key) -> Ints:
        if (words := self._held.get(key)) is not None:
            return words
        return self._open().read(key, self._offsets[key])

    def keep(self, key: Key, words: Ints) -> None:
        """Keep a copy of a flat array."""
        is_young = self.is_young
        if is_young and (room := self._room_for(words.size)) is not None:
            room[:] = words
            self._held[key] = room
            return
        self._offsets[key] = self._open().append(key, words, self._deflate)
        with self._lock:
            is_due = not is_young and time.monotonic() >= self._next_save
            if is_due:
                self._next_save = time.monotonic() + SECONDS_TO_SYNC
        if is_due:
            self._save()

    def close(self, delete: bool) -> None:
        """Abandoned tasks may still be running, and must not make the file again."""
        with self._lock:
            self._closed, self._held = True, {}
            if self._file:
                self._file.close()
                with suppress(OSError):
                    if delete:
                        self._file.path.unlink()

    def _room_for(self, size: int) -> Ints | None:
        with self._lock:
            if size > self._slab.size:
                if (taken := self._allowance.take(8 * size, 8 * _SLAB_WORDS)) is None:
                    return None
                self._slab = np.empty(taken // 8, np.int64)
            room, self._slab = self._slab[:size], self._slab[size:]
        return room

    def _save(self) -> None:
        """Make all that has been kept so far outlast the process, and the machine."""
        file = self._open()
        for key, words in list(self._held.items()):
            if key not in self._offsets:
                self._offsets[key] = file.append(key, words, self._deflate)
        file.sync()

    def _open(self) -> Log:
        with self._lock:
            if self._file is None:
                assert not self._closed
                with writing(self._path):
                    self._file = self._load(*self._create())
            return self._file

    def _create(self) -> tuple[Path, FileIO]:
        """An empty file: the table's own, if a lock can keep it and it holds no other work."""
        if has_locks(self._path.parent) and (file := claim(self._path)):
            if not file.read(1):
                return self._path, file
            file.close()
        return create_own(self._path)

    def _load(self, path: Path, file: FileIO) -> Log:
        log = Log(path, file)
        found = dict(log.scan())
        if log.damaged:
            _log.warning(f"{path} is damaged; the work after the damage will be done again")
        if found.pop(_HEADING, None) is None:
            log.append(_HEADING, np.frombuffer(self._heading, np.int64), deflate=False)
        self._offsets.update(found)
        return log

    def _can_resume(self, path: Path) -> bool:
        with suppress(OSError), FileIO(path) as file:
            heading = (log := Log(path, file)).first()
            if heading is None and log.damaged:
                _log.warning(f"{path} is damaged; starting again")
            elif heading not in (None, self._heading):
                _log.warning(
                    f"{path} is of another table or version of retrozoo, and is not used; "
                    "it stays until the table is done"
                )
            return heading == self._heading
        return False

    def _resume(self, earlier: Path) -> None:
        """Go on with an earlier journal, or with a copy of it if its run may still be alive."""
        _log.warning(f"Resuming from {earlier}")
        self._began -= SECONDS_IN_MEMORY
        if has_locks(earlier.parent) and (file := claim(earlier)):
            self._file = self._load(earlier, file)
            return
        path, file = self._create()
        with suppress(FileNotFoundError), earlier.open("rb") as source:
            while block := source.read(1 << 20):
                write_all(file, block)
        self._file = self._load(path, file)
        self._file.sync()
        remove_unclaimed(earlier)


def journals_like(path: Path) -> dict[Path, int]:
    """The sizes of the journal at `path` and of other runs' for that table, the largest first."""
    sizes = {}
    for each in (path, *path.parent.glob(f"{glob.escape(path.stem)}.*{path.suffix}")):
        with suppress(OSError):
            sizes[each] = each.stat().st_size
    return dict(sorted(sizes.items(), key=lambda item: -item[1]))


_SUFFIX = ".retrozoo-scratch"


class Scratch:
    """The journal and the store of one table's solve, for the length of a `with` block.

    Together they keep up to `allowance` bytes in memory, and the rest in `folder`. The journal's
    file is named after the table, and outlasts a solve that fails, for the next to resume.
    """

    def __init__(
        self, folder: Path, name: str, owner: str, allowance: int, deflate: bool = False
    ) -> None:
        self.allowance = Allowance(allowance)
        self.store = Store(folder)
        self._path = folder / (name + _SUFFIX)
        self.log = CheckpointLog(self._path, owner, self.allowance, deflate)

    def lend_to_store(self, size: int) -> None:
        """Let the store have up to `size` bytes of the allowance, which the journal then lacks."""
        self.store.allowance.give_back(self.allowance.take(0, size) or 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.store.clear()
        self.log.close(delete=failure is None)
        if failure in (None, TooLongError):
            for path in journals_like(self._path):
                _discard(path, "its table cannot be built" if failure else "its table is done")


def clear_scratch(folder: Path, finished: Collection[str]) -> None:
    """Delete the journals that dead runs have left of `finished` tables. All others stay."""
    for path in folder.glob(f"*{_SUFFIX}"):
        if path.name.partition(".")[0] in finished:
            _discard(path, "its table is done")


def _discard(path: Path, reason: str) -> None:
    if remove_unclaimed(path):
        _log.warning(f"Deleted the checkpoint {path}, since {reason}")


def journal_bytes(folder: Path, name: str) -> int:
    """How much an earlier run has written of a table's journal."""
    return max(journals_like(folder / (name + _SUFFIX)).values(), default=0)


class Store:
    """Arrays of words that can be computed again, and so need not outlast the process.

    Threads may share the store, but not a key.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self.allowance = folder, Allowance(0)
        self._held: dict[Hashable, ShrinkingArray] = {}
        self._places: dict[Hashable, tuple[int, int]] = {}  # offset in the file, and words
        self._file: FileIO | None = None
        self._lock = threading.Lock()

    def put(self, key: Hashable, words: Ints) -> None:
        """Keep an array. A key may be put again, with the first words of what `get` gave.

        So an array only shrinks. In memory it gives back what it no longer needs, and that may let
        another come in from the file. In the file it is written over its old self.
        """
        if held := self._held.get(key):
            self.allowance.give_back(held.words.nbytes - words.nbytes)
            held.shorten(words.size)
            return
        if self.allowance.take(words.nbytes) is not None:
            self._held[key] = ShrinkingArray(words)
            self._places.pop(key, None)
            return
        with self._lock, writing(self._folder):
            if self._file is None:
                self._folder.mkdir(parents=True, exist_ok=True)
                self._file = tempfile.TemporaryFile(buffering=0, dir=self._folder)  # noqa: SIM115
            offset, room = self._places.get(key, (0, 0))
            fits = words.size <= room
            offset = self._file.seek(offset) if fits else self._file.seek(0, os.SEEK_END)
            write_all(self._file, words.data)
            self._places[key] = offset, words.size

    def get(self, key: Hashable) -> Ints:
        """An array that was put. Changes to it last only if it is put again."""
        if key in self._held:
            return self._held[key].words
        offset, size = self._places[key]
        words = np.empty(size, np.int64)
        with self._lock:
            assert self._file is not None
            read_all(self._file, offset, words.data)
        return words

    def clear(self) -> None:
        with self._lock:
            self.allowance.give_back(sum(held.words.nbytes for held in self._held.values()))
            self._held, self._places = {}, {}
            if self._file:
                self._file.close()
            self._file = None
