"""The scalar index and rules, compiled and applied to whole arrays."""

import numpy as np

from retrozoo.core import scalar
from retrozoo.core.arrays import Bytes, Flags, Ints
from retrozoo.core.scalar import State
from retrozoo.games.jungle import index, records, rules
from retrozoo.games.jungle.index import set_up
from retrozoo.games.jungle.layout import Layout
from retrozoo.games.jungle.packing import empty_state
from retrozoo.games.jungle.records import to_record
from retrozoo.retrograde.jit import allow_in_kernels, kernel

allow_in_kernels(scalar, rules, index, records)


def new_state(switches: int = 0) -> Ints:
    return np.array(empty_state(switches))


@kernel
def spell_out(
    layout: Layout, size: int, indices: Ints, state: State, packed: Bytes, valid: Flags
) -> None:
    """Pack the positions with some indices."""
    for row in range(indices.size):
        if 0 <= indices[row] < size and set_up(layout, indices[row], state):
            to_record(state, packed[row])
            valid[row] = True
