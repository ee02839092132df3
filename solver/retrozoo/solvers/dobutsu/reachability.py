"""Finding the positions reachable from the start, by pushing them along the edges to a fixpoint.

This is a ply in reverse: `reached[target] |= make_move(expanding[source])` for every edge, where
`expanding` holds the reached positions, flipped, except those in which the lion can be captured. A
*pass* updates every live pair once, and only follows edges from cells that grew recently.

Each task writes to one lion pair only. It may read another pair while that is growing. That does no
harm, because a cell that has grown is pushed again in the next pass.
"""

import time
from itertools import count, takewhile

import numpy as np

from retrozoo.core.types import Bytes, Ints
from retrozoo.games.dobutsu.index import LANES
from retrozoo.jit.compile import kernel
from retrozoo.jit.simd import QUAD, aligned_zeros, any_lane, load_quad, or_quad, store_quad
from retrozoo.runtime.jobs import Job
from retrozoo.solvers.checkpoint import CheckpointLog
from retrozoo.solvers.dobutsu.canonical import canonicalize
from retrozoo.solvers.dobutsu.graph import (
    Edges,
    Graph,
    child_cell,
    lion_captures,
    parent_cell,
    prefetch_target,
    select_by_source,
)
from retrozoo.solvers.dobutsu.layout import decode_operation, flip_sides, is_simple, make_move

REACHED = -1  # the log's step for the result; steps -2, -3, ... are intermediate saves

_SAVE_SECONDS = 120
_EXPECTED_PASSES = 20  # for the progress bar only
_SPARSE_SHARE = 0.5  # select edges first if less than this share of a pair's cells has grown
_LAST_TWO = 0b11  # a mask of the last two passes


class Reachability:
    """The search. It leaves each span's reachable positions in the log, in the table's order."""

    def __init__(self, graph: Graph, start: int, log: CheckpointLog, job: Job) -> None:
        self._graph, self._log, self._job = graph, log, job
        self._start = start
        shape = len(graph.live_pairs), graph.cells.locations.size
        self._reached = aligned_zeros(*shape, QUAD)
        self._expanding = aligned_zeros(*shape, QUAD)  # flipped, and without lion captures
        self._grown = np.zeros(shape, np.uint8)  # a bit for each of a cell's last two passes
        self._recent = [0] * shape[0]  # how many of a pair's cells have such a bit
        self._is_new = True  # no pass has yet seen the positions that it starts from

    def run(self) -> None:
        graph, job = self._graph, self._job
        # Play spreads as the lions advance, and sweeping the pairs in that order saves passes.
        outwards = sorted(graph.live_pairs, key=graph.geometry.advance)
        saves = sum(1 for _ in takewhile(self._restore, count(1)))
        job.run(lambda pair: self._add_start(pair, self._reached[pair]), graph.live_pairs)
        saved = time.monotonic()
        for passes in count(1):
            if not any(job.run(self._update_pair, outwards)):
                break
            self._is_new = False
            job.report(passes / max(_EXPECTED_PASSES, passes + 1))
            if time.monotonic() - saved > _SAVE_SECONDS:
                saves, saved = saves + 1, time.monotonic()
                for pair in graph.live_pairs:
                    self._log.put((REACHED - saves, pair), self._reached[pair].ravel())
        job.run(self._finish, range(len(graph.spans)))

    def _restore(self, save: int) -> bool:
        """Add the positions from one save of an earlier run. Return False if there is none."""
        pairs = [pair for pair in self._graph.live_pairs if (REACHED - save, pair) in self._log]
        for pair in pairs:
            self._reached[pair] |= self._log.get((REACHED - save, pair)).reshape(-1, QUAD)
        return bool(pairs)

    def _add_start(self, pair: int, reached: Ints) -> None:
        word, lane = divmod(self._start, LANES)
        if pair == word // self._graph.scheme.placements:
            is_start = self._graph.cells.placements == word % self._graph.scheme.placements
            reached[is_start] |= np.int64(1) << lane

    def _update_pair(self, pair: int) -> bool:
        """Push new positions into one live pair, and return whether it grew."""
        graph, grown = self._graph, self._grown[pair]
        touched = np.full(grown.size, self._is_new, np.uint8)  # the cells that may have more now
        for source in self._graph.sources[pair]:
            if self._recent[source] >= _SPARSE_SHARE * grown.size:
                self._push_all(source, pair, self._reached[pair])
                touched[:] = 1
            elif self._recent[source]:
                for span in graph.spans[source]:
                    marks = self._grown[source, span.cells]
                    edges = select_by_source(graph.edges(span), marks, pair)
                    push(edges, pair, self._expanding[source, span.cells], self._reached[pair])
                    _mark_targets(edges, touched)
        growth = 0
        for span in graph.spans[pair]:
            at, locations = (pair, span.cells), graph.cells.locations[span.cells]
            arrays = self._reached[at], self._expanding[at], self._grown[at], touched[span.cells]
            growth += update_expanding(*arrays, locations, graph.attacks[pair], graph.swaps(span))
        self._recent[pair] = int(np.count_nonzero(grown))
        return growth > 0

    def _push_all(self, source: int, pair: int, reached: Ints) -> None:
        for span in self._graph.spans[source]:
            push(self._graph.edges(span), pair, self._expanding[source, span.cells], reached)

    def _finish(self, pair: int) -> None:
        """Log a pair's result. A terminal pair has no moves, so it is computed only now, once."""
        if pair in self._graph.live_pairs:
            reached = self._reached[pair]
        else:
            self._add_start(pair, reached := aligned_zeros(self._graph.cells.locations.size, QUAD))
            for source in self._graph.sources[pair]:
                self._push_all(source, pair, reached)
        for span, words in canonicalize(self._graph, pair, reached):
            self._log.put((REACHED, span.number), words)


