"""Distances and moves on an empty Jungle board, as arrays for the evaluation.

Each has a last column for an animal that is off the board. A set of squares is a bit for each.
"""

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.scalar import FIRST, PIECE_SLOTS, SECOND, kind_of, piece_of, side_of
from retrozoo.games.jungle.moves import reach
from retrozoo.games.jungle.rules import (
    DENS,
    ELEPHANT,
    FILES,
    LION,
    RANKS,
    RAT,
    SQUARES,
    is_water,
)

NEVER = 20  # moves, for an animal that is off the board

_PIECES = [piece_of(kind, side) for side in (FIRST, SECOND) for kind in range(RAT, ELEPHANT + 1)]
_RANK, _FILE = np.divmod(np.arange(SQUARES), FILES)


def _moves_to(goals: tuple[int, int]) -> Ints:
    """[piece, square]: the moves that it needs to get to its side's goal, which is a den."""
    moves = np.full((PIECE_SLOTS, SQUARES + 1), NEVER)
    for piece in _PIECES:
        goal = goals[side_of(piece)]
        entrant = piece_of(kind_of(piece), 1 - DENS.index(goal))
        origins, targets = np.array(reach(entrant, 0)).T
        moves[piece, goal] = 0
        for _ in range(NEVER):
            np.minimum.at(moves[piece], origins, moves[piece, targets] + 1)
    return moves


def _targets(same_ground: bool) -> Ints:
    """[piece, square]: where it could go, perhaps only without crossing a bank."""
    targets = np.zeros((PIECE_SLOTS, SQUARES + 1), np.int64)
    for piece in _PIECES:
        for origin, target in reach(piece, 0):
            if not same_ground or is_water(origin) == is_water(target):
                targets[piece, origin] |= 1 << target
    return targets


def _blocked_leaps() -> Ints:
    """[square, a rat's square]: where that rat keeps an animal from leaping to."""
    blocked = np.zeros((SQUARES + 1, SQUARES + 1), np.int64)
    for origin, target in reach(piece_of(LION, FIRST), 0):
        step = 1 if _RANK[origin] == _RANK[target] else FILES
        blocked[origin, min(origin, target) + step : max(origin, target) : step] |= 1 << target
    return blocked


TO_DEN, TO_HOME = _moves_to((DENS[SECOND], DENS[FIRST])), _moves_to(DENS)
TARGETS, STRIKES = _targets(same_ground=False), _targets(same_ground=True)
BLOCKED_LEAPS = _blocked_leaps()

# [square, square], in steps over land and water alike.
STEPS = np.full((SQUARES + 1, SQUARES + 1), NEVER, np.int8)
STEPS[:SQUARES, :SQUARES] = abs(_RANK[:, None] - _RANK) + abs(_FILE[:, None] - _FILE)

# [side, square]: its number among the squares of files a to d, counted from that side's own end.
_FOLDED = np.minimum(_FILE, FILES - 1 - _FILE)
SPOTS = np.array([rank * (FILES // 2 + 1) + _FOLDED for rank in (_RANK, RANKS - 1 - _RANK)])
