"""The scalar index and rules, compiled and applied to whole arrays."""

import numpy as np

from retrozoo.core import scalar
from retrozoo.core.arrays import Bytes, Flags, Ints
from retrozoo.core.scalar import SWITCHES, Moves, State
from retrozoo.games.dobutsu import bits, index, material, rules
from retrozoo.games.dobutsu.bits import from_bits, to_bits
from retrozoo.games.dobutsu.index import index_of, is_stored, set_up, terminal_code
from retrozoo.games.dobutsu.layout import LANES, PAIRS, Placements
from retrozoo.games.dobutsu.material import count_pieces
from retrozoo.games.dobutsu.rules import STATE_SIZE, generate_moves, make_move, unmake_move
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
        codes[row] = 0 if is_stored(table, indices[row]) else terminal_code(state)


@kernel
def terminal_codes(table: Placements, indices: Ints, state: State, codes: Bytes) -> None:
    """The codes at indices of the terminal lion pairs."""
    for row in range(indices.size):
        set_up(table, indices[row], state)
        codes[row] = terminal_code(state) if index_of(table, state) == indices[row] else 0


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
def list_successors(packed: Ints, state: State, moves: Moves, ends: Ints, after: Ints) -> None:
    """Pack what follows each move of games that go on. A row's successors stop at its `ends`."""
    listed = 0
    for row in range(packed.size):
        from_bits(packed[row], state)
        for number in range(generate_moves(state, moves)):
            make_move(state, moves[number])
            after[listed] = to_bits(state)
            unmake_move(state, moves[number])
            listed += 1
        ends[row] = listed
