"""Conversions between packed positions and the arrays that machine-learning programs use.

An *action* numbers a move within a list that is the same in every position of a game. A board array
holds each piece's kind, negated for the second player, and 0 on an empty square. Each game's own
`arrays` module defines its packing and its actions.
"""

import operator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from retrozoo.core import types
from retrozoo.core.errors import (
    IllegalMoveError,
    InvalidInputError,
    InvalidMoveError,
    InvalidPositionError,
    with_location,
)
from retrozoo.core.game import Game
from retrozoo.core.position import (
    Move,
    Position,
    find_move,
    from_setup,
    from_state,
    game_of,
    named_moves,
    require_position,
    setup_of,
    state_of,
)
from retrozoo.core.types import (
    FIRST,
    SECOND,
    TURN,
    Bytes,
    Ints,
    Packed,
    moved_piece,
    origin_of,
    piece_of,
    target_of,
)
from retrozoo.games.index import BadRowError, not_a_position
from retrozoo.games.registry import arrays_of, game_in

NO_ACTION = -1  # may be given for a finished game

_EXPANDED = 1 << 12  # positions whose moves are listed at a time
_PIECES = np.arange(types.PIECE_SLOTS)
_SIGNED_KIND = np.where(types.side_of(_PIECES), -types.kind_of(_PIECES), _PIECES).astype(np.int8)


def action_of(position: Position, move: str) -> int:
    """The action of a legal move, which may be in any notation."""
    require_position(position)
    game = game_of(position)
    if not isinstance(move, str):
        raise InvalidMoveError(f"a move is text such as b2b3, not {type(move).__name__}")
    moves = np.array(find_move(position, move)[1])
    return int(arrays_of(game.name).actions_of_moves(game.board, moves))


def move_of(position: Position, action: int) -> Move:
    """The legal move with an action."""
    require_position(position)
    game, moves = game_of(position), named_moves(position)
    try:
        action = operator.index(action)
    except TypeError:
        raise InvalidMoveError(f"an action is one integer, not {type(action).__name__}") from None
    if action not in range(count := count_actions(game)):
        raise InvalidMoveError(f"there is no action {action}; they go from 0 to {count - 1}")
    numbers = arrays_of(game.name).actions_of_moves(game.board, np.array([*moves.values()], int))
    legal = dict(zip(numbers.tolist(), moves, strict=True))
    if action not in legal:
        others = f"the legal ones are {sorted(legal)}" if legal else "the game is over"
        raise IllegalMoveError(f"action {action} cannot be played in {position.fen()}; {others}")
    return legal[action]


def play_many(packed: Packed, actions: ArrayLike) -> Packed:
    """The packed positions after one action each. A finished game takes -1, and stays as it is."""
    game = game_in(packed)
    arrays, table = arrays_of(game.name), action_table(game)
    chosen = integer_array("actions", actions, NO_ACTION, count_actions(game) - 1)
    if chosen.shape != packed.shape:
        raise shape_error("actions", chosen, f"({len(packed)},), one for each position")
    if chosen.dtype == np.bool_:
        raise InvalidInputError("actions must hold integers, not bool")
    _legal_states(packed)  # the kernels trust their input
    after, is_legal = packed.copy(), chosen == NO_ACTION
    for start in range(0, len(packed), _EXPANDED):
        rows, moves, successors = arrays.successors(packed[start : start + _EXPANDED])
        rows += start
        played = table[moved_piece(moves), origin_of(moves), target_of(moves)] == chosen[rows]
        is_legal[rows] = False
        is_legal[rows[played]], after[rows[played]] = True, successors[played]
    if not is_legal.all():
        row = int(np.argmin(is_legal))
        try:
            move_of(arrays.unpack(packed[row : row + 1])[0], chosen[row])
        except InvalidInputError as error:
            raise with_location(error, f"position {row}") from None
    return after


def count_actions(game: Game) -> int:
    return arrays_of(game.name).action_count(game.board)


@lru_cache
def action_table(game: Game) -> Ints:
    """Return actions by [piece, origin, target], for kernels. Only legal moves are valid."""
    grid: Any = np.ogrid[: types.PIECE_SLOTS, : types.HAND + 1, : game.board.squares]
    moves = np.asarray(types.move_of(grid[1], grid[2], grid[0], 0, 0))
    return arrays_of(game.name).actions_of_moves(game.board, moves).astype(np.int16)


def boards(packed: Packed) -> NDArray[np.int8]:
    """[row, rank, file], from a1: a piece's kind, negative for the second player's, or 0."""
    return boards_of_states(game_in(packed), _legal_states(packed))


