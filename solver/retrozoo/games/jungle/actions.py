"""Jungle's moves as numbers: `4 * (rank - 1) + way`, from the rat's 0 to the elephant's 31.

A player has one animal of each rank, so the rank says which moves. The ways are forward, back,
right and left, as that player sees them. A leap has the number of a step in its direction.
"""

from typing import Any

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.board import Board
from retrozoo.core.scalar import kind_of, moved_piece, origin_of, side_of, target_of
from retrozoo.games.jungle.rules import DIRECTIONS, ELEPHANT, RAT


def count(board: Board) -> int:
    return ELEPHANT * len(DIRECTIONS)


def number(board: Board, moves: Any) -> Ints:
    pieces, origins, targets = moved_piece(moves), origin_of(moves), target_of(moves)
    sideways = origins // board.files == targets // board.files
    back_or_left = (targets < origins) ^ side_of(pieces)
    return np.asarray((kind_of(pieces) - RAT) * len(DIRECTIONS) + 2 * sideways + back_or_left)
