"""What a build would take, and whether this machine has it."""

from collections.abc import Sequence
from typing import NamedTuple

from retrozoo.core import words
from retrozoo.core.errors import ResourceError
from retrozoo.games.tables import Table
from retrozoo.retrograde.machine import free_disk, usable_memory
from retrozoo.tablebase.files import TableFiles

_BASE_MEMORY = 300_000_000  # Python, numba and the compiled kernels


class Plan(NamedTuple):
    to_build: list[Table]
    finished: list[Table]
    threads: int
    at_once: int  # tables
    seconds: float
    memory: int
    disk: int

    def time(self) -> str:
        return f"about {words.duration(self.seconds)} on {words.count(self.threads, 'thread')}"

    def needs(self) -> str:
        memory, disk = words.size(self.memory), words.size(self.disk)
        return f"{self.time()}, {memory} of memory and {disk} of disk"


def make_plan(files: TableFiles, tables: Sequence[Table], threads: int, force: bool) -> Plan:
    """Sort tables into finished and to build. A damaged one is an error unless `force` is set."""
    present = set() if force else files.present(tables)
    finished = [table for table in tables if table in present and files.open(table)]
    to_build = [table for table in tables if table not in present]
    costs = [table.cost() for table in to_build]
    largest = sorted((cost.memory for cost in costs), reverse=True)[:threads]
    room = usable_memory() - _BASE_MEMORY
    while len(largest) > 1 and sum(largest) > room:
        largest.pop()
    return Plan(
        to_build,
        finished,
        threads,
        at_once=len(largest),
        seconds=sum(cost.seconds for cost in costs) / threads,
        memory=_BASE_MEMORY + sum(largest) if costs else 0,
        disk=sum(cost.disk for cost in costs),
    )


def obstacle(files: TableFiles, plan: Plan, memory: int | None = None) -> str | None:
    """Why a plan cannot be carried out with this machine's memory, or with `memory`."""
    memory = usable_memory() if memory is None else memory
    # A table that is built again frees its old file, but only once the new one is whole.
    replaced = sorted(table.cost().disk for table in files.present(plan.to_build))
    disk = plan.disk - sum(replaced[: -plan.at_once])
    reasons = list(dict.fromkeys(table.refusal for table in plan.to_build if table.refusal))
    if plan.memory > memory:
        reasons.append(f"only {words.size(memory)} of memory is available")
    if disk > (free := free_disk(files.folder)):
        reasons.append(f"only {words.size(free)} is free in {files.folder}/")
    return ", and ".join(reasons) or None


def insist_on_room(files: TableFiles, plan: Plan, memory: int | None = None) -> None:
    if reason := obstacle(files, plan, memory):
        tables = words.count(len(plan.to_build), "table")
        raise ResourceError(f"building {tables} would take {plan.needs()}; {reason}")
