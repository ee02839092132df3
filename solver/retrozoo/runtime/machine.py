"""A description of this machine and its software, for reports. It names no host or user."""

import platform
import re
from importlib.metadata import version
from pathlib import Path

import psutil

from retrozoo.runtime.resources import thread_count


def describe_machine() -> dict[str, str | float]:
    listing = Path("/proc/cpuinfo")  # on Linux, `platform.processor` gives only the architecture
    named = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    return {
        "processor": named[1] if named else platform.processor() or platform.machine(),
        "cores": thread_count(None),
        "memory_gib": round(psutil.virtual_memory().total / 2**30, 1),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        **{name: version(name) for name in ("numba", "numpy", "h5py")},
    }
