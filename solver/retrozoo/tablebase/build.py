"""Building tables on this machine."""

import json
import os
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from retrozoo.core.errors import ResourceError
from retrozoo.core.position import Position
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.registry import selected_tables, selection_of, table_family
from retrozoo.games.tables import WRITING_SHARE, Table
from retrozoo.retrograde.heap import keep_heap_small
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.loop import TooLongError
from retrozoo.retrograde.machine import free_addresses
from retrozoo.retrograde.progress import Progress, Shown
from retrozoo.retrograde.scratch import Scratch, clear_scratch
from retrozoo.storage.atomic import clear_leftovers, prepare_folder
from retrozoo.storage.folder import tables_folder
from retrozoo.storage.format import TableKey
from retrozoo.storage.writer import write_table
from retrozoo.tablebase.budget import Budget
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.plan import Plan, insist_on_room, make_plan
from retrozoo.tablebase.rehearsal import rehearse
from retrozoo.tablebase.tablebase import Tablebase, files_of

_WORTH_DEFLATING = 10**10  # bytes of scratch; less is likely to stay in the system's file cache


class Built(NamedTuple):
    """A table that a build made."""

    name: str
    path: Path
    digest: str
    seconds: dict[str, float]  # by phase


def solve(
    game: str,
    *materials: str,
    pieces: int | None = None,
    rules: str = STANDARD,
    without: Iterable[str] = (),
    folder: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    force: bool = False,
    progress: bool = True,
    scheduler: str | None = None,
    memory: int | str | None = None,
    scratch: str | os.PathLike[str] | None = None,
    dtz: bool = False,
    variant: object = None,
) -> list[Built]:
    """Build a game's tables as `retrozoo solve` does, and list those that were not there yet."""
    selection = selection_of(game, materials, rules, without, variant, pieces=pieces, dtz=dtz)
    tables = selected_tables(selection)
    budget = Budget.of(threads, memory, scratch)
    return build(TableFiles(tables_folder(folder)), tables, budget, force, progress, scheduler)


def build_for(tables: Tablebase, position: Position, threads: int | None = None) -> list[Built]:
    """Build what is missing to answer for a position and for all that can follow from it."""
    family = table_family(position.game)
    place = None if position.result() else family.locate(position)
    table = place and (place.table.dtz if family.has_dtz else place.table)
    wanted = family.select(table.selection) if table else []
    return build(files_of(tables), wanted, Budget(threads))


def build(
    files: TableFiles,
    tables: Sequence[Table],
    budget: Budget,
    force: bool = False,
    progress: Shown = True,
    scheduler: str | None = None,
) -> list[Built]:
    """Build those of some tables that are missing. Each is kept as soon as it is finished."""
    clear_leftovers(files.folder)
    plan = make_plan(files, tables, budget, force)
    resumed, finished = ({table.name for table in each} for each in (plan.to_build, plan.finished))
    clear_scratch(plan.scratch_folder, resumed, finished)
    if not plan.to_build:
        return []
    with Progress("Solving", plan.seconds * plan.shares.threads, progress) as bar:
        if scheduler:
            from retrozoo.tablebase.cluster import build_on_cluster

            built = build_on_cluster(files, plan, bar, scheduler, build_one)
        else:
            insist_on_room(files, plan)
            prepare_folder(files.folder)
            prepare_folder(plan.scratch_folder)
            built = _build_here(files, plan, bar)
    files.close()  # what it has open may have been replaced
    return built


def _build_here(files: TableFiles, plan: Plan, bar: Progress) -> list[Built]:
    """Several tables are under way at once, and all put their tasks on the same threads."""
    if plan.shares.compiles_apart:
        rehearse(plan.to_build)
    if plan.shares.is_tight or free_addresses() is not None:
        keep_heap_small()
    conductors = ThreadPoolExecutor(plan.shares.at_once)
    try:
        with Job(plan.shares.threads) as job:
            futures = [
                conductors.submit(
                    build_one,
                    table,
                    files.destination(table),
                    job.part(bar.listener(table.label, table.cost().seconds)),
                    plan.scratch_folder,
                    plan.shares.allowance,
                )
                for table in plan.to_build
            ]
            for future in as_completed(futures):
                with suppress(TooLongError):  # it is raised below, when the others are done
                    future.result()
    finally:
        conductors.shutdown(wait=False, cancel_futures=True)
    return [future.result() for future in futures]


def build_one(table: Table, path: Path, job: Job, scratch_folder: Path, allowance: int) -> Built:
    """Solve and write a table, with `allowance` bytes of memory in place of scratch files."""
    deflate = (cost := table.cost()).deflated or cost.scratch > _WORTH_DEFLATING
    try:
        with Scratch(scratch_folder, table.name, repr(table.key), allowance, deflate) as scratch:
            solution = table.solve(job, scratch)
            with job.phase("writing", WRITING_SHARE):
                stream = partial(job.stream, held=job.threads + 1)
                digest = write_table(path, table.key, solution, stream)
    except TooLongError as error:
        raise TooLongError(f"{table.label} cannot be built: {error}") from None
    except MemoryError:
        raise ResourceError(f"ran out of memory while solving {table.label}") from None
    return Built(table.name, path, digest, job.seconds)


def build_and_discard(keys: str) -> None:
    """What a rehearsal runs, on a JSON list of tables' keys."""
    keep_heap_small()
    with tempfile.TemporaryDirectory() as folder, Job() as job:
        for key in (TableKey(*fields) for fields in json.loads(keys)):
            build_one(
                table_family(key.game).table(key), Path(folder, "table"), job, Path(folder), 0
            )
