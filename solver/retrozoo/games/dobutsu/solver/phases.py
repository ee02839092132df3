"""Solving Dōbutsu: list the edges, push reachability along them, then pull values back."""

from retrozoo.games.dobutsu.layout import Placements
from retrozoo.games.dobutsu.solver.contents import Contents
from retrozoo.games.dobutsu.solver.cost import PLANE_BYTES, SHORT_SOLVE
from retrozoo.games.dobutsu.solver.graph import Graph
from retrozoo.games.dobutsu.solver.plies import Plies
from retrozoo.games.dobutsu.solver.reachability import REACHED, Reachability
from retrozoo.games.dobutsu.variant import Variant
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.loop import run_plies
from retrozoo.retrograde.scratch import Scratch
from retrozoo.storage.writer import Solution


def solve(
    table: Placements, variant: Variant, switches: int, start: int, job: Job, scratch: Scratch
) -> Solution:
    """The table of one material. Reachability is from the position whose index is `start`.

    A solve that resumes skips the first two phases if the journal has their result. It then lists
    a span's edges only when it comes to a ply that the journal lacks.
    """
    journal = scratch.journal
    with job.phase("moves", 0.1):
        (graph,) = job.run(lambda _: Graph(table, variant, switches, scratch), [None])
        has_planes = (
            graph.live_cells <= SHORT_SOLVE
            and journal.is_young
            and scratch.allowance.take(PLANE_BYTES * graph.live_cells) is not None
        )
        is_known = all((REACHED, span.number) in journal for own in graph.spans for span in own)
        for _ in job.stream(graph.twins, [] if is_known else graph.live_spans):
            pass
    with job.phase("reachable", 0.2):
        if not is_known:
            Reachability(graph, start, journal, job).run()
    with job.phase("plies", 0.5):
        plies = Plies(graph, journal, job, has_planes)
        run_plies(plies.step, job)
    graph.forget_edges()
    return Contents(graph, journal, plies.planes, plies.taken, start).solution()
