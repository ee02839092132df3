"""The tail of a Dōbutsu solve: the many late plies that each settle few positions.

A position can be settled only if it has a move to one that the previous ply settled. So here the
edges that survive pruning are copied into adjacency lists, by source and by target. A ply pulls
along the outgoing edges of the *dirty* cells only, and then marks the predecessors of what it
settled as dirty for the next ply. The result is the same frontier that a sweep would give.

Cells are numbered here across all live pairs: pair * cells per pair + cell.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.metrics import wins_in
from retrozoo.core.types import Ints
from retrozoo.jit import simd
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import QUAD, TILE_QUADS, Quad
from retrozoo.runtime.jobs import Job
from retrozoo.solvers.dobutsu.graph import ANY_PAIR, Edges, Graph, child_cell, parent_cell
from retrozoo.solvers.dobutsu.layout import OPERATION_BITS, Span, flip_branchless, unmake_branchless
from retrozoo.solvers.dobutsu.sweep import FIRST_WORDS, Bitsets, Buffers, settled_by
from retrozoo.solvers.frontier import ENTRY_HEADER


class Adjacency(NamedTuple):
    """A cell's edges run from `starts[cell]` to `starts[cell + 1]`. One spare edge follows all."""

    starts: NDArray[np.uint32]
    others: NDArray[np.uint32]  # the cell at the other end
    operations: NDArray[np.uint16]  # the source's swaps << OPERATION_BITS | operation


def adjacency_bytes(cells: int, edges: int) -> int | None:
    """Return the size of both lists, or None if their indices would not fit in 32 bits."""
    return 2 * (4 * (cells + 1) + 6 * (edges + 1)) if max(cells, edges) + 1 < 2**32 else None


def first_cell(graph: Graph, span: Span) -> int:
    return int(span.pair * graph.cells.locations.size + span.cells.start)


def build_adjacency(graph: Graph, job: Job) -> tuple[Adjacency, Adjacency]:
    """Return each cell's outgoing and incoming edges. Each task writes one pair's part."""
    cells, edges = graph.live_cells + 1, graph.count_edges() + 1
    pair_size = graph.cells.locations.size
    outgoing, incoming = (
        Adjacency(*map(np.zeros, (cells, edges, edges), (np.uint32, np.uint32, np.uint16)))
        for _ in range(2)
    )

    def sort(source: int, into: int, scatter: bool, lists: Adjacency) -> None:
        for span in graph.spans[source]:
            first = first_cell(graph, span)
            _counting_sort(graph.edges(span), first, pair_size, into, scatter, lists)

    def sort_both(pair: int, scatter: bool) -> None:
        sort(pair, ANY_PAIR, scatter, outgoing)
        for source in graph.sources[pair]:
            sort(source, pair, scatter, incoming)

    job.run(lambda pair: sort_both(pair, scatter=False), graph.live_pairs)
    for starts in (outgoing.starts, incoming.starts):  # the counts become cursors
        starts[1:] = np.cumsum(starts[:-1], dtype=np.uint32)
    job.run(lambda pair: sort_both(pair, scatter=True), graph.live_pairs)
    return outgoing, incoming


@kernel
def _counting_sort(
    edges: Edges, first: int, pair_size: int, into: int, scatter: bool, lists: Adjacency
) -> None:
    """Count or `scatter` a span's edges: all by source, or those `into` one pair by target.

    A cell's cursor is `starts[cell + 1]`, so after scattering it holds the next cell's start.
    """
    start, by_source = 0, into == ANY_PAIR
    for run in edges.runs:
        ends, start = edges.ends[start : run.stop], run.stop
        segment = run.pair * pair_size + run.segment
        if run.pair == into or (by_source and segment < lists.starts.size - 1):
            block, swaps = np.uint64(first + run.block), edges.swaps[run.block :]
            for edge in ends:
                source, target = block + parent_cell(edge), np.uint64(segment) + child_cell(edge)
                cursor = (source if by_source else target) + np.uint64(1)
                at = lists.starts[cursor]
                lists.starts[cursor] += 1
                if scatter:
                    lists.others[at] = target if by_source else source
                    lists.operations[at] = (
                        swaps[parent_cell(edge)] << OPERATION_BITS | run.operation
                    )


_AHEAD = 4  # cells between the stages of prefetching
_PREFETCHED_EDGES = 8  # per cell


class _State(NamedTuple):
    sets: Bitsets
    outgoing: Adjacency
    incoming: Adjacency
    dirty: NDArray[np.bool_]  # [ply % 2, cell], with spare cells


class Tail:
    """Runs the plies from `ply` on. At that first ply, every cell is dirty."""

    def __init__(self, graph: Graph, sets: Bitsets, ply: int, job: Job) -> None:
        dirty = np.zeros((2, graph.live_cells + TILE_QUADS), bool)
        dirty[ply % 2] = True
        self._graph, self._state = graph, _State(sets, *build_adjacency(graph, job), dirty)

    def settle(self, ply: int, span: Span, work: Buffers) -> tuple[int, int]:
        """Run a ply on a span. Return the number of changed cells, and the size of the frontier."""
        first, cells = first_cell(self._graph, span), work.selected.ends
        return _settle(self._state, ply, first, span.size, cells, work.quads, work.frontier)


