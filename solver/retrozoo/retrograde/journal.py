"""The journal of a solve: the result of each of its tasks, kept until the table is written.

It has two uses. The distances are in it and nowhere else, so they need no memory. And it is the
checkpoint: a solve that starts again asks for the same tasks, and is given their results at once.
A task's result depends on nothing but its key, so any part of a journal is as sound as the whole.
"""

import glob
import hashlib
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from io import FileIO
from pathlib import Path

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.storage.atomic import has_locks
from retrozoo.storage.claims import claim, create_own, remove_unclaimed
from retrozoo.storage.log import Key, Log
from retrozoo.storage.raw import write_all, writing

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


class Journal:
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
