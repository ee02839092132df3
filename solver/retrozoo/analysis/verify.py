"""The public `verify`. It lends the verifier a solver, which the proof of a WDL table needs."""

import logging
from collections.abc import Iterable
from functools import partial

from retrozoo.core.game import STANDARD
from retrozoo.solvers.build import build
from retrozoo.solvers.plan import Budget
from retrozoo.tablebase.registry import make_selection
from retrozoo.tablebase.tablebase import Tablebase, files_of
from retrozoo.verifier.checks import Verification
from retrozoo.verifier.verify import survey_selection, verify_files
from retrozoo.verifier.wdl import Solve


def verify(
    tables: Tablebase,
    game: str,
    *materials: str,
    pieces: int | None = None,
    rules: str = STANDARD,
    without: Iterable[str] = (),
    variant: object = None,
    quick: bool = False,
    threads: int | None = None,
    progress: bool = True,
    dtz: bool = False,
    metric: str | Iterable[str] | None = None,
) -> list[Verification]:
    """Check tables as `retrozoo verify` does. Return a result for each file, sound or not.

    `quick` skips the proof from the rules, and only compares digests. `metric` is "dtm", "dtz",
    "wdl" or several. By default the DTM tables are checked, and any others that are present.
    """
    selection = make_selection(
        game, materials, rules, without, variant, pieces=pieces, dtz=dtz, metric=metric
    )
    survey = survey_selection(files := files_of(tables), selection)
    for reason in survey.skipped.values():
        logging.getLogger("retrozoo").warning("Not checked: %s", reason)
    return verify_files(files, survey.tables, quick, threads, quiet_solver(threads), progress)


def quiet_solver(threads: int | None) -> Solve:
    return partial(build, budget=Budget(threads), progress=False)
