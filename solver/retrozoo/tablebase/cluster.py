"""Building tables on a dask.distributed cluster: one task a table, into a shared folder."""

import logging
import time
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from retrozoo.core.errors import (
    InvalidInputError,
    ResourceError,
    RetrozooError,
    missing_extra,
    quote,
)
from retrozoo.core.version import __version__
from retrozoo.retrograde.loop import TooLongError
from retrozoo.retrograde.progress import Progress
from retrozoo.storage.atomic import clear_leftovers, marker_in
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.one_table import Built
from retrozoo.tablebase.plan import Plan, insist_on_room
from retrozoo.tablebase.worker import Terms, build_on_worker, inspect_worker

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
            insist_on_room(files, _on_workers(plan, _check_workers(client, terms)))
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
        bar.listener(table.label, table.cost().seconds)(1, "done")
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
    least = max(cost.memory + cost.per_thread for cost in (t.cost() for t in plan.to_build))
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
