"""How a compiled search reads tables, though it can open no file.

It finds their unpacked pages by address, through a directory. For a table or page that is not
there yet, it leaves a request in the directory and returns to Python.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from retrozoo.core.arrays import Ints
from retrozoo.core.scalar import State
from retrozoo.core.value_code import NO_POSITION
from retrozoo.storage.cache import PAGE_BITS, PAGE_BYTES

PLIES, DTZ = range(2)  # what a table holds
UNSEEN, ABSENT = 0, -1  # in place of a row
REQUESTED, NO_TABLE = 1 << 20, 1 << 21  # in place of a code or a guess
ROWS = 2048  # tables in one search


class Directory(NamedTuple):
    """Where the tables that a search has met lie in memory. Each has a row."""

    rows: Ints  # [PLIES or DTZ, number of the material]
    layouts: Ints  # [row]: what the game needs to compute an index
    pages: Ints  # [row]: the address of the addresses of its pages
    most_pieces: Ints  # one: no table has more
    request: Ints  # PLIES or DTZ, the number of the material and the index
    wanted: Ints  # the state that the request is for


def new_directory(layout_size: int, state_size: int) -> Directory:
    sizes = (ROWS, layout_size), ROWS, 1, 3, state_size
    return Directory(np.zeros((2, 1 << 16), np.int16), *(np.zeros(n, np.int64) for n in sizes))


def stored_code(directory: Directory, state: State, metric: int, number: int, index: int) -> int:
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
