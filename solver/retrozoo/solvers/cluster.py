"""Building tables on a dask.distributed cluster: one task a table, into a shared folder.

What runs in a Dask worker's process.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from retrozoo.core.errors import (
    InvalidInputError,
    ResourceError,
    RetrozooError,
    missing_extra,
    quote,
)
from retrozoo.core.version import __version__
from retrozoo.runtime.files import marker_in
from retrozoo.runtime.jobs import Job, Progress
from retrozoo.runtime.resources import usable_memory
from retrozoo.solvers.plan import Plan, require_room
from retrozoo.solvers.retrograde import TooLongError
from retrozoo.solvers.task import Built, build_one, cost_of
from retrozoo.storage.folder import clear_leftovers
from retrozoo.storage.format import TableKey
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.registry import table_family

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
    cost, budget = cost_of(table), partial(_budget, worker, terms.memory)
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


try:
    import distributed
    from distributed.comm import CommClosedError
except ImportError:
    raise missing_extra("cluster", "--scheduler") from None

_CONNECT_SECONDS = 5
_ANSWER_SECONDS = 30  # for a scheduler that is busy
_WORKER_SECONDS = 30  # for a worker to join a cluster that has none
_POLL_SECONDS = 0.5

_log = logging.getLogger("retrozoo")


def build_on_cluster(files: TableFiles, plan: Plan, bar: Progress, address: str) -> list[Built]:
    """If a worker dies, the scheduler gives its tables to the others.

    When the client closes or its process dies, the scheduler cancels the tasks that are left.
    """
    try:
        with _connect(address) as client, marker_in(files.folder) as marker:
            terms = Terms(__version__, marker, plan.budget.memory)
            _wait_for_workers(client)
            require_room(files, _on_workers(plan, _check_workers(client, terms)))
            built = _build(client, terms, files, plan, bar)
    except (CancelledError, TimeoutError, CommClosedError):
        raise _failure(f"the scheduler at {quote(address)} has stopped answering") from None
    clear_leftovers(files.folder)
    return built


def _build(client: Any, terms: Terms, files: TableFiles, plan: Plan, bar: Progress) -> list[Built]:
    tables, finished = {}, SimpleQueue[Any]()
    for table in plan.to_build:
        paths = files.destination(table).absolute(), plan.scratch_folder.absolute()
        future = client.submit(build_on_worker, table.key, *paths, terms, pure=False)
        future.add_done_callback(finished.put)
        tables[future] = table
    built, too_long = {}, []
    for _ in tables:
        table = tables[future := _next_finished(client, finished)]
        try:
            built[table] = future.result(timeout=_ANSWER_SECONDS)
        except TooLongError as error:
            too_long.append(error)
        except (RetrozooError, CancelledError):
            raise
        except Exception as error:
            if not isinstance(error, distributed.KilledWorker | OSError):
                _check_workers(client, terms)  # one that joined late may not even read its task
            raise _failure(f"the cluster failed ({error})") from None
        future.release()  # or it would be computed again if its worker died
        bar.listener(table.label, cost_of(table).seconds)(1, "done")
    if too_long:
        raise too_long[0]
    return [built[table] for table in plan.to_build]


def _next_finished(client: Any, finished: SimpleQueue[Any]) -> Any:
    """Dask would wait for ever on a cluster with no workers, so keep asking whether it has any."""
    while True:
        with suppress(Empty):
            return finished.get(timeout=_POLL_SECONDS)
        _wait_for_workers(client)


def _failure(cause: str) -> ResourceError:
    return ResourceError(f"{cause}; finished tables are kept, so run this again")


def _on_workers(plan: Plan, room: int) -> Plan:
    """The plan, judged by the memory that a worker has for tables and not by this machine's."""
    least = max(cost.memory + cost.per_thread for cost in (cost_of(t) for t in plan.to_build))
    shares = plan.shares._replace(at_once=1, memory=least, lacking=max(least - room, 0))
    return plan._replace(shares=shares, budget=plan.budget._replace(memory=None))


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, AssertionError) as error:
        raise InvalidInputError(
            f"no scheduler answers at {quote(address)} ({error}); start one with: dask scheduler"
        ) from None


def _wait_for_workers(client: Any) -> None:
    if _has_workers(client):
        return
    _log.warning("The cluster has no workers; waiting %d s for one to join.", _WORKER_SECONDS)
    deadline = time.monotonic() + _WORKER_SECONDS
    while not _has_workers(client):
        if time.monotonic() > deadline:
            raise _failure("the scheduler has no workers (start one with: dask worker)")
        time.sleep(_POLL_SECONDS)


def _has_workers(client: Any) -> bool:
    if client.status != "running":
        raise CommClosedError
    try:
        return bool(client.nthreads(callback_timeout=_ANSWER_SECONDS))
    except OSError as error:  # a refused connection, among others
        raise CommClosedError from error


def _check_workers(client: Any, terms: Terms) -> int:
    """Insist that every worker can do the job, and return the least memory that one has."""
    try:
        return min(client.run(inspect_worker, terms).values(), default=0)
    except RetrozooError:
        raise
    except Exception as error:
        raise ResourceError(
            f"a worker cannot run retrozoo {__version__} ({error}); install it there"
        ) from None
