"""Turning a finished Dōbutsu solve into the table's datasets and statistics, a span at a time.

A span's codes start as draws. Each ply's frontier is read from the checkpoint log and writes that
ply's code over its positions. Finally the non-canonical encodings are erased.

The first 29 plies settle six sevenths of all frontier words. A short solve needs no checkpoint, so
it keeps their distances in four bit planes instead (151 MB against 440 MB). Call a position's *age*
the number of even plies that it stayed open through. It wins in 2 * age - 1 plies or loses in 2 *
age, and `lost` says which. The planes hold the age in a Gray code, in which counting up changes one
bit. So each even ply toggles the open positions in just one plane.
"""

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
from retrozoo.jit import simd
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import ALL, WORDS
from retrozoo.solvers.checkpoint import CheckpointLog
from retrozoo.solvers.dobutsu.canonical import canonical_lanes, capturing_lanes
from retrozoo.solvers.dobutsu.cost import PLANES
from retrozoo.solvers.dobutsu.graph import Graph
from retrozoo.solvers.dobutsu.layout import Span, flip_sides
from retrozoo.solvers.dobutsu.reachability import REACHED
from retrozoo.solvers.dobutsu.sweep import Bitsets, Buffers, open_lanes, settled_by
from retrozoo.solvers.frontier import Frontiers, decode_entry, join_frontiers
from retrozoo.storage.format import REACHABLE, VALUES, Statistics
from retrozoo.storage.writer import Dataset, Solution

_MAX_AGE = 2**PLANES - 1  # the age of a position that outlasts the planes
EARLY_PLIES = 2 * _MAX_AGE - 1
assert PLANES == 4  # `_decode_planes` is unrolled for four


