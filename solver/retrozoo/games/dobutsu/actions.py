"""Dōbutsu's moves as the numbers of pgx's animal_shogi, which carry over to any board.

The mover sits at the bottom. Squares are counted down each file, from the right file to the left.
An action is `way * squares + square`. Ways 0 to 7 are the steps from that square:

    5 3 0
    6 . 1
    7 4 2

Ways 8, 9 and 10 drop a chick, an elephant and a giraffe on it.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from retrozoo.core.arrays import Ints
from retrozoo.core.board import Board
from retrozoo.core.scalar import HAND, kind_of, moved_piece, origin_of, side_of, target_of
from retrozoo.games.dobutsu.pieces import CHICK

_STEPS, _DROPS = 8, 3
_WAYS = np.array([[0, 1, 2], [3, -1, 4], [5, 6, 7]])  # [1 + files to the left, 1 + ranks down]


def count(board: Board) -> int:
    return (_STEPS + _DROPS) * board.squares


def number(board: Board, moves: Any) -> Ints:
    def seen(squares: ArrayLike) -> tuple[Ints, Ints]:
        """How far down from the mover's far rank, and how far left of the right file."""
        return np.divmod(
            np.where(side_of(pieces), squares, np.subtract(board.squares - 1, squares)), board.files
        )

    pieces, drops = moved_piece(moves), origin_of(moves) == HAND
    down, left = seen(np.where(drops, target_of(moves), origin_of(moves)))
    then_down, then_left = seen(target_of(moves))
    steps = _WAYS[1 + np.sign(then_left - left), 1 + np.sign(then_down - down)]
    ways = np.where(drops, _STEPS + kind_of(pieces) - CHICK, steps)
    return np.asarray(ways * board.squares + left * board.ranks + down)
