"""Connect Four through `solve_compiled`, as a user would write it.

`python -m benchmarks.connect_four FILES RANKS` solves one board, and prints its statistics.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numba

import retrozoo
from benchmarks.report import timing_figures
from retrozoo import ENDS_DRAWN
from retrozoo.runtime.stopwatch import timed


def connect_four(files: int, ranks: int) -> tuple[int, Callable[..., int]]:
    """Return the start position and the `expand` function.

    Each file has ranks + 1 bits: from the bottom, 1 for a disc of the player who has just moved
    and 0 for the other's, and then a 1 that marks the first empty square.
    """
    height = ranks + 1
    bottom = sum(1 << height * file for file in range(files))

    @numba.njit
    def expand(position, out):
        filled = 0
        for file in range(files):
            column = position >> height * file & (1 << height) - 1
            for shift in (1, 2, 4):
                column |= column >> shift
            filled |= column >> 1 << height * file
        theirs = position & filled
        for step in (1, height - 1, height, height + 1):
            pairs = theirs & theirs >> step
            if pairs & pairs >> 2 * step:
                return 0
        markers, count = filled + bottom, 0
        for file in range(files):
            square = markers & (1 << ranks) - 1 << height * file
            if square:
                out[count] = filled ^ theirs | markers | square << 1
                count += 1
        return count if count else ENDS_DRAWN

    return bottom, expand


def measure(folder: Path, quick: bool) -> dict[str, float | str]:
    figures: dict[str, float | str] = {}
    for files in (4,) if quick else (5, 6):
        run = timed([sys.executable, "-m", __name__, files, 4])
        found, board = json.loads(run.out), f"board_{files}x4"
        figures |= {f"{board}_{n}": found[n] for n in ("positions", "wins", "losses", "draws")}
        figures |= {f"{board}_start": found["start"]["outcome"], **timing_figures(board, run)}
    return figures


if __name__ == "__main__":
    print(json.dumps(retrozoo.solve_compiled(*connect_four(*map(int, sys.argv[1:]))).stats()))
