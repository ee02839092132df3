"""Solving Dōbutsu: list the edges, push reachability along them, then pull values back.

The plies of a Dōbutsu solve: which way each one is run, and where its result is kept.

A span's news goes to the journal, under (ply, span), and a sweep is all that a solve needs to find
it. Two things make it quicker where there is memory for them: the `planes` take the place of the
early plies' news, and the `tail` that of the late plies' sweeps.
"""

import threading
from functools import partial

import numpy as np

from retrozoo.core.metrics import wins_in
from retrozoo.core.types import Bytes, Ints
from retrozoo.jit.simd import ALL, MARKS, QUAD, zeroed
from retrozoo.runtime.jobs import Job
from retrozoo.solvers.checkpoint import CheckpointLog, Scratch
from retrozoo.solvers.dobutsu import reachability
from retrozoo.solvers.dobutsu import sweep as last_moves
from retrozoo.solvers.dobutsu.cost import PLANE_BYTES, SHORT_SOLVE
from retrozoo.solvers.dobutsu.graph import BLOCK, Edges, Graph, trimmed
from retrozoo.solvers.dobutsu.layout import Span
from retrozoo.solvers.dobutsu.output import EARLY_PLIES, Contents, Planes
from retrozoo.solvers.dobutsu.reachability import REACHED, Reachability
from retrozoo.solvers.dobutsu.sweep import Ledger
from retrozoo.solvers.dobutsu.tail import Tail, bytes_to_list
from retrozoo.solvers.frontier import MAX_TILE_ENTRY
from retrozoo.solvers.retrograde import run_plies
from retrozoo.storage.writer import Solution
from retrozoo.tablebase.dobutsu import DobutsuTable

# Picking out edges pays once a ply has changed less than this share of the cells.
_FEW_LOSSES, _FEW_WINS = 0.4, 0.1
_TAIL_BEGINS = 0.25  # when that share, times the edges that a cell has left, is less than this


