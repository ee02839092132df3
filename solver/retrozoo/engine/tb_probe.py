"""Brings the tables to a compiled search, a page at a time. `games.directory` has its side.

All searches find a dataset's pages through one page table. When the cache evicts a page, its
address is withdrawn at once, and its memory is freed when the kernels that were running have
returned (read-copy-update). So the cache's bound holds for searches too, and kernels take no lock.

How a compiled search reads tables, though it can open no file.

It finds their unpacked pages by address, through a directory. For a table or page that is not
there yet, it leaves a request in the directory and returns to Python.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from threading import get_ident
from typing import Any, NamedTuple, Protocol
from weakref import WeakKeyDictionary, finalize

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from retrozoo.core.metrics import DTM, DTZ, NO_POSITION
from retrozoo.core.position import Position, from_state, state_of
from retrozoo.core.types import Bytes, Ints, MutableState, State
from retrozoo.runtime.fork import reset_after_fork
from retrozoo.storage.cache import PAGE_BITS, PAGE_BYTES, ByteReader
from retrozoo.storage.folder import table_names
from retrozoo.storage.reader import TableFile
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.tablebase import Tablebase, files_of

SEARCH_METRICS = (DTM, DTZ)
BY_DTM, BY_DTZ = range(len(SEARCH_METRICS))  # kernels name a metric by its number
UNSEEN, ABSENT = 0, -1  # in place of a row
REQUESTED, NO_TABLE = 1 << 20, 1 << 21  # in place of a code or a guess
ROWS = 2048  # tables in one search


class PageTable(NamedTuple):
    """Where the tables that a search has met lie in memory. Each has a row."""

    rows: Ints  # [PLIES or DTZ, number of the material]
    layouts: Ints  # [row]: what the game needs to compute an index
    pages: Ints  # [row]: the address of the addresses of its pages
    most_pieces: Ints  # one: no table has more
    request: Ints  # PLIES or DTZ, the number of the material and the index
    wanted: Ints  # the state that the request is for


def new_page_table(layout_size: int, state_size: int) -> PageTable:
    sizes = (ROWS, layout_size), ROWS, 1, 3, state_size
    return PageTable(np.zeros((2, 1 << 16), np.int16), *(np.zeros(n, np.int64) for n in sizes))


def stored_code(directory: PageTable, state: State, metric: int, number: int, index: int) -> int:
    """The byte at an index of a material's table, or else REQUESTED."""
    row, code = directory.rows[metric, number], NO_POSITION
    if row != UNSEEN:
        page = _read(directory.pages[row], index >> PAGE_BITS, np.int64)
        code = _read(page, index % PAGE_BYTES, np.uint8) if page else NO_POSITION
    if code != NO_POSITION:
        return code
    directory.request[0], directory.request[1], directory.request[2] = metric, number, index
    for slot in range(len(state)):
        directory.wanted[slot] = state[slot]
    return REQUESTED


@intrinsic  # type: ignore[untyped-decorator]
def _read(_: Any, address: Any, number: Any, element: Any) -> Any:
    """One element of the array at an address. A kernel can take no list of arrays."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array = builder.inttoptr(arguments[0], context.get_data_type(element.dtype).as_pointer())
        value = builder.load(builder.gep(array, [arguments[1]]))
        return context.cast(builder, value, element.dtype, types.int64)

    return types.int64(types.int64, types.int64, element), emit


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def room(_: Any, size: Any, element: Any) -> Any:
    """An array of a constant size on the caller's stack, unset. A kernel cannot allocate."""
    kind = types.Array(element.dtype, 1, "C")

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        item = context.get_data_type(element.dtype)
        data = cgutils.alloca_once(builder, item, size.literal_value)
        array, step = context.make_array(kind)(context, builder), context.get_abi_sizeof(item)
        shape, strides = [cgutils.intp_t(size.literal_value)], [cgutils.intp_t(step)]
        populate_array(array, data, shape, strides, step, None)
        return array._getvalue()  # noqa: SLF001 - numba's own idiom

    return kind(size, element), emit


class Lookup(Protocol):
    """How a compiled search finds a state in the tables. `no_lookup` is for one that need not."""

    @property
    def LAYOUT_SIZE(self) -> int:  # noqa: N802 - a module's constant
        """The greatest length of a `flat_layout`."""

    def flat_layout(self, state: State) -> Ints:
        """What `table_code` needs to know of a state's material. Only Python calls this."""

    def most_pieces(self, names: Iterable[str]) -> int:
        """The pieces in the largest of the game's tables, by some file names. Likewise."""

    def table_code(self, state: State, directory: "PageTable", metric: int) -> int:
        """An undecided state's byte in its table of PLIES or DTZ; or NO_TABLE, or REQUESTED."""

    def informed_guess(self, state: MutableState, directory: "PageTable") -> int:
        """A guess from what the tables hold of similar states; or NO_TABLE, or REQUESTED."""


_ANY_NUMBER = 1 << 10  # of pieces
_KEPT_PAGES = 32  # more than one node needs, so that a search gets on however small the cache is

_page_tables: WeakKeyDictionary[ByteReader, Ints] = WeakKeyDictionary()  # addresses; 0 if absent
_pinned: dict[int, list[object]] = {}  # by the thread of a running kernel: memory that it may read


class Loader:
    """Fills in the directory of one search."""

    def __init__(
        self, directory: PageTable, tables: Tablebase | None, root: Position, lookup: Lookup
    ) -> None:
        self._directory, self._tables, self._root = directory, tables, root
        self._lookup = lookup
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
        stored, page_number = self._files[row].values, index >> PAGE_BITS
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
        table = place and place.table.with_metric(SEARCH_METRICS[metric])
        if not (table and self._tables) or table.path.name not in self._built or row == ROWS:
            return ABSENT
        self._files[row] = file = files_of(self._tables).open(table)
        layout = self._lookup.flat_layout(state_of(position))
        self._directory.layouts[row, : layout.size] = layout
        stored = file.values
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
