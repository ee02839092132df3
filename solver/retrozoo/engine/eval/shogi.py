"""What a search makes of a shogi position: the pieces, and how near they are to the two lions."""

import numpy as np

from retrozoo.core.types import FIRST, PIECE_SLOTS, TURN, Ints, State, kind_of, piece_of, side_of
from retrozoo.games.shogi.rules import HANDS, LIONS, VARIANT, can_flee
from retrozoo.games.shogi.variants import (
    BOAR,
    CAT,
    CHICK,
    DOG,
    ELEPHANT,
    FILES,
    GIRAFFE,
    IN_ZONE,
    LINES,
    LION,
    PROMOTED,
    RABBIT,
    SQUARES,
)

WORTH = {
    CHICK: 100,
    BOAR: 300,
    RABBIT: 350,
    CAT: 480,
    DOG: 540,
    ELEPHANT: 800,
    GIRAFFE: 950,
    LION: 2000,
    **{kind + PROMOTED: 520 for kind in (CHICK, BOAR, RABBIT, CAT)},
    ELEPHANT + PROMOTED: 1050,
    GIRAFFE + PROMOTED: 1250,
}
_WORTH = np.array([WORTH.get(kind_of(piece), 0) for piece in range(PIECE_SLOTS)])
_HELD = _WORTH * 9 // 8  # a piece in hand can go anywhere
_PRESENCE = np.where(WORTH[LION] == _WORTH, 0, np.minimum(_WORTH, WORTH[DOG]) // 100)

# For each unit of presence, by the distance from a lion.
_MENACE = np.array([0, 20, 17, 9, 4, 2, 1, 0, 0])
_SHELTER = np.array([0, 11, 7, 2, 0, 0, 0, 0, 0])
_AT_HOME = 60  # for a lion in the ranks where it starts


def _distances() -> Ints:
    """[variant, square, square], in a lion's steps."""
    ranks, files = np.divmod(np.arange(SQUARES.max()), FILES[:, None])
    apart = [np.abs(each[:, :, None] - each[:, None, :]) for each in (ranks, files)]
    return np.maximum(*apart).astype(np.int8)  # type: ignore[no-any-return]


_DISTANCE = _distances()


def evaluate(state: State) -> int:
    variant, total = state[VARIANT], 0
    for square in range(SQUARES[variant]):
        piece = state[square]
        if piece:
            own, enemy = state[LIONS[side_of(piece)]], state[LIONS[1 - side_of(piece)]]
            menace = _MENACE[_DISTANCE[variant, enemy, square]]
            shelter = _SHELTER[_DISTANCE[variant, own, square]]
            value = _WORTH[piece] + _PRESENCE[piece] * (menace + shelter)
            total += value if side_of(piece) == FIRST else -value
    for side in range(2):
        value = _AT_HOME * IN_ZONE[variant, state[LIONS[side]], 1 - side]
        for piece in range(piece_of(CHICK, side), piece_of(DOG, side) + 1):
            value += _HELD[piece] * state[HANDS + piece]
        total += value if side == FIRST else -value
    return total if state[TURN] == FIRST else -total


evaluate_boldly = evaluate


def surely_has_move(state: State) -> bool:
    for direction in range(LINES):  # noqa: SIM110 - numba compiles no generator
        if can_flee(state, direction):
            return True
    return False


def moving_helps(state: State) -> bool:
    return True


def wins_next(state: State) -> bool:
    return False


def may_capture(state: State) -> bool:
    return True


def moves_to_win(state: State, side: int) -> int:
    return 1


def is_urgent(move: int) -> bool:
    return False
