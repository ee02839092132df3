"""What a build would take, and whether this machine has it.

What a build may use, and how that is shared out among threads and tables.
"""

import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from retrozoo.core.errors import ResourceError
from retrozoo.core.text import format_count, format_duration, format_size
from retrozoo.runtime import resources
from retrozoo.runtime.resources import disk_of, free_disk, parse_size
from retrozoo.solvers.checkpoint import journal_bytes
from retrozoo.solvers.retrograde import Cost
from retrozoo.solvers.task import cost_of
from retrozoo.storage.folder import user_path
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.table import Table

# What numba adds to a process: by being imported, by loading a solver's kernels, and by compiling.
_IMPORTING, _LOADING, _COMPILING = 70_000_000, 60_000_000, 95_000_000
_REHEARSAL = 275_000_000  # a whole process that does all three
_NUMBA_ADDRESSES = 150_000_000  # more again, for the parts of its library that are never read
_STACK_ADDRESSES = 10_000_000  # of a thread
_THREADS_A_TABLE = 2  # one hands out its tasks, and one computes its digest


class Budget(NamedTuple):
    """A user's limits. Those left out are the machine's."""

    threads: int | None = None
    memory: int | None = None  # the peak of the whole process
    scratch: Path | None = None  # by default, the tables' folder

    @classmethod
    def of(
        cls, threads: int | None, memory: int | str | None, scratch: str | os.PathLike[str] | None
    ) -> "Budget":
        """From a caller's arguments."""
        size = None if memory is None else parse_size(memory)
        return cls(threads, size, None if scratch is None else user_path(scratch, "scratch"))


class Shares(NamedTuple):
    """How a build keeps to its budget."""

    threads: int
    at_once: int  # tables
    allowance: int  # the memory that each may use in place of scratch files
    memory: int  # the peak of the whole process
    lacking: int  # how much more memory it would take to work at all
    is_tight: bool = False  # whether memory that lies idle in the heap could break the budget
    compiles_apart: bool = False  # see `rehearsal`


def share_out(costs: Sequence[Cost], budget: Budget) -> Shares:
    """Compile in this process if all the threads then fit, or else wherever leaves more room."""
    threads = resources.thread_count(budget.threads)
    if not costs:
        return Shares(threads, 0, 0, 0, 0)
    here = _share_out(costs, budget, threads, apart=False)
    if (here.threads == threads and not here.lacking) or not resources.can_keep_machine_code():
        return here
    apart = _share_out(costs, budget, threads, apart=True)
    return min(here, apart, key=lambda shares: (shares.lacking, -shares.threads))