class _Workspace(threading.local):
    """Each thread's buffers for one span. The first two are empty between spans."""

    def __init__(self, cells: int, most_moves: int) -> None:
        tiles = -(-cells // MARKS)
        self.can_reach = zeroed(cells, QUAD)
        self.due: Bytes = np.zeros(tiles * MARKS, np.uint8)
        self.still_open = zeroed(cells, QUAD)
        self.useful: Bytes = np.empty(BLOCK * most_moves, np.uint8)  # by edge of a run
        self.frontier: Ints = np.empty(tiles * MAX_TILE_ENTRY, np.int64)


class Plies:
    """The two sets, and the step that `run_plies` takes with them."""

    def __init__(self, graph: Graph, log: CheckpointLog, job: Job, has_planes: bool) -> None:
        self._graph, self._journal, self._job = graph, log, job
        shape = len(graph.live_pairs), graph.cells.places.size
        self._ledger = Ledger(zeroed(*shape, QUAD), zeroed(*shape, QUAD))
        self._changed = np.zeros((2, *shape), np.uint8)  # [ply % 2, pair, cell]
        self._share_changed = 0.0  # by the last ply
        self._next_pruning = dict.fromkeys((span.number for span in graph.live_spans), 2)
        # Pairs with the enemy's lion on one rank have their targets in common, and so in the cache.
        self._order = sorted(graph.live_spans, key=lambda span: graph.layout.lions[span.pair, 1])
        largest = max((span.size for span in graph.live_spans), default=0)
        self._work = _Workspace(largest, graph.layout.squares)
        job.run(lambda pair: self._ledger.unwon[pair].fill(ALL), graph.live_pairs)
        self._tail: Tail | None = None
        self._last_pruning = -1
        self.planes = Planes(self._ledger) if has_planes else None
        self.taken = 0

    def step(self, ply: int) -> bool:
        changed = sum(self._job.run(partial(self._settle, ply), self._order))
        self._share_changed, self.taken = changed / max(self._changed[0].size, 1), ply + 1
        if ply == self._last_pruning and changed and not self._is_early(ply):
            self._begin_tail(ply)
        return changed > 0 or ply == 1  # a loss in 2 may have all its moves into terminal pairs

    def _is_early(self, ply: int) -> bool:
        return self.planes is not None and ply < EARLY_PLIES

    def _begin_tail(self, ply: int) -> None:
        """Change to the tail's lists, if that pays and there is room for them."""
        graph, edges = self._graph, self._graph.count_edges()
        size = bytes_to_list(graph.live_cells, edges)
        is_worth_it = self._share_changed * edges < _TAIL_BEGINS * graph.live_cells
        if is_worth_it and size and graph.store.allowance.take(size):
            self._tail = Tail(graph, self._ledger, ply + 1, self._job)
            graph.forget_edges()

    def _settle(self, ply: int, span: Span) -> int:
        """Run a ply on a span, and say how many cells it changed."""
        work, key = self._work, (ply, span.number)
        if self._tail:
            cells, size = self._tail.settle(ply, span, work.still_open, work.frontier)
            self._journal.remember(key, lambda: work.frontier[:size])
            return cells
        own = Ledger(*(positions[span.pair, span.cells] for positions in self._ledger))
        changed = self._changed[ply % 2, span.pair, span.cells]
        if self.planes and self._is_early(ply):
            self._pull(ply, span, own)
            changed[:], work.due[: span.size] = work.due[: span.size], 0
            self.planes.settle(ply, span, self._graph.twins(span), own, work.can_reach, changed)
        else:
            frontier = self._journal.remember(key, partial(self._find_news, ply, span, own))
            changed[:] = 0
            last_moves.enter_news(own.changed_by(ply).ravel(), frontier, changed)
        return int(np.count_nonzero(changed))

    def _find_news(self, ply: int, span: Span, own: Ledger) -> Ints:
        work, twins = self._work, self._graph.twins(span)
        self._pull(ply, span, own)
        return work.frontier[
            : last_moves.list_news(twins, own, work.can_reach, work.due, ply, work.frontier)
        ]

    def _pull(self, ply: int, span: Span, own: Ledger) -> None:
        """Fill in `can_reach` for the cells that can change, and mark those in `due`.

        All four ways give the same result, and differ in the edges that they follow. The first two
        plies need those into terminal pairs. Every few plies of losses, all are followed and the
        dead ones dropped. Otherwise it is only those near the last ply's news, if that was little.
        """
        work, edges = self._work, self._graph.edges(span)
        if ply < 2:
            self._see_the_end(ply, span, edges)
        elif not wins_in(ply) and ply >= self._next_pruning[span.number]:
            self._prune(ply, span, edges, own)
        elif self._share_changed < (_FEW_LOSSES if wins_in(ply) else _FEW_WINS):
            self._follow_changes(ply, edges)
        else:
            last_moves.pull(edges, self._ledger.targets(ply), work.can_reach)
            work.due[: span.size] = 1

    def _see_the_end(self, ply: int, span: Span, edges: Edges) -> None:
        """Ply 0 settles the positions with no move, and ply 1 the wins in one."""
        graph, can_reach = self._graph, self._work.can_reach
        places = graph.cells.places[span.cells]
        last_moves.mark_captures(edges, places, graph.attacks[span.pair], can_reach)
        if ply == 0:
            last_moves.mark_moves(edges, can_reach)
        else:
            last_moves.mark_tries(
                edges, graph.cells, graph.attacks, len(graph.live_pairs), can_reach
            )
            self._follow_changes(ply, edges)
        self._work.due[: span.size] = 1

    def _prune(self, ply: int, span: Span, edges: Edges, own: Ledger) -> None:
        work, unwon = self._work, self._ledger.unwon
        last_moves.find_open(edges.twins, own, work.still_open, work.due)
        runs = last_moves.pull_and_prune(edges, unwon, work.still_open, work.can_reach, work.useful)
        self._graph.replace(span, trimmed(edges, runs))
        self._last_pruning = ply
        self._next_pruning[span.number] = ply + 4 + ply**2 // 130  # edges die ever more slowly

    def _follow_changes(self, ply: int, edges: Edges) -> None:
        """Only a cell with a move into one that the last ply changed can change now.

        That move is enough for a win. For a loss, all the cell's moves have to be seen.
        """
        chosen = reachability.into_marked(edges, self._changed[1 - ply % 2])
        last_moves.mark_sources(chosen, self._work.due)
        if not wins_in(ply):
            chosen = reachability.from_marked(edges, self._work.due)
        last_moves.pull(chosen, self._ledger.targets(ply), self._work.can_reach)


def solve(table: DobutsuTable, job: Job, scratch: Scratch) -> Solution:
    """Solve one table, and find which of its positions can be reached from its start.

    A solve that resumes skips the first two phases if the journal has their result. It then lists
    a span's edges only when it comes to a ply that the journal lacks.
    """
    log, start = scratch.log, table.indexer.index(table.start)
    with job.phase("moves", 0.1):
        (graph,) = job.run(
            lambda _: Graph(table.placements, table.variant, table.rule_flags, scratch), [None]
        )
        has_planes = (
            graph.live_cells <= SHORT_SOLVE
            and log.is_young
            and scratch.allowance.take(PLANE_BYTES * graph.live_cells) is not None
        )
        is_known = all((REACHED, span.number) in log for own in graph.spans for span in own)
        for _ in job.stream(graph.twins, [] if is_known else graph.live_spans):
            pass
    with job.phase("reachable", 0.2):
        if not is_known:
            Reachability(graph, start, log, job).run()
    with job.phase("plies", 0.5):
        plies = Plies(graph, log, job, has_planes)
        run_plies(plies.step, job)
    graph.forget_edges()
    return Contents(graph, log, plies.planes, plies.taken, start).solution()
