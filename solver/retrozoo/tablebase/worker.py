"""What runs in a Dask worker's process."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from retrozoo.core.errors import ResourceError
from retrozoo.core.version import __version__
from retrozoo.games.registry import table_family
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.machine import usable_memory
from retrozoo.storage.format import TableKey
from retrozoo.tablebase.one_table import Built, build_one

_USABLE_SHARE = 0.7  # of a worker's memory limit; Dask pauses it at 0.8

_room = threading.Condition()
_claims: list[int] = []


class Terms(NamedTuple):
    """What a build asks of a worker. Workers may join at any time, so every task checks them."""

    version: str
    marker: Path  # a file in the tables' folder
    memory: int | None


def inspect_worker(terms: Terms, dask_worker: Any) -> int:
    """Insist on the terms, and return the memory that the worker has for tables."""
    name = f"worker {dask_worker.address}"
    if terms.version != __version__:
        raise ResourceError(f"{name} has retrozoo {__version__}, not {terms.version}")
    if not os.access(terms.marker, os.F_OK):
        raise ResourceError(f"{name} cannot see {terms.marker.parent}; share that folder")
    return _budget(dask_worker, terms.memory)


def build_on_worker(key: TableKey, path: Path, scratch: Path, terms: Terms) -> Built:
    from distributed import get_worker

    inspect_worker(terms, worker := get_worker())
    table = table_family(key.game).table(key)
    cost, budget = table.cost(), partial(_budget, worker, terms.memory)
    least = cost.memory + cost.per_thread
    allowance = min(cost.useful, max(budget() - least, 0))
    task = worker.state.tasks[worker.get_current_task()]

    def stop_if_cancelled(*_: object) -> None:
        """Dask marks the running tasks of a client that has gone, but cannot stop their threads."""
        if task.state == "cancelled":
            raise ResourceError(f"the build of {table.label} was cancelled")

    with _admitted(least + allowance, budget), Job(1, stop_if_cancelled) as job:
        return build_one(table, path, job, scratch, allowance)


def _budget(worker: Any, memory: int | None) -> int:
    """What a worker has for its tables, under Dask's limit and the user's."""
    limits = (limit for limit in (worker.memory_manager.memory_limit, memory) if limit)
    return min([usable_memory() + sum(_claims), *(int(_USABLE_SHARE * limit) for limit in limits)])


@contextmanager
def _admitted(memory: int, budget: Callable[[], int]) -> Iterator[None]:
    """Wait until a table fits beside those that the worker's other threads are building."""
    with _room:
        _room.wait_for(lambda: not _claims or sum(_claims) + memory <= budget())
        _claims.append(memory)
    try:
        yield
    finally:
        with _room:
            _claims.remove(memory)
            _room.notify_all()
