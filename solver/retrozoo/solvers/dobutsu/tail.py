"""The long tail: the many late plies that each settle few positions.

Only a position with a move to one that has just been settled can be settled next. So a ply looks
at the cells that are *due*, and then makes due the neighbours of those that it changed. It never
reads the other edges.

The tail's edges, listed by the cell that they leave and by the one that they enter.

Cells are numbered here through all the live pairs.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.metrics import wins_in
from retrozoo.core.types import Ints
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import (
    MARKS,
    QUAD,
    Quad,
    flip_in_quad,
    has_lanes,
    load_quad,
    prefetch,
    prefetch_quad,
    store_quad,
)
from retrozoo.runtime.jobs import Job
from retrozoo.solvers.dobutsu.graph import EVERY_PAIR, Edges, Graph, source_of, target_of
from retrozoo.solvers.dobutsu.layout import OPERATION_BITS, Span, backwards_unbranched, turn
from retrozoo.solvers.dobutsu.sweep import Ledger, settled_by
from retrozoo.solvers.frontier import ENTRY_HEADER


class Neighbours(NamedTuple):
    """A cell's edges are those from `starts[cell]` to `starts[cell + 1]`. One more is a spare."""

    starts: NDArray[np.uint32]
    others: NDArray[np.uint32]  # the cell at the other end
    codes: NDArray[np.uint16]  # the source's twins << OPERATION_BITS | operation


def bytes_to_list(cells: int, edges: int) -> int | None:
    """The size of both lists, or None if their numbers would not fit in 32 bits."""
    return 2 * (4 * (cells + 1) + 6 * (edges + 1)) if max(cells, edges) + 1 < 2**32 else None


def first_cell(graph: Graph, span: Span) -> int:
    return int(span.pair * graph.cells.places.size + span.cells.start)


def list_neighbours(graph: Graph, job: Job) -> tuple[Neighbours, Neighbours]:
    """The edges that leave each cell, and those that enter it. A task writes one pair's part."""
    cells, edges, pair_size = graph.live_cells + 1, graph.count_edges() + 1, graph.cells.places.size
    leaving, entering = (
        Neighbours(*map(np.zeros, (cells, edges, edges), (np.uint32, np.uint32, np.uint16)))
        for _ in range(2)
    )

    def sort(source: int, into: int, placing: bool, lists: Neighbours) -> None:
        for span in graph.spans[source]:
            _sort(graph.edges(span), first_cell(graph, span), pair_size, into, placing, lists)

    def sort_both(pair: int, placing: bool) -> None:
        sort(pair, EVERY_PAIR, placing, leaving)
        for source in graph.sources[pair]:
            sort(source, pair, placing, entering)

    job.run(lambda pair: sort_both(pair, placing=False), graph.live_pairs)
    for starts in (leaving.starts, entering.starts):  # the counts become cursors
        starts[1:] = np.cumsum(starts[:-1], dtype=np.uint32)
    job.run(lambda pair: sort_both(pair, placing=True), graph.live_pairs)
    return leaving, entering


@kernel
def _sort(
    edges: Edges, first: int, pair_size: int, into: int, placing: bool, lists: Neighbours
) -> None:
    """A pass of a counting sort: of a span's edges into one pair by target, or of all by source.

    A cell's cursor is `starts[cell + 1]`, so placing its edges leaves there the next cell's start.
    """
    start, by_source = 0, into == EVERY_PAIR
    for run in edges.runs:
        ends, start = edges.ends[start : run.stop], run.stop
        page = run.pair * pair_size + run.page
        if run.pair == into or (by_source and page < lists.starts.size - 1):
            block, twins = np.uint64(first + run.block), edges.twins[run.block :]
            for edge in ends:
                source, target = block + source_of(edge), np.uint64(page) + target_of(edge)
                cursor = (source if by_source else target) + np.uint64(1)
                at = lists.starts[cursor]
                lists.starts[cursor] += 1
                if placing:
                    lists.others[at] = target if by_source else source
                    lists.codes[at] = twins[source_of(edge)] << OPERATION_BITS | run.operation


_AHEAD = 4  # cells between the stages of a fetch
_USUAL_EDGES = 8  # so many of a cell's neighbours are fetched ahead


class _State(NamedTuple):
    ledger: Ledger
    leaving: Neighbours
    entering: Neighbours
    due: NDArray[np.bool_]  # [ply % 2, cell], with a spare cell


