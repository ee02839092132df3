"""The scalar index and rules, compiled and applied to whole arrays."""

import numpy as np

from retrozoo.core import scalar
from retrozoo.core.arrays import Bytes, Flags, Ints
from retrozoo.core.scalar import SWITCHES, UNDECIDED, State
from retrozoo.core.value_code import NO_POSITION
from retrozoo.games.dobutsu import bits, index, material, rules
from retrozoo.games.dobutsu.bits import from_bits, to_bits
from retrozoo.games.dobutsu.index import index_of, is_stored, set_up, terminal_code
from retrozoo.games.dobutsu.layout import LANES, PAIRS, Placements
from retrozoo.games.dobutsu.material import count_pieces
from retrozoo.games.dobutsu.rules import STATE_SIZE, generate_moves, make_move, unmake_move, verdict
from retrozoo.retrograde.jit import allow_in_kernels, kernel

allow_in_kernels(scalar, rules, material, index, bits)

GROUP_SHAPE = (4, 3, 3, 3)  # the switches, then the material
ILLEGAL = 255


def new_state(switches: int = 0) -> Ints:
    state = np.zeros(STATE_SIZE, np.int64)
    state[SWITCHES] = switches
    return state


@kernel
def classify(packed: Ints, state: State, groups: Bytes) -> None:
    """Give each position the flat index in GROUP_SHAPE of its rules and material, or ILLEGAL."""
    for row in range(packed.size):
        legal = from_bits(packed[row], state)
        chicks, elephants, giraffes = count_pieces(state)
        group = ((state[SWITCHES] * 3 + chicks) * 3 + elephants) * 3 + giraffes
        groups[row] = group if legal else ILLEGAL


@kernel
def locate(table: Placements, packed: Ints, state: State, indices: Ints, codes: Bytes) -> None:
    """Index legal positions of the table's material, and give the codes that it does not store."""
    for row in range(packed.size):
        from_bits(packed[row], state)
        indices[row] = index_of(table, state)
        codes[row] = NO_POSITION if is_stored(table, indices[row]) else terminal_code(state)


@kernel
def terminal_codes(table: Placements, indices: Ints, state: State, codes: Bytes) -> None:
    """The codes at indices of the terminal lion pairs."""
    for row in range(indices.size):
        set_up(table, indices[row], state)
        codes[row] = terminal_code(state) if index_of(table, state) == indices[row] else NO_POSITION


@kernel
def unpack_states(packed: Ints, state: State, states: Bytes) -> None:
    for row in range(packed.size):
        from_bits(packed[row], state)
        for entry in range(STATE_SIZE):
            states[row, entry] = state[entry]


@kernel
def spell_out(table: Placements, indices: Ints, state: State, packed: Ints, valid: Flags) -> None:
    """Pack the positions with some indices."""
    for row in range(indices.size):
        if 0 <= indices[row] < PAIRS * table.slots.size * LANES:
            set_up(table, indices[row], state)
            packed[row] = to_bits(state)
            valid[row] = index_of(table, state) == indices[row]


@kernel
def pack_states(states: Bytes, state: State, packed: Ints) -> int:
    """Returns the first row that is no legal position, or else -1."""
    for row in range(packed.size):
        for entry in range(STATE_SIZE):
            state[entry] = states[row, entry]
        packed[row] = to_bits(state)
        sound = from_bits(packed[row], state)
        for entry in range(STATE_SIZE):  # what does not fit its field comes back changed
            sound &= state[entry] == states[row, entry]
        if not sound:
            return row
    return -1


@kernel
def list_successors(packed: Ints, state: State, rows: Ints, moves: Ints, after: Ints) -> int:
    """Fill in the arrays of a `Successors`, and return their length."""
    listed = 0
    for row in range(packed.size):
        from_bits(packed[row], state)
        if verdict(state) == UNDECIDED:
            for _ in range(generate_moves(state, moves[listed:])):
                make_move(state, moves[listed])
                rows[listed], after[listed] = row, to_bits(state)
                unmake_move(state, moves[listed])
                listed += 1
    return listed
