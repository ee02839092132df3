"""The time to verify the tables, and to reproduce the published claims from an empty folder."""

import tempfile
from pathlib import Path

from benchmarks.report import timing_figures
from retrozoo.runtime.stopwatch import RETROZOO, timed


def measure(folder: Path, quick: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as empty:
        commands = {"verify_quick": ("verify --quick", folder)}
        if not quick:
            commands["verify_dobutsu"] = "verify dobutsu", folder
            commands["verify_four_pieces"] = "verify jungle --pieces 4", folder
            commands["reproduce"] = "reproduce", Path(empty)
        figures = {}
        for name, (command, tables) in commands.items():
            run = timed([*RETROZOO, *command.split(), "--tables", tables])
            figures |= timing_figures(name, run)
    return figures
