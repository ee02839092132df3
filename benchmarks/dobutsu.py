"""Solving Dōbutsu: the whole process, from the interpreter's start to the synced file."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.stopwatch import RETROZOO, Timing, median_run, timed
from retrozoo.runtime.resources import thread_count

THREADS = 2  # for retrozoo and for the peer alike
SMALL_BUDGET = "350M"


def measure(folder: Path, quick: bool, gentb: Path | None = None) -> dict[str, float | str]:
    handicap = ["--without", "elephant", "--without", "giraffe"] if quick else []
    with tempfile.TemporaryDirectory() as scratch:
        environment = {**os.environ, "RETROZOO_CACHE": str(Path(scratch, "cache"))}

        def solve(threads: int, *extra: str) -> Timing:
            options = ["--force", "--json", "--threads", threads, "--tables", scratch, *handicap]
            return timed([*RETROZOO, "solve", "dobutsu", *options, *extra], environment)

        cold = solve(THREADS)
        warm = sorted(solve(THREADS) for _ in range(1 if quick else 5))
        median, one_thread = median_run(warm), solve(1)
        small = solve(THREADS, "--memory", SMALL_BUDGET)
        table = _table(median)
        figures: dict[str, float | str] = {
            "game": table["name"],
            **median.figures("solve"),
            **{f"{phase}_s": seconds for phase, seconds in table["seconds"].items()},
            "start_and_exit_s": median.wall - sum(table["seconds"].values()),
            "fastest_s": warm[0].wall,
            "slowest_s": warm[-1].wall,
            **cold.figures("cold_cache"),
            **one_thread.figures("one_thread"),
            **small.figures("small_budget"),
            "file_mb": Path(table["path"]).stat().st_size / 1e6,
            "digest": table["digest"],
        }
        if thread_count(None) > THREADS:
            figures |= solve(thread_count(None)).figures("all_cores")
        if {_table(run)["digest"] for run in (cold, *warm, one_thread, small)} != {table["digest"]}:
            raise RuntimeError("two runs gave different tables")
        if gentb and not quick:  # it solves only the whole game
            peer = timed([gentb.resolve(), "-j", THREADS, written := Path(scratch, "peer.tb")])
            figures |= {
                **peer.figures("gentb"),
                "gentb_file_mb": written.stat().st_size / 1e6,
                "times_as_fast_as_gentb": peer.wall / median.wall,
                "cold_cache_times_as_fast_as_gentb": peer.wall / cold.wall,
            }
    return figures


def _table(run: Timing) -> dict[str, Any]:
    (built,) = json.loads(run.out)["built"]
    return built
