"""A table's terminal positions, 64 at a time. They fill most of the index that a scan reads."""

from functools import lru_cache

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.value_code import ALREADY_LOST, NO_POSITION, WIN_IN_1
from retrozoo.games.dobutsu.layout import LANES, Placements
from retrozoo.games.dobutsu.solver.cells import COPY, Span
from retrozoo.games.dobutsu.solver.geometry import lion_captures
from retrozoo.games.dobutsu.solver.graph import Positions
from retrozoo.games.dobutsu.solver.spellings import smallest_lanes
from retrozoo.games.dobutsu.variant import Variant
from retrozoo.retrograde.jit import kernel
from retrozoo.retrograde.quads import QUAD, store_quad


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

    def __init__(self, table: Placements, variant: Variant, switches: int) -> None:
        self._table = Positions(table, variant, switches)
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
