"""The pieces of shogi, and all that tells its variants apart."""

from collections.abc import Mapping
from typing import NamedTuple

from retrozoo.core.game import Repetition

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
