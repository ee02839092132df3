"""Positions in numpy arrays, one element each. `fields` gives the encoding."""

from collections.abc import Iterable

import numpy as np

from retrozoo.core.arrays import Bytes, Packed
from retrozoo.core.game import Game
from retrozoo.core.position import from_state
from retrozoo.core.scalar import SWITCHES
from retrozoo.games.indexer import Successors, as_packed, not_a_position, states_of
from retrozoo.games.jungle.fields import FIELDS, from_fields, to_fields
from retrozoo.games.jungle.position import GAME, Position
from retrozoo.games.jungle.rules import DIRECTIONS, ELEPHANT, STATE_SIZE, empty_state

DTYPE = np.dtype([("squares", np.uint8, (2, ELEPHANT)), ("turn", np.uint8), ("rules", np.uint8)])


def as_fields(packed: Packed) -> Bytes:
    """An array of positions as rows of bytes."""
    return as_packed(packed, DTYPE, GAME.name).view(np.uint8).reshape(-1, FIELDS)


def game_in(packed: Packed) -> Game | None:
    return GAME if packed.dtype == DTYPE else None


def pack(positions: Iterable[Position]) -> Packed:
    """An array of positions, rules included."""
    data, fields = bytearray(), bytearray(FIELDS)
    for state in states_of(positions, Position):
        to_fields(state, fields)
        data += fields
    return np.frombuffer(data, DTYPE)


def unpack(packed: Packed) -> list[Position]:
    """The positions in an array."""
    positions, state = [], empty_state()
    for row, fields in enumerate(as_fields(packed).tolist()):
        if not from_fields(fields, state) or not GAME.rule_book.allows(state[SWITCHES]):
            raise not_a_position(row)
        positions.append(from_state(Position, state))
    return positions


def states(packed: Packed) -> Bytes:
    from retrozoo.games.jungle.array_kernels import new_state, unpack_states

    rows = np.empty((len(packed), STATE_SIZE), np.uint8)
    unpack_states(as_fields(packed), new_state(), rows)
    return rows


def from_states(states: Bytes, game: Game) -> Packed:
    from retrozoo.games.jungle.array_kernels import new_state, pack_states

    packed = np.empty(len(states), DTYPE)
    if (row := pack_states(states, new_state(), as_fields(packed))) >= 0:
        raise not_a_position(row)
    return packed


def successors(packed: Packed) -> Successors:
    from retrozoo.games.jungle.array_kernels import list_successors, new_state

    most = len(packed) * ELEPHANT * len(DIRECTIONS)
    (rows, moves), after = np.empty((2, most), np.int64), np.empty(most, DTYPE)
    size = list_successors(as_fields(packed), new_state(), rows, moves, as_fields(after))
    return Successors(rows[:size], moves[:size], after[:size])
