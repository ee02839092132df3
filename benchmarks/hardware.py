"""The commit, date and hardware that are recorded with every run."""

import platform
import re
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import psutil

from retrozoo.runtime.resources import thread_count


def run_details(quick: bool) -> dict[str, str | float]:
    """Describe this run. `load` is the one-minute load average, near 0 on an idle machine."""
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
