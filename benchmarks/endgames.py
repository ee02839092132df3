"""What five-piece WDL tables are worth in play. It builds them all, unless --tables has them.

Every search has a fixed number of nodes, so the results do not depend on the machine.
"""

import math
import random
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

import retrozoo
from retrozoo import WIN, Engine, History, Position, Side, Tablebase, jungle
from retrozoo.games.jungle.rules import ELEPHANT, FILES, RANKS, allowed_squares

GAMES, MATCH_NODES = 100, 10_000
MATERIALS = ("ETWvLP", "EWDvLP", "ELRvTP", "LTPvLR", "EWRvPR")  # each has many long wins
WINS, CONVERSION_NODES = 50, 100_000
MIN_DTZ = 20  # few wins are this long, and a search simply sees the end of most others
_MAX_LEVEL_SCORE, _JUDGE_NODES = 60, (100, 5000)  # the first search rejects most positions quickly


def measure(folder: Path, quick: bool) -> dict[str, float]:
    pieces, materials = (3, ("EPvEP",)) if quick else (5, MATERIALS)
    retrozoo.solve("jungle", pieces=pieces, metric="wdl", folder=folder, progress=False)
    retrozoo.solve(
        "jungle", *materials, metric=["dtm", "dtz", "wdl"], folder=folder, progress=False
    )
    with tempfile.TemporaryDirectory() as scratch:
        without = _tablebase(folder, Path(scratch, "without"), wdl_pieces=0)
        with_wdl = _tablebase(folder, Path(scratch, "with"), wdl_pieces=5)
        truth = retrozoo.open_tablebase(folder)
        each = 2 if quick else WINS // len(materials)
        wins = [win for material in materials for win in long_wins(truth, material, each)]
        return match(with_wdl, without, 4 if quick else GAMES) | {
            "long_wins": len(wins),
            "converted_with_wdl": sum(converts(with_wdl, truth, win) for win in wins),
            "converted_without": sum(converts(without, truth, win) for win in wins),
        }


def _tablebase(source: Path, folder: Path, wdl_pieces: int) -> Tablebase:
    """Open a folder with copies of the distance tables to four pieces, and some WDL tables."""
    folder.mkdir()
    for path in source.glob("jungle*/jungle-*v*.h5"):
        pieces = len(path.stem.rpartition("-")[2]) - 1
        if pieces <= (wdl_pieces if "-wdl-" in path.name else 4):
            shutil.copy(path, folder)
    return retrozoo.open_tablebase(folder)


def match(ours: Tablebase, theirs: Tablebase, games: int) -> dict[str, float]:
    """Play the engine with `ours` against itself with `theirs`, each position with both colours."""
    pairs = [
        (_play_game(start, ours, theirs), 1 - _play_game(start, theirs, ours))
        for start in islice(level_positions(theirs), games // 2)
    ]
    points, means = [each for pair in pairs for each in pair], [*map(statistics.mean, pairs)]
    return {
        "games": len(points),
        "points_percent": 100 * statistics.mean(means),
        "standard_error_percent": 100 * statistics.stdev(means) / math.sqrt(len(means)),
        "wins": points.count(1),
        "draws": points.count(0.5),
        "losses": points.count(0),
    }


def level_positions(tables: Tablebase) -> Iterator[Position]:
    """Yield six to eight random animals on random squares, where a short search finds no lead."""
    generator, judge = random.Random(0), Engine(tables, seed=0)
    while True:
        animals = generator.randint(6, 8)
        first = generator.sample(range(1, ELEPHANT + 1), (animals + generator.getrandbits(1)) // 2)
        second = generator.sample(range(-ELEPHANT, 0), animals - len(first))
        board = np.zeros(RANKS * FILES, np.int8)
        board[generator.sample(allowed_squares(False), animals)] = first + second
        (position,) = jungle.unpack(jungle.from_boards(board.reshape(1, RANKS, FILES), None, [0]))
        if position.result():
            continue
        choices = (judge.choose(position, nodes=nodes) for nodes in _JUDGE_NODES)
        if all(abs(choice.score or 0) <= _MAX_LEVEL_SCORE for choice in choices):
            yield position


def _play_game(start: Position, first: Tablebase, second: Tablebase) -> float:
    """Return the first player's score. Both play four pieces perfectly, so the game ends there."""
    history, engines = History(start), [Engine(first, seed=0), Engine(second, seed=0)]
    while len(history.position.pieces()) > 4 and not history.ending():
        if history.draw_offer():
            return 0.5
        history.push(engines[len(history.moves) % 2].choose(history, nodes=MATCH_NODES).move)
    sign = first.probe_wdl(history.position) / 2
    return (1 + int(sign) * (1 if history.position.to_move is Side.FIRST else -1)) / 2


def long_wins(truth: Tablebase, material: str, number: int) -> list[Position]:
    """Return random positions that are won under the 30-move rule, but not soon."""
    indexer, generator = jungle.Indexer(material), np.random.default_rng(0)
    found: list[Position] = []
    while len(found) < number:
        indices = generator.integers(indexer.size, size=500)
        packed = indexer.positions(indices[indexer.valid(indices)])
        outcomes, dtz = truth.probe_dtz_many(packed)
        found += jungle.unpack(packed[(outcomes > 0) & (dtz >= MIN_DTZ)])
    return found[:number]


def converts(tables: Tablebase, truth: Tablebase, start: Position) -> bool:
    """Return whether the engine beats a perfect defender: itself, with DTM and DTZ tables."""
    history, engine, defender = History(start), Engine(tables, seed=0), Engine(truth, seed=0)
    while not history.draw_offer() and truth.probe_dtz(history.position).outcome is WIN:
        history.push(engine.choose(history, nodes=CONVERSION_NODES).move)
        if history.ending() or history.draw_offer():
            return bool(history.ending())
        history.push(defender.choose(history).move)
    return False