class Tail:
    """It takes over at `ply`, when every cell is due."""

    def __init__(self, graph: Graph, ledger: Ledger, ply: int, job: Job) -> None:
        due = np.zeros((2, graph.live_cells + 1), bool)
        due[ply % 2] = True
        self._graph, self._state = graph, _State(ledger, *list_neighbours(graph, job), due)

    def settle(self, ply: int, span: Span, settled: Ints, frontier: Ints) -> tuple[int, int]:
        """Run a ply on a span. Returns how many cells it changed, and the size of its `frontier`.

        `settled` is room for a quad a cell.
        """
        first = first_cell(self._graph, span)
        cells = first + self._state.due[ply % 2, first : first + span.size].nonzero()[0]
        return _settle(self._state, ply, first, cells.view(np.uint64), settled, frontier)


@kernel
def _settle(
    state: _State, ply: int, first: int, cells: Ints, settled: Ints, frontier: Ints
) -> tuple[int, int]:
    changed = cells[: _pull(state, ply, cells, settled)]
    _pass_on(state, ply, changed, settled)
    return changed.size, _list_news(first, changed, settled, frontier)


@inline
def _pull(state: _State, ply: int, cells: Ints, settled: Ints) -> int:
    """Settle what can be. The cells that change move to the front, and their number is returned."""
    ledger, leaving, changed = state.ledger, state.leaving, 0
    targets, flipped = (ledger.lost, ledger.unwon) if wins_in(ply) else (ledger.unwon, ledger.lost)
    for number, cell in enumerate(cells):
        near = _fetch_ahead(leaving, cells, number, targets)
        prefetch_quad(ledger.unwon, near)
        if not wins_in(ply):
            prefetch_quad(ledger.lost, near)
        found, code = load_quad(flipped, cell) & 0, 0
        for edge in range(leaving.starts[cell], leaving.starts[1:][cell]):
            code = int(leaving.codes[np.uint64(edge)])
            found |= _backwards(code, load_quad(targets, leaving.others[np.uint64(edge)]))
        lanes = settled_by(ledger, cell, turn(found, code >> OPERATION_BITS), ply)
        flip_in_quad(flipped, cell, lanes)
        store_quad(settled, changed, lanes)
        state.due[ply % 2, cell], cells[np.uint64(changed)] = False, cell
        changed += has_lanes(lanes)
    return changed


@inline
def _pass_on(state: _State, ply: int, cells: Ints, settled: Ints) -> None:
    """Make due the cells in which an open position has a move to one that is now settled.

    Such a position cannot have been lost, so `unwon` alone says that it is open. Other tasks may be
    taking wins out of that meanwhile, and missing one only leaves a cell due for nothing.
    """
    entering, unwon, due = state.entering, state.ledger.unwon, state.due[1 - ply % 2]
    for number, cell in enumerate(cells):
        _fetch_ahead(entering, cells, number, unwon)
        for edge in range(entering.starts[cell], entering.starts[1:][cell]):
            source, code = entering.others[np.uint64(edge)], entering.codes[np.uint64(edge)]
            before = turn(_backwards(code, load_quad(settled, number)), code >> OPERATION_BITS)
            is_due = has_lanes(before & load_quad(unwon, source))
            due[np.uint64(source if is_due else due.size - 1)] = True  # the spare saves a branch


@inline
def _backwards(code: Any, after: Quad) -> Quad:
    return backwards_unbranched(code & (1 << OPERATION_BITS) - 1, after)


@inline
def _list_news(first: int, cells: Ints, settled: Ints, frontier: Ints) -> int:
    """News from a list of cells. So few share a tile that whole tiles are not worth filling."""
    size = heading = 0
    for number, cell in enumerate(cells):
        tile, at = divmod(int(np.int64(cell)) - first, MARKS)
        if not size or frontier[heading] != tile:
            heading, size = size, size + ENTRY_HEADER
            frontier[heading], frontier[heading + 1] = tile, 0
        for word in range(QUAD):
            is_news = settled[number, word] != 0
            frontier[np.uint64(size)] = settled[number, word]
            frontier[np.uint64(heading + 1)] |= is_news << QUAD * at + word
            size += is_news
    return size


@inline
def _fetch_ahead(lists: Neighbours, cells: Ints, number: int, quads: Ints) -> Any:
    """A cell costs three cache misses in a row. Start each of them for a cell further on.

    Returns the nearest of those cells.
    """
    prefetch(lists.starts, _later(cells, number + 3 * _AHEAD))
    start = lists.starts[_later(cells, number + 2 * _AHEAD)]
    prefetch(lists.others, start)
    prefetch(lists.codes, start)
    near = _later(cells, number + _AHEAD)
    start, stop = np.int64(lists.starts[near]), np.int64(lists.starts[1:][near])
    for edge in range(_USUAL_EDGES):
        prefetch_quad(quads, lists.others[np.uint64(min(start + edge, stop))])
    return near


@inline
def _later(cells: Ints, number: int) -> Any:
    return cells[np.uint64(min(number, cells.size - 1))]
