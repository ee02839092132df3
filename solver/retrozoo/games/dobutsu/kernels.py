"""The scalar index and rules, compiled and applied to whole arrays.

Packed positions come as `words`: a row for each, of the low word and, on a variant, the high one.
"""

from retrozoo.core import types
from retrozoo.core.metrics import NO_POSITION
from retrozoo.core.types import (
    ONGOING,
    PIECE_SLOTS,
    RULE_FLAGS,
    TURN,
    Bytes,
    Flags,
    Ints,
    MutableState,
    State,
    kind_of,
)
from retrozoo.games.dobutsu import index, packed, rules
from retrozoo.games.dobutsu.index import (
    LANES,
    Layout,
    Placements,
    index_of,
    is_stored,
    set_up,
    terminal_code,
)
from retrozoo.games.dobutsu.packed import ILLEGAL, Bounds, from_bits, group_of, to_bits
from retrozoo.games.dobutsu.rules import HEN, game_result, generate_moves, make_move, unmake_move
from retrozoo.jit.compile import allow_in_kernels, inline, kernel

allow_in_kernels(types, rules, index, packed)


@inline
def _load(words: Ints, row: int) -> tuple[int, int]:
    return words[row, 0], words[row, 1] if words.shape[1] > 1 else 0


@inline
def _read(words: Ints, row: int, state: MutableState) -> None:
    low, high = _load(words, row)
    from_bits(low, high, state)


@inline
def _store(words: Ints, row: int, state: State) -> None:
    words[row, 0], high = to_bits(state)
    if words.shape[1] > 1:
        words[row, 1] = high


@kernel
def classify(words: Ints, bounds: Bounds, groups: Ints) -> None:
    for row in range(len(words)):
        low, high = _load(words, row)
        groups[row] = group_of(low, high, bounds)


@kernel
def locate(layout: Layout, words: Ints, state: MutableState, indices: Ints, codes: Bytes) -> None:
    """Index legal positions of the table's material, and give the codes that it does not store."""
    for row in range(len(words)):
        _read(words, row, state)
        indices[row] = index_of(layout, state)
        codes[row] = NO_POSITION if is_stored(layout, indices[row]) else terminal_code(state)


@kernel
def terminal_codes(table: Placements, indices: Ints, state: MutableState, codes: Bytes) -> None:
    """The codes at indices of the terminal lion pairs."""
    for row in range(indices.size):
        set_up(table, indices[row], state)
        is_position = index_of(table.layout, state) == indices[row]
        codes[row] = terminal_code(state) if is_position else NO_POSITION


@kernel
def unpack_states(words: Ints, state: MutableState, states: Bytes) -> None:
    for row in range(len(words)):
        _read(words, row, state)
        for entry in range(len(state)):
            states[row, entry] = state[entry]


@kernel
def spell_out(
    table: Placements, indices: Ints, state: MutableState, words: Ints, valid: Flags
) -> None:
    """Pack the positions with some indices."""
    for row in range(indices.size):
        if 0 <= indices[row] < len(table.layout.lions) * table.slots.size * LANES:
            set_up(table, indices[row], state)
            _store(words, row, state)
            valid[row] = index_of(table.layout, state) == indices[row]


@kernel
def pack_states(states: Bytes, bounds: Bounds, state: MutableState, words: Ints) -> int:
    """Returns the first row that is no legal position, or else -1. It reads no variant's slot."""
    for row in range(len(words)):
        for entry in range(len(state)):
            state[entry] = states[row, entry]
        _store(words, row, state)
        low, high = _load(words, row)
        sound = group_of(low, high, bounds) != ILLEGAL
        from_bits(low, high, state)
        for entry in range(bounds.squares + PIECE_SLOTS):  # what does not fit comes back changed
            if entry < bounds.squares or kind_of(entry - bounds.squares) < HEN:
                sound &= state[entry] == states[row, entry]
            elif kind_of(entry - bounds.squares) == HEN:
                sound &= states[row, entry] == 0
        sound &= state[RULE_FLAGS] == states[row, RULE_FLAGS] and state[TURN] == states[row, TURN]
        if not sound:
            return row
    return -1


@kernel
def list_successors(words: Ints, state: MutableState, rows: Ints, moves: Ints, after: Ints) -> int:
    """Fill in the arrays of a `Successors`, and return their length."""
    listed = 0
    for row in range(len(words)):
        _read(words, row, state)
        if game_result(state) == ONGOING:
            for _ in range(generate_moves(state, moves[listed:])):
                make_move(state, moves[listed])
                rows[listed] = row
                _store(after, listed, state)
                unmake_move(state, moves[listed])
                listed += 1
    return listed
