"""Positions in numpy arrays, one uint64 each. `bits` gives the encoding."""

from collections.abc import Iterable

import numpy as np

from retrozoo.core.arrays import Bytes, Ints, Packed
from retrozoo.core.position import from_state
from retrozoo.core.scalar import MAX_MOVES
from retrozoo.games.dobutsu.bits import from_bits, to_bits
from retrozoo.games.dobutsu.position import Position
from retrozoo.games.dobutsu.rules import CHICK, ELEPHANT, GIRAFFE, HANDS, HEN, SQUARES, STATE_SIZE
from retrozoo.games.indexer import as_packed, not_a_position, states_of

DTYPE = np.dtype(np.uint64)
_MOST_MOVES = 7 * 8 + 3 * SQUARES  # seven pieces step, or three kinds are dropped


def pack(positions: Iterable[Position]) -> Packed:
    """An array of positions, rules included."""
    return np.fromiter(map(to_bits, states_of(positions, Position)), DTYPE)


def unpack(packed: Packed) -> list[Position]:
    """The positions in an array."""
    positions, state = [], [0] * STATE_SIZE
    for row, bits in enumerate(as_packed(packed, DTYPE, "dobutsu").tolist()):
        if not from_bits(bits, state):
            raise not_a_position(row)
        positions.append(from_state(Position, state))
    return positions


def states(packed: Packed) -> Bytes:
    from retrozoo.games.dobutsu.array_kernels import new_state, unpack_states

    rows = np.empty((len(packed), STATE_SIZE), np.uint8)
    unpack_states(as_packed(packed, DTYPE, "dobutsu").view(np.int64), new_state(), rows)
    return rows


def successors(packed: Packed) -> tuple[Packed, Ints]:
    from retrozoo.games.dobutsu.array_kernels import list_successors, new_state

    bits = as_packed(packed, DTYPE, "dobutsu").view(np.int64)
    ends, after = np.zeros(bits.size, np.int64), np.empty(bits.size * _MOST_MOVES, np.int64)
    list_successors(bits, new_state(), np.empty(MAX_MOVES, np.int64), ends, after)
    return after[: ends.max(initial=0)].view(DTYPE), np.diff(ends, prepend=0)


def first_players_pieces(packed: Packed) -> Ints:
    """[row]: how many chicks (hens included), elephants and giraffes the first player owns."""
    rows = states(packed)
    board = np.where(rows[:, :SQUARES] == HEN, CHICK, rows[:, :SQUARES])
    kinds = (CHICK, ELEPHANT, GIRAFFE)
    return np.column_stack([(board == kind).sum(axis=1) + rows[:, HANDS + kind] for kind in kinds])
