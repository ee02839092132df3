"""Building tables on a dask.distributed cluster: one task a table, into a shared folder."""

from concurrent.futures import CancelledError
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
except ImportError:
    raise missing_extra("cluster", "--scheduler") from None

_CONNECT_SECONDS, _WORKER_SECONDS = 5, 30


def build_on_cluster(files: TableFiles, plan: Plan, bar: Progress, address: str) -> list[Built]:
    """If a worker dies, the scheduler gives its tables to the others."""
    with _connect(address) as client, marker_in(files.folder) as marker:
        terms = Terms(__version__, marker, plan.budget.memory)
        _wait_for_workers(client)
        room = _check_workers(client, terms)
        insist_on_room(files, _on_workers(plan, room))
        tables = {
            client.submit(
                build_on_worker,
                table.key,
                files.destination(table).absolute(),
                plan.scratch_folder.absolute(),
                terms,
                pure=False,
            ): table
            for table in plan.to_build
        }
        built, too_long = {}, []
        try:
            for future in distributed.as_completed(tables, loop=client.loop):
                table = tables[future]
                try:
                    built[table] = future.result()
                except TooLongError as error:
                    too_long.append(error)
                future.release()  # or it would be computed again if its worker died
                bar.listener(table.label, table.cost().seconds)(1, "done")
        except RetrozooError:
            raise
        except Exception as error:
            if not isinstance(error, distributed.KilledWorker | CancelledError | OSError):
                _check_workers(client, terms)  # one that joined late may not even read its task
            raise ResourceError(
                f"the cluster failed ({error}); finished tables are kept, so run this again"
            ) from None
    clear_leftovers(files.folder)
    if too_long:
        raise too_long[0]
    return [built[table] for table in plan.to_build]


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
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise ResourceError("the scheduler has no workers; start one with: dask worker") from None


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
