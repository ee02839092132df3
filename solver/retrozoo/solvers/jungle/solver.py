"""Solving one Jungle table. docs/jungle-solver.md explains the words, and follows one move.

Solving a Jungle material under the 30-move rule.

A capture starts the count again, so all that matters of the position after it is its outcome. The
endings are therefore solved first, fewest animals first, and left as they are from then on. To the
layer above, a capture into a lost ending is a win at distance 1, just like entering the den.

Endings without an outer animal are earlier layers of tiles. Those without an inner animal lie along
the edges of every tile, where solving them would take as long as the whole tile does. So they are
solved apart, as materials of their own with a fiftieth of the tiles, and copied in.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

from retrozoo.core.metrics import DTZ, code_of, dtz_code_of, wins_in
from retrozoo.core.values import MAX_DTZ
from retrozoo.games.jungle.index import layout
from retrozoo.jit.simd import ALL
from retrozoo.runtime.jobs import Job
from retrozoo.solvers.checkpoint import CheckpointLog, Scratch
from retrozoo.solvers.jungle.layout import CAPTURED_BIT
from retrozoo.solvers.jungle.output import Contents
from retrozoo.solvers.jungle.sweep import LOSSES, WINS, Goal, Solver, Span, copy_ending, spans_of
from retrozoo.solvers.retrograde import WRITING_SHARE, report_ply, run_plies
from retrozoo.storage.format import VALUES
from retrozoo.storage.writer import Dataset, Solution
from retrozoo.tablebase.jungle import JungleTable


def solve_layers(pieces: tuple[int, ...], rule_flags: int, job: Job, log: CheckpointLog) -> Solver:
    """Solve some animals, in a table's order. The journal gets the news of the last layer."""

    @cache
    def ending(pieces: tuple[int, ...]) -> Solver:
        return _solved(pieces, rule_flags, job, None, ending)

    try:
        return _solved(pieces, rule_flags, job, log, ending)
    finally:
        ending.cache_clear()


def _solved(
    pieces: tuple[int, ...],
    rule_flags: int,
    job: Job,
    log: CheckpointLog | None,
    ending: Callable[[tuple[int, ...]], Solver],
) -> Solver:
    """One material: those who have no move, then the `ending`s that are copied, then each layer."""
    solver = Solver(pieces, rule_flags, job)
    tiles, sets = solver.graph.tiles, solver.sets
    *earlier, last = [spans_of(*layer) for layer in pairwise(tiles.layers.tolist())]

    # While no position is won, only one with no move at all has no move into `unwon`.
    no_move = Goal(LOSSES, True, ALL)
    for spans in earlier:
        solver.settle(no_move, spans, None, 0)
    solver.settle(no_move, last, log, dtz_code_of(False, 0))

    if earlier:  # or else a capture takes the last enemy, who then has no move
        for lane_animal, others in ((True, pieces[:-1]), (False, (*pieces[:-2], pieces[-1]))):
            smaller = ending(others)
            copy_ending(tiles, sets.unwon, smaller.graph.tiles, smaller.sets.unwon, lane_animal)
            copy_ending(tiles, sets.lost, smaller.graph.tiles, smaller.sets.lost, lane_animal)

    for spans in earlier:
        _solve_layer(solver, spans, None)
    _solve_layer(solver, last, log)
    return solver


def _solve_layer(solver: Solver, spans: list[Span], log: CheckpointLog | None) -> None:
    """Settle the wins and losses of each distance in turn, up to the rule's limit.

    Wins mostly take an odd number of plies and losses an even one. But a player whose every move is
    a losing capture has lost at distance 1, and what follows from that has the other parity. So a
    ply takes both steps. Each must see the sets as the ply before left them, and therefore the rare
    step's news waits until the usual step is over.
    """
    for ply in range(1, MAX_DTZ + 1):
        usual, rare = (Goal(step, ply == 1, ~CAPTURED_BIT) for step in (ply % 2, 1 - ply % 2))
        waiting = solver.find(rare, spans, log, dtz_code_of(rare.step == WINS, ply))
        settled = solver.settle(usual, spans, log, dtz_code_of(usual.step == WINS, ply))
        solver.enter(rare.step, spans, waiting)
        if not (settled or waiting):
            return
        if log:
            report_ply(ply, solver.job)


_MOVES_SHARE = 0.05


def solve(table: JungleTable, job: Job, scratch: Scratch) -> Solution:
    """Solve the material that a table is named after, in the table's metric."""
    model, rule_flags, log = table.model, table.rule_flags, scratch.log
    pieces = tuple(layout(model, rule_flags).pieces.tolist())
    if table.metric is DTZ:
        with job.phase("plies", 1 - WRITING_SHARE):
            solver = solve_layers(pieces, rule_flags, job, log)
    else:
        solver = _solve_to_the_end(pieces, rule_flags, job, log)
    contents = Contents(model, rule_flags, table.metric, solver, log)
    values = Dataset(contents.size, contents.values, contents.cuts)
    return Solution({VALUES: values}, contents.statistics)


def _solve_to_the_end(
    pieces: tuple[int, ...], rule_flags: int, job: Job, log: CheckpointLog
) -> Solver:
    """Each ply takes one step, on the material and on its endings alike."""
    with job.phase("moves", _MOVES_SHARE):
        solver = Solver(pieces, rule_flags, job)
    spans = spans_of(0, solver.graph.tiles.turns.size)

    def take_step(ply: int) -> bool:
        # An entered den is lost from the outset, and is no news. So ply 1 looks everywhere too.
        goal = Goal(WINS if wins_in(ply) else LOSSES, ply <= 1, ALL)
        return solver.settle(goal, spans, log, code_of(ply))

    with job.phase("plies", 1 - _MOVES_SHARE - WRITING_SHARE):
        run_plies(take_step, job)
    return solver