class Planes:
    """The ages of the positions that the first EARLY_PLIES plies settle, one bitset per bit."""

    def __init__(self, sets: Bitsets) -> None:
        self._lost = sets.lost
        self._planes = [simd.aligned_zeros(*sets.lost.shape) for _ in range(PLANES)]
        self.plies = 0  # how many it has recorded

    def settle(
        self, ply: int, span: Span, swaps: Bytes, own: Bitsets, work: Buffers, changed: Bytes
    ) -> int:
        """Apply an early ply to a span's bitsets and planes. Mark and count the changed cells."""
        age, self.plies = ply // 2 + 1, ply + 1
        plane = self._planes[(age & -age).bit_length() - 1][span.pair, span.cells]
        return _settle(swaps, own, ply, work, plane, changed)

    def write_codes(self, span: Span, placements: Ints, reachable: Ints, codes: Bytes) -> Ints:
        """Write a span's codes for the early plies, with draws for all other positions.

        Return the number of reachable positions that each of those plies settled.
        """
        sets = tuple(each[span.pair, span.cells].ravel() for each in (self._lost, *self._planes))
        counts = np.zeros(2 * _MAX_AGE + 2, np.int64)  # by plies + 1
        _decode_planes(sets, (self.plies + 1) // 2, placements, reachable, codes, counts)
        return counts[1 : self.plies + 1]


@kernel
def _settle(
    swaps: Bytes, own: Bitsets, ply: int, work: Buffers, plane: Ints, changed: Bytes
) -> int:
    updated, cells = own.not_won if wins_in(ply) else own.lost, 0
    for cell in range(swaps.size):
        reaching = flip_sides(simd.load_quad(work.has_move_into, cell), swaps[cell])
        settled = settled_by(own, cell, reaching, ply) & ALL * work.dirty[cell]
        simd.store_quad(work.has_move_into, cell, 0)
        simd.xor_quad(updated, cell, settled)
        work.dirty[cell], changed[cell] = 0, simd.any_lane(settled)
        cells += changed[cell]
        if not wins_in(ply):
            simd.xor_quad(plane, cell, open_lanes(own, cell))
    return cells


@kernel
def _decode_planes(
    sets: tuple[Ints, ...],
    max_age: int,
    placements: Ints,
    reachable: Ints,
    codes: Bytes,
    counts: Ints,
) -> None:
    """Write the codes of 64 positions at a time, from `lost` and the four planes in `sets`.

    Each bit of the age is the xor of the Gray code's bits from there up. With `lost` as one more
    bit below them, they form the number plies + 1, which is added bit by bit to the code of -1
    plies. A position of `max_age` is still open, and is a draw unless a later frontier has it.
    """
    for word, placement in enumerate(placements):
        eights = sets[4][word]
        fours = eights ^ sets[3][word]
        twos = fours ^ sets[2][word]
        bits = sets[0][word], twos ^ sets[1][word], twos, fours, eights
        still_open, at = _lanes_equal(bits, 2 * max_age, 1), np.uint64(placement * LANES)
        simd.fill_lanes(codes, at, ALL, code_of(-1))
        for bit in range(PLANES + 1):
            simd.add_to_lanes(codes, at, bits[bit], 1 << bit)
        simd.fill_lanes(codes, at, still_open, DRAWN)
        counted = reachable[np.uint64(placement)] & ~still_open
        if counted:
            for number in range(2 * _MAX_AGE + 2):
                counts[number] += simd.popcount(counted & _lanes_equal(bits, number, 0))


@inline
def _lanes_equal(bits: tuple[int, ...], number: int, lowest: int) -> int:
    """Return the lanes in which the bit-sliced `bits` equal `number`, from bit `lowest` up."""
    lanes = ALL
    for bit in range(lowest, PLANES + 1):
        lanes &= bits[bit] ^ (number >> bit & 1) - 1
    return lanes


_TILES_AT_ONCE = 32  # their codes stay in the cache while each ply writes to them


@kernel
def _write_frontiers(
    frontiers: Frontiers, ply: int, placements: Ints, reachable: Ints, codes: Bytes, counts: Ints
) -> None:
    """Write the codes of consecutive plies from `ply` on, a few tiles at a time."""
    entries, cursors, ends = frontiers
    for first in range(0, -(-placements.size // WORDS), _TILES_AT_ONCE):
        for number, at in enumerate(cursors):
            context, total = (placements, reachable, codes, code_of(ply + number)), 0
            while at < ends[number] and entries[at] < first + _TILES_AT_ONCE:
                at, count = decode_entry(entries, at, _write_word, context)
                total += count
            cursors[number] = at
            counts[ply + number] += total


@inline
def _write_word(context: tuple[Ints, Ints, Bytes, int], word: int, lanes: int) -> int:
    """Write one code to some lanes of a word, and return how many of them are reachable."""
    placements, reachable, codes, code = context
    placement = np.uint64(placements[np.uint64(word)])
    simd.fill_lanes(codes, placement * np.uint64(LANES), lanes, code)
    return int(simd.popcount(lanes & reachable[placement]))


@kernel
def _erase_non_canonical(canonical: Ints, codes: Bytes) -> None:
    for placement, lanes in enumerate(canonical):
        if ~lanes:
            simd.fill_lanes(codes, placement * LANES, ~lanes, NO_POSITION)


class TableOutput:
    """Produces the datasets on demand. The statistics are complete once all have been read."""

    def __init__(
        self, graph: Graph, log: CheckpointLog, planes: Planes | None, plies: int, start: int
    ) -> None:
        self._graph, self._log, self._planes, self._start = graph, log, planes, start
        spans = [span for spans in graph.spans for span in spans]
        self._spans = {self._first_word(span): span for span in spans}
        self._reachable, self._captures = np.zeros((2, len(spans)), np.int64)
        self._by_plies = np.zeros((len(graph.live_spans), plies), np.int64)
        self._start_code: int | None = None

    def solution(self) -> Solution:
        scheme, firsts = self._graph.scheme, np.array(list(self._spans))
        live, every = (
            pairs * scheme.placements for pairs in (scheme.live_pairs, len(scheme.lions))
        )
        datasets = {
            VALUES: Dataset(live * LANES, self._values, firsts[firsts < live] * LANES),
            REACHABLE: Dataset(every * LANES // 8, self._bits, firsts * LANES // 8),
        }
        return Solution(datasets, self._statistics)

    def _first_word(self, span: Span) -> int:
        return int(span.pair * self._graph.scheme.placements + span.placements.start)

    def _bits(self, start: int, _: int) -> Bytes:
        span = self._spans[start * 8 // LANES]
        words = self._log.get((REACHED, span.number))
        self._reachable[span.number] = _count_bits(words)
        self._captures[span.number] = _count_bits(words & capturing_lanes(self._graph, span))
        return words.astype("<i8", copy=False).view(np.uint8)

    def _values(self, start: int, stop: int) -> Bytes:
        span = self._spans[start // LANES]
        codes = self._span_codes(span)
        if start <= self._start < stop:
            self._start_code = int(codes[self._start - start])
        return codes

    def _span_codes(self, span: Span) -> Bytes:
        """Return a span's codes, and count its reachable positions by distance."""
        planes, counts = self._planes, self._by_plies[span.number]
        # Words with NO_PLACEMENT are written to one spare placement at the end.
        reachable = np.append(self._log.get((REACHED, span.number)), 0)
        placements = self._graph.cells.placements[span.cells].ravel() - span.placements.start
        placements = np.minimum(placements, reachable.size - 1)
        codes, first = np.empty(reachable.size * LANES, np.uint8), planes.plies if planes else 0
        if planes:
            counts[:first] = planes.write_codes(span, placements, reachable, codes)
        else:
            codes.fill(DRAWN)
        batch, size = [], 0
        for ply in range(first, counts.size):  # in batches, to bound the frontiers' memory
            batch.append(frontier := self._log.get((ply, span.number)))
            size += frontier.nbytes
            if size >= codes.size // 3 or ply == counts.size - 1:
                _write_frontiers(join_frontiers(batch), first, placements, reachable, codes, counts)
                batch, size, first = [], 0, ply + 1
        _erase_non_canonical(canonical_lanes(self._graph, span), codes)
        return codes[:-LANES]

    def _statistics(self) -> Statistics:
        live = len(self._by_plies)
        reachable, captures = int(self._reachable.sum()), int(self._captures.sum())
        tries = int((self._reachable - self._captures)[live:].sum())
        by_plies = self._by_plies.sum(axis=0).tolist()  # of the non-terminal positions
        by_plies[1] -= int(self._captures[:live].sum())
        wins, losses = sum(by_plies[1::2]), sum(by_plies[::2])
        draws = reachable - captures - tries - wins - losses
        # A start in a terminal pair is the only reachable position.
        start_value = decode_value(self._start_code or (WIN_IN_1 if captures else ALREADY_LOST))
        histogram = {ply: number for ply, number in enumerate(by_plies) if number}
        return {
            "reachable": reachable,
            "wins": wins + captures,
            "losses": losses + tries,
            "draws": draws,
            "longest": max([min(captures, 1), *histogram]),
            "start": {"outcome": start_value.outcome, "plies": start_value.plies},
            "terminal": {"wins": captures, "losses": tries},
            "non_terminal": {
                "positions": wins + losses + draws,
                "wins": wins,
                "losses": losses,
                "draws": draws,
            },
            "by_plies": {str(ply): number for ply, number in histogram.items()},
        }


def _count_bits(words: Ints) -> int:
    return int(np.bitwise_count(words.view(np.uint64)).sum(dtype=np.int64))
