"""What a run measured, when, and on what."""

import platform
import re
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import psutil

from retrozoo.runtime.resources import thread_count


def circumstances(quick: bool) -> dict[str, str | float]:
    """`load` is the average of the minute before, which on a free machine is near 0."""
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=12"]
    commit = subprocess.run(describe, cwd=Path(__file__).parent, capture_output=True, text=True)
    return {
        "commit": commit.stdout.strip() or "unknown",
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "load": round(psutil.getloadavg()[0], 2),
        "quick": quick,
    }


def hardware() -> dict[str, str | float]:
    return {
        "processor": _processor(),
        "cores": thread_count(None),
        "memory_gib": round(psutil.virtual_memory().total / 2**30, 1),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        **{name: version(name) for name in ("retrozoo", "numba", "numpy", "h5py")},
    }


def _processor() -> str:
    from llvmlite.binding import get_host_cpu_name

    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    return f"{named[1] if named else platform.processor()} ({get_host_cpu_name()})"
