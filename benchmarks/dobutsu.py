"""Solving Dōbutsu: the whole process, from the interpreter's start to the synced file."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.stopwatch import RETROZOO, Timing, timed
from retrozoo.retrograde.machine import thread_count

THREADS = 2  # for retrozoo and for the peer alike


def measure(folder: Path, quick: bool, gentb: Path | None = None) -> dict[str, float | str]:
    handicap = ["--without", "elephant", "--without", "giraffe"] if quick else []
    with tempfile.TemporaryDirectory() as scratch:
        environment = {**os.environ, "RETROZOO_CACHE": str(Path(scratch, "cache"))}

        def solve(threads: int) -> Timing:
            options = ["--force", "--json", "--threads", threads, "--tables", scratch, *handicap]
            return timed([*RETROZOO, "solve", "dobutsu", *options], environment=environment)

        cold = solve(THREADS)
        warm = sorted(solve(THREADS) for _ in range(1 if quick else 5))
        usual = warm[len(warm) // 2]
        scaling = {n: solve(n) for n in sorted({1, thread_count(None)} - {THREADS})}
        table = _table(usual)
        figures: dict[str, float | str] = {
            f"solve on {THREADS} threads, median (s)": usual.wall,
            **{f"  {phase} (s)": seconds for phase, seconds in table["seconds"].items()},
            "  start-up and exit (s)": usual.wall - sum(table["seconds"].values()),
            "solve, fastest (s)": warm[0].wall,
            "solve, slowest (s)": warm[-1].wall,
            "solve with a cold JIT cache (s)": cold.wall,
            **{f"solve with --threads {n} (s)": run.wall for n, run in scaling.items()},
            f"speed-up from 1 thread to {THREADS}": scaling[1].wall / usual.wall,
            "peak memory (MB)": max(run.peak_mb for run in warm),
            "peak memory with a cold JIT cache (MB)": cold.peak_mb,
            "file (MB)": Path(table["path"]).stat().st_size / 1e6,
            "digest": table["digest"],
        }
        if {_table(run)["digest"] for run in (cold, *warm, *scaling.values())} != {table["digest"]}:
            raise RuntimeError("two runs gave different tables")
        if gentb:
            peer = timed([gentb.resolve(), "-j", THREADS, written := Path(scratch, "peer.tb")])
            figures |= {
                f"gentb on {THREADS} threads (s)": peer.wall,
                "gentb, peak memory (MB)": peer.peak_mb,
                "gentb, file (MB)": written.stat().st_size / 1e6,
                "times as fast as gentb": peer.wall / usual.wall,
                "times as fast as gentb, with a cold JIT cache": peer.wall / cold.wall,
            }
    return figures


def _table(run: Timing) -> dict[str, Any]:
    (built,) = json.loads(run.out)["built"]
    return built
