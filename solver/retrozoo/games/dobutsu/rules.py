"""The scalar rules of Dōbutsu shōgi and its variants. `core.types` describes states and moves.

A state carries its own variant, in piece slots that no hand uses: the number of its board shape,
and each piece's directions. One compilation therefore serves every variant. These slots are indexed
from the end of the state, so they are the same on every board, and each fits in a byte.

A *try* is a win by bringing one's lion to the far rank. Sets of squares are bitboards.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from retrozoo.core.types import (
    EMPTY,
    FIRST,
    HAND,
    LOST,
    ONGOING,
    RULE_FLAGS,
    SECOND,
    TIED,
    TURN,
    WON,
    Moves,
    MutableState,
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

CHICK, ELEPHANT, GIRAFFE, LION, HEN = 1, 2, 3, 4, 5
NAMES = {CHICK: "chick", ELEPHANT: "elephant", GIRAFFE: "giraffe", LION: "lion", HEN: "hen"}

Steps: TypeAlias = tuple[tuple[int, int], ...]  # (right, forward)

# Pieces are left-right symmetric, so their steps are a union of these five *directions*, named
# in Betza's notation.
DIRECTIONS: dict[str, Steps] = {
    "fW": ((0, 1),),
    "sW": ((-1, 0), (1, 0)),
    "bW": ((0, -1),),
    "fF": ((-1, 1), (1, 1)),
    "bF": ((-1, -1), (1, -1)),
}

NO_FAR_DROP, SAFE_TRY, NO_DROPS, NO_TRY, NO_PROMOTION = 1, 2, 4, 8, 16

FILES, RANKS, MAX_SQUARES = range(3, 6), range(3, 8), 21
BOARDS = [(files, ranks) for files in FILES for ranks in RANKS if files * ranks <= MAX_SQUARES]

HANDS = -state_size(0)  # state[HANDS + piece] is the number in hand
LIONS = HANDS + 6  # state[LIONS + piece_of(0, side)] is the square of that side's lion, or TAKEN
BOARD = HANDS + 7  # its number in BOARDS
STEPS = HANDS + 8  # state[STEPS + piece] has a bit for each direction, as the first player sees it
TAKEN = MAX_SQUARES

_KING_STEPS = [(step, 1 << n) for n, steps in enumerate(DIRECTIONS.values()) for step in steps]
_DIRECTION_BITS = tuple(bit for _, bit in _KING_STEPS)


class Dobutsu(NamedTuple):
    """The tag that selects these rules in a generic kernel; see `games.dispatch`."""

    boards: int = len(BOARDS)


TAG = Dobutsu()


def _attack_tables() -> tuple[np.ndarray, np.ndarray]:
    """Build `ATTACKS` and `_SOURCES` for every board. A step off the board stays on its square."""
    attacks = np.zeros((len(BOARDS), 1 << len(DIRECTIONS), TAKEN + 1), np.int32)
    sources = np.zeros((len(BOARDS), TAKEN + 1, len(_KING_STEPS)), np.uint8)
    files, ranks = np.array(BOARDS).T[:, :, None]
    squares, directions = np.arange(TAKEN + 1), np.arange(attacks.shape[1])[:, None]

    def stepped(right: int, forward: int) -> np.ndarray:
        file, rank = squares % files + right, squares // files + forward
        inside = (file >= 0) & (file < files) & (rank >= 0) & (rank < ranks)
        return np.where(inside & (squares < files * ranks), rank * files + file, squares)

    for number, ((right, forward), bit) in enumerate(_KING_STEPS):
        targets = 1 << stepped(right, forward) & ~(1 << squares)
        attacks |= np.where(directions & bit, targets[:, None], 0).astype(np.int32)
        sources[:, :, number] = stepped(-right, -forward)
    return attacks, sources


# ATTACKS[board, directions, square] is the bitboard of the squares that a piece attacks.
# _SOURCES[board, square, n] is where the nth king step to `square` starts, or else `square` itself.
ATTACKS, _SOURCES = _attack_tables()

# [board, side]: the bitboard of the rank farthest from that player.
_FAR_RANK = np.array([[(1 << f) - 1 << f * (r - 1), (1 << f) - 1] for f, r in BOARDS])


def empty_state(files: int, ranks: int, steps: Sequence[Steps]) -> list[int]:
    """Return the state of an empty board on which each kind moves by `steps[kind]`."""
    state = [EMPTY] * state_size(files * ranks)
    state[BOARD] = BOARDS.index((files, ranks))
    for side, sign in ((FIRST, 1), (SECOND, -1)):
        for kind in range(CHICK, HEN + 1):
            bits = {bit for (right, up), bit in _KING_STEPS if (right, sign * up) in steps[kind]}
            state[STEPS + piece_of(kind, side)] = sum(bits)
    return state


def count_squares(state: State) -> int:
    return len(state) + HANDS


def is_far_rank(state: State, square: int, side: int) -> bool:
    """Whether a square is on the rank farthest from a player."""
    return int(_FAR_RANK[state[BOARD], side]) >> square & 1 == 1


def lion_square(state: State, side: int) -> int:
    return int(state[LIONS + piece_of(0, side)])


def attacks_lion(state: State, side: int) -> bool:
    """Whether a player's pieces attack the enemy lion.

    It examines the lion's eight neighbours without branching: an empty square has no steps, and a
    neighbour that is off the board is replaced by the lion's own square.
    """
    lion, attacks = lion_square(state, 1 - side), 0
    if lion == TAKEN:
        return False
    for number in range(len(_DIRECTION_BITS)):
        piece = state[_SOURCES[state[BOARD], lion, number]]
        attacks |= (state[STEPS + piece] & _DIRECTION_BITS[number]) * (side_of(piece) == side)
    return attacks != 0


def lion_on_far_rank(state: State, side: int) -> bool:
    """Whether a player's lion is on the far rank. Always False under no-try."""
    return is_far_rank(state, lion_square(state, side), side) and not state[RULE_FLAGS] & NO_TRY


