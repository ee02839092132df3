"""Between packed positions and the arrays that a learning program reads.

A board holds each piece's kind, negative for the second player's, and 0 on an empty square.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from retrozoo.core.arrays import Bytes, Ints, Packed
from retrozoo.core.errors import InvalidInputError, InvalidPositionError, at_place
from retrozoo.core.game import Game
from retrozoo.core.position import Position, from_setup, from_state, game_of, setup_of, state_of
from retrozoo.core.scalar import FIRST, PIECE_SLOTS, SECOND, TURN, kind_of, piece_of, side_of
from retrozoo.games.indexer import BadRowError, not_a_position
from retrozoo.games.registry import game_in, packing_of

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
        return packing_of(game.name).from_states(states, game)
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
    packing = packing_of(game.name)
    states = packing.states(packed)
    if (changed := packing.from_states(states, game) != packed).any():
        raise not_a_position(int(np.argmax(changed)))
    return states
