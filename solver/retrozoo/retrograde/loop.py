"""The ply-by-ply loop that every solver runs."""

import math
from collections.abc import Callable
from itertools import count

from retrozoo.core.errors import ResourceError
from retrozoo.core.value_code import MAX_PLIES
from retrozoo.retrograde.job import Job

# The share of the work that is left falls off about like this, in both games.
_PLIES_TO_HALF = 14


class TooLongError(ResourceError):
    """A table that no machine can build. That need not keep other tables from being built."""


def run_plies(step: Callable[[int], bool], job: Job) -> None:
    """Call `step` for ply 0, 1, 2, ... until it settles nothing. What is still open is drawn.

    Ply 0 settles the finished games. An odd ply settles the positions with a move to a loss, and
    an even ply those whose every move leads to a win.
    """
    for ply in count():
        settled = step(ply)
        if not settled and ply > 0:
            return
        if ply > MAX_PLIES:
            raise TooLongError(f"a win takes more than {MAX_PLIES} plies, too many for a table")
        report_ply(ply, job)


def report_ply(ply: int, job: Job) -> None:
    job.report(1 - math.pow(0.5, ply / _PLIES_TO_HALF), f"ply {ply}")
