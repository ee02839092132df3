"""The speed of evaluating every move of a position: one at a time, in arrays, and into a file."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.lookups import GAMES, indexers_of, random_positions
from benchmarks.stopwatch import RETROZOO, timed
from retrozoo import open_tablebase

_EXPORT = "export dobutsu --reachable --non-terminal --shuffle --with-moves"


def measure(folder: Path, quick: bool) -> dict[str, float]:
    size = 50_000 if quick else 1_000_000
    figures: dict[str, float] = {"positions": size}
    for title, game in GAMES.items():
        packed = random_positions(indexers_of(game), size)
        figures |= {f"{title}_{label}": figure for label, figure in _moves(folder, game, packed)}
    with tempfile.TemporaryDirectory() as scratch:
        for form in ("parquet", "npz", "jsonl"):
            path = Path(scratch, f"labels.{form}")
            command = [*RETROZOO, *_EXPORT.split(), "--output", path, "--tables", folder]
            timed([*command, "--sample", 1, "--plies", 173])  # JIT warm-up
            run = timed([*command, "--sample", size])
            figures |= {**run.figures(form), f"{form}_file_mb": path.stat().st_size / 1e6}
            path.unlink()
    return figures


def _moves(folder: Path, game: Any, packed: np.ndarray) -> Iterator[tuple[str, float]]:
    """Time `rank_moves` against `move_values_many`, after a first pass has filled the cache."""
    positions = game.unpack(packed[:3000])
    with open_tablebase(folder) as tables:
        expected = tables.move_values_many(packed).legal[: len(positions)].sum()
        began = perf_counter()
        moves = sum(len(tables.rank_moves(position)) for position in positions)
        singly = len(positions) / (perf_counter() - began)
        assert moves == expected
        yield "rank_moves_per_s", singly
        for label, threads in (("arrays", None), ("one_thread", 1)):
            began = perf_counter()
            tables.move_values_many(packed, threads=threads)
            in_arrays = len(packed) / (perf_counter() - began)
            yield f"{label}_per_s", in_arrays
            yield f"{label}_times_as_fast", in_arrays / singly
