"""A solved table: its two datasets, a span at a time, and their statistics."""

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.value_code import ALREADY_LOST, WIN_IN_1, decode_value
from retrozoo.games.dobutsu.layout import LANES
from retrozoo.games.dobutsu.solver.cells import Span
from retrozoo.games.dobutsu.solver.graph import Graph
from retrozoo.games.dobutsu.solver.painting import paint
from retrozoo.games.dobutsu.solver.planes import Planes
from retrozoo.games.dobutsu.solver.reachability import REACHED
from retrozoo.games.dobutsu.solver.terminal import capturing_lanes
from retrozoo.retrograde.journal import Journal
from retrozoo.storage.format import REACHABLE, VALUES, Statistics
from retrozoo.storage.writer import Dataset, Solution


class Contents:
    """The counts are taken as the pieces are produced, so the statistics are ready only after."""

    def __init__(
        self, graph: Graph, journal: Journal, planes: Planes | None, plies: int, start: int
    ) -> None:
        self._graph, self._journal, self._planes, self._start = graph, journal, planes, start
        spans = [span for spans in graph.spans for span in spans]
        self._spans = {self._first_word(span): span for span in spans}
        self._reachable, self._captures = np.zeros((2, len(spans)), np.int64)
        self._by_plies = np.zeros((len(graph.live_spans), plies), np.int64)
        self._start_code: int | None = None

    def solution(self) -> Solution:
        layout, firsts = self._graph.layout, np.array(list(self._spans))
        live, every = (
            pairs * layout.placements for pairs in (layout.live_pairs, len(layout.lions))
        )
        datasets = {
            VALUES: Dataset(live * LANES, self._values, firsts[firsts < live] * LANES),
            REACHABLE: Dataset(every * LANES // 8, self._bits, firsts * LANES // 8),
        }
        return Solution(datasets, self._statistics)

    def _first_word(self, span: Span) -> int:
        return int(span.pair * self._graph.layout.placements + span.placements.start)

    def _bits(self, start: int, _: int) -> Bytes:
        span = self._spans[start * 8 // LANES]
        words = self._journal.recall((REACHED, span.number))
        self._reachable[span.number] = _count(words)
        self._captures[span.number] = _count(words & capturing_lanes(self._graph, span))
        return words.astype("<i8", copy=False).view(np.uint8)

    def _values(self, start: int, stop: int) -> Bytes:
        span = self._spans[start // LANES]
        reachable = self._journal.recall((REACHED, span.number))
        counts = self._by_plies[span.number]
        codes = paint(self._graph, span, self._planes, self._journal, reachable, counts)
        if start <= self._start < stop:
            self._start_code = int(codes[self._start - start])
        return codes

    def _statistics(self) -> Statistics:
        live = len(self._by_plies)
        reachable, captures = int(self._reachable.sum()), int(self._captures.sum())
        tries = int((self._reachable - self._captures)[live:].sum())
        by_plies = self._by_plies.sum(axis=0).tolist()  # of the non-terminal positions
        by_plies[1] -= int(self._captures[:live].sum())
        wins, losses = sum(by_plies[1::2]), sum(by_plies[::2])
        draws = reachable - captures - tries - wins - losses
        # A start in a terminal pair is the only reachable position.
        opening = decode_value(self._start_code or (WIN_IN_1 if captures else ALREADY_LOST))
        histogram = {ply: number for ply, number in enumerate(by_plies) if number}
        return {
            "reachable": reachable,
            "wins": wins + captures,
            "losses": losses + tries,
            "draws": draws,
            "longest": max([min(captures, 1), *histogram]),
            "start": {"outcome": opening.outcome, "plies": opening.plies},
            "terminal": {"wins": captures, "losses": tries},
            "non_terminal": {
                "positions": wins + losses + draws,
                "wins": wins,
                "losses": losses,
                "draws": draws,
            },
            "by_plies": {str(ply): number for ply, number in histogram.items()},
        }


def _count(words: Ints) -> int:
    return int(np.bitwise_count(words.view(np.uint64)).sum(dtype=np.int64))
