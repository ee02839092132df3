"""The boards and gaits of `variants`, as arrays that the scalar rules look things up in."""

import numpy as np

from retrozoo.core.arrays import Flags, Ints
from retrozoo.core.scalar import FIRST, PIECE_SLOTS, SECOND, piece_of
from retrozoo.games.shogi.variants import DIRECTIONS, SLIDES, STEPS, VARIANTS

NOWHERE = -1
LINES = 8  # the directions that are not jumps

FILES = np.array([variant.files for variant in VARIANTS])
SQUARES = np.array([variant.files * variant.ranks for variant in VARIANTS])
_MOST_SQUARES = SQUARES.max()


def _direction_sets(ways: dict[int, tuple[tuple[int, int], ...]]) -> Ints:
    sets = np.zeros(PIECE_SLOTS, np.int64)
    for kind, steps in ways.items():
        for side, sign in ((FIRST, 1), (SECOND, -1)):
            numbers = [DIRECTIONS.index((right, sign * forward)) for right, forward in steps]
            sets[piece_of(kind, side)] = sum(1 << number for number in numbers)
    return sets


# [piece]: a bit for each direction in which it slides, and in which it moves at all.
SLIDING = _direction_sets(SLIDES)
MOVING = _direction_sets(STEPS) | SLIDING


def _boards() -> tuple[Ints, Ints, Flags, Flags]:
    shape = (len(VARIANTS), _MOST_SQUARES)
    following = np.full((*shape, len(DIRECTIONS)), NOWHERE, np.int8)
    bearing = np.full((*shape, _MOST_SQUARES), NOWHERE, np.int8)
    in_zone = np.zeros((*shape, 2), np.bool_)
    for number, variant in enumerate(VARIANTS):
        rank, file = np.divmod(squares := np.arange(SQUARES[number]), variant.files)
        in_zone[number, squares, FIRST] = rank >= variant.ranks - variant.zone
        in_zone[number, squares, SECOND] = rank < variant.zone
        for direction, (right, up) in enumerate(DIRECTIONS):
            for far in range(1, max(variant.files, variant.ranks) if direction < LINES else 2):
                across, along = file + far * right, rank + far * up
                on = (across >= 0) & (across < variant.files)
                on &= (along >= 0) & (along < variant.ranks)
                targets = (along * variant.files + across)[on]
                bearing[number, squares[on], targets] = direction
                if far == 1:
                    following[number, squares[on], direction] = targets
    exits = (following != NOWHERE) @ (1 << np.arange(len(DIRECTIONS)))
    return following, bearing, in_zone, exits[..., None] & MOVING == 0


# NEXT[variant, square, direction] is the square there, and BEARING[variant, square, other] the
# direction. IN_ZONE[variant, square, side]. STRANDED[variant, square, piece]: it could never move.
NEXT, BEARING, IN_ZONE, STRANDED = _boards()

_SETS = np.arange(1 << len(DIRECTIONS))
FIRST_DIRECTION = np.bitwise_count((_SETS - 1) & ~_SETS).astype(np.int8)  # [a set of them]
