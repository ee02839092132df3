"""The scalar index and rules, compiled and applied to whole arrays."""

import numpy as np

from retrozoo.core import scalar
from retrozoo.core.arrays import Bytes, Flags, Ints
from retrozoo.core.scalar import EMPTY, SWITCHES, TURN, UNDECIDED, MutableState
from retrozoo.games.jungle import fields, index, rules
from retrozoo.games.jungle.fields import from_fields, to_fields
from retrozoo.games.jungle.index import set_up
from retrozoo.games.jungle.layout import Layout
from retrozoo.games.jungle.rules import (
    SQUARES,
    STATE_SIZE,
    clear,
    empty_state,
    generate_moves,
    make_move,
    place,
    unmake_move,
    verdict,
)
from retrozoo.retrograde.jit import allow_in_kernels, kernel

allow_in_kernels(scalar, rules, index, fields)


def new_state(switches: int = 0) -> Ints:
    return np.array(empty_state(switches), np.int64)


@kernel
def spell_out(
    layout: Layout, size: int, indices: Ints, state: MutableState, packed: Bytes, valid: Flags
) -> None:
    """Pack the positions with some indices."""
    for row in range(indices.size):
        if 0 <= indices[row] < size and set_up(layout, indices[row], state):
            to_fields(state, packed[row])
            valid[row] = True


@kernel
def unpack_states(packed: Bytes, state: MutableState, states: Bytes) -> None:
    for row in range(len(packed)):
        from_fields(packed[row], state)
        for entry in range(STATE_SIZE):
            states[row, entry] = state[entry]


@kernel
def pack_states(states: Bytes, state: MutableState, packed: Bytes) -> int:
    """Returns the first row that is no legal position, or else -1."""
    for row in range(len(states)):
        clear(state)
        for square in range(SQUARES):
            if states[row, square] != EMPTY:
                place(state, int(states[row, square]), square)
        state[TURN], state[SWITCHES] = states[row, TURN], states[row, SWITCHES]
        to_fields(state, packed[row])
        sound = from_fields(packed[row], state)
        for square in range(SQUARES):  # of two like animals, one is gone
            sound &= state[square] == states[row, square]
        if not sound:
            return row
    return -1


@kernel
def list_successors(
    packed: Bytes, state: MutableState, rows: Ints, moves: Ints, after: Bytes
) -> int:
    """Fill in the arrays of a `Successors`, and return their length."""
    listed = 0
    for row in range(len(packed)):
        from_fields(packed[row], state)
        if verdict(state) == UNDECIDED:
            for _ in range(generate_moves(state, moves[listed:])):
                make_move(state, moves[listed])
                rows[listed] = row
                to_fields(state, after[listed])
                unmake_move(state, moves[listed])
                listed += 1
    return listed
