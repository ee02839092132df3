"""Reducing equivalent encodings of a Dōbutsu position to the canonical one.

Several bits of the solver's layout can stand for the same position:

- a chick off the board is repeated in the word that calls it a hen;
- twins that are both in hand can exchange owners;
- the owner bit of an absent piece means nothing, nor does that of a captured one without drops;
- if both lions are on the middle file, the mirror image is in the same lion pair.

The solver computes them all alike, which keeps its kernels simple. Tables and counts include only
the *canonical* encoding, the one with the lowest index. The functions here return one word for each
placement, in the table's order, and not a quad for each cell.
"""

from collections.abc import Iterator

import numpy as np

from retrozoo.core.types import Ints
from retrozoo.games.dobutsu.index import KINDS, PIECES
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import ALL, QUAD, load_quad, store_quad
from retrozoo.solvers.dobutsu.graph import PositionSpace, lion_captures
from retrozoo.solvers.dobutsu.layout import (
    CHICKS,
    LANES_WITH,
    NO_PLACEMENT,
    NOT_ABOVE_TWIN,
    Cells,
    Span,
    cell_of,
    location_of,
    relabel,
    swap_owners,
    swap_twins,
    toggle_hen,
)


def canonical_lanes(space: PositionSpace, span: Span) -> Ints:
    """Return the lanes that are canonical, for each placement of a span."""
    words = np.empty(span.placements.stop - span.placements.start, np.int64)
    mirrored, cells = space.geometry.mirrored(span.pair), span.cells
    _find_canonical(space.cells, space.scheme.has_drops, mirrored, cells.start, cells.stop, words)
    return words


def canonicalize(space: PositionSpace, pair: int, members: Ints) -> Iterator[tuple[Span, Ints]]:
    """Yield each span of a pair with the canonical form of `members`, which is modified."""
    _add_canonical(space.cells, space.scheme.has_drops, members)
    for span in space.spans[pair]:
        words, mirrored = canonical_lanes(space, span), space.geometry.mirrored(pair)
        _intersect(space.cells, mirrored, span.cells.start, span.cells.stop, members, words)
        yield span, words


@inline
def _has_no_owner(cells: Cells, has_drops: bool, locations: int, piece: int) -> bool:
    return location_of(locations, piece) >= cells.hand + has_drops


@inline
def _are_both_in_hand(cells: Cells, locations: int, kind: int) -> bool:
    return location_of(locations, 2 * kind) == location_of(locations, 2 * kind + 1) == cells.hand


@kernel
def _add_canonical(cells: Cells, has_drops: bool, members: Ints) -> None:
    """For each position in `members`, add its lowest equivalent encoding in the same cell."""
    for cell, locations in enumerate(cells.locations):
        quad = load_quad(members, cell)
        for chick in range(CHICKS):
            if location_of(locations, chick) >= cells.hand:
                quad |= toggle_hen(quad, chick)
        for kind in range(KINDS):
            if _are_both_in_hand(cells, locations, kind):
                quad |= swap_twins(quad, 1 << kind)
        for piece in range(PIECES):
            if _has_no_owner(cells, has_drops, locations, piece):
                quad |= quad >> (1 << piece) & ~LANES_WITH[piece]
        store_quad(members, cell, quad)


@inline
def _mirrored_hens(hens: int, swaps: int) -> int:
    """Return a word's number in the mirror image's quad, where the chicks may be swapped."""
    return hens >> 1 | hens << 1 & 2 if swaps & 1 else hens


@kernel
def _find_canonical(
    cells: Cells, has_drops: bool, mirrored: Ints, start: int, stop: int, words: Ints
) -> None:
    """Write the canonical lanes of the cells from `start` to `stop`.

    If the lions are symmetric, a placement encodes the same positions as its mirror image, and the
    earlier of the two gets them all. A placement that is its own image keeps the lower of each two
    lanes that the mirror exchanges.
    """
    for cell in range(start, stop):
        locations, canonical = cells.locations[cell], ALL
        for kind in range(KINDS):
            if _are_both_in_hand(cells, locations, kind):
                canonical &= NOT_ABOVE_TWIN[1 << kind]
        for piece in range(PIECES):
            if _has_no_owner(cells, has_drops, locations, piece):
                canonical &= ~LANES_WITH[piece]
        image, swaps = cell_of(cells, relabel(locations, mirrored))
        for hens in range(QUAD):
            own = cells.placements[cell, hens]
            other = cells.placements[image, _mirrored_hens(hens, swaps)]
            if own != NO_PLACEMENT:
                kept = NOT_ABOVE_TWIN[swaps] if own == other else ALL * (own < other)
                words[own - cells.placements[start, 0]] = canonical & kept


@kernel
def _intersect(
    cells: Cells, mirrored: Ints, start: int, stop: int, members: Ints, words: Ints
) -> None:
    """Keep in `words` only the lanes that `members` has, in that cell or in its mirror image."""
    for cell in range(start, stop):
        image, swaps = cell_of(cells, relabel(cells.locations[cell], mirrored))
        for hens in range(QUAD):
            placement = cells.placements[cell, hens]
            if placement != NO_PLACEMENT:
                images = swap_owners(members[image, _mirrored_hens(hens, swaps)], swaps)
                words[placement - cells.placements[start, 0]] &= members[cell, hens] | images


def capturing_lanes(space: PositionSpace, span: Span) -> Ints:
    """Return the lanes in which the mover can capture the lion, for each placement of a span."""
    words = np.empty(span.placements.stop - span.placements.start, np.int64)
    locations, placements = space.cells.locations[span.cells], space.cells.placements[span.cells]
    _find_captures(locations, placements, space.attacks[span.pair], np.empty(QUAD, np.int64), words)
    return words


@kernel
def _find_captures(
    locations: Ints, placements: Ints, attacks: Ints, quad: Ints, words: Ints
) -> None:
    for cell in range(locations.size):
        store_quad(quad, 0, lion_captures(attacks, locations[cell]))
        for hens in range(QUAD):
            if placements[cell, hens] != NO_PLACEMENT:
                words[placements[cell, hens] - placements[0, 0]] = quad[hens]
