"""Compiled loops that apply Dōbutsu's scalar rules and index to arrays of positions.

Packed positions arrive as `words`, with one row per position: the low word and, for a variant, the
high word. This module imports numba, so others import it inside the functions that need it.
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
from retrozoo.games.dobutsu.index import IndexScheme, Placements, decode_index, index_of
from retrozoo.games.dobutsu.packed import ILLEGAL, Bounds, from_bits, group_of, to_bits
from retrozoo.games.dobutsu.rules import HEN, game_result, generate_moves, make_move, unmake_move
from retrozoo.jit.compile import allow_in_kernels, inline, kernel

allow_in_kernels(types, rules, index, packed)


@inline
def _load_words(words: Ints, row: int) -> tuple[int, int]:
    return words[row, 0], words[row, 1] if words.shape[1] > 1 else 0


@inline
def _unpack_row(words: Ints, row: int, state: MutableState) -> None:
    low, high = _load_words(words, row)
    from_bits(low, high, state)


@inline
def _pack_row(words: Ints, row: int, state: State) -> None:
    words[row, 0], high = to_bits(state)
    if words.shape[1] > 1:
        words[row, 1] = high


@kernel
def classify(words: Ints, bounds: Bounds, groups: Ints) -> None:
    for row in range(len(words)):
        low, high = _load_words(words, row)
        groups[row] = group_of(low, high, bounds)


@kernel
def index_rows(
    scheme: IndexScheme, words: Ints, state: MutableState, indices: Ints, codes: Bytes
) -> None:
    """Index legal positions of one material, and compute the codes that are not stored."""
    for row in range(len(words)):
        _unpack_row(words, row, state)
        indices[row] = index_of(scheme, state)
        is_stored = index.is_stored(scheme, indices[row])
        codes[row] = NO_POSITION if is_stored else index.terminal_code(state)


@kernel
def terminal_codes(table: Placements, indices: Ints, state: MutableState, codes: Bytes) -> None:
    """Compute the codes at indices whose lion pair is terminal."""
    for row in range(indices.size):
        decode_index(table, indices[row], state)
        is_position = index_of(table.scheme, state) == indices[row]
        codes[row] = index.terminal_code(state) if is_position else NO_POSITION


@kernel
def unpack_states(words: Ints, state: MutableState, states: Bytes) -> None:
    for row in range(len(words)):
        _unpack_row(words, row, state)
        for entry in range(len(state)):
            states[row, entry] = state[entry]


@kernel
def decode_indices(
    table: Placements, indices: Ints, state: MutableState, words: Ints, valid: Flags
) -> None:
    """Pack the position at each index, and mark the canonical indices as valid."""
    for row in range(indices.size):
        if 0 <= indices[row] < len(table.scheme.lions) * table.slots.size * index.LANES:
            decode_index(table, indices[row], state)
            _pack_row(words, row, state)
            valid[row] = index_of(table.scheme, state) == indices[row]


@kernel
def pack_states(states: Bytes, bounds: Bounds, state: MutableState, words: Ints) -> int:
    """Pack one state per row, ignoring the variant's slots. Return the first illegal row, or -1."""
    for row in range(len(words)):
        for entry in range(len(state)):
            state[entry] = states[row, entry]
        _pack_row(words, row, state)
        low, high = _load_words(words, row)
        is_legal = group_of(low, high, bounds) != ILLEGAL
        from_bits(low, high, state)
        for entry in range(bounds.squares + PIECE_SLOTS):  # a value that does not fit is changed
            if entry < bounds.squares or kind_of(entry - bounds.squares) < HEN:
                is_legal &= state[entry] == states[row, entry]
            elif kind_of(entry - bounds.squares) == HEN:
                is_legal &= states[row, entry] == 0
        is_legal &= (
            state[RULE_FLAGS] == states[row, RULE_FLAGS] and state[TURN] == states[row, TURN]
        )
        if not is_legal:
            return row
    return -1


@kernel
def list_successors(words: Ints, state: MutableState, rows: Ints, moves: Ints, after: Ints) -> int:
    """Fill in the arrays of a `Successors`, and return their length."""
    listed = 0
    for row in range(len(words)):
        _unpack_row(words, row, state)
        if game_result(state) == ONGOING:
            for _ in range(generate_moves(state, moves[listed:])):
                make_move(state, moves[listed])
                rows[listed] = row
                _pack_row(after, listed, state)
                unmake_move(state, moves[listed])
                listed += 1
    return listed
