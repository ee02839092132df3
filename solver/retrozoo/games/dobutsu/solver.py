"""Solving Dōbutsu: find the edges, push reachability along them, then pull values back."""

from itertools import count

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.values import decode_value
from retrozoo.games.dobutsu.edges import BLOCK, Edges, find_edges, no_edges, release_unused
from retrozoo.games.dobutsu.geometry import geometry, lion_captures
from retrozoo.games.dobutsu.layout import LANES, LIVE_PAIRS, PAIRS, Placements
from retrozoo.games.dobutsu.spellings import fold_spellings
from retrozoo.games.dobutsu.sweeps import Workspace, advance_frontier, push, settle_pair
from retrozoo.retrograde.jit import kernel
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.ledger import Ledger, write_codes
from retrozoo.retrograde.loop import run_plies
from retrozoo.retrograde.tiles import ALL, WORDS, zeroed
from retrozoo.storage.format import REACHABLE, VALUES, Statistics
from retrozoo.storage.writer import Dataset, Solution

_LIVE, _TERMINAL = range(LIVE_PAIRS), range(LIVE_PAIRS, PAIRS)
_EXPECTED_SWEEPS = 18  # for the progress bar only


def solve(table: Placements, switches: int, start: int, job: Job) -> Solution:
    """The table of one material. Reachability is from the position whose index is `start`."""
    return _Solver(table, job).solve(switches, start)


class _Solver:
    def __init__(self, table: Placements, job: Job) -> None:
        self.table, self.job = table, job
        self.placements = table.slots.size
        self.stride = -(-self.placements // WORDS) * WORDS
        self.edges: list[Edges] = []
        self.reachable = zeroed(PAIRS, self.stride)
        self.smallest = zeroed(LIVE_PAIRS, self.placements)  # the lanes that the table stores
        self.ledger = Ledger.empty(PAIRS * self.stride)
        self.by_plies: list[int] = []  # reachable positions, the terminal ones included

    def solve(self, switches: int, start: int) -> Solution:
        job = self.job
        with job.phase("moves", 0.12):
            routes = [geometry(pair, switches) for pair in _LIVE]
            self.edges = list(job.stream(lambda each: find_edges(self.table, each), routes))
            self.edges += [no_edges(self.table)] * len(_TERMINAL)
        with job.phase("reachable", 0.2):
            self.find_reachable(start, [set(each.pairs.tolist()) for each in routes])
            totals = np.sum(job.run(self.count_reachable, range(PAIRS)), axis=0).tolist()
        with job.phase("plies", 0.48):
            self.ledger.unwon.reshape(PAIRS, -1)[:, : self.placements] = ALL
            run_plies(self.step, job)
        self.edges = []
        datasets = {
            VALUES: Dataset(LIVE_PAIRS * self.placements * LANES, self.values),
            REACHABLE: Dataset(PAIRS * self.placements * 8, self.reachable_bits),
        }
        return Solution(datasets, self.statistics(start, *totals))

    def find_reachable(self, start: int, leads_to: list[set[int]]) -> None:
        """Each task writes to one pair alone. Reading a frontier while it grows does no harm."""
        pair, placement = divmod(start // LANES, self.placements)
        self.reachable[pair, placement] = np.int64(1) << start % LANES
        frontier, captures = zeroed(LIVE_PAIRS, self.stride), zeroed(LIVE_PAIRS, self.stride)
        growths = [0] * LIVE_PAIRS
        pushed = np.zeros((LIVE_PAIRS, PAIRS), int)  # the source's growths at the latest push

        def prepare(pair: int) -> None:
            captures[pair, : self.placements] = lion_captures(self.table, pair, turned=True)

        def gather(pair: int) -> bool:
            for source in _LIVE:
                if pair in leads_to[source] and pushed[source, pair] != growths[source]:
                    pushed[source, pair] = growths[source]
                    push(self.edges[source], frontier[source], pair, self.reachable[pair])
            grew = pair in _LIVE and advance_frontier(
                self.reachable[pair], captures[pair], frontier[pair]
            )
            if grew:
                growths[pair] += 1
            return grew

        self.job.run(prepare, _LIVE)
        for sweep in count(1):
            if not any(self.job.run(gather, _LIVE)):
                break
            self.job.report(sweep / max(_EXPECTED_SWEEPS, sweep + 1))
        self.job.run(gather, _TERMINAL)

    def count_reachable(self, pair: int) -> tuple[int, int, int]:
        """A pair's reachable positions: all, those that can take the lion, those lost to a try."""
        reachable = self.reachable[pair, : self.placements]
        smallest = fold_spellings(self.table, pair, reachable)
        total, captures = _count(reachable), _count(reachable & lion_captures(self.table, pair))
        if pair in _TERMINAL:
            return total, captures, total - captures
        self.smallest[pair] = smallest
        return total, captures, 0

    def step(self, ply: int) -> bool:
        ledger, targets = self.ledger, self.ledger.targets(ply)

        def settle(pair: int) -> tuple[bool, int]:
            captures = lion_captures(self.table, pair, turned=True) if ply < 2 else np.empty(0, int)
            work, edges = Workspace(*zeroed(2, BLOCK)), self.edges[pair]
            result = settle_pair(ledger, targets, edges, work, self.reachable, captures, pair, ply)
            release_unused(edges)
            return result

        changes, counts = zip(
            *self.job.run(settle, range(PAIRS) if ply < 2 else _LIVE), strict=True
        )
        self.by_plies.append(sum(counts))
        return any(changes)

    def values(self, start: int, stop: int) -> Bytes:
        codes = np.empty(stop - start, np.uint8)
        _expand(self.ledger, self.smallest, start // LANES, codes)
        return codes

    def reachable_bits(self, start: int, stop: int) -> Bytes:
        first, skip = divmod(start // 8, self.placements)
        rows = self.reachable[first : -(-stop // 8 // self.placements), : self.placements]
        return rows.astype("<i8").ravel()[skip:].view(np.uint8)[: stop - start]

    def statistics(self, start: int, reachable: int, captures: int, tries: int) -> Statistics:
        wins, losses = sum(self.by_plies[1::2]), sum(self.by_plies[::2])
        draws = reachable - wins - losses
        by_plies = [self.by_plies[0] - tries, self.by_plies[1] - captures, *self.by_plies[2:]]
        (codes,) = self.job.run(lambda at: self.values(at, at + LANES), [start - start % LANES])
        opening = decode_value(int(codes[start % LANES]))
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


@kernel
def _expand(ledger: Ledger, smallest: Ints, first: int, codes: Bytes) -> None:
    """The value codes of the words from `first`, which is counted without the rows' padding."""
    placements, stride = smallest.shape[1], ledger.lost.size // PAIRS
    pair, placement = first // placements, first % placements
    for at in range(0, codes.size, LANES):
        write_codes(ledger, pair * stride + placement, smallest[pair, placement], codes, at)
        placement += 1
        if placement == placements:
            pair, placement = pair + 1, 0
