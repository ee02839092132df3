"""Picking out the edges that have a marked cell at one end.

Once few cells change, testing a byte for each edge is much cheaper than following it. The edges
that are chosen keep their runs, so they are followed by the same kernels as all the others.
"""

from typing import Any

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.games.dobutsu.solver.edges import AHEAD, EVERY_PAIR, Edges, source_of, target_of
from retrozoo.retrograde.jit import inline, kernel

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
