"""The long tail: the many late plies that each settle few positions.

Only a position with a move to one that has just been settled can be settled next. So a ply looks
at the cells that are *due*, and then makes due the neighbours of those that it changed. It never
reads the other edges.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Ints
from retrozoo.core.value_code import wins_in
from retrozoo.games.dobutsu.solver.cells import Span
from retrozoo.games.dobutsu.solver.graph import Graph
from retrozoo.games.dobutsu.solver.lanes import OPERATION_BITS, backwards_unbranched, turn
from retrozoo.games.dobutsu.solver.ledger import Ledger, settled_by
from retrozoo.games.dobutsu.solver.neighbours import Neighbours, first_cell, list_neighbours
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.news import HEADING
from retrozoo.retrograde.quads import (
    MARKS,
    QUAD,
    Quad,
    flip_in_quad,
    has_lanes,
    load_quad,
    prefetch_quad,
    store_quad,
)
from retrozoo.retrograde.tiles import prefetch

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

    def settle(self, ply: int, span: Span, settled: Ints, news: Ints) -> tuple[int, int]:
        """Run a ply on a span. Returns how many cells it changed, and the size of its `news`.

        `settled` is room for a quad a cell.
        """
        first = first_cell(self._graph, span)
        cells = first + self._state.due[ply % 2, first : first + span.size].nonzero()[0]
        return _settle(self._state, ply, first, cells.view(np.uint64), settled, news)


@kernel
def _settle(
    state: _State, ply: int, first: int, cells: Ints, settled: Ints, news: Ints
) -> tuple[int, int]:
    changed = cells[: _pull(state, ply, cells, settled)]
    _pass_on(state, ply, changed, settled)
    return changed.size, _list_news(first, changed, settled, news)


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
def _list_news(first: int, cells: Ints, settled: Ints, news: Ints) -> int:
    """News from a list of cells. So few share a tile that whole tiles are not worth filling."""
    size = heading = 0
    for number, cell in enumerate(cells):
        tile, at = divmod(int(np.int64(cell)) - first, MARKS)
        if not size or news[heading] != tile:
            heading, size = size, size + HEADING
            news[heading], news[heading + 1] = tile, 0
        for word in range(QUAD):
            is_news = settled[number, word] != 0
            news[np.uint64(size)] = settled[number, word]
            news[np.uint64(heading + 1)] |= is_news << QUAD * at + word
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
