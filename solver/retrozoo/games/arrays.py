"""Between a move and its *action*: its number in a list that is the same in every position.

Between packed positions and the arrays that a learning program reads.

A board holds each piece's kind, negative for the second player's, and 0 on an empty square.
"""

import operator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from retrozoo.core import types
from retrozoo.core.errors import (
    IllegalMoveError,
    InvalidInputError,
    InvalidMoveError,
    InvalidPositionError,
    at_place,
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
    HAND,
    PIECE_SLOTS,
    SECOND,
    TURN,
    Bytes,
    Ints,
    Packed,
    kind_of,
    piece_of,
    side_of,
)
from retrozoo.games.index import BadRowError, not_a_position
from retrozoo.games.registry import arrays_of, game_in


def action_of(position: Position, move: str) -> int:
    """The action of a legal move, which may be in any notation."""
    require_position(position)
    game = game_of(position)
    if not isinstance(move, str):
        raise InvalidMoveError(f"a move is text such as b2b3, not {type(move).__name__}")
    return int(
        arrays_of(game.name).actions_of_moves(game.board, np.array(find_move(position, move)[1]))
    )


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


def count_actions(game: Game) -> int:
    return arrays_of(game.name).action_count(game.board)


@cache
def action_table(game: Game) -> Ints:
    """[piece, origin, target]: a legal move's action, for kernels. Other entries mean nothing."""
    grid: Any = np.ogrid[:PIECE_SLOTS, : HAND + 1, : game.board.squares]
    moves = np.asarray(types.move_of(grid[1], grid[2], grid[0], 0, 0))
    return arrays_of(game.name).actions_of_moves(game.board, moves).astype(np.int16)


_SIGNED = np.array([-kind_of(p) if side_of(p) else p for p in range(PIECE_SLOTS)], np.int8)


def boards(packed: Packed) -> NDArray[np.int8]:
    """[row, rank, file], from a1: a piece's kind, negative for the second player's, or 0."""
    return boards_in(game_in(packed), _legal_states(packed))


def hands(packed: Packed) -> Bytes:
    """[row, side, kind]: how many are in hand. A game without hands has no kinds."""
    return hands_in(game_in(packed), _legal_states(packed))


def turns(packed: Packed) -> Bytes:
    """0 where the first player is to move, and 1 where the second is."""
    return _legal_states(packed)[:, TURN].copy()


def boards_in(game: Game, states: Bytes) -> NDArray[np.int8]:
    board = game.board
    return _SIGNED[states[:, : board.squares]].reshape(-1, board.ranks, board.files)


def hands_in(game: Game, states: Bytes) -> Bytes:
    return states.take(_hand_slots(game), axis=1)


def pack_boards(
    start: Position, boards: ArrayLike, hands: ArrayLike | None, turns: ArrayLike
) -> Packed:
    """The positions in some arrays, with the game and the rules of `start`.

    No hands are empty hands, and one turn may stand for all.
    """
    game = game_of(start)
    board, slots, strongest = game.board, _hand_slots(game), max(game.kinds)
    pieces = whole_numbers("boards", boards, -strongest, strongest)
    if pieces.shape[1:] != (board.ranks, board.files):
        raise wrong_shape("boards", pieces, f"(positions, {board.ranks}, {board.files})")
    size = len(pieces)
    held = np.zeros((size, *slots.shape), np.uint8) if hands is None else hands
    held = whole_numbers("hands", held, 0, board.squares)
    if held.shape != (size, *slots.shape):
        raise wrong_shape("hands", held, str((size, *slots.shape)))
    if held[:, :, :1].any():
        raise InvalidInputError("hands[:, :, 0] must be 0; the kinds are numbered from 1")
    movers = whole_numbers("turns", turns, FIRST, SECOND)
    if movers.shape not in ((), (size,)):
        raise wrong_shape("turns", movers, str((size,)))

    states = np.tile(np.array(state_of(start), np.int64).astype(np.uint8), (size, 1))
    signed: Any = pieces.reshape(size, board.squares).astype(np.int8)
    states[:, : board.squares] = np.where(signed < 0, piece_of(-signed, SECOND), signed)
    states[:, slots], states[:, TURN] = held, movers
    try:
        if (promoted := held[:, :, [*game.promotions.values()]].any(axis=(1, 2))).any():
            raise not_a_position(int(np.argmax(promoted)))
        return arrays_of(game.name).from_states(states, game)
    except BadRowError as error:
        try:  # a single position can say what is wrong with it
            setup = setup_of(from_state(type(start), states[error.row].tolist()))
            from_setup(type(start), setup, start.rules)
        except InvalidPositionError as reason:
            raise at_place(reason, f"position {error.row}") from None
        raise


def whole_numbers(name: str, given: ArrayLike, least: int, most: int) -> Ints:
    """A caller's array of integers, which must lie between two bounds."""
    array = as_array(name, given)
    if array.size and array.dtype.kind not in "iub":
        raise InvalidInputError(f"{name} must hold integers, not {array.dtype}")
    if (outside := (array < least) | (array > most)).any():
        place = ", ".join(map(str, np.argwhere(outside)[0])) if array.ndim else "()"
        raise InvalidInputError(
            f"{name}[{place}] is {array[outside][0]}; it must be from {least} to {most}"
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


def wrong_shape(name: str, array: NDArray[Any], due: str) -> InvalidInputError:
    return InvalidInputError(f"{name} has the shape {array.shape}; it should be {due}")


def _hand_slots(game: Game) -> Ints:
    """[side, kind]: where a state counts it."""
    kinds = np.arange(max(game.kinds) + 1 if game.has_hands else 0)
    return np.add.outer([game.board.squares + piece_of(0, side) for side in (FIRST, SECOND)], kinds)


def _legal_states(packed: Packed) -> Bytes:
    """Only a legal position comes back as it was from being unpacked and packed."""
    game = game_in(packed)
    packing = arrays_of(game.name)
    states = packing.states(packed)
    if (changed := packing.from_states(states, game) != packed).any():
        raise not_a_position(int(np.argmax(changed)))
    return states
