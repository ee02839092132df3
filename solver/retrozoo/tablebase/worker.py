"""What runs in a Dask worker's process."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from retrozoo.core.version import __version__
from retrozoo.games.registry import table_family
from retrozoo.games.tables import Table
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.machine import usable_memory
from retrozoo.storage.format import TableKey

Result = TypeVar("Result")

_USABLE_SHARE = 0.7  # of a worker's memory limit; Dask pauses it at 0.8

_room = threading.Condition()
_claims: list[int] = []


def inspect_worker(marker: str, dask_worker: Any) -> tuple[str, bool, int]:
    """Its version of retrozoo, whether it sees a file, and its memory."""
    return __version__, Path(marker).exists(), _budget(dask_worker)


def build_on_worker(
    build_one: Callable[[Table, Path, Job], Result], key: TableKey, path: Path
) -> Result:
    from distributed import get_worker

    table = table_family(key.game).table(key)
    with _admitted(table.cost().memory, get_worker()), Job(1) as job:
        return build_one(table, path, job)


def _budget(worker: Any) -> int:
    limit = worker.memory_manager.memory_limit
    free = usable_memory() + sum(_claims)
    return min(free, int(_USABLE_SHARE * limit)) if limit else free


@contextmanager
def _admitted(memory: int, worker: Any) -> Iterator[None]:
    """Wait until a table fits beside those that the worker's other threads are building."""
    with _room:
        _room.wait_for(lambda: not _claims or sum(_claims) + memory <= _budget(worker))
        _claims.append(memory)
    try:
        yield
    finally:
        with _room:
            _claims.remove(memory)
            _room.notify_all()
