"""The distances of the early plies, as four more sets in place of their news.

Those plies have six sevenths of the news, which a short solve has no need to keep for a restart.
Call a position's *age* the number of plies of losses that it outlasted. It wins in 2 * age - 1
plies, or loses in 2 * age, and `lost` says which. The planes hold the age in a Gray code, where
counting up flips one bit. So each ply of losses flips the open positions in just one plane.

From what the plies have left in the planes and the journal, to the codes of a span.

A solved table: its two datasets, a span at a time, and their statistics.
"""

from collections.abc import Iterator

import numpy as np

from retrozoo.core.metrics import (
    ALREADY_LOST,
    DRAWN,
    NO_POSITION,
    WIN_IN_1,
    code_of,
    decode_value,
    wins_in,
)
from retrozoo.core.types import Bytes, Ints
from retrozoo.games.dobutsu.index import LANES
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import (
    ALL,
    WORDS,
    add_to_lanes,
    count_word,
    flip_in_quad,
    has_lanes,
    load_quad,
    lowest_lane,
    paint_lanes,
    store_quad,
    zeroed,
)
from retrozoo.solvers.checkpoint import CheckpointLog
from retrozoo.solvers.dobutsu.canonical import capturing_lanes, smallest_lanes
from retrozoo.solvers.dobutsu.cost import PLANES
from retrozoo.solvers.dobutsu.graph import Graph
from retrozoo.solvers.dobutsu.layout import Span, turn
from retrozoo.solvers.dobutsu.reachability import REACHED
from retrozoo.solvers.dobutsu.sweep import Ledger, open_lanes, settled_by
from retrozoo.solvers.frontier import ENTRY_HEADER
from retrozoo.storage.format import REACHABLE, VALUES, Statistics
from retrozoo.storage.writer import Dataset, Solution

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


_TILES_AT_ONCE = 32  # their codes stay in the cache while one ply after another is painted


def paint(
    graph: Graph,
    span: Span,
    planes: Planes | None,
    log: CheckpointLog,
    reachable: Ints,
    counts: Ints,
) -> Bytes:
    """Begin with draws, paint each ply over them, and blank the larger spellings.

    `counts` has a place for each ply, and gets the number of `reachable` positions that it settled.
    """
    reachable = np.append(reachable, 0)  # with a last word, on which the copies are painted
    placements = graph.cells.placements[span.cells].ravel() - span.placements.start
    placements = np.minimum(placements, reachable.size - 1)
    codes, ply = np.empty(reachable.size * LANES, np.uint8), planes.plies if planes else 0
    if planes:
        counts[:ply] = planes.paint(span, placements, reachable, codes)
    else:
        codes.fill(DRAWN)
    for pile in _piles(log, span, range(ply, counts.size), codes.size // 3):
        bounds = np.cumsum([0, *map(len, pile)])
        cursors, frontier = bounds[:-1].copy(), np.concatenate(pile)
        _paint_news(frontier, cursors, bounds[1:], ply, placements, reachable, codes, counts)
        ply += len(pile)
    _blank(smallest_lanes(graph, span), codes)
    return codes[:-LANES]


def _piles(log: CheckpointLog, span: Span, plies: range, enough: int) -> Iterator[list[Ints]]:
    """The news of each ply, gathered until it has `enough` bytes."""
    pile, size = [], 0
    for ply in plies:
        pile.append(frontier := log.recall((ply, span.number)))
        size += frontier.nbytes
        if size >= enough or ply == plies[-1]:
            yield pile
            pile, size = [], 0


@kernel
def _paint_news(
    frontier: Ints,
    cursors: Ints,
    ends: Ints,
    first_ply: int,
    placements: Ints,
    reachable: Ints,
    codes: Bytes,
    counts: Ints,
) -> None:
    """Paint the news of several plies, each of which lies between its cursor and its end."""
    for start in range(0, placements.size, _TILES_AT_ONCE * WORDS):
        for number, at in enumerate(cursors):
            code, counted = code_of(first_ply + number), 0
            while at < ends[number] and frontier[at] * WORDS < start + _TILES_AT_ONCE * WORDS:
                first, words = frontier[at] * WORDS, frontier[at + 1]
                at += ENTRY_HEADER
                while words:
                    placement = np.uint64(placements[np.uint64(first + lowest_lane(words))])
                    lanes = frontier[np.uint64(at)]
                    paint_lanes(codes, placement * np.uint64(LANES), lanes, code)
                    counted += count_word(lanes & reachable[placement])
                    words &= words - 1
                    at += 1
            cursors[number] = at
            counts[first_ply + number] += counted


@kernel
def _blank(smallest: Ints, codes: Bytes) -> None:
    for placement, lanes in enumerate(smallest):
        if ~lanes:
            paint_lanes(codes, placement * LANES, ~lanes, NO_POSITION)


class Contents:
    """The counts are taken as the pieces are produced, so the statistics are ready only after."""

    def __init__(
        self, graph: Graph, log: CheckpointLog, planes: Planes | None, plies: int, start: int
    ) -> None:
        self._graph, self._journal, self._planes, self._start = graph, log, planes, start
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
