"""The solver works on every spelling of a position. Counts and tables take only the smallest.

A table's terminal positions, 64 at a time. They fill most of the index that a scan reads.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from retrozoo.core.metrics import ALREADY_LOST, NO_POSITION, WIN_IN_1
from retrozoo.core.types import Bytes, Ints
from retrozoo.games.dobutsu.index import KINDS, LANES, PIECES, Placements
from retrozoo.games.dobutsu.variant import Variant
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import ALL, QUAD, load_quad, store_quad
from retrozoo.solvers.dobutsu.graph import Positions, lion_captures
from retrozoo.solvers.dobutsu.layout import (
    CHICKS,
    COPY,
    NOT_ABOVE_TWIN,
    WITH_BIT,
    Cells,
    Span,
    cell_of,
    other_promotion,
    place_of,
    relabel,
    swap_owners,
    swap_twins,
)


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


def capturing_lanes(table: Positions, span: Span) -> Ints:
    """For each placement of a span, the lanes in which the mover can take the lion."""
    words = np.empty(span.placements.stop - span.placements.start, np.int64)
    places, placements = table.cells.places[span.cells], table.cells.placements[span.cells]
    _find_captures(places, placements, table.attacks[span.pair], np.empty(QUAD, np.int64), words)
    return words


@kernel
def _find_captures(places: Ints, placements: Ints, attacks: Ints, quad: Ints, words: Ints) -> None:
    for cell in range(places.size):
        store_quad(quad, 0, lion_captures(attacks, places[cell]))
        for hens in range(QUAD):
            if placements[cell, hens] != COPY:
                words[placements[cell, hens] - placements[0, 0]] = quad[hens]


class TerminalCodes:
    """Gives `Table.terminal_codes`. It keeps the sets of the last two lion pairs."""

    def __init__(self, table: Placements, variant: Variant, rule_flags: int) -> None:
        self._table = Positions(table, variant, rule_flags)
        self._sets = lru_cache(maxsize=2)(self._won_and_lost)

    def between(self, start: int, stop: int) -> Bytes:
        """Both are multiples of LANES."""
        words, parts = self._table.layout.placements, []
        first, last = start // LANES, stop // LANES
        for pair in range(first // words, -(-last // words)):
            sets = self._sets(pair)[:, max(first - pair * words, 0) : last - pair * words]
            parts.append(np.unpackbits(sets.astype("<i8").view(np.uint8), 1, bitorder="little"))
        won, lost = np.concatenate(parts, axis=1)
        return np.asarray(NO_POSITION + won * WIN_IN_1 + lost * ALREADY_LOST)

    def _won_and_lost(self, pair: int) -> Ints:
        """In a pair that is not live, a mover who cannot capture the lion has lost to its try."""
        table, spans = self._table, self._table.spans[pair]
        positions = np.concatenate([smallest_lanes(table, span) for span in spans])
        won = positions & np.concatenate([capturing_lanes(table, span) for span in spans])
        return np.stack([won, (positions & ~won) * (pair not in table.live_pairs)])
