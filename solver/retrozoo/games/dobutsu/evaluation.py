"""What a search that has no table makes of a Dōbutsu position."""

import numpy as np

from retrozoo.core.scalar import FIRST, SECOND, TURN, State, piece_of
from retrozoo.games.dobutsu.rules import (
    CHICK,
    ELEPHANT,
    GIRAFFE,
    HANDS,
    HEN,
    LION,
    REACH,
    SQUARES,
    attacks_lion,
)

WORTH = {CHICK: 100, ELEPHANT: 300, GIRAFFE: 350, HEN: 300, LION: 2000}
_EACH_STEP = 8  # for every square that a piece reaches

# [piece, square], for the first player. The last column is the hand.
_VALUE = np.zeros((32, SQUARES + 1), np.int64)
for _kind, _worth in WORTH.items():
    for _side, _sign in ((FIRST, 1), (SECOND, -1)):
        _steps = np.append(np.bitwise_count(REACH[piece_of(_kind, _side)]).astype(np.int64), 3)
        _VALUE[piece_of(_kind, _side)] = _sign * (_worth + _EACH_STEP * _steps)


def evaluate(state: State) -> int:
    total = 0
    for square in range(SQUARES):
        total += _VALUE[state[square], square]
    for side in range(2):
        for piece in range(piece_of(CHICK, side), piece_of(GIRAFFE, side) + 1):
            total += _VALUE[piece, SQUARES] * state[HANDS + piece]
    return total if state[TURN] == FIRST else -total


def wins_next(state: State) -> bool:
    return attacks_lion(state, state[TURN])


def surely_has_move(state: State) -> bool:
    return False


def may_capture(state: State) -> bool:
    return True


def moving_helps(state: State) -> bool:
    return False  # the start itself is a zugzwang
