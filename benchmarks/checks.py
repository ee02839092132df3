"""What a researcher waits for: the proofs, and the published claims from an empty folder."""

import tempfile
from pathlib import Path

from benchmarks.stopwatch import RETROZOO, timed


def measure(folder: Path, quick: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as empty:
        commands = {"verify --quick": folder} | (
            {}
            if quick
            else {"verify dobutsu": folder, "verify jungle --pieces 4": folder, "reproduce": empty}
        )
        figures = {}
        for command, tables in commands.items():
            run = timed([*RETROZOO, *command.split(), "--tables", tables])
            figures |= {f"{command} (s)": run.wall, f"{command}, peak memory (MB)": run.peak_mb}
    return figures
