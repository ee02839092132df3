"""Jungle positions in numpy arrays (`packed` has the encoding), and its moves as actions.

An action is `4 * (rank - 1) + direction`, from 0 to 31. A player has one animal of each rank, so
the rank identifies the animal. The directions are forward, back, right and left as the mover sees
them. A leap has the same action as a step in its direction.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from retrozoo.core.errors import InvalidPositionError
from retrozoo.core.game import STANDARD, Game
from retrozoo.core.position import from_state, state_of
from retrozoo.core.types import (
    RULE_FLAGS,
    Board,
    Bytes,
    Ints,
    Packed,
    kind_of,
    moved_piece,
    origin_of,
    side_of,
    target_of,
)
from retrozoo.games.arrays import pack_boards
from retrozoo.games.index import Successors, iter_positions, not_a_position
from retrozoo.games.jungle.packed import DTYPE, FIELDS, as_fields, from_fields, to_fields
from retrozoo.games.jungle.position import GAME, Position
from retrozoo.games.jungle.rules import DIRECTIONS, ELEPHANT, RAT, STATE_SIZE, empty_state


def game_in(packed: Packed) -> Game | None:
    return GAME if packed.dtype == DTYPE else None


def pack(positions: Iterable[Position]) -> Packed:
    """An array of positions, rules included."""
    data, fields = bytearray(), bytearray(FIELDS)
    for position in iter_positions(positions):
        if not isinstance(position, Position):
            raise InvalidPositionError(f"{position!r} is no Jungle position")
        to_fields(state_of(position), fields)
        data += fields
    return np.frombuffer(data, DTYPE)


def unpack(packed: Packed) -> list[Position]:
    """The positions in an array."""
    positions, state = [], empty_state()
    for row, fields in enumerate(as_fields(packed).tolist()):
        if not from_fields(fields, state) or not GAME.rule_book.allows(state[RULE_FLAGS]):
            raise not_a_position(row)
        positions.append(from_state(Position, state))
    return positions


def states(packed: Packed) -> Bytes:
    from retrozoo.games.jungle.kernels import new_state, unpack_states

    rows = np.empty((len(packed), STATE_SIZE), np.uint8)
    unpack_states(as_fields(packed), new_state(), rows)
    return rows


def from_states(states: Bytes, game: Game) -> Packed:
    from retrozoo.games.jungle.kernels import new_state, pack_states

    packed = np.empty(len(states), DTYPE)
    if (row := pack_states(states, new_state(), as_fields(packed))) >= 0:
        raise not_a_position(row)
    return packed


def successors(packed: Packed) -> Successors:
    from retrozoo.games.jungle.kernels import list_successors, new_state

    capacity = len(packed) * ELEPHANT * len(DIRECTIONS)
    (rows, moves), after = np.empty((2, capacity), np.int64), np.empty(capacity, DTYPE)
    size = list_successors(as_fields(packed), new_state(), rows, moves, as_fields(after))
    return Successors(rows[:size], moves[:size], after[:size])


def action_count(board: Board) -> int:
    return ELEPHANT * len(DIRECTIONS)


def actions_of_moves(board: Board, moves: Any) -> Ints:
    pieces, origins, targets = moved_piece(moves), origin_of(moves), target_of(moves)
    sideways = origins // board.files == targets // board.files
    back_or_left = (targets < origins) ^ side_of(pieces)
    return np.asarray((kind_of(pieces) - RAT) * len(DIRECTIONS) + 2 * sideways + back_or_left)


def from_boards(
    boards: ArrayLike, hands: ArrayLike | None, turns: ArrayLike, rules: str = STANDARD
) -> Packed:
    """The reverse of `boards`, `hands` and `turns`. Jungle has no hands, so they may be None."""
    return pack_boards(Position.start(rules), boards, hands, turns)
