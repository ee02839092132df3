"""Solving a Jungle material under the 30-move rule.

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

from retrozoo.core.clock import MAX_DTZ
from retrozoo.core.dtz_code import dtz_code_of
from retrozoo.games.jungle.masks import CAPTURED_BIT
from retrozoo.games.jungle.sets import LOSSES, WINS, copy_ending
from retrozoo.games.jungle.steps import Solver, Span, spans_of
from retrozoo.games.jungle.sweep import Goal
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.journal import Journal
from retrozoo.retrograde.loop import report_ply
from retrozoo.retrograde.tiles import ALL


def solve_layers(pieces: tuple[int, ...], switches: int, job: Job, journal: Journal) -> Solver:
    """Solve some animals, in a table's order. The journal gets the news of the last layer."""

    @cache
    def ending(pieces: tuple[int, ...]) -> Solver:
        return _solved(pieces, switches, job, None, ending)

    try:
        return _solved(pieces, switches, job, journal, ending)
    finally:
        ending.cache_clear()


def _solved(
    pieces: tuple[int, ...],
    switches: int,
    job: Job,
    journal: Journal | None,
    ending: Callable[[tuple[int, ...]], Solver],
) -> Solver:
    """One material: those who have no move, then the `ending`s that are copied, then each layer."""
    solver = Solver(pieces, switches, job)
    tiles, sets = solver.graph.tiles, solver.sets
    *earlier, last = [spans_of(*layer) for layer in pairwise(tiles.layers.tolist())]

    # While no position is won, only one with no move at all has no move into `unwon`.
    no_move = Goal(LOSSES, True, ALL)
    for spans in earlier:
        solver.settle(no_move, spans, None, 0)
    solver.settle(no_move, last, journal, dtz_code_of(False, 0))

    if earlier:  # or else a capture takes the last enemy, who then has no move
        for lane_animal, others in ((True, pieces[:-1]), (False, (*pieces[:-2], pieces[-1]))):
            smaller = ending(others)
            copy_ending(tiles, sets.unwon, smaller.graph.tiles, smaller.sets.unwon, lane_animal)
            copy_ending(tiles, sets.lost, smaller.graph.tiles, smaller.sets.lost, lane_animal)

    for spans in earlier:
        _solve_layer(solver, spans, None)
    _solve_layer(solver, last, journal)
    return solver


def _solve_layer(solver: Solver, spans: list[Span], journal: Journal | None) -> None:
    """Settle the wins and losses of each distance in turn, up to the rule's limit.

    Wins mostly take an odd number of plies and losses an even one. But a player whose every move is
    a losing capture has lost at distance 1, and what follows from that has the other parity. So a
    ply takes both steps. Each must see the sets as the ply before left them, and therefore the rare
    step's news waits until the usual step is over.
    """
    for ply in range(1, MAX_DTZ + 1):
        usual, rare = (Goal(step, ply == 1, ~CAPTURED_BIT) for step in (ply % 2, 1 - ply % 2))
        waiting = solver.find(rare, spans, journal, dtz_code_of(rare.step == WINS, ply))
        settled = solver.settle(usual, spans, journal, dtz_code_of(usual.step == WINS, ply))
        solver.enter(rare.step, spans, waiting)
        if not (settled or waiting):
            return
        if journal:
            report_ply(ply, solver.job)
