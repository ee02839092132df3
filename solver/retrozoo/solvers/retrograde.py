"""Retrograde analysis as both table solvers do it, and the type of their cost estimates.

A solver keeps two bitsets, with one bit for each position: `lost`, the positions known to be lost
for the side to move, and `not_won`, those not yet known to be won. A position that is in `not_won`
and not in `lost` is *open*. Ply n *settles* the open positions whose distance is n:

    ply 0       positions with no legal move        join `lost`
    odd plies   positions with a move into `lost`   leave `not_won`
    even plies  those with no move into `not_won`   join `lost`

Each solver adds its game's other endings at ply 0 or 1. (That is for DTM. Parity does not tell a
DTZ's outcome, so Jungle's DTZ solve looks for both wins and losses at every ply.)

So every ply asks the same question: which positions have a move into a given bitset, the *targets*?
A ply reads one bitset and writes the other, so threads that divide the positions between them need
no locks. There are no move counters and no distances in memory. The positions that a ply settles,
its *frontier*, go to the checkpoint log and become distances only when the table is written.
Whatever is open at the end is a draw.

Each bit of a 64-bit word is called a *lane*. Both solvers arrange their bitsets so that a shift and
a mask make a move in all lanes at once. Start reading at each game's `layout.py`.
"""

import math
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from retrozoo.core.errors import ResourceError
from retrozoo.core.metrics import MAX_PLIES
from retrozoo.runtime.jobs import Job

# For the progress bar: in both games, the remaining work halves about this often.
_PLIES_TO_HALF = 14
WRITING_SHARE = 0.2  # the part of a build's progress that is given to writing the file


class TooLongError(ResourceError):
    """A distance is too long for the table format. Other tables can still be built."""


def run_plies(step: Callable[[int], bool], job: Job) -> None:
    """Call `step` for ply 0, 1, 2, ... until, after ply 0, it returns False: nothing is left."""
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
    memory: int  # the minimum, in bytes
    disk: int
    per_thread: int = 0  # more memory, for the buffers of each thread that works on it
    scratch: int = 0  # the size on disk of its checkpoint log and spilled arrays
    useful: int = 0  # the memory worth giving to those, to keep them off the disk
    deflated: bool = False  # whether the log is compressed, as `scratch` then assumes
