"""Positions in numpy arrays, one uint64 each. `bits` gives the encoding."""

from collections.abc import Iterable

import numpy as np

from retrozoo.core.arrays import Bytes, Ints, Packed
from retrozoo.core.game import Game
from retrozoo.core.position import from_state
from retrozoo.games.dobutsu.bits import from_bits, to_bits
from retrozoo.games.dobutsu.position import GAME, Position
from retrozoo.games.dobutsu.rules import CHICK, ELEPHANT, GIRAFFE, HANDS, HEN, SQUARES, STATE_SIZE
from retrozoo.games.indexer import Successors, as_packed, not_a_position, states_of

DTYPE = np.dtype(np.uint64)
_MOST_MOVES = 7 * 8 + 3 * SQUARES  # seven pieces step, or three kinds are dropped


def game_in(packed: Packed) -> Game | None:
    return GAME if packed.dtype == DTYPE else None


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


def from_states(states: Bytes, game: Game) -> Packed:
    from retrozoo.games.dobutsu.array_kernels import new_state, pack_states

    bits = np.empty(len(states), np.int64)
    if (row := pack_states(states, new_state(), bits)) >= 0:
        raise not_a_position(row)
    return bits.view(DTYPE)


def successors(packed: Packed) -> Successors:
    from retrozoo.games.dobutsu.array_kernels import list_successors, new_state

    bits = as_packed(packed, DTYPE, "dobutsu").view(np.int64)
    rows, moves, after = np.empty((3, bits.size * _MOST_MOVES), np.int64)
    size = list_successors(bits, new_state(), rows, moves, after)
    return Successors(rows[:size], moves[:size], after[:size].view(DTYPE))


def first_players_pieces(packed: Packed) -> Ints:
    """[row]: how many chicks (hens included), elephants and giraffes the first player owns."""
    rows = states(packed)
    board = np.where(rows[:, :SQUARES] == HEN, CHICK, rows[:, :SQUARES])
    kinds = (CHICK, ELEPHANT, GIRAFFE)
    return np.column_stack([(board == kind).sum(axis=1) + rows[:, HANDS + kind] for kind in kinds])
