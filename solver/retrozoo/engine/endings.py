"""Brings the tables to a compiled search, which cannot read files.

Each table gets an array of zeros, which costs no memory until it is written. No position has the
value 0, so the kernel returns when it reads one, and the page around it is filled in. Searches on
other threads may read the same array meanwhile: they see either 0 or the value.
"""

import mmap
import threading
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from retrozoo.core.arrays import Bytes
from retrozoo.core.position import Position, state_of
from retrozoo.core.value_code import NO_POSITION
from retrozoo.engine.workspace import ABSENT, UNSEEN, Directory
from retrozoo.games.registry import play_of, table_family
from retrozoo.games.tables import Table
from retrozoo.storage.folder import table_files
from retrozoo.storage.format import CHUNK_BYTES, VALUES
from retrozoo.tablebase.tablebase import Tablebase, files_of

_PAGE = CHUNK_BYTES
_MOST_LOADED = 1 << 30  # bytes: all the four-piece tables of Jungle fit
_ROWS = 2048  # materials in one search


class _Shelf:
    """The pages of one tablebase that searches have asked for."""

    def __init__(self) -> None:
        self.arrays: dict[Table, Bytes] = {}
        self.loaded = 0


_shelves: WeakKeyDictionary[Tablebase, _Shelf] = WeakKeyDictionary()
_shelving = threading.Lock()


def _shelf_of(tables: Tablebase) -> _Shelf:
    """A full shelf is replaced, and is freed when the last search that reads it ends."""
    with _shelving:
        if tables not in _shelves or _shelves[tables].loaded > _MOST_LOADED:
            _shelves[tables] = _Shelf()
        return _shelves[tables]


def new_directory(position: Position) -> Directory:
    width = play_of(position.game).endings.GUIDE_SIZE
    return Directory(
        np.full(1 << 16, ABSENT, np.int16),
        np.zeros(_ROWS, np.int64),
        np.zeros((_ROWS, width), np.int64),
    )


class Loader:
    """Fills in the directory of one search, and keeps alive the arrays that it points to."""

    def __init__(self, directory: Directory, tables: Tablebase) -> None:
        self._directory, self._tables = directory, tables
        self._shelf, self._rows = _shelf_of(tables), 0
        directory.rows[:] = UNSEEN

    @cached_property
    def _built(self) -> set[str]:
        return {path.name for path in table_files(self._tables.folder)}

    def load(self, position: Position) -> None:
        """Put a position's value where the kernel looks for it, or mark its table as absent."""
        endings = play_of(position.game).endings
        number = endings.ending_number(state_of(position))
        place = table_family(position.game).locate(position) if self._built else None
        unseen = self._directory.rows[number] == UNSEEN
        if place is None or place.table.path.name not in self._built or self._rows + 1 == _ROWS:
            self._directory.rows[number] = ABSENT
            return
        file = files_of(self._tables).open(place.table)
        stored = file.datasets[VALUES]
        if (array := self._shelf.arrays.get(place.table)) is None:
            zeros = np.frombuffer(mmap.mmap(-1, stored.size, access=mmap.ACCESS_COPY), np.uint8)
            array = self._shelf.arrays.setdefault(place.table, zeros)
        if unseen:
            self._rows = row = self._rows + 1
            guide = endings.guide(state_of(position))
            self._directory.guides[row, : guide.size] = guide
            self._directory.addresses[row] = array.ctypes.data
            self._directory.rows[number] = row
        if array[place.at] == NO_POSITION:
            start = place.at - place.at % _PAGE
            array[start : start + _PAGE] = stored.read(start, start + _PAGE)
            self._shelf.loaded += _PAGE
        if array[place.at] == NO_POSITION:
            raise file.damaged(f"it has no value for {position.fen()}")
