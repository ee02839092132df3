"""Measuring the time and peak memory of whole processes."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from retrozoo.core.errors import RetrozooError, quote

RETROZOO = (sys.executable, "-P", "-m", "retrozoo")

# A child's peak memory starts at its parent's, so a small process has to do the measuring.
_MEASURE = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[2], sys.argv[2:]), 0)
wall, cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(sys.argv[1], "w") as figures:
    print(os.waitstatus_to_exitcode(status), wall, cpu, peak, file=figures)
"""


class Timing(NamedTuple):
    wall: float  # seconds
    cpu: float
    peak_bytes: int  # of the largest process, if the command ran several
    out: str


def timed(
    command: Sequence[object], environment: Mapping[str, str] | None = None, name: str = ""
) -> Timing:
    """Run a command. If it fails, raise an error that calls it `name`."""
    words = [*map(str, command)]
    with tempfile.TemporaryDirectory() as scratch:
        figures, out, err = (Path(scratch, each) for each in ("figures", "out", "err"))
        with out.open("wb") as stdout, err.open("wb") as stderr:
            process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _MEASURE, figures, *words],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                env=environment,
                process_group=0,
            )
        try:
            process.wait()
        finally:  # after an interruption, this ends the command and all that it has started
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        code, *usage = [process.returncode] if process.returncode else figures.read_text().split()
        if code := int(code):
            cause = f"exit code {code}" if code > 0 else f"signal {-code}"
            message = err.read_text("utf-8", "replace").strip().rpartition("\n")[2]
            details = f": {quote(message, 500)}" if message else ""
            raise RetrozooError(f"{name or ' '.join(words)} failed with {cause}{details}")
        wall, cpu, peak = map(float, usage)
        return Timing(wall, cpu, int(peak), out.read_text("utf-8", "replace"))


def median_run(runs: Sequence[Timing]) -> Timing:
    """Return the run with the median time, but with the highest peak memory of all."""
    return sorted(runs)[len(runs) // 2]._replace(peak_bytes=max(run.peak_bytes for run in runs))


def peak_memory() -> int | None:
    """Return this process's own peak resident size in bytes, which only Linux reports."""
    if sys.platform != "linux":
        return None
    found = re.search(rb"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_bytes())
    return 1024 * int(found[1]) if found else None


def compile_seconds() -> float:
    """Return how long this process has spent compiling. Asking does not import numba."""
    compiler = sys.modules.get("retrozoo.jit")
    return compiler.compile_seconds() if compiler else 0.0
