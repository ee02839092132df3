"""Solving one Jungle table: the order of the sweeps for DTM, DTZ and WDL.

DTM is ordinary retrograde analysis. Each ply is one sweep, for wins or for losses, over the
material and all its subtables together.

Under the 30-move rule a capture resets the halfmove clock, so only the outcome after a capture
matters. The subtables are therefore solved first, fewest animals first, for at most MAX_DTZ plies
each, and then left unchanged. To the next layer, a capture into a lost subtable is a win at
distance 1, just like entering the den.

The capture of an outer animal leads to an earlier layer of tiles. That of an inner animal leads to
word 63 or lane 63 of every tile, where solving would take as long as solving the whole tile. So
those subtables are solved as materials of their own, with a fiftieth of the tiles, and copied in.

WDL starts as DTZ does. What is won under the rule is also won without it, so the same bitsets are
then carried on to the fixed point without the rule. All that this settles is cursed or blessed.
"""

from itertools import count, pairwise

from retrozoo.core.metrics import DTM, WDL, code_of, dtz_code_of, wins_in
from retrozoo.core.values import MAX_DTZ
from retrozoo.games.jungle.index import index_scheme
from retrozoo.jit.simd import ALL
from retrozoo.runtime.jobs import Job
from retrozoo.solvers.checkpoint import CheckpointLog, Scratch
from retrozoo.solvers.jungle.layout import CAPTURED_BIT
from retrozoo.solvers.jungle.output import TableOutput
from retrozoo.solvers.jungle.sweep import (
    LOSSES,
    WINS,
    Solver,
    Span,
    Sweep,
    copy_subtable,
    reopen_tiles,
    split_spans,
)
from retrozoo.solvers.jungle.wdl import CURSED, is_late, wdl_solution
from retrozoo.solvers.retrograde import WRITING_SHARE, report_ply, run_plies
from retrozoo.storage.format import VALUES
from retrozoo.storage.wdl.writer import WdlSolution
from retrozoo.storage.writer import Dataset, Solution
from retrozoo.tablebase.jungle import JungleTable

_MOVES_SHARE = 0.05  # of the progress bar, for building the graph


def solve(table: JungleTable, job: Job, scratch: Scratch) -> Solution | WdlSolution:
    """Solve the material that a table is named after, in the table's metric."""
    material, rule_flags, log = table.canonical, table.rule_flags, scratch.log
    pieces = tuple(index_scheme(material, rule_flags).pieces.tolist())
    with job.phase("moves", _MOVES_SHARE):
        solver = Solver(pieces, rule_flags, job, is_late if table.metric is WDL else lambda _: True)
    with job.phase("plies", 1 - _MOVES_SHARE - WRITING_SHARE):
        if table.metric is DTM:
            _solve_dtm(solver, log)
        else:
            _solve_dtz(solver, pieces, rule_flags, log, {})
        if table.metric is WDL:
            _lift_the_rule(solver, log)
            return wdl_solution(material, pieces, solver, log)
    output = TableOutput(material, rule_flags, table.metric, solver, log)
    values = Dataset(output.size, output.values, output.cuts)
    return Solution({VALUES: values}, output.statistics)


def _solve_dtm(solver: Solver, log: CheckpointLog) -> None:
    spans = split_spans(0, solver.graph.tiles.turns.size)

    def run_ply(ply: int) -> bool:
        # An entered den is lost from the outset and is in no frontier, so ply 1 looks everywhere.
        sweep = Sweep(WINS if wins_in(ply) else LOSSES, ply <= 1, ALL)
        return solver.settle(sweep, spans, log, code_of(ply))

    run_plies(run_ply, solver.job)


def _solve_dtz(
    solver: Solver,
    pieces: tuple[int, ...],
    rule_flags: int,
    log: CheckpointLog | None,
    solved: dict[tuple[int, ...], Solver],
) -> None:
    """Settle the positions with no move, copy in the subtables, and then solve each layer.

    Only the last layer is logged. `solved` keeps the subtables that may be needed a second time.
    """
    tiles, sets = solver.graph.tiles, solver.sets
    *earlier, last = [split_spans(*layer) for layer in pairwise(tiles.layers.tolist())]

    # While no position is won, only one with no move at all has no move into `not_won`.
    no_move = Sweep(LOSSES, True, ALL)
    for spans in earlier:
        solver.settle(no_move, spans, None, 0)
    solver.settle(no_move, last, log, dtz_code_of(False, 0))

    if earlier:  # with two animals, a capture takes the last enemy, who then has no move
        for lane_animal, others in ((True, pieces[:-1]), (False, (*pieces[:-2], pieces[-1]))):
            if (sub := solved.get(others)) is None:
                sub = Solver(others, rule_flags, solver.job)
                _solve_dtz(sub, others, rule_flags, None, solved)
            if log is None:
                solved[others] = sub
            copy_subtable(tiles, sets.not_won, sub.graph.tiles, sub.sets.not_won, lane_animal)
            copy_subtable(tiles, sets.lost, sub.graph.tiles, sub.sets.lost, lane_animal)

    for spans in earlier:
        _solve_layer(solver, spans, None)
    _solve_layer(solver, last, log)


def _solve_layer(solver: Solver, spans: list[Span], log: CheckpointLog | None) -> None:
    """Settle the wins and losses of each distance in turn, up to MAX_DTZ.

    Wins mostly take an odd number of plies, and losses an even number. But a player whose every
    move is a losing capture has lost at distance 1, and what follows from that has the other
    parity. So a ply needs both sweeps. Each must see the bitsets as the previous ply left them, so
    the rare sweep's frontier is applied only after the usual sweep.
    """
    for ply in range(1, MAX_DTZ + 1):
        usual = Sweep(WINS if wins_in(ply) else LOSSES, ply == 1, ~CAPTURED_BIT)
        rare = usual._replace(outcome=1 - usual.outcome)
        deferred = solver.find(rare, spans, log, dtz_code_of(rare.outcome == WINS, ply))
        settled = solver.settle(usual, spans, log, dtz_code_of(usual.outcome == WINS, ply))
        solver.apply(rare.outcome, spans, deferred)
        if not (settled or deferred):
            return
        if log:
            report_ply(ply, solver.job)


def _lift_the_rule(solver: Solver, log: CheckpointLog) -> None:
    """Settle what the 30-move rule has left open. Without distances, the layers move together."""
    layers, sets = solver.graph.tiles.layers.tolist(), solver.sets
    spans = [span for layer in pairwise(layers) for span in split_spans(*layer)]
    solver.job.run(lambda span: reopen_tiles(sets, *span), spans)
    solver.settle(Sweep(WINS, True, ALL), spans, log, CURSED)
    # A loss may rest on wins that were found under the rule, so the next sweep has all dirty.
    sets.changed_words[WINS], sets.dirty_tiles[LOSSES] = ALL, 1
    for step in count(1):
        sweep = Sweep(LOSSES if step % 2 else WINS, False, ALL)
        if not solver.settle(sweep, spans, log, CURSED + step):
            return
        report_ply(MAX_DTZ + step, solver.job)
