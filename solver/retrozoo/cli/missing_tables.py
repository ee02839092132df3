"""What `probe` does about a missing table: at a terminal it offers to build it."""

import sys

from retrozoo.core.errors import MissingTableError
from retrozoo.core.position import Position
from retrozoo.core.text import format_count, format_size
from retrozoo.tablebase.tablebase import Tablebase, files_of


def offer_build(
    error: MissingTableError, tables: Tablebase, position: Position, threads: int | None
) -> None:
    """Build a position's tables if the user agrees, or raise an error that says how to."""
    if not error.command:  # no table has that many pieces
        raise error
    # A script's output is usually captured, and it must not be kept waiting for an answer.
    if all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        from retrozoo.solvers.build import build, tables_for_position
        from retrozoo.solvers.plan import Budget, describe_shortfall, make_plan

        files = files_of(tables)
        plan = make_plan(files, tables_for_position(position), Budget(threads), force=False)
        if not describe_shortfall(files, plan):
            count, size = format_count(len(plan.to_build), "table"), format_size(plan.disk)
            print(f"There is {error.problem}.\nBuilding {count} takes {plan.format_time()}.")
            if _ask_yes_no(f"Build now, and save {size} in {files.folder.absolute()}/?"):
                build(files, plan.to_build, plan.budget)
                return
    raise MissingTableError(f"{error.problem}; add --solve, or run: {error.command}")


def _ask_yes_no(question: str) -> bool:
    """Enter means yes, and the end of the input means no."""
    try:
        while (answer := input(f"{question} [Y/n] ").strip().lower()) not in ("", "y", "yes"):
            if answer in ("n", "no"):
                return False
    except EOFError:
        print()
        return False
    return True
