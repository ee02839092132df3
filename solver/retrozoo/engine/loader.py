"""Brings the tables to a compiled search, a page at a time. `games.directory` has its side."""

from functools import cached_property
from itertools import count

from retrozoo.core.position import Position, from_state, state_of
from retrozoo.core.value_code import NO_POSITION
from retrozoo.games.directory import ABSENT, DTZ, ROWS, UNSEEN, Directory
from retrozoo.games.registry import play_of, table_family
from retrozoo.storage.cache import PAGE_BITS, Pages
from retrozoo.storage.folder import table_names
from retrozoo.storage.format import VALUES
from retrozoo.storage.reader import TableFile
from retrozoo.tablebase.tablebase import Tablebase, files_of

_ANY_NUMBER = 1 << 10  # of pieces
_LOADS_BETWEEN_CHECKS = 256


class Loader:
    """Fills in the directory of one search, and keeps alive the pages that it points to."""

    def __init__(self, directory: Directory, tables: Tablebase | None, root: Position) -> None:
        self._directory, self._tables, self._root = directory, tables, root
        self._lookup = play_of(root.game).lookup
        self._files: dict[int, TableFile] = {}  # by row
        self._pages: dict[int, Pages] = {}
        self._loads = count(1)
        directory.rows[:], directory.most_pieces[0] = UNSEEN, _ANY_NUMBER if tables else 0

    def serve(self) -> None:
        """Answer the request that the kernel has left: for a table's row, or else for a page."""
        directory = self._directory
        metric, number, index = directory.request.tolist()
        if (row := int(directory.rows[metric, number])) == UNSEEN:
            directory.rows[metric, number] = self._enter(metric)
            return
        stored = self._files[row].datasets[VALUES]
        self._point(row, stored.load(index >> PAGE_BITS))
        if stored[index] == NO_POSITION:
            raise self._files[row].damaged(f"it has no value for {self._wanted().fen()}")
        if next(self._loads) % _LOADS_BETWEEN_CHECKS == 0:  # let go of what the cache has given up
            for row, file in self._files.items():
                self._point(row, file.datasets[VALUES].pages)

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
        self._point(row, file.datasets[VALUES].pages)
        return row

    def _point(self, row: int, pages: Pages) -> None:
        if self._pages.get(row) is not pages:
            self._pages[row], self._directory.pages[row] = pages, pages.addresses.ctypes.data

    def _wanted(self) -> Position:
        return from_state(type(self._root), self._directory.wanted.tolist())
