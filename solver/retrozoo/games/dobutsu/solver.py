"""Solving Dōbutsu: find the edges, push reachability along them, then pull values back."""

from functools import partial

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.value_code import decode_value
from retrozoo.core.values import Value
from retrozoo.games.dobutsu.contents import datasets
from retrozoo.games.dobutsu.edges import Edges, find_edges, release_unused
from retrozoo.games.dobutsu.geometry import geometry, lion_captures
from retrozoo.games.dobutsu.last_moves import can_move, wins_at_once
from retrozoo.games.dobutsu.old_layout import LANES, LIVE_PAIRS, PAIRS, Placements
from retrozoo.games.dobutsu.reachability import spread
from retrozoo.games.dobutsu.spellings import fold_spellings
from retrozoo.games.dobutsu.sweep import Workspace, is_pruning_ply, settle_pair
from retrozoo.games.dobutsu.tail import Tail, list_tail, settle_stirred
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.ledger import Ledger
from retrozoo.retrograde.loop import run_plies
from retrozoo.retrograde.tiles import ALL, WORDS, zeroed
from retrozoo.storage.format import VALUES, Statistics
from retrozoo.storage.writer import Solution

_LIVE = range(LIVE_PAIRS)
_TAIL_BEGINS = 0.5  # when a ply settles fewer reachable positions than this for each placement
_TAIL_TASKS = 8


def solve(table: Placements, switches: int, start: int, job: Job) -> Solution:
    """The table of one material. Reachability is from the position whose index is `start`."""
    return _Solver(table, job).solve(switches, start)


class _Solver:
    def __init__(self, table: Placements, job: Job) -> None:
        self.table, self.job = table, job
        self.placements = table.slots.size
        self.stride = -(-self.placements // WORDS) * WORDS
        self.edges: list[Edges] = []
        self.tail: Tail | None = None
        self.reachable = zeroed(PAIRS, self.stride)
        self.ledger = Ledger.empty(LIVE_PAIRS * self.stride)
        self.by_plies: list[int] = []  # reachable positions of the live pairs

    def solve(self, switches: int, start: int) -> Solution:
        job = self.job
        with job.phase("moves", 0.12):
            self.edges = list(
                job.stream(lambda p: find_edges(self.table, geometry(p, switches)), _LIVE)
            )
        with job.phase("reachable", 0.2):
            self.reachable[divmod(start // LANES, self.placements)] = np.int64(1) << start % LANES
            spread(self.table, self.edges, self.reachable, job)
            counts = np.array(job.run(self.count_reachable, range(PAIRS)))
        with job.phase("plies", 0.48):
            self.ledger.unwon.reshape(LIVE_PAIRS, -1)[:, : self.placements] = ALL
            run_plies(self.step, job)
        self.edges, self.tail = [], None
        contents = datasets(self.table, self.ledger, self.reachable, job)
        word, lane = start - start % LANES, start % LANES
        (codes,) = job.run(partial(contents[VALUES].produce, word), [word + LANES])
        statistics = self.statistics(decode_value(int(codes[lane])), counts)
        return Solution(contents, lambda: statistics)

    def count_reachable(self, pair: int) -> tuple[int, int]:
        """A pair's reachable positions, and those of them that can take the lion."""
        reachable = self.reachable[pair, : self.placements]
        fold_spellings(self.table, pair, reachable)
        return _count(reachable), _count(reachable & lion_captures(self.table, pair))

    def step(self, ply: int) -> bool:
        if self.tail:
            results = self.job.run(partial(self.settle_tail, self.tail, ply), range(_TAIL_TASKS))
        else:
            results = self.job.run(partial(self.sweep, ply, self.followed(ply)), _LIVE)
        self.by_plies.append(sum(counted for _, counted in results))
        few = self.by_plies[-1] < _TAIL_BEGINS * self.placements
        if few and not self.tail and is_pruning_ply(ply):
            self.tail, self.edges = list_tail(self.edges, self.stride, self.job), []
            self.tail.stirred[1 - ply % 2] = np.diff(self.tail.move_starts[:-1]) > 0
        return any(changed for changed, _ in results)

    def followed(self, ply: int) -> int:
        """A bit for each pair that a ply has to look into. `last_moves` covers the others."""
        lost = self.ledger.lost.reshape(LIVE_PAIRS, -1)
        return sum(1 << pair for pair in _LIVE if ply > 1 or (ply == 1 and lost[pair].any()))

    def sweep(self, ply: int, followed: int, pair: int) -> tuple[bool, int]:
        ledger, edges, work = self.ledger, self.edges[pair], Workspace.empty()
        known = (can_move, wins_at_once)[ply](self.table, edges, pair) if ply < 2 else zeroed(0)
        result = settle_pair(
            ledger, ledger.targets(ply), edges, work, self.reachable, known, followed, pair, ply
        )
        release_unused(edges)
        return result

    def settle_tail(self, tail: Tail, ply: int, task: int) -> tuple[bool, int]:
        share = tail.stirred.shape[1] // _TAIL_TASKS
        words = task * share + np.flatnonzero(
            tail.stirred[ply % 2, task * share :][:share].view(bool)
        )
        targets, reachable = self.ledger.targets(ply), self.reachable.ravel()
        return settle_stirred(self.ledger, targets, tail, reachable, words, ply)

    def statistics(self, opening: Value, counts: Ints) -> Statistics:
        reachable, captures = counts.sum(axis=0).tolist()
        tries = int(np.subtract(*counts[LIVE_PAIRS:].sum(axis=0)))
        by_plies = self.by_plies.copy()  # of the non-terminal positions
        by_plies[1] -= int(counts[:LIVE_PAIRS, 1].sum())
        wins, losses = captures + sum(by_plies[1::2]), tries + sum(by_plies[::2])
        draws = reachable - wins - losses
        return {
            "reachable": reachable,
            "wins": wins,
            "losses": losses,
            "draws": draws,
            "longest": max(ply for ply, number in enumerate(self.by_plies) if number),
            "start": {"outcome": opening.outcome, "plies": opening.plies},
            "terminal": {"wins": captures, "losses": tries},
            "non_terminal": {
                "positions": reachable - captures - tries,
                "wins": wins - captures,
                "losses": losses - tries,
                "draws": draws,
            },
            "by_plies": {str(ply): number for ply, number in enumerate(by_plies) if number},
        }


def _count(words: Ints) -> int:
    return int(np.bitwise_count(words.view(np.uint64)).sum(dtype=np.uint32))
