"""Solve a game, and save its tables.

With no game named, it solves Dōbutsu, and Jungle up to four pieces. Jungle gets both DTM and DTZ
tables, which the engine needs to be right under the 30-move rule; --metric asks for one of them.
An interrupted run goes on where it stopped, even in the middle of a long table.

examples:
  retrozoo solve
  retrozoo solve dobutsu --without elephant
  retrozoo solve dobutsu --variant 3x5 --dry-run
  retrozoo solve dobutsu --memory 350M
  retrozoo solve jungle ERvLT --rules leiden
  retrozoo solve jungle EWRvPR --metric dtm
  retrozoo solve jungle --pieces 5 --dry-run
"""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from retrozoo.cli.options import add_options, add_selection, selections_from
from retrozoo.cli.output import print_json, print_rows
from retrozoo.core.text import format_count, format_duration, format_size
from retrozoo.solvers.build import build
from retrozoo.solvers.plan import Budget, Plan, make_plan, require_room, why_impossible
from retrozoo.storage.folder import tables_folder
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.registry import selected_tables, summary_of

_LISTED = 4  # a dry run names this many tables


def configure(parser: ArgumentParser) -> None:
    add_selection(parser, "every material of up to N pieces", optional=True)
    add_options(parser, "metric")
    parser.add_argument("--dtz", action="store_true", help="short for --metric dtm --metric dtz")
    parser.add_argument("--force", action="store_true", help="build finished tables again")
    parser.add_argument("--dry-run", action="store_true", help="say what it would take, and stop")
    parser.add_argument(
        "--memory",
        metavar="SIZE",
        help="the most to use, such as 350M or 8G; default: what is free",
    )
    parser.add_argument(
        "--scratch",
        metavar="DIR",
        help="for what does not fit the memory; default: beside the tables",
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="build on this Dask cluster")
    add_options(parser, "threads", "tables", "json")


def run(args: Namespace) -> None:
    began = time.perf_counter()
    files = TableFiles(tables_folder(args.tables))
    chosen = selections_from(args)
    tables = [table for each in chosen.values() for table in selected_tables(each.complete())]
    budget = Budget.of(args.threads, args.memory, args.scratch)
    if args.dry_run:
        _show_plan(files, make_plan(files, tables, budget, args.force), args)
        return

    built = build(files, tables, budget, args.force, scheduler=args.scheduler)
    results = [summary_of(game).headline(each, files.statistics) for game, each in chosen.items()]
    seconds, skipped = time.perf_counter() - began, len(tables) - len(built)
    if args.json:
        print_json(
            {
                "folder": str(files.folder),
                "built": [each._asdict() | {"path": str(each.path)} for each in built],
                "skipped": skipped,
                "seconds": seconds,
                "results": "\n".join(results).splitlines(),
            }
        )
        return
    print(*results, sep="\n")
    if built:
        size = format_size(sum(each.path.stat().st_size for each in built))
        where = built[0].path if len(built) == 1 else f"{len(built):,} tables to {files.folder}/"
        print(f"Wrote {where} ({size}) in {format_duration(seconds)}.")
    if skipped:
        print(f"Kept {format_count(skipped, 'finished table')} in {files.folder}/.")


def _show_plan(files: TableFiles, plan: Plan, args: Namespace) -> None:
    if args.json:
        print_json(
            {
                "folder": str(files.folder),
                "tables": [table.name for table in plan.to_build],
                "skipped": len(plan.finished),
                "threads": plan.shares.threads,
                "seconds": plan.seconds,
                "memory": plan.shares.memory,
                "disk": plan.disk,
                "scratch": plan.scratch,
                "fits": why_impossible(files, plan) is None,
            }
        )
    else:
        print_rows(_plan_in_words(files, plan), "<<")
    if not args.scheduler:
        require_room(files, plan)


def _plan_in_words(files: TableFiles, plan: Plan) -> Iterator[tuple[str, str]]:
    names = [table.name for table in plan.to_build]
    yield "to build", f"{format_count(len(names), 'table')} in {files.folder}/"
    if names:
        more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
        yield "", ", ".join(names[:_LISTED]) + more
    yield "finished", format_count(len(plan.finished), "table")
    yield "time", plan.time()
    yield "memory", format_size(plan.shares.memory)
    yield "disk", format_size(plan.disk)
    if plan.scratch:
        yield "scratch", f"{format_size(plan.scratch)} more, for a time"
