"""The ways to look positions up that `retrozoo bench` leaves out, and exports with their moves."""

import tempfile
from collections.abc import Callable, Iterator, Sized
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.report import timing_figures
from retrozoo import dobutsu, jungle, open_tablebase
from retrozoo.analysis.bench import random_positions
from retrozoo.games.jungle.material import materials
from retrozoo.runtime.stopwatch import RETROZOO, timed

_EXPORT = "export dobutsu --reachable --non-terminal --shuffle --with-moves"


def measure(folder: Path, quick: bool) -> dict[str, float]:
    size = 50_000 if quick else 1_000_000
    figures: dict[str, float] = {"positions": size}
    with tempfile.TemporaryDirectory() as scratch:
        for title, game, mixed in (("dobutsu", dobutsu, ()), ("jungle", jungle, materials(4))):
            packed = random_positions(title, size, mixed)
            figures |= {
                f"{title}_{name}_per_s": rate for name, rate in _calls(folder, game, packed)
            }
            with (path := Path(scratch, "positions.txt")).open("w") as file:
                for part in np.array_split(packed, 20):
                    file.writelines(f"{position.fen()}\n" for position in game.unpack(part))
            run = timed([*RETROZOO, "probe", "--batch", path, "--json", "--tables", folder])
            assert run.out.count("\n") == size
            figures[f"{title}_batch_per_s"] = size / run.wall
            figures |= timing_figures(f"{title}_batch", run)
        for form in ("parquet", "npz", "jsonl"):
            path = Path(scratch, f"labels.{form}")
            command = [*RETROZOO, *_EXPORT.split(), "--output", path, "--tables", folder]
            timed([*command, "--sample", 1, "--plies", 173])  # JIT warm-up
            figures |= timing_figures(form, timed([*command, "--sample", size]))
    return figures


def _calls(folder: Path, game: Any, packed: np.ndarray) -> Iterator[tuple[str, float]]:
    """Yield the positions a second of each method. The first finds the page cache empty."""
    few = game.unpack(packed[:3000])
    with open_tablebase(folder) as tables:
        tables.move_values_many(packed[:10])  # JIT warm-up
        tables.close()
        yield "first_probe_many", _rate(tables.probe_many, packed)
        yield "probe_many", _rate(tables.probe_many, packed)
        tables.move_values_many(packed)
        yield "probe", _rate(lambda each: [*map(tables.probe, each)], few)
        yield "rank_moves", _rate(lambda each: [*map(tables.rank_moves, each)], few)
        yield "move_values", _rate(tables.move_values_many, packed)
        yield "move_values_one_thread", _rate(tables.move_values_many, packed, threads=1)


def _rate(function: Callable[..., object], positions: Sized, **options: int) -> float:
    began = perf_counter()
    function(positions, **options)
    return len(positions) / (perf_counter() - began)
