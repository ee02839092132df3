"""The `solve` command."""

import time
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

from retrozoo.cli.options import add_selection, selections_from
from retrozoo.cli.output import print_json, print_rows
from retrozoo.cli.parser import Parser
from retrozoo.core.text import format_count, format_duration, format_size
from retrozoo.core.version import __version__
from retrozoo.runtime.stopwatch import compile_seconds, peak_memory
from retrozoo.solvers.build import build
from retrozoo.solvers.plan import Budget, Plan, describe_shortfall, make_plan, require_resources
from retrozoo.storage.folder import tables_folder
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.query.stats import summary_of
from retrozoo.tablebase.registry import selected_tables, table_family
from retrozoo.tablebase.table import Selection

_MAX_LISTED = 4  # table names in a dry run


def configure_solve(parser: Parser) -> None:
    """Solve a game, and save its tables.

    With no game named, it solves Dōbutsu, and Jungle up to four pieces. Jungle gets both DTM and
    DTZ tables, since the engine needs both to play correctly under the 30-move rule; use --metric
    to build only one, or the far smaller WDL tables, which only say who wins. An interrupted run
    resumes where it stopped, even in the middle of a long table.

    examples:
      retrozoo solve
      retrozoo solve dobutsu --without elephant
      retrozoo solve dobutsu --variant 3x5 --dry-run
      retrozoo solve dobutsu --memory 350M
      retrozoo solve jungle ERvLT --rules leiden
      retrozoo solve jungle EWRvPR --metric dtm
      retrozoo solve jungle --pieces 5 --metric wdl --dry-run
    """
    add_selection(parser, "every material of up to N pieces", optional=True)
    parser.add_shared("metric")
    parser.add_flag("--dtz", "short for --metric dtm --metric dtz")
    parser.add_flag("--force", "build finished tables again")
    parser.add_flag("--dry-run", "only estimate the time, memory and disk space")
    parser.add_option("--memory SIZE", "a limit, such as 350M or 8G; default: the free memory")
    parser.add_option("--scratch DIR", "for temporary files; default: beside the tables")
    parser.add_option("--scheduler ADDRESS", "build on this Dask cluster")
    parser.add_shared("threads", "tables", "json")


def run_solve(args: Namespace) -> None:
    began, compiled = time.perf_counter(), compile_seconds()
    files = TableFiles(tables_folder(args.tables))
    selections = selections_from(args)
    tables = [
        table
        for each in selections.values()
        for table in selected_tables(each.with_default_metrics())
    ]
    budget = Budget.of(args.threads, args.memory, args.scratch)
    shared = dict(pair for each in selections.values() for pair in _shared_tables(each))
    plan = make_plan(files, tables, budget, args.force)
    if args.dry_run:
        _print_plan(files, plan, shared, args)
        return

    built = build(files, tables, budget, args.force, scheduler=args.scheduler)
    results = [
        summary_of(game).headline(each, files.statistics) for game, each in selections.items()
    ]
    seconds, skipped = time.perf_counter() - began, len(tables) - len(built)
    compiling = compile_seconds() - compiled
    if args.json:
        print_json(
            {
                "folder": str(files.folder),
                "built": [each._asdict() | {"path": str(each.path)} for each in built],
                "skipped": skipped,
                "shared": shared,
                "seconds": seconds,
                "compile_seconds": compiling,  # a part of `seconds`
                "version": __version__,
                "threads": plan.allocation.threads,
                "peak_bytes": peak_memory(),
                "results": "\n".join(results).splitlines(),
            }
        )
        return
    print(*results, *_describe_shared(shared), sep="\n")
    if built:
        size = format_size(sum(each.path.stat().st_size for each in built))
        where = built[0].path if len(built) == 1 else f"{len(built):,} tables to {files.folder}/"
        once = f" ({format_duration(compiling)} of it to compile the solver, once)"
        print(f"Wrote {where} ({size}) in {format_duration(seconds)}{once if compiling else ''}.")
    if skipped:
        print(f"Kept {format_count(skipped, 'finished table')} in {files.folder}/.")


def _shared_tables(selection: Selection) -> Iterator[tuple[str, str]]:
    """Yield each named material whose table is named after another, with that other material."""
    family = table_family(selection.game.name)
    for name in selection.materials:
        table, _ = family.table_and_filter(replace(selection, materials=(name,)))
        if table.label != table.key.material:
            yield table.label, table.key.material


def _describe_shared(shared: dict[str, str]) -> Iterator[str]:
    for material, other in shared.items():
        yield f"{material} shares the table of {other}, whose animals move and capture alike."


def _print_plan(files: TableFiles, plan: Plan, shared: dict[str, str], args: Namespace) -> None:
    if args.json:
        print_json(
            {
                "folder": str(files.folder),
                "tables": [table.name for table in plan.to_build],
                "skipped": len(plan.finished),
                "shared": shared,
                "threads": plan.allocation.threads,
                "seconds": plan.seconds,
                "compile_seconds": plan.compile_seconds,
                "memory": plan.allocation.memory,
                "disk": plan.disk,
                "scratch": plan.scratch,
                "fits": describe_shortfall(files, plan) is None,
            }
        )
    else:
        print_rows(_plan_rows(files, plan), "<<")
        print_rows([line] for line in _describe_shared(shared))
    if not args.scheduler:
        require_resources(files, plan)


def _plan_rows(files: TableFiles, plan: Plan) -> Iterator[tuple[str, str]]:
    names = [table.name for table in plan.to_build]
    yield "to build", f"{format_count(len(names), 'table')} in {files.folder}/"
    if names:
        more = f" and {len(names) - _MAX_LISTED:,} more" if len(names) > _MAX_LISTED else ""
        yield "", ", ".join(names[:_MAX_LISTED]) + more
    yield "finished", format_count(len(plan.finished), "table")
    yield "time", plan.format_time()
    yield "memory", format_size(plan.allocation.memory)
    yield "disk", format_size(plan.disk)
    if plan.scratch:
        yield "scratch", f"{format_size(plan.scratch)} more, for a time"
