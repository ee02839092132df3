"""The distances of the early plies, as four more sets in place of their news.

Those plies have six sevenths of the news, which a short solve has no need to keep for a restart.
Call a position's *age* the number of plies of losses that it outlasted. It wins in 2 * age - 1
plies, or loses in 2 * age, and `lost` says which. The planes hold the age in a Gray code, where
counting up flips one bit. So each ply of losses flips the open positions in just one plane.
"""

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.value_code import DRAWN, code_of, wins_in
from retrozoo.games.dobutsu.layout import LANES
from retrozoo.games.dobutsu.solver.cells import Span
from retrozoo.games.dobutsu.solver.cost import PLANES
from retrozoo.games.dobutsu.solver.lanes import turn
from retrozoo.games.dobutsu.solver.ledger import Ledger, open_lanes, settled_by
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.quads import flip_in_quad, has_lanes, load_quad, store_quad
from retrozoo.retrograde.tiles import ALL, add_to_lanes, count_word, paint_lanes, zeroed

_OLDEST = 2**PLANES - 1  # the age of a position that outlasts the planes
EARLY_PLIES = 2 * _OLDEST - 1
assert PLANES == 4  # `_paint` undoes the Gray code bit by bit


class Planes:
    def __init__(self, ledger: Ledger) -> None:
        self._lost = ledger.lost
        self._planes = [zeroed(*ledger.lost.shape) for _ in range(PLANES)]
        self.plies = 0  # that it holds

    def settle(
        self, ply: int, span: Span, twins: Bytes, own: Ledger, can_reach: Ints, marks: Bytes
    ) -> None:
        """Enter what an early ply settles in a span, and leave `can_reach` empty.

        `marks` has the cells that are due, and is left with those that have changed.
        """
        age, self.plies = ply // 2 + 1, ply + 1
        plane = self._planes[(age & -age).bit_length() - 1][span.pair, span.cells]
        _settle(twins, own, own.changed_by(ply), can_reach, ply, plane, marks)

    def paint(self, span: Span, placements: Ints, reachable: Ints, codes: Bytes) -> Ints:
        """Give each word's placement its codes, as if later plies settled nothing.

        Returns the number of reachable positions that each of the plies taken has settled.
        """
        sets = tuple(each[span.pair, span.cells].ravel() for each in (self._lost, *self._planes))
        counts = np.zeros(2 * _OLDEST + 2, np.int64)  # by plies + 1
        _paint(sets, (self.plies + 1) // 2, placements, reachable, codes, counts)
        return counts[1 : self.plies + 1]


@kernel
def _settle(
    twins: Bytes, own: Ledger, flipped: Ints, can_reach: Ints, ply: int, plane: Ints, marks: Bytes
) -> None:
    for cell in range(twins.size):
        settled = settled_by(own, cell, turn(load_quad(can_reach, cell), twins[cell]), ply)
        settled &= ALL * marks[cell]
        store_quad(can_reach, cell, 0)
        flip_in_quad(flipped, cell, settled)
        marks[cell] = has_lanes(settled)
        if not wins_in(ply):
            flip_in_quad(plane, cell, open_lanes(own, cell))


@kernel
def _paint(
    sets: tuple[Ints, ...],
    oldest: int,
    placements: Ints,
    reachable: Ints,
    codes: Bytes,
    counts: Ints,
) -> None:
    """Write the codes of 64 positions at a time, from `lost` and the four planes in `sets`.

    Each bit of the age is the xor of the Gray code's bits from there up. With `lost` as one more
    bit below them, they spell the plies + 1, which is added to the code of -1 plies a bit at a
    time. A position of the `oldest` age is still open, and stays a draw until later news paints it.
    """
    for word, placement in enumerate(placements):
        eights = sets[4][word]
        fours = eights ^ sets[3][word]
        twos = fours ^ sets[2][word]
        bits = sets[0][word], twos ^ sets[1][word], twos, fours, eights
        still_open, at = _spelling(bits, 2 * oldest, 1), np.uint64(placement * LANES)
        paint_lanes(codes, at, ALL, code_of(-1))
        for bit in range(PLANES + 1):
            add_to_lanes(codes, at, bits[bit], 1 << bit)
        paint_lanes(codes, at, still_open, DRAWN)
        counted = reachable[np.uint64(placement)] & ~still_open
        if counted:
            for number in range(2 * _OLDEST + 2):
                counts[number] += count_word(counted & _spelling(bits, number, 0))


@inline
def _spelling(bits: tuple[int, ...], number: int, lowest: int) -> int:
    """The lanes whose bits, from the `lowest` up, are those of a number."""
    lanes = ALL
    for bit in range(lowest, PLANES + 1):
        lanes &= bits[bit] ^ (number >> bit & 1) - 1
    return lanes
