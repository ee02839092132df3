"""The scalar rules of Dōbutsu shōgi. `retrozoo.core.scalar` explains states and moves."""

from typing import NamedTuple

import numpy as np

from retrozoo.core.scalar import (
    EMPTY,
    FIRST,
    HAND,
    LOST,
    SECOND,
    SWITCHES,
    TIED,
    TURN,
    UNDECIDED,
    WON,
    Moves,
    State,
    captured_piece,
    is_promotion,
    kind_of,
    move_of,
    moved_piece,
    origin_of,
    piece_of,
    side_of,
    state_size,
    target_of,
)

FILES, RANKS = 3, 4
SQUARES = FILES * RANKS
HANDS = SQUARES  # state[HANDS + piece] is the number in hand
STATE_SIZE = state_size(SQUARES)

CHICK, ELEPHANT, GIRAFFE, LION, HEN = 1, 2, 3, 4, 5
NO_FAR_DROP, SAFE_TRY = 1, 2

_STRAIGHT = ((0, 1), (-1, 0), (1, 0), (0, -1))
_DIAGONAL = ((-1, 1), (1, 1), (-1, -1), (1, -1))
STEPS = {
    LION: _STRAIGHT + _DIAGONAL,
    GIRAFFE: _STRAIGHT,
    ELEPHANT: _DIAGONAL,
    CHICK: ((0, 1),),
    HEN: _STRAIGHT + _DIAGONAL[:2],
}


class Dobutsu(NamedTuple):
    """Selects these rules in a kernel that serves several games."""

    squares: int = SQUARES


TAG = Dobutsu()


def _reach_masks() -> np.ndarray:
    masks = np.zeros((32, SQUARES), np.int64)
    for kind, steps in STEPS.items():
        for side, sign in ((FIRST, 1), (SECOND, -1)):
            for square in range(SQUARES):
                for right, forward in steps:
                    file, rank = square % FILES + right, square // FILES + sign * forward
                    if 0 <= file < FILES and 0 <= rank < RANKS:
                        masks[piece_of(kind, side), square] |= 1 << (rank * FILES + file)
    return masks


# REACH[piece, square] has a bit for each square that the piece could step to.
REACH = _reach_masks()


def is_far(square: int, side: int) -> bool:
    """Whether a square is on the rank farthest from a player."""
    return square >= SQUARES - FILES if side == FIRST else square < FILES


def lion_square(state: State, side: int) -> int:
    """Where a player's lion stands. It must be on the board."""
    found = 0
    for square in range(SQUARES):
        found += square * (state[square] == piece_of(LION, side))
    return found


def owned_squares(state: State, side: int) -> int:
    squares = 0
    for square in range(SQUARES):
        squares |= ((state[square] != EMPTY) & (side_of(state[square]) == side)) << square
    return squares


def attacks_lion(state: State, side: int) -> bool:
    """Whether a player's pieces attack the other's lion."""
    attacked = 0
    for square in range(SQUARES):
        attacked |= int(REACH[state[square], square]) * (side_of(state[square]) == side)
    return attacked >> lion_square(state, 1 - side) & 1 == 1


def has_arrived(state: State, side: int) -> bool:
    """Whether a player's lion stands on the far rank."""
    lion, far = piece_of(LION, side), SQUARES - FILES if side == FIRST else 0
    return bool((state[far] == lion) | (state[far + 1] == lion) | (state[far + 2] == lion))


def is_safely_home(state: State, side: int) -> bool:
    return has_arrived(state, side) and not attacks_lion(state, 1 - side)


def verdict(state: State) -> int:
    side = state[TURN]
    if state[HANDS + piece_of(LION, 1 - side)]:
        return LOST
    if state[HANDS + piece_of(LION, side)]:
        return WON
    if has_arrived(state, side):
        if not state[SWITCHES] & SAFE_TRY:
            return WON
        if not in_check(state):
            return TIED if is_safely_home(state, 1 - side) else WON
    return LOST if is_safely_home(state, 1 - side) else UNDECIDED


def why_over(state: State) -> str:
    if state[HANDS + piece_of(LION, FIRST)] or state[HANDS + piece_of(LION, SECOND)]:
        return "a lion has been captured"
    if verdict(state) == TIED:
        return "both lions are safe on the far rank"
    return "a lion has reached the far rank" if verdict(state) else "the other has no move"


def in_check(state: State) -> bool:
    return attacks_lion(state, 1 - state[TURN])


def generate_moves(state: State, moves: Moves) -> int:
    side, count = state[TURN], 0
    own = owned_squares(state, side)
    origins = own
    while origins:
        origin = lowest_square(origins)
        origins &= origins - 1
        piece = state[origin]
        targets = int(REACH[piece, origin]) & ~own
        while targets:
            target = lowest_square(targets)
            targets &= targets - 1
            promotes = (kind_of(piece) == CHICK) & is_far(target, side)
            moves[count] = move_of(origin, target, piece, state[target], int(promotes))
            count += 1
    for kind in range(CHICK, GIRAFFE + 1):
        piece = piece_of(kind, side)
        if state[HANDS + piece]:
            banned = kind == CHICK and state[SWITCHES] & NO_FAR_DROP != 0
            for target in range(SQUARES):
                if state[target] == EMPTY and not (banned and is_far(target, side)):
                    moves[count] = move_of(HAND, target, piece, EMPTY, 0)
                    count += 1
    return count


def make_move(state: State, move: int) -> None:
    piece = moved_piece(move)
    if origin_of(move) == HAND:
        state[HANDS + piece] -= 1
    else:
        state[origin_of(move)] = EMPTY
    state[target_of(move)] = piece + (HEN - CHICK) * is_promotion(move)
    if captured_piece(move):
        state[HANDS + as_held(captured_piece(move))] += 1
    state[TURN] ^= 1


def unmake_move(state: State, move: int) -> None:
    state[TURN] ^= 1
    if captured_piece(move):
        state[HANDS + as_held(captured_piece(move))] -= 1
    state[target_of(move)] = captured_piece(move)
    if origin_of(move) == HAND:
        state[HANDS + moved_piece(move)] += 1
    else:
        state[origin_of(move)] = moved_piece(move)


def as_held(captured: int) -> int:
    """What a captured piece becomes in its captor's hand."""
    kind = kind_of(captured)
    return piece_of(CHICK if kind == HEN else kind, 1 - side_of(captured))


_BELOW_LOWEST = (np.arange(1 << SQUARES) - 1) & ~np.arange(1 << SQUARES)
_LOWEST = np.bitwise_count(_BELOW_LOWEST).astype(np.int8)


def lowest_square(squares: int) -> int:
    """The lowest member of a set of squares that is not empty."""
    return int(_LOWEST[squares])
