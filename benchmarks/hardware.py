"""What a run was measured on."""

import platform
import re
from importlib.metadata import version
from pathlib import Path

import psutil

from retrozoo.retrograde.machine import thread_count


def hardware() -> dict[str, str | float]:
    return {
        "processor": _processor(),
        "cores": thread_count(None),
        "memory (GiB)": round(psutil.virtual_memory().total / 2**30, 1),
        "system": f"{platform.system()} {platform.machine()}",
        "Python": platform.python_version(),
        **{name: version(name) for name in ("retrozoo", "numba", "numpy", "h5py")},
    }


def _processor() -> str:
    from llvmlite.binding import get_host_cpu_name

    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    return f"{named[1] if named else platform.processor()} ({get_host_cpu_name()})"
