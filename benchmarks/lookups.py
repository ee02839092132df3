"""The speed of probes: one at a time, in a fresh process, from a batch file, and in arrays."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.stopwatch import RETROZOO, median_run, timed
from retrozoo import dobutsu, jungle, open_tablebase
from retrozoo.games.jungle.material import materials

GAMES = {"dobutsu": dobutsu, "jungle": jungle}
_SLICE = 50_000


def measure(folder: Path, quick: bool) -> dict[str, float]:
    lines = 50_000 if quick else 1_000_000
    figures: dict[str, float] = {"positions": lines}
    for title, game in GAMES.items():
        packed = random_positions(indexers_of(game), lines)
        for label, figure in (
            *_cold_probe(folder, game.unpack(packed[:1])[0].fen()),
            *_warm_probes(folder, game.unpack(packed[:2000])),
            *_arrays(folder, packed),
            *_batches(folder, game, packed),
        ):
            figures[f"{title}_{label}"] = figure
    one_material = random_positions([jungle.Indexer("ERvLT")], lines)
    return figures | {
        f"one_material_{label}": figure for label, figure in _arrays(folder, one_material)
    }


def indexers_of(game: Any) -> list[Any]:
    """Return the indexer of Dōbutsu, or those of every four-piece Jungle endgame."""
    return [game.Indexer()] if game is dobutsu else [game.Indexer(str(m)) for m in materials(4)]


def random_positions(indexers: list[Any], number: int) -> np.ndarray:
    random = np.random.default_rng(0)
    share, parts = -(-number // len(indexers)), []
    for indexer in indexers:
        indices = random.integers(indexer.size, size=3 * share + 20)
        parts.append(indexer.positions(indices[indexer.valid(indices)][:share]))
    return random.permutation(np.concatenate(parts))[:number]


def _cold_probe(folder: Path, fen: str) -> Iterator[tuple[str, float]]:
    runs = [timed([*RETROZOO, "probe", fen, "--tables", folder]) for _ in range(7)]
    yield from median_run(runs).figures("cold_probe").items()


def _warm_probes(folder: Path, positions: list[Any]) -> Iterator[tuple[str, float]]:
    """Time a second round of probes, after the first has opened the files."""
    with open_tablebase(folder) as tables:
        for _ in range(2):
            began = perf_counter()
            for position in positions:
                tables.probe(position)
        yield "warm_probe_us", 1e6 * (perf_counter() - began) / len(positions)


def _arrays(folder: Path, packed: np.ndarray) -> Iterator[tuple[str, float]]:
    with open_tablebase(folder) as tables:
        for label in ("first_array_per_s", "warm_array_per_s"):
            began = perf_counter()
            tables.probe_many(packed)
            yield label, len(packed) / (perf_counter() - began)


def _batches(folder: Path, game: Any, packed: np.ndarray) -> Iterator[tuple[str, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        path, written = Path(scratch, "positions.txt"), 0
        for name, lines in (("fifth_of_batch", len(packed) // 5), ("batch", len(packed))):
            with path.open("a") as file:
                for start in range(written, lines, _SLICE):
                    part = game.unpack(packed[start : min(start + _SLICE, lines)])
                    file.writelines(f"{position.fen()}\n" for position in part)
            run = timed([*RETROZOO, "probe", "--batch", path, "--json", "--tables", folder])
            written = run.out.count("\n")
            assert written == lines
            yield f"{name}_peak_mb", run.peak_mb
        yield "batch_per_s", lines / run.wall
        yield "batch_per_cpu_s", lines / run.cpu
