"""Building one table: the task of a thread here, of a cluster's worker, and of a rehearsal.

Compiling a solver in a process of its own, by building a tiny table there.

The compiler never gives back its memory, and a tight budget has none for it beside a solver's sets.
After a rehearsal the machine code is in the cache, and the build only has to load it.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, cast

from retrozoo.core.errors import ResourceError
from retrozoo.runtime.jobs import Job
from retrozoo.runtime.resources import keep_heap_small, module_command
from retrozoo.runtime.sources import source_digest
from retrozoo.solvers.checkpoint import Scratch
from retrozoo.solvers.retrograde import WRITING_SHARE, Cost, TooLongError
from retrozoo.storage.format import TableKey
from retrozoo.storage.writer import Solution, write_table
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.table import Table


def cost_of(table: Table) -> Cost:
    """Estimate what building a table takes. This does not import numba."""
    return cast(Cost, _module(table, "cost").cost(table))


def warm_up_table(table: Table) -> Table:
    """A tiny table whose solve compiles all the kernels that this one's needs."""
    return cast(Table, _module(table, "cost").warm_up_table(table))


def solve_table(table: Table, job: Job, scratch: Scratch) -> Solution:
    """Run the game's solver, in phases whose shares leave WRITING_SHARE of the job."""
    return cast(Solution, _module(table, "solver").solve(table, job, scratch))


def _module(table: Table, name: str) -> Any:
    """Each solved game has a package here, with a `cost.py` and a `solver.py`."""
    return import_module(f"retrozoo.solvers.{table.key.game}.{name}")


class Built(NamedTuple):
    """A table that a build made."""

    name: str
    path: Path
    digest: str
    seconds: dict[str, float]  # by phase


def build_one(table: Table, path: Path, job: Job, scratch_folder: Path, allowance: int) -> Built:
    """Solve and write a table, with `allowance` bytes of memory in place of scratch files."""
    deflate = cost_of(table).deflated
    # Only the solver's source says what the entries of a journal mean.
    owner = f"{table.key!r} {source_digest(_module(table, 'solver').__name__)}"
    try:
        with Scratch(scratch_folder, table.name, owner, allowance, deflate) as scratch:
            solution = solve_table(table, job, scratch)
            with job.phase("writing", WRITING_SHARE):
                stream = partial(job.stream, held=job.threads + 1)
                digest = write_table(path, table.key, solution, stream)
    except TooLongError as error:
        raise TooLongError(f"{table.label} cannot be built: {error}") from None
    except MemoryError:
        raise ResourceError(f"ran out of memory while solving {table.label}") from None
    return Built(table.name, path, digest, job.seconds)


def warm_up_solvers(tables: Iterable[Table]) -> None:
    keys = json.dumps(sorted({warm_up_table(table).key for table in tables}))
    command, environment = module_command(__name__, keys)
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
        raise ResourceError(f"compiling the solver failed ({cause}); allow it more memory")


def _build_and_discard(keys: Iterable[TableKey]) -> None:
    keep_heap_small()
    with tempfile.TemporaryDirectory() as name, Job() as job:
        for key in keys:
            table = table_family(key.game).table(key)
            build_one(table, Path(name, "table"), job, Path(name), cost_of(table).useful)


if __name__ == "__main__":
    _build_and_discard(TableKey(*fields) for fields in json.loads(sys.argv[1]))
