"""WDL tables up to five pieces: their size, their build time beside DTM's, and the rate of probes.

The tables are added to the folder if it lacks them. Run as a program, this module times the probes
in a process of its own, and imports nothing else, so that the peak memory is theirs alone.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter, process_time

import numpy as np

import retrozoo

_PROBER = Path(__file__).parents[1] / "tablebases" / "probe"
_SAMPLE_STEP = 17  # so 20 of the 340 five-piece tables are built in both metrics


def measure(folder: Path, quick: bool) -> dict[str, float]:
    pieces = 3 if quick else 5
    retrozoo.solve("jungle", pieces=pieces, metric="wdl", folder=folder)
    return _builds(folder, pieces) | _probes(folder, pieces, 50_000 if quick else 1_000_000)


def _builds(folder: Path, pieces: int) -> dict[str, float]:
    """Build an even sample of the largest tables as one set, in each metric in turn."""
    from benchmarks.jungle import seconds_to_build
    from retrozoo.core.metrics import DTM, WDL
    from retrozoo.solvers.build import build
    from retrozoo.solvers.plan import Budget
    from retrozoo.tablebase.files import TableFiles
    from retrozoo.tablebase.registry import make_selection, selected_tables

    tables = selected_tables(make_selection("jungle", pieces=pieces, metric="wdl"))
    size = sum(TableFiles(folder).destination(table).stat().st_size for table in tables)
    sample = [table for table in tables if len(table.key.material) > pieces][::_SAMPLE_STEP]
    figures = {"tables": len(tables), "files_mb": size / 1e6, "sampled_tables": len(sample)}
    for metric in (DTM, WDL):
        seconds_to_build(["ETvLR"], metric)  # JIT warm-up
        with tempfile.TemporaryDirectory() as scratch:
            chosen, began = [table.with_metric(metric) for table in sample], perf_counter()
            build(TableFiles(Path(scratch)), chosen, Budget(), progress=False)
            figures[f"sample_{metric}_s"] = perf_counter() - began
    return figures | {"times_as_long_as_dtm": figures["sample_wdl_s"] / figures["sample_dtm_s"]}


def _probes(folder: Path, pieces: int, number: int) -> dict[str, float]:
    """Probe positions of every material, shuffled, twice: the first pass also tests checksums."""
    from retrozoo.analysis.bench import random_positions
    from retrozoo.games.jungle.material import materials
    from retrozoo.runtime.stopwatch import timed

    packed, figures = random_positions("jungle", number, materials(pieces)), {}
    with retrozoo.open_tablebase(folder) as tables:
        values = tables.probe_wdl_many(packed)  # also the JIT warm-up
    with tempfile.TemporaryDirectory() as scratch:
        array, rows, program = (Path(scratch, name) for name in ("packed.npy", "rows", "probes"))
        np.save(array, packed)
        fields = packed["squares"].reshape(-1, 16), packed["turn"], values.view(np.uint8)
        np.column_stack(fields).tofile(rows)
        sources = Path(__file__).with_name("wdl_probes.c"), _PROBER / "jungle_wdl.c"
        subprocess.run(["cc", "-O2", f"-I{_PROBER}", *sources, "-o", program], check=True)
        for name, command in {
            "numba": [sys.executable, "-m", __name__, folder, array],
            "c": [program, folder, rows, number],
        }.items():
            first, later = map(float, (run := timed(command)).out.split())
            figures[f"{name}_first_pass_per_s"] = number / first
            figures[f"{name}_per_s"] = number / later
            figures[f"{name}_peak_mb"] = run.peak_bytes / 1e6
    return figures


if __name__ == "__main__":
    positions = np.load(sys.argv[2])
    with retrozoo.open_tablebase(sys.argv[1]) as opened:
        opened.probe_wdl_many(positions[:1])  # loads the kernel
        for _ in range(2):
            began = process_time()
            opened.probe_wdl_many(positions)
            print(process_time() - began)
