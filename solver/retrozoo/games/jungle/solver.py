"""Solving one Jungle table. docs/jungle-solver.md explains the words, and follows one move."""

from retrozoo.core.value_code import code_of, wins_in
from retrozoo.games.jungle.contents import Contents
from retrozoo.games.jungle.layout import layout
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.sets import LOSSES, WINS
from retrozoo.games.jungle.steps import Solver, spans_of
from retrozoo.games.jungle.sweep import Goal
from retrozoo.games.jungle.thirty_moves import solve_layers
from retrozoo.games.tables import WRITING_SHARE
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.journal import Journal
from retrozoo.retrograde.loop import run_plies
from retrozoo.retrograde.tiles import ALL
from retrozoo.storage.format import VALUES
from retrozoo.storage.writer import Dataset, Solution

_MOVES_SHARE = 0.05


def solve(model: Material, switches: int, dtz: bool, job: Job, journal: Journal) -> Solution:
    """The table of a material that is its class's model: under the 30-move rule if `dtz`."""
    pieces = tuple(layout(model, switches).pieces.tolist())
    if dtz:
        with job.phase("plies", 1 - WRITING_SHARE):
            solver = solve_layers(pieces, switches, job, journal)
    else:
        solver = _solve_to_the_end(pieces, switches, job, journal)
    contents = Contents(model, switches, dtz, solver, journal)
    values = Dataset(contents.size, contents.values, contents.cuts)
    return Solution({VALUES: values}, contents.statistics)


def _solve_to_the_end(pieces: tuple[int, ...], switches: int, job: Job, journal: Journal) -> Solver:
    """Each ply takes one step, on the material and on its endings alike."""
    with job.phase("moves", _MOVES_SHARE):
        solver = Solver(pieces, switches, job)
    spans = spans_of(0, solver.graph.tiles.turns.size)

    def take_step(ply: int) -> bool:
        # An entered den is lost from the outset, and is no news. So ply 1 looks everywhere too.
        goal = Goal(WINS if wins_in(ply) else LOSSES, ply <= 1, ALL)
        return solver.settle(goal, spans, journal, code_of(ply))

    with job.phase("plies", 1 - _MOVES_SHARE - WRITING_SHARE):
        run_plies(take_step, job)
    return solver
