"""The tail's edges, listed by the cell that they leave and by the one that they enter.

Cells are numbered here through all the live pairs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.games.dobutsu.solver.cells import Span
from retrozoo.games.dobutsu.solver.edges import EVERY_PAIR, Edges, source_of, target_of
from retrozoo.games.dobutsu.solver.graph import Graph
from retrozoo.games.dobutsu.solver.lanes import OPERATION_BITS
from retrozoo.retrograde.jit import kernel
from retrozoo.retrograde.job import Job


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
