"""The scalar index and rules, compiled and applied to whole arrays."""

import numpy as np

from retrozoo.core import scalar
from retrozoo.core.arrays import Bytes, Flags, Ints
from retrozoo.core.scalar import FIRST, LOST, SECOND, SWITCHES, UNDECIDED, State, piece_of
from retrozoo.games.jungle import index, records, rules
from retrozoo.games.jungle.index import index_of, set_up
from retrozoo.games.jungle.layout import Layout
from retrozoo.games.jungle.packing import empty_state
from retrozoo.games.jungle.records import from_record, to_record
from retrozoo.games.jungle.rules import ALIVE, verdict
from retrozoo.retrograde.jit import allow_in_kernels, kernel

allow_in_kernels(scalar, rules, index, records)

ILLEGAL, OVER_AND_LOST, OVER_AND_WON = -1, -2, -3


def new_state(switches: int = 0) -> Ints:
    return np.array(empty_state(switches))


@kernel
def classify(packed: Bytes, state: State, groups: Ints) -> None:
    """Give each position switches << 32 | first's kinds << 16 | second's, or a negative group."""
    for row in range(len(packed)):
        if not from_record(packed[row], state):
            groups[row] = ILLEGAL
        elif verdict(state) != UNDECIDED:
            groups[row] = OVER_AND_LOST if verdict(state) == LOST else OVER_AND_WON
        else:
            kinds = state[ALIVE + piece_of(0, FIRST)] << 16 | state[ALIVE + piece_of(0, SECOND)]
            groups[row] = state[SWITCHES] << 32 | kinds


@kernel
def locate(layout: Layout, packed: Bytes, state: State, indices: Ints) -> None:
    """Index undecided positions of the layout's material."""
    for row in range(len(packed)):
        from_record(packed[row], state)
        indices[row] = index_of(layout, state)


@kernel
def spell_out(
    layout: Layout, size: int, indices: Ints, state: State, packed: Bytes, valid: Flags
) -> None:
    """Pack the positions with some indices."""
    for row in range(indices.size):
        if 0 <= indices[row] < size and set_up(layout, indices[row], state):
            to_record(state, packed[row])
            valid[row] = True
