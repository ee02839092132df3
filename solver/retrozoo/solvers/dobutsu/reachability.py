"""Finding what the start can lead to, by pushing positions along the edges until nothing grows.

Each task writes to one lion pair alone. Reading another's frontier while it grows does no harm,
since what has grown is pushed again in the next sweep.

Picking out the edges that have a marked cell at one end.

Once few cells change, testing a byte for each edge is much cheaper than following it. The edges
that are chosen keep their runs, so they are followed by the same kernels as all the others.
"""

import time
from itertools import count, takewhile
from typing import Any

import numpy as np

from retrozoo.core.types import Bytes, Ints
from retrozoo.games.dobutsu.index import LANES
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import QUAD, add_to_quad, has_lanes, load_quad, store_quad, zeroed
from retrozoo.runtime.jobs import Job
from retrozoo.solvers.checkpoint import CheckpointLog
from retrozoo.solvers.dobutsu.canonical import as_stored
from retrozoo.solvers.dobutsu.graph import (
    AHEAD,
    EVERY_PAIR,
    Edges,
    Graph,
    fetch_ahead,
    lion_captures,
    source_of,
    target_of,
)
from retrozoo.solvers.dobutsu.layout import decode_operation, forwards, is_simple, turn

_GROUP = 8


def into_marked(edges: Edges, marks: Bytes) -> Edges:
    """The edges into the cells of live pairs that have a mark, [pair, cell]."""
    chosen = _room_for(edges)
    return chosen._replace(runs=chosen.runs[: _by_target(edges, marks, chosen)])


def from_marked(edges: Edges, marks: Bytes, pair: int = EVERY_PAIR) -> Edges:
    """The edges from a span's marked cells, into one pair or into any."""
    chosen = _room_for(edges)
    return chosen._replace(runs=chosen.runs[: _by_source(edges, marks, pair, chosen)])


def _room_for(edges: Edges) -> Edges:
    return Edges(
        np.empty(edges.ends.size + AHEAD, np.uint32), np.empty_like(edges.runs), edges.twins
    )


@kernel
def _by_target(edges: Edges, marks: Bytes, chosen: Edges) -> int:
    start = size = runs = 0
    for run in edges.runs:
        ends, start = edges.ends[start : run.stop], run.stop
        if run.pair < len(marks):
            stop = _copy_marked(ends, marks[run.pair, run.page :], True, chosen.ends, size)
            size, runs = stop, close_run(chosen, runs, run, size, stop)
    return runs


@kernel
def _by_source(edges: Edges, marks: Bytes, pair: int, chosen: Edges) -> int:
    start = size = runs = 0
    for run in edges.runs:
        ends, start = edges.ends[start : run.stop], run.stop
        if pair == EVERY_PAIR or run.pair == pair:
            stop = _copy_marked(ends, marks[run.block :], False, chosen.ends, size)
            size, runs = stop, close_run(chosen, runs, run, size, stop)
    return runs


@inline
def close_run(edges: Edges, runs: int, like: Any, start: int, stop: int) -> int:
    """Make a run of the edges from `start` to `stop`, if there are any. Returns the runs now."""
    edges.runs[runs] = like
    edges.runs[runs].stop = stop
    return runs + (stop > start)


@inline
def _copy_marked(ends: Ints, marks: Bytes, by_target: bool, chosen: Ints, size: int) -> int:
    """Append a run's marked edges to the first `size` of `chosen`, and give the new size.

    Marks are often rare, so one branch passes over a whole group of edges that has none. A branch
    on each edge would be mispredicted too often when they are not.
    """
    whole = ends.size - ends.size % _GROUP
    for first in range(0, whole, _GROUP):
        marked = 0
        for number in range(_GROUP):
            marked |= _mark_of(ends[np.uint64(first + number)], marks, by_target)
        if marked:
            for number in range(_GROUP):
                edge = ends[np.uint64(first + number)]
                chosen[np.uint64(size)] = edge
                size += _mark_of(edge, marks, by_target) != 0
    for edge in ends[whole:]:
        chosen[np.uint64(size)] = edge
        size += _mark_of(edge, marks, by_target) != 0
    return size


@inline
def _mark_of(edge: int, marks: Bytes, by_target: bool) -> int:
    return int(marks[target_of(edge) if by_target else source_of(edge)])


REACHED = -1  # the journal's step for the result. Those below it are for the way there.

_SECONDS_TO_SAVE = 120
_EXPECTED_SWEEPS = 20  # for the progress bar only
_FEW = 0.5  # when less than this share of a pair's cells has grown, picking out edges pays
_LAST_TWO = 0b11  # sweeps, as bits


