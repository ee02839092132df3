"""`probe_wdl` compiled: for whole arrays, and for the search. This module imports numba."""

import math
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

import retrozoo.jit.memory  # noqa: F401
from retrozoo.core.types import RULE_FLAGS, Bytes, Flags, Ints, MutableState, Packed
from retrozoo.games.index import not_a_position
from retrozoo.games.jungle.kernels import new_state
from retrozoo.games.jungle.packed import as_fields, from_fields
from retrozoo.jit.compile import allow_in_kernels, kernel
from retrozoo.jit.simd import WORD
from retrozoo.runtime.jobs import Job
from retrozoo.storage.wdl import format as wdl_format
from retrozoo.tablebase import wdl
from retrozoo.tablebase.wdl import (
    DAMAGED,
    ENTRIES_SHAPE,
    MISSING,
    WIN,
    WORK_SIZE,
    WdlTables,
    WdlWork,
    new_work,
    probe_wdl,
    work_in,
)

allow_in_kernels(wdl_format, wdl)

_ILLEGAL = DAMAGED + 1
_ENTRIES_SIZE = math.prod(ENTRIES_SHAPE)
_ROWS_PER_CALL = 1 << 17  # Ctrl-C is seen only between kernels


def probe_wdl_many(tables: WdlTables, packed: Packed) -> NDArray[np.int8]:
    """Return each position's value, or MISSING if it has other rules or needs an unbuilt table."""
    fields, state, work = as_fields(packed), new_state(), new_work()
    values, absent, row = np.empty(len(fields), np.int8), np.zeros(len(tables.entries), np.bool_), 0
    while row < values.size:
        stop = min(row + _ROWS_PER_CALL, values.size)
        row = _probe_rows(
            tables.entries, absent, fields[:stop], row, tables.rule_flags, state, work, values
        )
        if row < stop:
            if values[row] == _ILLEGAL:
                raise not_a_position(row)
            key = int(work.material[0])
            absent[key] = not tables.try_to_supply(int(values[row]), key)
    return values


@kernel
def _probe_rows(
    entries: Ints,
    absent: Flags,
    fields: Bytes,
    start: int,
    rule_flags: int,
    state: MutableState,
    work: WdlWork,
    values: Ints,
) -> int:
    """Fill in values up to the first row that fails, unless for an `absent` table. Return it."""
    for row in range(start, len(fields)):
        if not from_fields(fields[row], state):
            values[row] = _ILLEGAL
            return row
        if state[RULE_FLAGS] != rule_flags:
            values[row] = MISSING
            continue
        values[row] = probe_wdl(entries, state, work)
        if values[row] > WIN and not (values[row] == MISSING and absent[work.material[0]]):
            return row
    return len(fields)


@cache
def address_of_probe() -> int:
    """Compile `_probe_by_address`, and return where its machine code is."""
    array, dispatcher = types.int64[::1], _probe_by_address
    signature = (types.int64, types.int64, array, array)
    with Job() as job:  # on another thread, since compiling swallows Ctrl-C
        job.run(dispatcher.compile, [signature])  # type: ignore[attr-defined]
    compiled = dispatcher.overloads[signature]  # type: ignore[attr-defined]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


@kernel
def _probe_by_address(entries: int, memory: int, state: Ints, material: Ints) -> int:
    """`probe_wdl`, given the addresses of the entries and of an array of WORK_SIZE."""
    work = work_in(_array_at(memory, WORK_SIZE), material)
    return probe_wdl(_array_at(entries, _ENTRIES_SIZE).reshape(ENTRIES_SHAPE), state, work)


@intrinsic  # type: ignore[untyped-decorator]
def _array_at(_: Any, address: Any, size: Any) -> Any:
    """Return the array of int64 at an address. numba's own `carray` needs its runtime."""
    kind = types.int64[::1]

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        array, step = context.make_array(kind)(context, builder), cgutils.intp_t(WORD.width // 8)
        data = builder.inttoptr(given[0], WORD.as_pointer())
        populate_array(array, data, [given[1]], [step], step, None)
        return array._getvalue()  # noqa: SLF001 - numba's own idiom

    return kind(types.int64, types.int64), emit
