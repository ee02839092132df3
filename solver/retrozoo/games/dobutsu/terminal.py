"""A table's terminal positions, 64 at a time. They fill most of the index that a scan reads."""

from functools import lru_cache

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.value_code import ALREADY_LOST, NO_POSITION, WIN_IN_1
from retrozoo.games.dobutsu.geometry import lion_captures
from retrozoo.games.dobutsu.old_layout import LANES, LIVE_PAIRS, Placements
from retrozoo.games.dobutsu.spellings import fold_spellings


class TerminalCodes:
    """Gives `Table.terminal_codes`. It keeps the sets of the last two lion pairs."""

    def __init__(self, table: Placements) -> None:
        self._table = table
        self._sets = lru_cache(maxsize=2)(self._won_and_lost)

    def between(self, start: int, stop: int) -> Bytes:
        """Both are multiples of LANES."""
        words, parts = self._table.slots.size, []
        first, last = start // LANES, stop // LANES
        for pair in range(first // words, -(-last // words)):
            sets = self._sets(pair)[:, max(first - pair * words, 0) : last - pair * words]
            parts.append(np.unpackbits(sets.astype("<i8").view(np.uint8), 1, bitorder="little"))
        won, lost = np.concatenate(parts, axis=1)
        return np.asarray(NO_POSITION + won * WIN_IN_1 + lost * ALREADY_LOST)

    def _won_and_lost(self, pair: int) -> Ints:
        """In a pair that is not live, a mover who cannot capture the lion has lost to its try."""
        positions = fold_spellings(self._table, pair, np.zeros(self._table.slots.size, np.int64))
        won = positions & lion_captures(self._table, pair)
        return np.stack([won, (positions & ~won) * (pair >= LIVE_PAIRS)])
