"""Where a solve keeps what it does not need at random: in memory if it may, or else on disk."""

import logging
import os
import tempfile
import threading
from collections.abc import Collection, Hashable
from io import FileIO
from pathlib import Path
from typing import Self

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.retrograde.heap import ShrinkingArray
from retrozoo.retrograde.journal import Allowance, Journal, journals_like
from retrozoo.retrograde.loop import TooLongError
from retrozoo.storage.claims import remove_unclaimed
from retrozoo.storage.raw import read_all, write_all, writing

_SUFFIX = ".retrozoo-scratch"

_log = logging.getLogger("retrozoo")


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
        self.journal = Journal(self._path, owner, self.allowance, deflate)

    def lend_to_store(self, size: int) -> None:
        """Let the store have up to `size` bytes of the allowance, which the journal then lacks."""
        self.store.allowance.give_back(self.allowance.take(0, size) or 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.store.clear()
        self.journal.close(delete=failure is None)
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