@kernel
def push(edges: Edges, pair: int, expanding: Ints, reached: Ints) -> None:
    """Add to `reached` the positions in one pair that a span's positions have a move to."""
    start = 0
    for run in edges.runs:
        ends, start = edges.ends[start : run.stop], run.stop
        if run.pair != pair:
            continue
        move = decode_operation(run.operation)
        before, after = expanding[run.block :], reached[run.segment :]
        if is_simple(move):
            for number, edge in enumerate(ends):
                prefetch_target(after, ends, number)
                found = (load_quad(before, parent_cell(edge)) & move.stays) << move.shift
                or_quad(after, child_cell(edge), found)
        else:
            for number, edge in enumerate(ends):
                prefetch_target(after, ends, number)
                found = make_move(move, load_quad(before, parent_cell(edge)))
                or_quad(after, child_cell(edge), found)


@kernel
def _mark_targets(edges: Edges, touched: Bytes) -> None:
    start = 0
    for run in edges.runs:
        own = touched[run.segment :]
        for edge in edges.ends[start : run.stop]:
            own[child_cell(edge)] = 1
        start = run.stop


@kernel
def update_expanding(
    reached: Ints,
    expanding: Ints,
    grown: Bytes,
    touched: Bytes,
    locations: Ints,
    attacks: Ints,
    swaps: Bytes,
) -> int:
    """Recompute `expanding` for a span's touched cells, and return how many of them grew."""
    growth = 0
    for cell in range(swaps.size):
        grown[cell] = grown[cell] << 1 & _LAST_TWO
    for cell in range(swaps.size):
        if touched[cell]:
            in_play = load_quad(reached, cell) & ~lion_captures(attacks, locations[cell])
            quad = flip_sides(in_play, swaps[cell])
            has_grown = any_lane(quad ^ load_quad(expanding, cell))
            store_quad(expanding, cell, quad)
            grown[cell] |= has_grown
            growth += has_grown
    return growth
