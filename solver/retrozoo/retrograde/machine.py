"""What this process may use, the limits of its container included."""

import math
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from retrozoo.core.errors import InvalidInputError, whole_number

_MOST_THREADS = 1024
_MACHINE_CODE_BYTES = 10_000_000  # ample for any solver
_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def module_command(module: str, *arguments: str) -> tuple[list[str], dict[str, str]]:
    """The command and the environment that run one of our modules in a process of its own.

    That process imports from where this one does, and not from the user's working folder.
    """
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    return [sys.executable, "-P", "-m", module, *arguments], os.environ | {"PYTHONPATH": paths}


def thread_count(chosen: int | None = None) -> int:
    """The number of threads asked for, or else one for each usable core."""
    if chosen is not None and not 1 <= whole_number("threads", chosen) <= _MOST_THREADS:
        raise InvalidInputError(f"threads is {chosen}; it must be from 1 to {_MOST_THREADS}")
    return chosen or usable_cores()


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for group in _groups("cpu"):
        quota = _numbers(group, "cpu.max")
        quota = quota or _numbers(group, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if len(quota) == 2 and quota[0] > 0:
            cores = min(cores, math.ceil(quota[0] / quota[1]))
    return cores


def usable_memory() -> int:
    """The bytes that this process could still allocate and use."""
    import psutil

    room: list[int] = [psutil.virtual_memory().available]
    for group in _groups("memory"):
        limit = _numbers(group, "memory.max") or _numbers(group, "memory.limit_in_bytes")
        if limit:
            room.append(limit[0] - _unreclaimable(group))
    if (addresses := free_addresses()) is not None:
        room.append(addresses)
    return max(min(room), 0)


def resident_memory() -> int:
    """The bytes that this process holds now."""
    import psutil

    return int(psutil.Process().memory_info().rss)


def free_addresses() -> int | None:
    """The address space that `ulimit -v` leaves, if it is set. Stacks and libraries count in it."""
    if sys.platform != "linux":
        return None
    import resource

    import psutil

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY:
        return None
    return limit - int(psutil.Process().memory_info().vms)


def cache_folder() -> Path:
    """Where machine code is kept between runs."""
    import platformdirs

    return Path(os.environ.get("RETROZOO_CACHE") or platformdirs.user_cache_dir("retrozoo", False))


def can_keep_machine_code() -> bool:
    nearest = _nearest_existing(cache_folder())
    is_writable = nearest.is_dir() and os.access(nearest, os.W_OK)
    return is_writable and free_disk(nearest) > _MACHINE_CODE_BYTES


def free_disk(folder: Path) -> int:
    """The free bytes where a folder is, or would be made."""
    return shutil.disk_usage(_nearest_existing(folder)).free


def disk_of(folder: Path) -> int:
    """A number that the folders on one disk share."""
    return _nearest_existing(folder).stat().st_dev


def _nearest_existing(folder: Path) -> Path:
    folder = folder.absolute()
    return next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))


def _groups(controller: str) -> Iterator[Path]:
    """The control groups of either version that this process is in, and those above them."""
    for line in _read(_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root, own = _CGROUPS / controllers, Path(path.lstrip("/"))
            yield from (root / level for level in (own, *own.parents))


def _unreclaimable(group: Path) -> int:
    """A group's memory in use, less the file cache that the system would give up."""
    lines = dict(line.split() for line in _read(group / "memory.stat").splitlines())
    return int(lines.get("anon") or lines.get("total_rss") or 0) + int(lines.get("shmem", 0))


def _numbers(group: Path, *names: str) -> list[int]:
    """The numbers in some files; none if one is missing or says "max"."""
    with suppress(ValueError):
        return [int(word) for name in names for word in _read(group / name).split()]
    return []


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
