"""What a search makes of a Jungle position: the animals, their progress, and the race."""

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.scalar import FIRST, SECOND, TURN, State, piece_of
from retrozoo.games.jungle.moves import reach
from retrozoo.games.jungle.rules import (
    ALIVE,
    CAPTURED,
    CAT,
    DENS,
    DIRECTIONS,
    DOG,
    ELEPHANT,
    LEOPARD,
    LION,
    OFF_BOARD,
    RAT,
    SQUARES,
    STATE_SIZE,
    TIGER,
    WHERE,
    WOLF,
    destination,
    is_at_den,
)

WORTH = {
    RAT: 250,
    CAT: 100,
    DOG: 130,
    WOLF: 170,
    LEOPARD: 230,
    TIGER: 400,
    LION: 480,
    ELEPHANT: 500,
}

_NEVER = 20  # moves, for an animal that is off the board
_ANIMALS = np.bitwise_count(np.arange(2 << ELEPHANT)).astype(np.int64)


def _moves_to_den() -> Ints:
    """[piece, square]: the moves that it needs to enter the enemy den, on an empty board."""
    moves, empty = np.full((32, SQUARES + 1), _NEVER), [0] * STATE_SIZE
    for side in (FIRST, SECOND):
        for piece in (piece_of(kind, side) for kind in WORTH):
            reached = {DENS[1 - side]: 0}
            for square in (queue := list(reached)):
                for direction in range(len(DIRECTIONS)):
                    beyond = destination(empty, piece, square, direction)
                    if beyond != OFF_BOARD and beyond not in reached:
                        reached[beyond] = reached[square] + 1
                        queue.append(beyond)
            moves[piece, list(reached)] = list(reached.values())
    return moves


_TO_DEN = _moves_to_den()
_TO_HOME = np.roll(_TO_DEN, piece_of(0, SECOND), axis=0)

_VALUE = np.zeros_like(_TO_DEN)
_REACH = np.zeros_like(_TO_DEN)  # [piece, square]: a bit for each square that it could go to
for _kind, _worth in WORTH.items():
    for _piece in (piece_of(_kind, FIRST), piece_of(_kind, SECOND)):
        _VALUE[_piece, :CAPTURED] = _worth + (12 - _TO_DEN[_piece, :CAPTURED]) * (2 + _kind)
        for _origin, _target in reach(_piece, 0):
            _REACH[_piece, _origin] |= 1 << _target


def evaluate(state: State) -> int:
    side = state[TURN]
    mine, my_run = _prospects(state, side, 0)
    theirs, their_run = _prospects(state, 1 - side, 1)
    total = mine - theirs + 12 * (their_run - my_run)
    if min(my_run, their_run) < _NEVER:
        total += 150 if my_run <= their_run else -150
    return total


def _prospects(state: State, side: int, delay: int) -> tuple[int, int]:
    """The value of a player's animals, and the moves that the quickest free runner needs."""
    total, run, guard = 0, _NEVER, _NEVER
    for kind in range(ELEPHANT, 0, -1):
        piece, enemy = piece_of(kind, side), piece_of(kind, 1 - side)
        guard = min(guard, _TO_HOME[enemy, state[WHERE + enemy]])
        total += _VALUE[piece, state[WHERE + piece]]
        moves = _TO_DEN[piece, state[WHERE + piece]]
        run = min(run, moves if moves + delay < guard else _NEVER)
    return total, run


def wins_next(state: State) -> bool:
    return is_at_den(state, state[TURN])


def may_capture(state: State) -> bool:
    side, reached, enemies = state[TURN], 0, 0
    for kind in range(RAT, ELEPHANT + 1):
        piece, enemy = piece_of(kind, side), piece_of(kind, 1 - side)
        reached |= int(_REACH[piece, state[WHERE + piece]])
        enemies |= 1 << state[WHERE + enemy]
    return bool(reached & enemies)


def moving_helps(state: State) -> bool:
    return bool(_ANIMALS[state[ALIVE + piece_of(0, state[TURN])]] >= 4)


def surely_has_move(state: State) -> bool:
    return False
