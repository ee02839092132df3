"""Listing the indices at which every animal stands within a region of the board.

An index has a digit for each animal. Once a digit's animal is outside the region, so it stays until
that digit changes, and all those indices are skipped in one step.
"""

from functools import lru_cache

import numpy as np

from retrozoo.core import types
from retrozoo.core.types import Ints, piece_of, side_of
from retrozoo.games.jungle import index, rules
from retrozoo.games.jungle.index import (
    MIDDLE_FILE,
    IndexScheme,
    index_scheme,
    scheme_in_order,
    square_at,
)
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.rules import CAT, FILES, RAT, SQUARES, can_swim
from retrozoo.jit.compile import allow_in_kernels, kernel

allow_in_kernels(types, rules, index)

# A region is a bitboard for each player. Turning the board over must exchange the two, since a
# table may have the players exchanged.
_HOME = (1 << 3 * FILES) - 1
HOMES = (_HOME, _HOME << SQUARES - 3 * FILES)  # each player's first three ranks
# A position is its own mirror image if every animal is on the middle file.
SYMMETRIC = (sum(1 << square for square in range(MIDDLE_FILE, SQUARES, FILES)),) * 2


def offsets_within(
    material: Material, rule_flags: int, region: tuple[int, ...], start: int, stop: int
) -> Ints:
    """Return the indices from `start` to `stop` that are within a region, less `start`.

    Some may belong to no position. The result is shared, and must not be changed.
    """
    scheme = index_scheme(material, rule_flags)
    pieces = [
        piece_of(RAT if can_swim(p) else CAT, side_of(p) ^ scheme.swapped) for p in scheme.pieces
    ]
    return _offsets(tuple(map(int, pieces)), region, start, stop)


@lru_cache(maxsize=1024)
def _offsets(pieces: tuple[int, ...], region: tuple[int, ...], start: int, stop: int) -> Ints:
    """Only each digit's owner matters, and whether it swims, so many materials share a result."""
    offsets = np.empty(stop - start, np.int32)
    allowed = np.array([region[side_of(piece)] for piece in pieces])
    return offsets[: _list_within(scheme_in_order(pieces), allowed, start, stop, offsets)].copy()


@kernel
def _list_within(scheme: IndexScheme, allowed: Ints, start: int, stop: int, offsets: Ints) -> int:
    at, listed = start, 0
    while at < stop:
        taken, step = 0, 0
        for digit in range(allowed.size):
            square = square_at(scheme, at, digit, taken)
            taken |= 1 << square
            if not allowed[digit] >> square & 1:
                step = scheme.weights[digit] - at % scheme.weights[digit]
                break
        if not step:
            offsets[listed] = at - start
            listed += 1
        at += max(step, 1)
    return listed
