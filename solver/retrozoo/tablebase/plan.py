"""What a build would take, and whether this machine has it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from retrozoo.core import words
from retrozoo.core.errors import ResourceError
from retrozoo.games.tables import Table
from retrozoo.retrograde.machine import disk_of, free_disk
from retrozoo.retrograde.scratch import journal_bytes
from retrozoo.tablebase.budget import Budget, Shares, share_out
from retrozoo.tablebase.files import TableFiles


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
        threads = words.count(self.shares.threads, "thread")
        return f"about {words.duration(self.seconds)} on {threads}"

    def needs(self) -> str:
        memory, disk = words.size(self.shares.memory), words.size(self.disk + self.scratch)
        return f"{self.time()}, {memory} of memory and {disk} of disk"


def make_plan(files: TableFiles, tables: Sequence[Table], budget: Budget, force: bool) -> Plan:
    """Sort tables into finished and to build. A damaged one is an error unless `force` is set."""
    present = set() if force else files.present(tables)
    finished = [table for table in tables if table in present and files.statistics(table)]
    to_build = [table for table in tables if table not in present]
    costs = [table.cost() for table in to_build]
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


def obstacle(files: TableFiles, plan: Plan) -> str | None:
    """Why a plan cannot be carried out."""
    reasons = [_lack_of_memory(plan)] if plan.shares.lacking else []
    for folder, needed in _disk_needs(files, plan).items():
        if needed > (free := free_disk(folder)):
            reasons.append(f"only {words.size(free)} is free in {folder}/")
    return ", and ".join(reasons) or None


def insist_on_room(files: TableFiles, plan: Plan) -> None:
    if reason := obstacle(files, plan):
        tables = words.count(len(plan.to_build), "table")
        raise ResourceError(f"building {tables} would take {plan.needs()}; {reason}")


def _lack_of_memory(plan: Plan) -> str:
    least, limit = plan.shares.memory, plan.budget.memory
    if limit is None or least - plan.shares.lacking < limit:
        return f"only {words.size(max(least - plan.shares.lacking, 0))} of memory is available"
    megabytes = 10 * math.ceil(least / 1e7 + 0.2)  # the next run may start a little larger
    return f"the budget is {words.size(limit)}, and the least that works is --memory {megabytes}M"


def _disk_needs(files: TableFiles, plan: Plan) -> dict[Path, int]:
    """The bytes that must be free, by folder; under the tables' alone if the two share a disk."""
    # A table that is built again frees its old file, but only once the new one is whole.
    replaced = sorted(table.cost().disk for table in files.present(plan.to_build))
    disk = plan.disk - sum(replaced[: -plan.shares.at_once])
    written = sum(journal_bytes(plan.scratch_folder, table.name) for table in plan.to_build)
    scratch = max(plan.scratch - written, 0)
    if disk_of(files.folder) == disk_of(plan.scratch_folder):
        return {files.folder: disk + scratch}
    return {files.folder: disk, plan.scratch_folder: scratch}
