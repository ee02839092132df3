"""Brings the tables to a compiled search, a page at a time. `games.directory` has its side.

All searches find a dataset's pages through one page table. When the cache evicts a page, its
address is withdrawn at once, and its memory is freed when the kernels that were running have
returned (read-copy-update). So the cache's bound holds for searches too, and kernels take no lock.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from threading import get_ident
from weakref import WeakKeyDictionary, finalize

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.position import Position, from_state, state_of
from retrozoo.core.value_code import NO_POSITION
from retrozoo.games.directory import ABSENT, DTZ, ROWS, UNSEEN, Directory
from retrozoo.games.registry import play_of, table_family
from retrozoo.storage.cache import PAGE_BITS, PAGE_BYTES, ByteReader
from retrozoo.storage.folder import table_names
from retrozoo.storage.fork import reset_after_fork
from retrozoo.storage.format import VALUES
from retrozoo.storage.reader import TableFile
from retrozoo.tablebase.tablebase import Tablebase, files_of

_ANY_NUMBER = 1 << 10  # of pieces
_KEPT_PAGES = 32  # more than one node needs, so that a search gets on however small the cache is

_page_tables: WeakKeyDictionary[ByteReader, Ints] = WeakKeyDictionary()  # addresses; 0 if absent
_pinned: dict[int, list[object]] = {}  # by the thread of a running kernel: memory that it may read


class Loader:
    """Fills in the directory of one search."""

    def __init__(self, directory: Directory, tables: Tablebase | None, root: Position) -> None:
        self._directory, self._tables, self._root = directory, tables, root
        self._lookup = play_of(root.game).lookup
        self._files: dict[int, TableFile] = {}  # by row
        self._recent: deque[Bytes] = deque(maxlen=_KEPT_PAGES)
        directory.rows[:], directory.most_pieces[0] = UNSEEN, _ANY_NUMBER if tables else 0

    def serve(self) -> None:
        """Answer the request that the kernel has left: for a table's row, or else for a page."""
        directory = self._directory
        metric, number, index = directory.request.tolist()
        if (row := int(directory.rows[metric, number])) == UNSEEN:
            directory.rows[metric, number] = self._enter(metric)
            return
        stored, page_number = self._files[row].datasets[VALUES], index >> PAGE_BITS
        self._recent.append(page := stored.page(page_number))
        if page[index % PAGE_BYTES] == NO_POSITION:
            raise self._files[row].damaged(f"it has no value for {self._wanted().fen()}")
        _publish(_page_tables[stored], page_number, page)

    @cached_property
    def _built(self) -> set[str]:
        """The names of the files. Most searches end without needing to know them."""
        names = table_names(self._tables.folder) if self._tables else set()
        self._directory.most_pieces[0] = self._lookup.most_pieces(names)
        return names

    def _enter(self, metric: int) -> int:
        """A new row for the wanted position's table, or ABSENT."""
        position, row = self._wanted(), len(self._files) + 1
        place = table_family(position.game).locate(position) if self._built else None
        table = place and (place.table.dtz if metric == DTZ else place.table)
        if not (table and self._tables) or table.path.name not in self._built or row == ROWS:
            return ABSENT
        self._files[row] = file = files_of(self._tables).open(table)
        layout = self._lookup.flat_layout(state_of(position))
        self._directory.layouts[row, : layout.size] = layout
        stored = file.datasets[VALUES]
        empty = np.zeros(-(-stored.size // PAGE_BYTES), np.int64)
        self._directory.pages[row] = _page_tables.setdefault(stored, empty).ctypes.data
        return row

    def _wanted(self) -> Position:
        return from_state(type(self._root), self._directory.wanted.tolist())


@contextmanager
def pages_pinned() -> Iterator[None]:
    """Run a kernel inside this. The pages whose addresses it may have read stay in memory."""
    _pinned[thread := get_ident()] = []
    try:
        yield
    finally:
        del _pinned[thread]


reset_after_fork(pages_pinned, lambda _: _pinned.clear())  # no kernel is running in a child


def _publish(addresses: Ints, number: int, page: Bytes) -> None:
    """Enter a page in its page table, until the cache and all loaders have let go of it."""
    finalize(page, _withdraw, addresses, number, page.base)
    addresses[number] = page.ctypes.data


def _withdraw(addresses: Ints, number: int, memory: object) -> None:
    addresses[number] = 0
    for kept in _pinned.copy().values():
        kept.append(memory)
