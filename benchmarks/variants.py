"""Dōbutsu on 3x5 beside the usual game. It needs 3 GB of memory and 10 GB of disk."""

import json
import tempfile
from pathlib import Path

from benchmarks.stopwatch import RETROZOO, median_run, timed


def measure(folder: Path, quick: bool) -> dict[str, float | str]:
    handicap = ["--without", "elephant", "--without", "giraffe"] * quick
    with tempfile.TemporaryDirectory() as scratch:
        usual = ["dobutsu", *handicap, "--tables", scratch]
        taller = [*usual, "--variant", "3x5"]
        before = [timed([*RETROZOO, "solve", *usual, "--force"]) for _ in range(2)]
        solve = timed([*RETROZOO, "solve", *taller, "--json"])
        baseline = median_run([*before, timed([*RETROZOO, "solve", *usual, "--force"])])
        (table,) = json.loads(solve.out)["built"]
        return {
            "game": table["name"],
            **solve.figures("solve"),
            **baseline.figures("usual_game"),
            "times_as_long": solve.wall / baseline.wall,
            "file_mb": Path(table["path"]).stat().st_size / 1e6,
            "digest": table["digest"],
        }
