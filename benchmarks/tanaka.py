"""Writing Tanaka's files, comparing with them, and counting from the start, against a solve."""

import tarfile
import tempfile
from pathlib import Path

from isal import igzip

from benchmarks.report import timing_figures
from retrozoo.runtime.stopwatch import RETROZOO, Timing, median_run, timed

THREADS = 2
_SMALL_GAME = "--without elephant --without giraffe"


def measure(folder: Path, quick: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        files, archive = Path(scratch, "dobutsu"), Path(scratch, "dobutsu-dat.tar.gz")

        def run(command: str, *paths: Path, is_small: bool = quick) -> Timing:
            options = ["--threads", THREADS, "--tables", scratch, *_SMALL_GAME.split() * is_small]
            return timed([*RETROZOO, *command.split(), *paths, *options])

        commands = {
            "export": ("export dobutsu --format tanaka --output", [files]),
            "compare_folder": ("reproduce --outcomes", [files]),
            "from_start": ("stats dobutsu --from-start", []),
        }
        run("solve dobutsu", is_small=True)
        for command, paths in commands.values():  # the JIT warm-up
            run(command, *paths, is_small=True)
        solve = median_run([run("solve dobutsu --force") for _ in range(1 if quick else 3)])
        runs = {name: run(command, *paths) for name, (command, paths) in commands.items()}
        with igzip.open(archive, "wb") as stream, tarfile.open(fileobj=stream, mode="w") as tar:
            tar.add(files, files.name)
        runs["compare_archive"] = run("reproduce --outcomes", archive)
    figures = timing_figures("solve", solve)
    for name, timing in runs.items():
        figures |= timing_figures(name, timing)
        figures[f"{name}_times_a_solve"] = timing.wall / solve.wall
    return figures