class Reachability:
    """It leaves the reachable positions of each span in the journal, as the table stores them."""

    def __init__(self, graph: Graph, start: int, log: CheckpointLog, job: Job) -> None:
        self._graph, self._journal, self._job = graph, log, job
        self._start = start
        shape = len(graph.live_pairs), graph.cells.places.size
        self._reached = zeroed(*shape, QUAD)
        self._frontier = zeroed(*shape, QUAD)  # turned, and without the terminal positions
        self._grown = np.zeros(shape, np.uint8)  # a bit for each of a cell's last two sweeps
        self._recent = [0] * shape[0]  # how many of a pair's cells have such a bit
        self._is_new = True  # no sweep has yet seen the positions that it starts from

    def run(self) -> None:
        graph, job = self._graph, self._job
        # Play spreads as the lions advance, and sweeping the pairs in that order saves sweeps.
        outwards = sorted(graph.live_pairs, key=graph.geometry.advance)
        saves = sum(1 for _ in takewhile(self._take_up, count(1)))
        job.run(lambda pair: self._add_start(pair, self._reached[pair]), graph.live_pairs)
        saved = time.monotonic()
        for sweep in count(1):
            if not any(job.run(self._sweep, outwards)):
                break
            self._is_new = False
            job.report(sweep / max(_EXPECTED_SWEEPS, sweep + 1))
            if time.monotonic() - saved > _SECONDS_TO_SAVE:
                saves, saved = saves + 1, time.monotonic()
                for pair in graph.live_pairs:
                    self._journal.keep((REACHED - saves, pair), self._reached[pair].ravel())
        job.run(self._finish, range(len(graph.spans)))

    def _take_up(self, save: int) -> bool:
        """Add what an earlier run had reached by one of its saves, if it got so far."""
        pairs = [pair for pair in self._graph.live_pairs if (REACHED - save, pair) in self._journal]
        for pair in pairs:
            self._reached[pair] |= self._journal.recall((REACHED - save, pair)).reshape(-1, QUAD)
        return bool(pairs)

    def _add_start(self, pair: int, reached: Ints) -> None:
        word, lane = divmod(self._start, LANES)
        if pair == word // self._graph.layout.placements:
            is_start = self._graph.cells.placements == word % self._graph.layout.placements
            reached[is_start] |= np.int64(1) << lane

    def _sweep(self, pair: int) -> bool:
        """Bring a live pair up to date, and say whether it grew."""
        graph, grown = self._graph, self._grown[pair]
        touched = np.full(grown.size, self._is_new, np.uint8)  # the cells that may have more now
        for source in self._graph.sources[pair]:
            if self._recent[source] >= _FEW * grown.size:
                self._push_all(source, pair, self._reached[pair])
                touched[:] = 1
            elif self._recent[source]:
                for span in graph.spans[source]:
                    edges = from_marked(graph.edges(span), self._grown[source, span.cells], pair)
                    _push(edges, pair, self._frontier[source, span.cells], self._reached[pair])
                    _mark_targets(edges, touched)
        growth = 0
        for span in graph.spans[pair]:
            at, places = (pair, span.cells), graph.cells.places[span.cells]
            frontier = self._reached[at], self._frontier[at], self._grown[at], touched[span.cells]
            growth += _advance(*frontier, places, graph.attacks[pair], graph.twins(span))
        self._recent[pair] = int(np.count_nonzero(grown))
        return growth > 0

    def _push_all(self, source: int, pair: int, reached: Ints) -> None:
        for span in self._graph.spans[source]:
            _push(self._graph.edges(span), pair, self._frontier[source, span.cells], reached)

    def _finish(self, pair: int) -> None:
        """Nothing follows a terminal pair, so each is gathered just once, and needs no set."""
        if pair in self._graph.live_pairs:
            reached = self._reached[pair]
        else:
            self._add_start(pair, reached := zeroed(self._graph.cells.places.size, QUAD))
            for source in self._graph.sources[pair]:
                self._push_all(source, pair, reached)
        for span, words in as_stored(self._graph, pair, reached):
            self._journal.keep((REACHED, span.number), words)


@kernel
def _push(edges: Edges, pair: int, frontier: Ints, reached: Ints) -> None:
    """Mark the moves from a span's frontier into one pair."""
    start = 0
    for run in edges.runs:
        ends, start = edges.ends[start : run.stop], run.stop
        if run.pair != pair:
            continue
        move = decode_operation(run.operation)
        before, after = frontier[run.block :], reached[run.page :]
        if is_simple(move):
            for number, edge in enumerate(ends):
                fetch_ahead(after, ends, number)
                found = (load_quad(before, source_of(edge)) & move.stays) << move.shift
                add_to_quad(after, target_of(edge), found)
        else:
            for number, edge in enumerate(ends):
                fetch_ahead(after, ends, number)
                found = forwards(move, load_quad(before, source_of(edge)))
                add_to_quad(after, target_of(edge), found)


@kernel
def _mark_targets(edges: Edges, touched: Bytes) -> None:
    start = 0
    for run in edges.runs:
        own = touched[run.page :]
        for edge in edges.ends[start : run.stop]:
            own[target_of(edge)] = 1
        start = run.stop


@kernel
def _advance(
    reached: Ints,
    frontier: Ints,
    grown: Bytes,
    touched: Bytes,
    places: Ints,
    attacks: Ints,
    twins: Bytes,
) -> int:
    """Bring a span's frontier up to date, and return how many cells grew."""
    growth = 0
    for cell in range(twins.size):
        grown[cell] = grown[cell] << 1 & _LAST_TWO
    for cell in range(twins.size):
        if touched[cell]:
            going_on = load_quad(reached, cell) & ~lion_captures(attacks, places[cell])
            quad = turn(going_on, twins[cell])
            has_grown = has_lanes(quad ^ load_quad(frontier, cell))
            store_quad(frontier, cell, quad)
            grown[cell] |= has_grown
            growth += has_grown
    return growth
