"""Single Jungle tables beside the textbook solver, and DTZ tables beside DTM."""

import tempfile
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path
from time import perf_counter
from typing import Any

from benchmarks import textbook
from retrozoo.core.metrics import DTM, DTZ, Metric
from retrozoo.core.types import SIDES
from retrozoo.games.jungle.material import Material
from retrozoo.runtime.jobs import Job
from retrozoo.solvers.build import build
from retrozoo.solvers.checkpoint import Scratch
from retrozoo.solvers.plan import Budget
from retrozoo.solvers.task import estimate_cost, solve_table
from retrozoo.storage.format import VALUES, Statistics
from retrozoo.tablebase.catalogue import catalogue_digests
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.jungle import table_for
from retrozoo.tablebase.table import Table

# By number of pieces: balanced and unbalanced endgames, with and without leapers and rats.
SAMPLES = {
    3: ("ERvL", "LTvR", "EPvW"),
    4: ("ERvLT", "LRvTR", "EPvWD", "ELPvR"),
    5: ("ELRvTW", "EWDvLP", "EWRvPR"),
}
MAX_TEXTBOOK_PIECES = 4  # five pieces would need 13 GB


def measure(folder: Path, quick: bool) -> dict[str, float]:
    figures: dict[str, float] = {}
    _compare(["EvR"], with_textbook=True)  # JIT warm-up
    seconds_to_build(["ERvL"], DTZ)
    for pieces, names in SAMPLES.items():
        if pieces <= 3 or not quick:
            found = _compare(names, pieces <= MAX_TEXTBOOK_PIECES)
            figures |= {f"pieces_{pieces}_{label}": figure for label, figure in found.items()}
            ratio = seconds_to_build(names, DTZ) / seconds_to_build(names)
            figures[f"pieces_{pieces}_dtz_times_as_long"] = ratio
    return figures


def seconds_to_build(names: Iterable[str], metric: Metric = DTM) -> float:
    """Time building these tables in turn, each on all cores and without its subtables."""
    seconds = 0.0
    for name in names:
        table = table_for(Material.parse(name), 0, metric)
        with tempfile.TemporaryDirectory() as folder:
            began = perf_counter()
            (built,) = build(TableFiles(Path(folder)), [table], Budget(), progress=False)
            seconds += perf_counter() - began
        if built.digest != catalogue_digests()[table.name]:
            raise RuntimeError(f"the digest of {table.name} is not the catalogue's")
    return seconds


def _compare(names: Iterable[str], with_textbook: bool) -> dict[str, float]:
    """Time the solvers per legal position, on one thread and without writing."""
    positions = ours = theirs = 0.0
    for name in names:
        table = table_for(Material.parse(name), 0)
        seconds, statistics = _fastest(_solve, table, runs=3 if with_textbook else 1)
        ours += seconds
        positions += sum(statistics[side]["positions"] for side in SIDES)
        if with_textbook:
            seconds, counts = _fastest(textbook.solve, textbook.rules_of(table.canonical), runs=3)
            theirs += seconds
            for side, row in zip(SIDES, counts.tolist(), strict=True):
                if {p: n for p, n in enumerate(row) if n} != statistics[side]["by_plies"]:
                    raise RuntimeError(f"the two solvers disagree on {name}")
    figures = {"position_ns": 1e9 * ours / positions}
    if with_textbook:
        figures["textbook_position_ns"] = 1e9 * theirs / positions
        figures["times_as_fast_as_textbook"] = theirs / ours
    return figures


def _solve(table: Table) -> Statistics:
    """Solve a table and encode its values, which the statistics need, without compressing them."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Scratch(Path(folder), table.name, "", estimate_cost(table).useful) as scratch,
        Job(1) as job,
    ):
        solution = solve_table(table, job, scratch)
        values = solution.datasets[VALUES]
        for span in pairwise([*values.cuts, values.size]):
            values.produce(*span)
        return solution.statistics()


def _fastest(function: Callable[[Any], Any], argument: Any, runs: int) -> tuple[float, Any]:
    seconds = []
    for _ in range(runs):
        began = perf_counter()
        result = function(argument)
        seconds.append(perf_counter() - began)
    return min(seconds), result
