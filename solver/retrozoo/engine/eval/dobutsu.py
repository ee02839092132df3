"""What a search that has no table makes of a Dōbutsu position."""

import numpy as np

from retrozoo.core.types import FIRST, PIECE_SLOTS, SECOND, TURN, State, piece_of, side_of
from retrozoo.games.dobutsu.rules import (
    BOARD,
    CHICK,
    ELEPHANT,
    GIRAFFE,
    HANDS,
    HEN,
    LION,
    REACH,
    STEPS,
    attacks_lion,
    squares_of,
)

WORTH = {CHICK: 100, ELEPHANT: 300, GIRAFFE: 350, HEN: 300, LION: 2000}
_EACH_STEP = 8  # for every square that a piece reaches
_IN_HAND = 3 * _EACH_STEP

_MOBILITY = (_EACH_STEP * np.bitwise_count(REACH)).astype(np.int8)
_WORTH = np.zeros(PIECE_SLOTS, np.int64)  # by piece, for the first player
for _kind, _worth in WORTH.items():
    _WORTH[[piece_of(_kind, FIRST), piece_of(_kind, SECOND)]] = _worth, -_worth


def evaluate(state: State) -> int:
    total = 0
    for square in range(squares_of(state)):
        piece = state[square]
        mobility = int(_MOBILITY[state[BOARD], state[STEPS + piece], square])
        total += _WORTH[piece] + mobility * (1 - 2 * side_of(piece))
    for side in range(2):
        for piece in range(piece_of(CHICK, side), piece_of(GIRAFFE, side) + 1):
            total += (_WORTH[piece] + _IN_HAND * (1 - 2 * side)) * state[HANDS + piece]
    return total if state[TURN] == FIRST else -total


evaluate_boldly = evaluate


def wins_next(state: State) -> bool:
    return attacks_lion(state, state[TURN])


def surely_has_move(state: State) -> bool:
    return False


def may_capture(state: State) -> bool:
    return True


def moving_helps(state: State) -> bool:
    return False  # the start itself is a zugzwang


def moves_to_win(state: State, side: int) -> int:
    return 1


def is_urgent(move: int) -> bool:
    return False
