"""The solver's own numbering of positions.

A *cell* is a placement with its promotions left open: it says only where the six pieces are. Each
has a *place*: the number of a free square, or the hand, or, one more, absent. Cells are in order of
their places, and each has a quad of 256 positions. A set of positions is an array of quads,
[live pair, cell].

The table orders placements by the first chick's square before anything else, as cells are ordered.
So the cells that share that square are a range in both numberings. A *span*, the work of one task,
is one or more such ranges of one lion pair.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Ints
from retrozoo.games.dobutsu.layout import KINDS, PIECES, SLOT_BITS, Placements
from retrozoo.games.dobutsu.rules import MOST_SQUARES
from retrozoo.games.dobutsu.solver.cost import SPAN_CELLS
from retrozoo.retrograde.jit import inline, kernel

PLACE_BITS = 5  # a cell's six places are the fields of one integer
PLACES = 1 << PLACE_BITS
assert MOST_SQUARES <= PLACES and PIECES * PLACE_BITS < 32

COPY = np.iinfo(np.int32).max  # in place of a placement, for a word that only repeats another


class Cells(NamedTuple):
    hand: int  # that place
    places: NDArray[np.int32]  # [cell]
    placements: NDArray[np.int32]  # [cell, word of its quad]
    offsets: NDArray[np.int32]  # [kind, its two places in either order]: see `cell_of`
    numbers: NDArray[np.int32]  # by the sum of three offsets


class Span(NamedTuple):
    number: int
    pair: int
    cells: slice
    placements: slice

    @property
    def size(self) -> int:
        return int(self.cells.stop - self.cells.start)


@inline
def place_of(places: int, piece: int) -> int:
    return places >> PLACE_BITS * piece & PLACES - 1


@inline
def with_place(places: int, piece: int, place: int) -> int:
    return places & ~(PLACES - 1 << PLACE_BITS * piece) | place << PLACE_BITS * piece


@inline
def relabel(places: int, labels: Ints) -> int:
    """The same pieces, with each place called by another number."""
    result = 0
    for piece in range(PIECES):
        result |= labels[np.uint64(place_of(places, piece))] << PLACE_BITS * piece
    return result


@inline
def cell_of(cells: Cells, places: int) -> tuple[int, int]:
    """The cell with these places, and a bit for each kind whose two are out of order."""
    total = _sum_of_offsets(cells.offsets, places)
    return int(cells.numbers[np.uint64(total >> KINDS)]), total & (1 << KINDS) - 1


@inline
def _sum_of_offsets(offsets: Ints, places: int) -> int:
    total = 0
    for kind in range(KINDS):
        total += offsets[kind, np.uint64(places >> 2 * PLACE_BITS * kind & PLACES * PLACES - 1)]
    return total


def find_cells(table: Placements) -> Cells:
    hand = table.layout.in_hand // 2
    lower, higher = np.triu_indices(hand + 2)
    offsets = np.zeros((KINDS, PLACES * PLACES), np.int32)
    for kind in range(KINDS):
        shifted = np.arange(lower.size) * lower.size ** (KINDS - 1 - kind) << KINDS
        offsets[kind, higher | lower << PLACE_BITS] = shifted | 1 << kind
        offsets[kind, lower | higher << PLACE_BITS] = shifted
    most = table.slots.size  # the pages that stay unused are never touched
    places, placements = np.empty(most, np.int32), np.empty((most, 4), np.int32)
    cells = Cells(hand, places, placements, offsets, np.zeros(lower.size**KINDS, np.int32))
    size = _number_cells(table.slots, cells)
    return cells._replace(places=places[:size], placements=placements[:size])


@kernel
def _number_cells(slots: Ints, cells: Cells) -> int:
    """A cell is numbered at its first placement, which is the one without hens."""
    size = 0
    for placement in range(slots.size):
        places = hens = 0
        for piece in range(PIECES):
            slot = slots[placement] >> SLOT_BITS * piece & (1 << SLOT_BITS) - 1
            is_absent = slot > 2 * cells.hand
            places = with_place(places, piece, slot // 2 + is_absent)
            hens |= (slot & 1 and not is_absent) << piece
        at = _sum_of_offsets(cells.offsets, places) >> KINDS
        if not hens:
            cells.numbers[at], cells.places[size] = size, places
            for word in range(4):
                cells.placements[size, word] = COPY
            size += 1
        cells.placements[cells.numbers[at], hens] = placement
    return size


def find_spans(table: Placements, cells: Cells) -> list[list[Span]]:
    """The spans of each lion pair, live or not."""
    cuts = [0]
    changes = (np.flatnonzero(np.diff(cells.places % PLACES)) + 1).tolist()
    for cut, following in pairwise([*changes, cells.places.size]):
        if following - cuts[-1] > SPAN_CELLS:
            cuts.append(cut)
    firsts = [*cells.placements[cuts, 0].tolist(), table.slots.size]
    ranges = list(zip(pairwise([*cuts, cells.places.size]), pairwise(firsts), strict=True))
    return [
        [
            Span(pair * len(ranges) + number, pair, slice(*own_cells), slice(*placements))
            for number, (own_cells, placements) in enumerate(ranges)
        ]
        for pair in range(len(table.layout.lions))
    ]
