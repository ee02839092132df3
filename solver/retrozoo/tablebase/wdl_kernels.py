"""`probe_wdl`, compiled and applied to whole arrays. It imports numba."""

import numpy as np
from numpy.typing import NDArray

import retrozoo.jit.memory  # noqa: F401
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.types import RULE_FLAGS, Bytes, Ints, MutableState, Packed
from retrozoo.games.index import not_a_position
from retrozoo.games.jungle.kernels import new_state
from retrozoo.games.jungle.packed import as_fields, from_fields
from retrozoo.jit.compile import allow_in_kernels, kernel
from retrozoo.storage.wdl import format as wdl_format
from retrozoo.tablebase import wdl
from retrozoo.tablebase.wdl import DAMAGED, WIN, WdlTables, WdlWork, new_work, probe_wdl

allow_in_kernels(wdl_format, wdl)

_ILLEGAL, _OTHER_RULES = DAMAGED + 1, DAMAGED + 2
_ROWS_PER_CALL = 1 << 17  # Ctrl-C is seen only between kernels


def probe_wdl_many(tables: WdlTables, packed: Packed) -> NDArray[np.int8]:
    """The value of each position. All must have the rules of the tables."""
    fields, state, work = as_fields(packed), new_state(), new_work()
    values, row = np.empty(len(fields), np.int8), 0
    while row < values.size:
        stop = min(row + _ROWS_PER_CALL, values.size)
        row = _probe_rows(
            tables.entries, fields[:stop], row, tables.rule_flags, state, work, values
        )
        if row < stop:
            if values[row] == _ILLEGAL:
                raise not_a_position(row)
            if values[row] == _OTHER_RULES:
                raise InvalidInputError(f"row {row} has other rules than these tables")
            tables.supply(int(values[row]), int(work.material[0]))
    return values


@kernel
def _probe_rows(
    entries: Ints,
    fields: Bytes,
    start: int,
    rule_flags: int,
    state: MutableState,
    work: WdlWork,
    values: Ints,
) -> int:
    """Fill in values up to the first row that fails, and give that row."""
    for row in range(start, len(fields)):
        if not from_fields(fields[row], state):
            values[row] = _ILLEGAL
        elif state[RULE_FLAGS] != rule_flags:
            values[row] = _OTHER_RULES
        else:
            values[row] = probe_wdl(entries, state, work)
        if values[row] > WIN:
            return row
    return len(fields)
