"""The ply-by-ply loop that every solver runs."""

import math
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from retrozoo.core.errors import ResourceError
from retrozoo.core.metrics import MAX_PLIES
from retrozoo.runtime.jobs import Job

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


class Cost(NamedTuple):
    """An estimate of what building a table takes."""

    seconds: float  # on one core
    memory: int  # the least that it can do with
    disk: int
    per_thread: int = 0  # more memory, for the buffers of each thread that works on it
    scratch: int = 0  # the size of its journal and store, as they would be on disk
    useful: int = 0  # the memory that is worth giving those, to spare the disk
    deflated: bool = False  # whether the journal is to be compressed, which `scratch` counts on


WRITING_SHARE = 0.2
