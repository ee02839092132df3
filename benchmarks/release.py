"""Solving beside the first release, which is taken from the repository's history.

The two take turns, so that a change in the machine's load falls on both alike.
"""

import compileall
import io
import json
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.stopwatch import RETROZOO, Timing, median_run, timed

RELEASE = "898c072"
THREADS = 2
SMALL_BUDGET = "350M"

# Walkers, leapers and swimmers, in even and uneven fights.
FIVE_PIECES = ("ELRvTW", "EWDvLP", "EWRvPR", "ELTRvR", "LTRvLT", "TDCvEW", "EPWDvL", "LPRvTR")


def unpack_release(folder: Path) -> dict[str, str]:
    """Put the release's source in a folder, and give the environment that runs it."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    compileall.compile_dir(folder / "solver", quiet=1)  # as an installation does
    return {**os.environ, "PYTHONPATH": str(folder / "solver")}


def measure(folder: Path, quick: bool) -> dict[str, float | str]:
    dobutsu = ["dobutsu", *["--without", "elephant", "--without", "giraffe"] * quick]
    jungle = ["jungle", *(["ERvL"] if quick else FIVE_PIECES)]
    with tempfile.TemporaryDirectory() as scratch:
        released = unpack_release(Path(scratch, "release"))

        def solve(what: Sequence[str], environment: dict[str, str] | None = None) -> Timing:
            with tempfile.TemporaryDirectory(dir=scratch) as tables:
                options = ["--json", "--threads", THREADS, "--tables", tables]
                return timed([*RETROZOO, "solve", *what, *options], environment)

        for game in (["dobutsu", "--without", "elephant"], ["jungle", "ERvL"]):
            solve(game), solve(game, released)  # which compiles
        rounds = [
            (solve(dobutsu), solve(dobutsu, released), solve([*dobutsu, "--memory", SMALL_BUDGET]))
            for _ in range(1 if quick else 5)
        ]
        ours, theirs, small = zip(*rounds, strict=True)
        rounds_of_five = [
            (solve(jungle), solve(jungle, released)) for _ in range(1 if quick else 3)
        ]
        five_ours, five_theirs = zip(*rounds_of_five, strict=True)

    for runs in ((*ours, *theirs, *small), (*five_ours, *five_theirs)):
        if len(set(map(_digests, runs))) != 1:
            raise RuntimeError("two runs gave different tables")
    new, old, tight, five, old_five = map(median_run, (ours, theirs, small, five_ours, five_theirs))
    return {
        "games": " ".join([*dobutsu, "and", *jungle]),
        **new.figures("dobutsu"),
        **old.figures("dobutsu_release"),
        "dobutsu_times_as_fast": old.wall / new.wall,
        **tight.figures("small_budget"),
        "small_budget_times_as_long": tight.wall / new.wall,
        **five.figures("five_pieces"),
        **old_five.figures("five_pieces_release"),
        "five_pieces_times_as_fast": old_five.wall / five.wall,
    }


def _digests(run: Timing) -> frozenset[str]:
    return frozenset(table["digest"] for table in json.loads(run.out)["built"])
