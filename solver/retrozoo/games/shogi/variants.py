"""The pieces of shogi, and all that tells its variants apart.

The boards and gaits of `variants`, as arrays that the scalar rules look things up in.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from retrozoo.core.game import Repetition
from retrozoo.core.types import FIRST, PIECE_SLOTS, SECOND, Flags, Ints, piece_of

CHICK, BOAR, RABBIT, CAT, ELEPHANT, GIRAFFE, DOG, LION = range(1, 9)
PROMOTED = 8  # added to a kind below DOG

_STRAIGHT = ((0, 1), (0, -1), (1, 0), (-1, 0))
_DIAGONAL = ((1, 1), (-1, -1), (-1, 1), (1, -1))
_DOG = (*_STRAIGHT, (1, 1), (-1, 1))

# (right, forward): the single steps of each kind, and the ways that it slides.
STEPS: dict[int, tuple[tuple[int, int], ...]] = {
    CHICK: ((0, 1),),
    RABBIT: ((1, 2), (-1, 2)),
    CAT: ((0, 1), *_DIAGONAL),
    DOG: _DOG,
    LION: _STRAIGHT + _DIAGONAL,
    **{kind + PROMOTED: _DOG for kind in (CHICK, BOAR, RABBIT, CAT)},
    ELEPHANT + PROMOTED: _STRAIGHT,
    GIRAFFE + PROMOTED: _DIAGONAL,
}
SLIDES: dict[int, tuple[tuple[int, int], ...]] = {
    BOAR: ((0, 1),),
    ELEPHANT: _DIAGONAL,
    GIRAFFE: _STRAIGHT,
    ELEPHANT + PROMOTED: _DIAGONAL,
    GIRAFFE + PROMOTED: _STRAIGHT,
}

# Opposite directions differ in the last bit of their numbers. The rabbit's jumps come last.
DIRECTIONS = (*_STRAIGHT, *_DIAGONAL, (1, 2), (-1, -2), (-1, 2), (1, -2))


class Variant(NamedTuple):
    name: str
    title: str
    files: int
    ranks: int
    zone: int  # how many of the far ranks allow promotion
    pieces: Mapping[int, int]  # how many of each kind the set has, in the order that hands list
    start: str
    repetition: Repetition


GOROGORO = Variant(
    "gorogoro",
    "Goro goro",
    files=5,
    ranks=6,
    zone=2,
    pieces={LION: 2, DOG: 4, CHICK: 6, CAT: 4},
    start="sgkgs/5/1ppp1/1PPP1/5/SGKGS[] w - - 0 1",
    repetition=Repetition(occurrences=4),
)
GREENWOOD = Variant(
    "greenwood",
    "Greenwood",
    files=9,
    ranks=9,
    zone=3,
    pieces={LION: 2, DOG: 4, RABBIT: 4, BOAR: 4, CHICK: 18, CAT: 4, GIRAFFE: 2, ELEPHANT: 2},
    start="lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL[] w - - 0 1",
    repetition=Repetition(occurrences=4, perpetual_check_loses=True),
)
VARIANTS = (GOROGORO, GREENWOOD)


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
