"""Measuring the time and peak memory of a whole process."""

import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

RETROZOO = (sys.executable, "-m", "retrozoo")

# A child's peak memory starts at its parent's, so a small process has to do the measuring.
_MEASURE = """
import os, subprocess, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
wall, peak = time.perf_counter() - began, usage.ru_maxrss * (sys.platform == "darwin" or 1024)
with open(sys.argv[1], "w") as figures:
    print(wall, usage.ru_utime + usage.ru_stime, peak / 1e6, file=figures)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Timing(NamedTuple):
    wall: float  # seconds
    cpu: float
    peak_mb: float
    out: str

    def figures(self, name: str) -> dict[str, float]:
        return {f"{name}_s": self.wall, f"{name}_cpu_s": self.cpu, f"{name}_peak_mb": self.peak_mb}


def median_run(runs: Sequence[Timing]) -> Timing:
    """Return the run with the median time, but with the highest peak memory of all."""
    return sorted(runs)[len(runs) // 2]._replace(peak_mb=max(run.peak_mb for run in runs))


def timed(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Timing:
    """Run a command, which must succeed."""
    with tempfile.TemporaryDirectory() as scratch:
        figures, out = Path(scratch, "figures"), Path(scratch, "out")
        with out.open("wb") as stdout:
            measured = [sys.executable, "-c", _MEASURE, *map(str, (figures, *command))]
            done = subprocess.run(measured, stdout=stdout, stderr=subprocess.PIPE, env=environment)
        if done.returncode:
            raise RuntimeError(f"{command} failed: {done.stderr.decode(errors='replace')}")
        wall, cpu, peak = map(float, figures.read_text().split())
        return Timing(wall, cpu, peak, out.read_text(encoding="utf-8"))
