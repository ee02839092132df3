"""What goes into a Jungle table's file: its bytes, a span at a time, and its statistics."""

import math
import threading
from collections import Counter

import numpy as np

from retrozoo.core.arrays import Bytes
from retrozoo.core.board import SIDES
from retrozoo.core.dtz_code import dtz_of, dtz_sign_of
from retrozoo.core.value_code import CODES, EVERY_CODE, plies_of, sign_of
from retrozoo.games.jungle.index import half_size
from retrozoo.games.jungle.layout import digit_squares, layout
from retrozoo.games.jungle.masks import squares_mask
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.moves import standing_room, swims
from retrozoo.games.jungle.painting import CANVAS, SPILL, Patches, Pile, Tally, first_index, paint
from retrozoo.games.jungle.steps import Solver, Span
from retrozoo.retrograde.journal import Journal
from retrozoo.storage.format import Statistics


class Contents:
    """Reads a solve's news back from the journal. It lets go of the solver's sets and links."""

    def __init__(
        self, model: Material, switches: int, dtz: bool, solver: Solver, journal: Journal
    ) -> None:
        digits = layout(model, switches)
        rows, columns = map(squares_mask, digit_squares(digits.pieces.tolist())[-2:])
        self._patches = Patches(digits, solver.graph.masks, solver.graph.tiles, rows, columns)
        self._journal, self._codes, self._dtz = journal, solver.codes, dtz
        self._signs = dtz_sign_of(EVERY_CODE, 0) if dtz else sign_of(EVERY_CODE)
        self._plies = dtz_of(EVERY_CODE) if dtz else plies_of(EVERY_CODE)

        self.size = 2 * half_size(digits)
        starts = solver.job.run(lambda span: first_index(self._patches, *span), list(self._codes))
        self._spans = {at: span for at, span in zip(starts, self._codes, strict=True) if at >= 0}
        self.cuts = sorted(self._spans)

        self._counts = np.zeros((2, CODES), np.int64)  # by player to move and code
        self._examples = np.full((2, CODES), self.size)  # the first index that has a longest win
        self._lock = threading.Lock()

    def values(self, start: int, stop: int) -> Bytes:
        """The codes from one cut to the next.

        They are counted on the way, and the first index of the longest win among them is noted.
        """
        span, codes = self._spans[start], np.empty(stop - start + SPILL, np.uint8)
        tally = Tally(*np.zeros((2, 2, CODES), np.int64))
        paint(self._patches, span, self._pile(span), tally, np.empty(CANVAS, np.uint8), codes)
        with self._lock:
            self._counts += tally.counts
            for turn in range(2):
                if (code := self._longest_win(tally.counts[turn])) is not None:
                    first = int(tally.first_patches[turn, code])
                    first += int(np.argmax(codes[first - start :][:CANVAS] == code))
                    self._examples[turn, code] = min(self._examples[turn, code], first)
        return codes[: stop - start]

    def statistics(self) -> Statistics:
        """Of all the values, once they have been asked for."""
        return {str(side): self._statistics(turn) for turn, side in enumerate(SIDES)}

    def _pile(self, span: Span) -> Pile:
        news = [self._journal.recall((code, span[0])) for code in self._codes[span]]
        bounds = np.cumsum([0, *map(len, news)])
        return Pile(
            np.concatenate(news), np.array(self._codes[span]), bounds[:-1].copy(), bounds[1:]
        )

    def _longest_win(self, counts: np.ndarray) -> int | None:
        """Its code. In either metric, a longer win has a greater one."""
        wins = np.flatnonzero(counts * (self._signs > 0))
        return int(wins[-1]) if wins.size else None

    def _statistics(self, turn: int) -> Statistics:
        counts, pieces = self._counts[turn], self._patches.layout.pieces.tolist()
        positions = math.prod(len(standing_room(swims(p))) - n for n, p in enumerate(pieces))
        wins, losses = (
            Counter({int(self._plies[c]): int(counts[c]) for c in np.flatnonzero(counts * chosen)})
            for chosen in (self._signs > 0, self._signs < 0)
        )
        longest_win = self._examples[turn, self._longest_win(counts)]
        return {
            "positions": positions,
            "wins": wins.total(),
            "losses": losses.total(),
            "draws": positions - wins.total() - losses.total(),
            "longest": max(wins + losses),
            "longest_win": {"plies": max(wins), "index": int(longest_win)},
            "by_plies": dict(sorted((wins + losses).items())),
        } | ({"wins_by_plies": dict(wins)} if self._dtz else {})
