"""The Jungle solver's results depend on nothing but the material and the rules."""

import numpy as np
import pytest

from retrozoo import jungle
from retrozoo.core.metrics import DTM, DTZ
from retrozoo.games.jungle.material import Material
from retrozoo.jit.simd import ALL, WORDS
from retrozoo.runtime.jobs import Job
from retrozoo.solvers import checkpoint
from retrozoo.solvers.jungle import sweep
from retrozoo.solvers.jungle.sweep import LOSSES, WINS, Sweep
from retrozoo.solvers.task import build_table, estimate_cost
from retrozoo.tablebase.catalogue import catalogue_digests
from retrozoo.tablebase.jungle import table_for

BOTH = pytest.mark.parametrize(
    "table",
    [table_for(Material.parse("EPvLR"), 0, metric) for metric in (DTM, DTZ)],
    ids=[DTM.name, DTZ.name],
)


def digest_of(table, folder, threads=1, allowance=10**9):
    with Job(threads) as job:
        return build_table(table, folder / table.path.name, job, folder, allowance).digest


def solver_of(material, job):
    return sweep.Solver(jungle.Indexer(material)._scheme.pieces.tolist(), 0, job)


@BOTH
@pytest.mark.parametrize(
    ("threads", "span", "allowance"), [(1, 1000, 0), (2, 333, 0), (7, 61, 10**9)]
)
def test_threads_spans_and_scratch_files_change_nothing(
    tmp_path, monkeypatch, table, threads, span, allowance
):
    monkeypatch.setattr(sweep, "SPAN_TILES", span)
    assert digest_of(table, tmp_path, threads, allowance) == catalogue_digests()[table.name]


@BOTH
@pytest.mark.parametrize("entries", [1, 6, 90])
def test_a_solve_that_is_cut_short_resumes(tmp_path, monkeypatch, table, entries):
    """It stops between two spans of a sweep. What the log has by then is not computed again."""
    monkeypatch.setattr("retrozoo.solvers.checkpoint.SECONDS_IN_MEMORY", 0)  # as in a long solve
    monkeypatch.setattr(sweep, "SPAN_TILES", 600)
    put, kept = checkpoint.CheckpointLog.put, []

    def keep_some(self, key, words):
        if len(kept) == entries:
            kept.append(None)
            raise KeyboardInterrupt
        kept.extend([key] * bool(words.size))
        put(self, key, words)

    monkeypatch.setattr(checkpoint.CheckpointLog, "put", keep_some)
    monkeypatch.setattr(sweep.Solver, "_map_spans", lambda _, task, spans: [*map(task, spans)])
    with pytest.raises(KeyboardInterrupt):
        digest_of(table, tmp_path, allowance=0)
    assert digest_of(table, tmp_path, allowance=0) == catalogue_digests()[table.name]
    assert len(set(kept)) == len(kept) > entries + 1


@pytest.mark.parametrize("material", ["LRvTR", "ELTvLT"])
def test_the_cost_covers_the_solvers_arrays(material):
    with Job() as job:
        solver = solver_of(material, job)
    _, tiles, *edges = solver.graph
    held = sum(array.nbytes for array in (*solver.sets, *tiles, *edges))
    cost = estimate_cost(table_for(Material.parse(material), 0, DTM)).memory
    assert held <= cost <= 1.25 * held


def test_the_example_in_the_layouts_docstring_is_won_at_ply_3():
    """In 7/7/3P3/7/7/7/l6/7/6E w, the leopard wins by d7d8."""
    lion, elephant, d7, d8 = 14, 6, 45, 52
    with Job() as job:
        solver = solver_of("EPvL", job)
        before, after = (solver.graph.tiles.refs[turn, lion] >> 1 for turn in range(2))
        spans, not_won = sweep.split_spans(0, solver.graph.tiles.turns.size), []
        for ply in range(4):
            not_won.append(solver.sets.not_won[before * WORDS + elephant] >> d7 & 1)
            solver.settle(Sweep(WINS if ply % 2 else LOSSES, ply <= 1, ALL), spans, None, 0)
    assert solver.sets.lost[after * WORDS + elephant] >> d8 & 1
    assert np.all(not_won) and not solver.sets.not_won[before * WORDS + elephant] >> d7 & 1
    assert (before, after) == (10, 38)
