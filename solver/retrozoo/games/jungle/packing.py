"""Positions in numpy arrays, one record each. `records` gives the encoding."""

from collections.abc import Iterable

import numpy as np

from retrozoo.core.arrays import Bytes, Packed
from retrozoo.core.game import Game
from retrozoo.core.position import from_state
from retrozoo.core.scalar import SWITCHES
from retrozoo.games.indexer import Successors, as_packed, not_a_position, states_of
from retrozoo.games.jungle.position import GAME, Position
from retrozoo.games.jungle.records import RECORD_SIZE, from_record, to_record
from retrozoo.games.jungle.rules import DIRECTIONS, ELEPHANT, STATE_SIZE, clear

DTYPE = np.dtype([("squares", np.uint8, (2, ELEPHANT)), ("turn", np.uint8), ("rules", np.uint8)])


def empty_state(switches: int = 0) -> list[int]:
    state = [0] * STATE_SIZE
    clear(state)
    state[SWITCHES] = switches
    return state


def as_records(packed: Packed) -> Bytes:
    """An array of positions as rows of bytes."""
    return as_packed(packed, DTYPE, GAME.name).view(np.uint8).reshape(-1, RECORD_SIZE)


def game_in(packed: Packed) -> Game | None:
    return GAME if packed.dtype == DTYPE else None


def pack(positions: Iterable[Position]) -> Packed:
    """An array of positions, rules included."""
    data, record = bytearray(), bytearray(RECORD_SIZE)
    for state in states_of(positions, Position):
        to_record(state, record)
        data += record
    return np.frombuffer(data, DTYPE)


def unpack(packed: Packed) -> list[Position]:
    """The positions in an array."""
    positions, state = [], empty_state()
    for row, record in enumerate(as_records(packed).tolist()):
        if not from_record(record, state) or not GAME.rule_book.allows(state[SWITCHES]):
            raise not_a_position(row)
        positions.append(from_state(Position, state))
    return positions


def states(packed: Packed) -> Bytes:
    from retrozoo.games.jungle.array_kernels import new_state, unpack_states

    rows = np.empty((len(packed), STATE_SIZE), np.uint8)
    unpack_states(as_records(packed), new_state(), rows)
    return rows


def from_states(states: Bytes, game: Game) -> Packed:
    from retrozoo.games.jungle.array_kernels import new_state, pack_states

    packed = np.empty(len(states), DTYPE)
    if (row := pack_states(states, new_state(), as_records(packed))) >= 0:
        raise not_a_position(row)
    return packed


def successors(packed: Packed) -> Successors:
    from retrozoo.games.jungle.array_kernels import list_successors, new_state

    most = len(packed) * ELEPHANT * len(DIRECTIONS)
    (rows, moves), after = np.empty((2, most), np.int64), np.empty(most, DTYPE)
    size = list_successors(as_records(packed), new_state(), rows, moves, as_records(after))
    return Successors(rows[:size], moves[:size], after[:size])
