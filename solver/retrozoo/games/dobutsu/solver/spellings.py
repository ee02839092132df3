"""The solver works on every spelling of a position. Counts and tables take only the smallest."""

from collections.abc import Iterator

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.games.dobutsu.layout import KINDS, PIECES
from retrozoo.games.dobutsu.solver.cells import COPY, Cells, Span, cell_of, place_of, relabel
from retrozoo.games.dobutsu.solver.graph import Positions
from retrozoo.games.dobutsu.solver.lanes import (
    CHICKS,
    NOT_ABOVE_TWIN,
    WITH_BIT,
    other_promotion,
    swap_owners,
    swap_twins,
)
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.quads import QUAD, load_quad, store_quad
from retrozoo.retrograde.tiles import ALL


def smallest_lanes(table: Positions, span: Span) -> Ints:
    """For each placement of a span, the lanes that are the smallest spelling of a position."""
    words = np.empty(span.placements.stop - span.placements.start, np.int64)
    mirrored, cells = table.geometry.mirrored(span.pair), span.cells
    _find_smallest(table.cells, table.layout.has_drops, mirrored, cells.start, cells.stop, words)
    return words


def as_stored(table: Positions, pair: int, members: Ints) -> Iterator[tuple[Span, Ints]]:
    """A pair's set as a word a placement, each position in its smallest spelling. It is changed."""
    _unite_spellings(table.cells, table.layout.has_drops, members)
    for span in table.spans[pair]:
        words, mirrored = smallest_lanes(table, span), table.geometry.mirrored(pair)
        _keep_members(table.cells, mirrored, span.cells.start, span.cells.stop, members, words)
        yield span, words


@inline
def _has_no_owner(cells: Cells, has_drops: bool, places: int, piece: int) -> bool:
    return place_of(places, piece) >= cells.hand + has_drops


@inline
def _are_both_in_hand(cells: Cells, places: int, kind: int) -> bool:
    return place_of(places, 2 * kind) == place_of(places, 2 * kind + 1) == cells.hand


@kernel
def _unite_spellings(cells: Cells, has_drops: bool, members: Ints) -> None:
    """Wherever a cell has some spelling of a position, add its smallest one in that cell."""
    for cell, places in enumerate(cells.places):
        quad = load_quad(members, cell)
        for chick in range(CHICKS):
            if place_of(places, chick) >= cells.hand:
                quad |= other_promotion(quad, chick)
        for kind in range(KINDS):
            if _are_both_in_hand(cells, places, kind):
                quad |= swap_twins(quad, 1 << kind)
        for piece in range(PIECES):
            if _has_no_owner(cells, has_drops, places, piece):
                quad |= quad >> (1 << piece) & ~WITH_BIT[piece]
        store_quad(members, cell, quad)


@inline
def _image_of(hens: int, twins: int) -> int:
    """A word's number in the quad of the mirror image, where the chicks may change their order."""
    return hens >> 1 | hens << 1 & 2 if twins & 1 else hens


@kernel
def _find_smallest(
    cells: Cells, has_drops: bool, mirrored: Ints, start: int, stop: int, words: Ints
) -> None:
    """Fill in the smallest spellings of some cells' placements.

    Where the lions are their own mirror image, a placement spells the same positions as its
    image, and the earlier of the two gets them all. A placement that is its own image keeps the
    lower of each two lanes that the mirror exchanges.
    """
    for cell in range(start, stop):
        places, smallest = cells.places[cell], ALL
        for kind in range(KINDS):
            if _are_both_in_hand(cells, places, kind):
                smallest &= NOT_ABOVE_TWIN[1 << kind]
        for piece in range(PIECES):
            if _has_no_owner(cells, has_drops, places, piece):
                smallest &= ~WITH_BIT[piece]
        image, twins = cell_of(cells, relabel(places, mirrored))
        for hens in range(QUAD):
            own = cells.placements[cell, hens]
            other = cells.placements[image, _image_of(hens, twins)]
            if own != COPY:
                kept = NOT_ABOVE_TWIN[twins] if own == other else ALL * (own < other)
                words[own - cells.placements[start, 0]] = smallest & kept


@kernel
def _keep_members(
    cells: Cells, mirrored: Ints, start: int, stop: int, members: Ints, words: Ints
) -> None:
    """Leave in a span's words the lanes that a set has, in that cell or in its mirror image."""
    for cell in range(start, stop):
        image, twins = cell_of(cells, relabel(cells.places[cell], mirrored))
        for hens in range(QUAD):
            placement = cells.placements[cell, hens]
            if placement != COPY:
                images = swap_owners(members[image, _image_of(hens, twins)], twins)
                words[placement - cells.placements[start, 0]] &= members[cell, hens] | images
