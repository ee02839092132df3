"""The search: speed in the shogi games, time to prove a mate, and accuracy off the tables."""

import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import retrozoo
from retrozoo import DRAW, WIN, Engine, Position, Tablebase, find_mate, jungle
from retrozoo.analysis.bench import time_search

# Varied five-piece endgames, none of which the evaluation was tuned on.
MATERIALS = ("EWRvPR", "ELRvTW", "EWDvLP", "TDCvEW", "LTRvLT")
POSITIONS, MOVE_SECONDS, SHORTEST_WIN = 1000, 0.1, 15


def measure(folder: Path, quick: bool) -> dict[str, float]:
    nodes = 500_000 if quick else 10_000_000
    figures = {f"{g}_nodes_per_s": time_search(g, nodes)[0] for g in ("gorogoro", "greenwood")}
    seconds = [mate_seconds(position) for position in islice(mates_in_five(), 3 if quick else 50)]
    materials, each = (MATERIALS[:1], 20) if quick else (MATERIALS, POSITIONS // len(MATERIALS))
    return figures | {
        "mates_in_five": len(seconds),
        "mate_median_s": statistics.median(seconds),
        "mate_slowest_s": max(seconds),
        "five_piece_positions": each * len(materials),
        "five_piece_outcomes_kept_percent": 100 * share_kept(materials, each, time=MOVE_SECONDS),
    }


def mates_in_five() -> Iterator[Position]:
    """Yield positions that are won in exactly 5 plies, one from each random game."""
    choose = random.Random(0).choice
    while True:
        position = retrozoo.parse_position("gorogoro")
        while moves := position.legal_moves():
            if find_mate(position, 5).plies == 5:
                yield position
                break
            position = position.play(choose(moves))


def mate_seconds(position: Position) -> float:
    began = time.perf_counter()
    find_mate(position, 5)
    return time.perf_counter() - began


def critical_positions(truth: Tablebase, material: str, seed: int = 0) -> Iterator[Position]:
    """Yield random draws and long wins in which some move loses the outcome."""
    indexer, pick = jungle.Indexer(material), random.Random(seed).randrange
    while True:
        if not indexer.valid([index := pick(indexer.size)])[0]:
            continue
        value = truth.probe(position := indexer.position(index))
        if value.outcome is DRAW or (value.outcome is WIN and (value.plies or 0) >= SHORTEST_WIN):
            _, worst = truth.rank_moves(position)[-1]
            if worst.outcome is not value.outcome:
                yield position


def share_kept(materials: tuple[str, ...], each: int, **limits: Any) -> float:
    """Return the share of critical positions in which the engine's move keeps the outcome.

    The five-piece tables that judge the moves are hidden from the engine, in another folder.
    """
    kept = 0
    with tempfile.TemporaryDirectory() as temporary:
        seen, judging = Path(temporary, "seen"), Path(temporary)
        for table in retrozoo.solve("jungle", *materials, folder=seen, progress=False):
            if len(table.path.stem.rpartition("-")[2]) == len(materials[0]):
                table.path.rename(judging / table.path.name)
        with retrozoo.open_tablebase(seen) as tables, retrozoo.open_tablebase(judging) as truth:
            for material in materials:
                for position in islice(critical_positions(truth, material), each):
                    choice = Engine(tables, seed=0).choose(position, **limits)
                    if choice.source != "search":
                        raise RuntimeError(f"the engine has the table for {position.fen()}")
                    value = dict(truth.rank_moves(position))[choice.move]
                    kept += value.outcome is truth.probe(position).outcome
    return kept / (each * len(materials))