def hands(packed: Packed) -> Bytes:
    """[row, side, kind]: how many are in hand. A game without hands has no kinds."""
    return hands_of_states(game_in(packed), _legal_states(packed))


def turns(packed: Packed) -> Bytes:
    """0 where the first player is to move, and 1 where the second is."""
    return _legal_states(packed)[:, TURN].copy()


def boards_of_states(game: Game, states: Bytes) -> NDArray[np.int8]:
    board = game.board
    return _SIGNED_KIND[states[:, : board.squares]].reshape(-1, board.ranks, board.files)


def hands_of_states(game: Game, states: Bytes) -> Bytes:
    return states.take(_hand_slots(game), axis=1)


def pack_boards(
    start: Position, boards: ArrayLike, hands: ArrayLike | None, turns: ArrayLike
) -> Packed:
    """Pack arrays of boards, hands and turns, taking the game and the rules from `start`.

    `hands=None` means empty hands, and a single turn applies to every position.
    """
    game = game_of(start)
    board, slots, max_kind = game.board, _hand_slots(game), max(game.kinds)
    pieces = integer_array("boards", boards, -max_kind, max_kind)
    if pieces.shape[1:] != (board.ranks, board.files):
        raise shape_error("boards", pieces, f"(positions, {board.ranks}, {board.files})")
    size = len(pieces)
    held = np.zeros((size, *slots.shape), np.uint8) if hands is None else hands
    held = integer_array("hands", held, 0, board.squares)
    if held.shape != (size, *slots.shape):
        raise shape_error("hands", held, str((size, *slots.shape)))
    if held[:, :, :1].any():
        raise InvalidInputError("hands[:, :, 0] must be 0; the kinds are numbered from 1")
    to_move = integer_array("turns", turns, FIRST, SECOND)
    if to_move.shape not in ((), (size,)):
        raise shape_error("turns", to_move, str((size,)))

    states = np.tile(np.array(state_of(start), np.int64).astype(np.uint8), (size, 1))
    signed: Any = pieces.reshape(size, board.squares).astype(np.int8)
    states[:, : board.squares] = np.where(signed < 0, piece_of(-signed, SECOND), signed)
    states[:, slots], states[:, TURN] = held, to_move
    try:
        if (promoted := held[:, :, [*game.promotions.values()]].any(axis=(1, 2))).any():
            raise not_a_position(int(np.argmax(promoted)))
        return arrays_of(game.name).from_states(states, game)
    except BadRowError as error:
        try:  # building the bad row as a Position gives a more precise message
            setup = setup_of(from_state(type(start), states[error.row].tolist()))
            from_setup(type(start), setup, start.rules)
        except InvalidPositionError as reason:
            raise with_location(reason, f"position {error.row}") from None
        raise


def integer_array(name: str, given: ArrayLike, low: int, high: int) -> Ints:
    """Convert a user's argument to an array of integers, and check that they are within bounds."""
    array = as_array(name, given)
    if array.size and array.dtype.kind not in "iub":
        raise InvalidInputError(f"{name} must hold integers, not {array.dtype}")
    if (outside := (array < low) | (array > high)).any():
        location = ", ".join(map(str, np.argwhere(outside)[0])) if array.ndim else "()"
        raise InvalidInputError(
            f"{name}[{location}] is {array[outside][0]}; it must be from {low} to {high}"
        )
    return array


def as_array(name: str, given: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InvalidInputError(f"{name} is no array of numbers: {error}") from None
    if array.dtype.kind not in "iubf":
        raise InvalidInputError(f"{name} must hold numbers, not {array.dtype}")
    return array


def shape_error(name: str, array: NDArray[Any], expected: str) -> InvalidInputError:
    return InvalidInputError(f"{name} has the shape {array.shape}; it should be {expected}")


def _hand_slots(game: Game) -> Ints:
    """Return the slots of a state that count the pieces in hand, by [side, kind]."""
    kinds = np.arange(max(game.kinds) + 1 if game.has_hands else 0)
    return np.add.outer([game.board.squares + piece_of(0, side) for side in (FIRST, SECOND)], kinds)


def _legal_states(packed: Packed) -> Bytes:
    """Unpack an array, and raise if a row is illegal: packing it again would then change it."""
    game = game_in(packed)
    arrays = arrays_of(game.name)
    states = arrays.states(packed)
    if (changed := arrays.from_states(states, game) != packed).any():
        raise not_a_position(int(np.argmax(changed)))
    return states