def _has_safe_try(state: State, side: int) -> bool:
    return lion_on_far_rank(state, side) and not attacks_lion(state, 1 - side)


def game_result(state: State) -> int:
    """Return the mover's result if a lion has been captured or has made a try, else ONGOING.

    A lion that reaches the far rank unattacked wins at once. If it is attacked, the opponent has
    one move to capture it. A lion that survives that move wins under Tanaka's rule, but under
    safe-try only once it is no longer attacked. A single move can lift the attack and bring the
    other lion safely to its own far rank, which is a draw.
    """
    side = state[TURN]
    if lion_square(state, side) == TAKEN:
        return LOST
    if lion_square(state, 1 - side) == TAKEN:
        return WON
    if lion_on_far_rank(state, side):
        if not state[RULE_FLAGS] & SAFE_TRY:
            return WON
        if not in_check(state):
            return TIED if _has_safe_try(state, 1 - side) else WON
    return LOST if _has_safe_try(state, 1 - side) else ONGOING


def termination(state: State) -> str:
    if TAKEN in (lion_square(state, FIRST), lion_square(state, SECOND)):
        return "a lion has been captured"
    if game_result(state) == TIED:
        return "both lions are safe on the far rank"
    return "a lion has reached the far rank" if game_result(state) else "the other has no move"


def in_check(state: State) -> bool:
    return attacks_lion(state, 1 - state[TURN])


def generate_moves(state: State, moves: Moves) -> int:
    side, board, count = state[TURN], state[BOARD], 0
    own = empty = 0
    for square in range(count_squares(state)):
        empty |= (state[square] == EMPTY) << square
        own |= (side_of(state[square]) == side) << square
    own &= ~empty
    far = int(_FAR_RANK[board, side])
    promoting = 0 if state[RULE_FLAGS] & NO_PROMOTION else far
    origins = own
    while origins:
        origin = lowest_square(origins)
        origins &= origins - 1
        piece = state[origin]
        targets = int(ATTACKS[board, state[STEPS + piece], origin]) & ~own
        while targets:
            target = lowest_square(targets)
            targets &= targets - 1
            promotes = (kind_of(piece) == CHICK) & promoting >> target
            moves[count] = move_of(origin, target, piece, state[target], promotes)
            count += 1
    for kind in range(CHICK, GIRAFFE + 1):
        piece = piece_of(kind, side)
        if state[HANDS + piece]:
            targets = empty & ~far if kind == CHICK and state[RULE_FLAGS] & NO_FAR_DROP else empty
            while targets:
                moves[count] = move_of(HAND, lowest_square(targets), piece, EMPTY, 0)
                targets &= targets - 1
                count += 1
    return count


def make_move(state: MutableState, move: int) -> None:
    piece, captured = moved_piece(move), captured_piece(move)
    if origin_of(move) == HAND:
        state[HANDS + piece] -= 1
    else:
        state[origin_of(move)] = EMPTY
    state[target_of(move)] = piece + (HEN - CHICK) * is_promotion(move)
    _track_lion(state, piece, target_of(move))
    if captured:
        state[HANDS + _as_held(captured)] += not state[RULE_FLAGS] & NO_DROPS
        _track_lion(state, captured, TAKEN)
    state[TURN] ^= 1


def unmake_move(state: MutableState, move: int) -> None:
    piece, captured = moved_piece(move), captured_piece(move)
    state[TURN] ^= 1
    if captured:
        state[HANDS + _as_held(captured)] -= not state[RULE_FLAGS] & NO_DROPS
        _track_lion(state, captured, target_of(move))
    _track_lion(state, piece, origin_of(move))
    state[target_of(move)] = captured
    if origin_of(move) == HAND:
        state[HANDS + piece] += 1
    else:
        state[origin_of(move)] = piece


def _track_lion(state: MutableState, piece: int, square: int) -> None:
    """Record a piece's new square if it is a lion, without a branch that would be mispredicted."""
    slot = LIONS + piece_of(0, side_of(piece))
    state[slot] += (square - state[slot]) * (kind_of(piece) == LION)


def _as_held(captured: int) -> int:
    """Return the piece that a capture adds to the captor's hand."""
    kind = kind_of(captured)
    return piece_of(CHICK if kind == HEN else kind, 1 - side_of(captured))


# De Bruijn bit scan: the top five bits of this number times a power of two identify the power.
_DE_BRUIJN = 0x077CB531
_BIT_INDEX = np.argsort(_DE_BRUIJN << np.arange(32) >> 27 & 31).astype(np.uint8)


def lowest_square(squares: int) -> int:
    """Return the lowest square of a non-empty bitboard."""
    return int(_BIT_INDEX[(squares & -squares) * _DE_BRUIJN >> 27 & 31])