def _share_out(costs: Sequence[Cost], budget: Budget, threads: int, apart: bool) -> Shares:
    """As many threads as asked for and as fit, then as many tables at once, then the allowance.

    The peak is numba, the sets of the largest tables that are under way together, and each thread's
    buffers. Under `ulimit -v`, stacks and libraries count as well. What is left is shared among
    those tables, to spare their scratch files.
    """
    largest = sorted((cost.memory for cost in costs), reverse=True)
    per_thread, useful = max(cost.per_thread for cost in costs), max(cost.useful for cost in costs)
    importing = "numba" not in sys.modules
    numba = importing * _IMPORTING + _LOADING + (0 if apart else _COMPILING)
    resident, addresses = resources.resident_memory(), resources.free_address_space()
    room = resources.usable_memory()
    if budget.memory is not None:
        room = min(room, budget.memory - resident)

    def need(threads: int, at_once: int) -> int:
        return numba + sum(largest[:at_once]) + threads * per_thread

    def spare(threads: int, at_once: int) -> int:
        if addresses is None:
            return room - need(threads, at_once)
        stacks = _STACK_ADDRESSES * (threads + _THREADS_A_TABLE * at_once)
        return min(room, addresses - stacks - importing * _NUMBA_ADDRESSES) - need(threads, at_once)

    threads = next((n for n in range(threads, 1, -1) if spare(n, 1) >= 0), 1)
    at_once = next((n for n in range(min(threads, len(costs)), 1, -1) if spare(threads, n) >= 0), 1)
    left = spare(threads, at_once)
    allowance = min(max(left, 0) // at_once, useful)
    peak = need(threads, at_once) + at_once * allowance
    if apart:
        rehearsal = _REHEARSAL + (0 if addresses is None else _NUMBA_ADDRESSES)
        peak, left = max(peak, _REHEARSAL), min(left, room - rehearsal)
    is_tight = left < at_once * useful + peak // 2
    return Shares(threads, at_once, allowance, resident + peak, max(-left, 0), is_tight, apart)


class Plan(NamedTuple):
    to_build: list[Table]
    finished: list[Table]
    budget: Budget
    shares: Shares
    scratch_folder: Path
    seconds: float
    disk: int  # for the tables
    scratch: int  # at most, at any one time

    def time(self) -> str:
        threads = format_count(self.shares.threads, "thread")
        return f"about {format_duration(self.seconds)} on {threads}"

    def needs(self) -> str:
        memory, disk = format_size(self.shares.memory), format_size(self.disk + self.scratch)
        return f"{self.time()}, {memory} of memory and {disk} of disk"


def make_plan(files: TableFiles, tables: Sequence[Table], budget: Budget, force: bool) -> Plan:
    """Sort tables into finished and to build. A damaged one is an error unless `force` is set."""
    present = set() if force else files.present(tables)
    finished = [table for table in tables if table in present and files.statistics(table)]
    to_build = [table for table in tables if table not in present]
    costs = [cost_of(table) for table in to_build]
    shares = share_out(costs, budget)
    spilled = sorted((max(cost.scratch - shares.allowance, 0) for cost in costs), reverse=True)
    return Plan(
        to_build,
        finished,
        budget,
        shares,
        scratch_folder=budget.scratch or files.folder,
        seconds=sum(cost.seconds for cost in costs) / shares.threads,
        disk=sum(cost.disk for cost in costs),
        scratch=sum(spilled[: shares.at_once]),
    )


def why_impossible(files: TableFiles, plan: Plan) -> str | None:
    """Why a plan cannot be carried out."""
    reasons = [_lack_of_memory(plan)] if plan.shares.lacking else []
    for folder, needed in _disk_needs(files, plan).items():
        if needed > (free := free_disk(folder)):
            reasons.append(f"only {format_size(free)} is free in {folder}/")
    return ", and ".join(reasons) or None


def require_room(files: TableFiles, plan: Plan) -> None:
    if reason := why_impossible(files, plan):
        tables = format_count(len(plan.to_build), "table")
        raise ResourceError(f"building {tables} would take {plan.needs()}; {reason}")


def _lack_of_memory(plan: Plan) -> str:
    least, limit = plan.shares.memory, plan.budget.memory
    if limit is None or least - plan.shares.lacking < limit:
        return f"only {format_size(max(least - plan.shares.lacking, 0))} of memory is available"
    megabytes = 10 * math.ceil(least / 1e7 + 0.2)  # the next run may start a little larger
    return f"the budget is {format_size(limit)}, and the least that works is --memory {megabytes}M"


def _disk_needs(files: TableFiles, plan: Plan) -> dict[Path, int]:
    """The bytes that must be free, by folder; under the tables' alone if the two share a disk."""
    # A table that is built again frees its old file, but only once the new one is whole.
    replaced = sorted(cost_of(table).disk for table in files.present(plan.to_build))
    disk = plan.disk - sum(replaced[: -plan.shares.at_once])
    written = sum(journal_bytes(plan.scratch_folder, table.name) for table in plan.to_build)
    scratch = max(plan.scratch - written, 0)
    if disk_of(files.folder) == disk_of(plan.scratch_folder):
        return {files.folder: disk + scratch}
    return {files.folder: disk, plan.scratch_folder: scratch}