@kernel
def _settle(
    state: _State, ply: int, first: int, size: int, cells: Ints, settled: Ints, frontier: Ints
) -> tuple[int, int]:
    dirty = cells[: _list_dirty(state.dirty[ply % 2], first, first + size, cells)]
    changed = cells[: _pull(state, ply, dirty, settled)]
    _mark_predecessors(state, ply, changed, settled)
    return changed.size, _encode_frontier(first, changed, settled, frontier)


@inline
def _list_dirty(dirty: Any, start: int, stop: int, cells: Ints) -> int:
    count = 0
    for first in range(start, stop, TILE_QUADS):
        words = simd.marked_quads(dirty, first) & FIRST_WORDS
        while words:
            cells[np.uint64(count)] = cell = first + simd.lsb(words) // QUAD
            words &= words - 1
            count += cell < stop
    return count


@inline
def _pull(state: _State, ply: int, cells: Ints, settled: Ints) -> int:
    """Settle the dirty `cells`. Move those that change to the front, and return their number."""
    sets, outgoing, changed = state.sets, state.outgoing, 0
    targets, updated = (sets.lost, sets.not_won) if wins_in(ply) else (sets.not_won, sets.lost)
    for number, cell in enumerate(cells):
        near = _prefetch_cells(outgoing, cells, number, targets)
        simd.prefetch_quad(sets.not_won, near)
        if not wins_in(ply):
            simd.prefetch_quad(sets.lost, near)
        found, operation = simd.load_quad(updated, cell) & 0, 0
        for edge in range(outgoing.starts[cell], outgoing.starts[1:][cell]):
            operation = int(outgoing.operations[np.uint64(edge)])
            found |= _unmake(operation, simd.load_quad(targets, outgoing.others[np.uint64(edge)]))
        lanes = settled_by(sets, cell, flip_branchless(found, operation >> OPERATION_BITS), ply)
        simd.xor_quad(updated, cell, lanes)
        simd.store_quad(settled, changed, lanes)
        state.dirty[ply % 2, cell], cells[np.uint64(changed)] = False, cell
        changed += simd.any_lane(lanes)
    return changed


@inline
def _mark_predecessors(state: _State, ply: int, cells: Ints, settled: Ints) -> None:
    """Mark as dirty the cells in which an open position has a move to one just settled.

    Such a position cannot be lost yet, so `not_won` alone says that it is open. Other tasks may be
    removing wins from `not_won` meanwhile. Missing one of those only makes a cell needlessly dirty.
    """
    incoming, not_won, dirty = state.incoming, state.sets.not_won, state.dirty[1 - ply % 2]
    for number, cell in enumerate(cells):
        _prefetch_cells(incoming, cells, number, not_won)
        for edge in range(incoming.starts[cell], incoming.starts[1:][cell]):
            source = incoming.others[np.uint64(edge)]
            operation = incoming.operations[np.uint64(edge)]
            flipped = _unmake(operation, simd.load_quad(settled, number))
            before = flip_branchless(flipped, operation >> OPERATION_BITS)
            is_dirty = simd.any_lane(before & simd.load_quad(not_won, source))
            dirty[np.uint64(source if is_dirty else dirty.size - 1)] = True  # avoids a branch


@inline
def _unmake(operation: Any, after: Quad) -> Quad:
    return unmake_branchless(operation & (1 << OPERATION_BITS) - 1, after)


@inline
def _encode_frontier(first: int, cells: Ints, settled: Ints, frontier: Ints) -> int:
    """Encode a frontier cell by cell. So few share a tile that `append_entry` would be slower."""
    size = header = 0
    for number, cell in enumerate(cells):
        tile, at = divmod(int(np.int64(cell)) - first, TILE_QUADS)
        if not size or frontier[header] != tile:
            header, size = size, size + ENTRY_HEADER
            frontier[header], frontier[header + 1] = tile, 0
        for word in range(QUAD):
            is_set = settled[number, word] != 0
            frontier[np.uint64(size)] = settled[number, word]
            frontier[np.uint64(header + 1)] |= is_set << QUAD * at + word
            size += is_set
    return size


@inline
def _prefetch_cells(lists: Adjacency, cells: Ints, number: int, quads: Ints) -> Any:
    """Prefetch for upcoming cells, and return the nearest of them.

    A cell costs three dependent cache misses: its start, its edges, and the quads that they lead
    to. Each is started for a cell at a different distance ahead.
    """
    simd.prefetch(lists.starts, _cell_at(cells, number + 3 * _AHEAD))
    start = lists.starts[_cell_at(cells, number + 2 * _AHEAD)]
    simd.prefetch(lists.others, start)
    simd.prefetch(lists.operations, start)
    near = _cell_at(cells, number + _AHEAD)
    start, stop = np.int64(lists.starts[near]), np.int64(lists.starts[1:][near])
    for edge in range(_PREFETCHED_EDGES):
        simd.prefetch_quad(quads, lists.others[np.uint64(min(start + edge, stop))])
    return near


@inline
def _cell_at(cells: Ints, number: int) -> Any:
    return cells[np.uint64(min(number, cells.size - 1))]
