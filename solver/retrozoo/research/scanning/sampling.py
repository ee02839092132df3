"""Even samples of the rows that pass a sieve."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from retrozoo.core.arrays import Ints
from retrozoo.research.scanning.sieve import ENTRY, Sieve
from retrozoo.retrograde.job import Job

_NUMPYS_LIMIT = 10**9  # on the rows that its hypergeometric sampler draws from
_WAVE = 64  # blocks that are read with one bar
_MOST_HELD = 1 << 22  # rows of a sample that may wait in memory


def sampled(sieve: Sieve, size: int, seed: int, job: Job, share: float) -> Iterator[Ints]:
    """The entries of an even sample, in order of index. That takes `share` of the job.

    A small table is quick to count, and that way a seed gives the sample that it always has.
    """
    by_lots = sieve.starts.stop >= _NUMPYS_LIMIT and size <= _MOST_HELD
    return (_by_lots if by_lots else _by_counting)(sieve, size, seed, job, share)


def _by_counting(sieve: Sieve, size: int, seed: int, job: Job, share: float) -> Iterator[Ints]:
    """An even sample of any size. A first pass counts, and so gives each block its quota."""
    with job.phase("counting", share / 2):
        counts = np.array(list(job.stream(sieve.count, sieve.starts)))
    quotas = draw_quotas(counts, size, np.random.default_rng(seed))

    def read(block: int) -> Ints:
        random = np.random.default_rng([seed, start := sieve.starts[block]])
        return sieve.entries(start, lambda rows: random.choice(rows, quotas[block], replace=False))

    with job.phase("reading", share / 2):
        yield from job.stream(read, np.flatnonzero(quotas).tolist())


def _by_lots(sieve: Sieve, size: int, seed: int, job: Job, share: float) -> Iterator[Ints]:
    """An even sample that fits in memory. It reads no block twice, and most not at all if it can.

    In effect each index draws a lot between 0 and 1, and the sample is the rows with the lowest.
    Once `size` rows are held, the highest of their lots is a *bar* that any later row must be
    under. So it first draws how many of a block's indices are under the bar, and reads the block
    only if there are some. The bar moves between waves of blocks, so threads change nothing.
    """

    def read(task: tuple[int, int]) -> Ints:
        block, under = task
        random = np.random.default_rng([seed, block, 3])

        def choose(rows: int) -> Ints:
            chosen = random.hypergeometric(rows, sieve.starts.step - rows, under)
            return random.choice(rows, chosen, replace=False)

        return sieve.entries(sieve.starts[block], choose)

    random, blocks = np.random.default_rng([seed, 0, 2]), range(len(sieve.starts))
    lowest, done = _Lowest(size), 0
    with job.phase("sampling", share):
        while wave := blocks[done : done + min(done + 1, _WAVE)]:
            under = random.binomial(sieve.starts.step, bar := lowest.bar, len(wave)).tolist()
            tasks = [task for task in zip(wave, under, strict=True) if task[1]]
            for rows in job.stream(read, tasks, quiet=True):
                lowest.offer(rows, bar * random.random(len(rows)))
            job.report((done := wave.stop) / len(blocks))
    yield lowest.rows()


class _Lowest:
    """The rows with the lowest lots so far, in the order in which they came."""

    def __init__(self, size: int) -> None:
        self.bar = 1.0
        self._size, self._held = size, 0
        self._rows, self._lots = [np.zeros(0, ENTRY)], [np.zeros(0)]

    def offer(self, rows: Ints, lots: NDArray[np.float64]) -> None:
        if (kept := lots < self.bar).any():
            self._rows.append(rows[kept])
            self._lots.append(lots[kept])
            self._held += len(self._lots[-1])
        if self._held > 1.25 * self._size:  # thinning at every turn would take most of the time
            self._thin()

    def rows(self) -> Ints:
        self._thin()
        return self._rows[0]

    def _thin(self) -> None:
        rows, lots = np.concatenate(self._rows), np.concatenate(self._lots)
        if len(lots) > self._size:
            order = np.argpartition(lots, self._size)
            self.bar, kept = lots[order[self._size]], np.sort(order[: self._size])
            rows, lots = rows[kept], lots[kept]
        self._rows, self._lots, self._held = [rows], [lots], len(lots)


def draw_quotas(counts: Ints, size: int, random: Generator) -> Ints:
    """How many rows each group gives, when `size` are drawn evenly from them all.

    Beyond numpy's limit, each row is first kept with the chance that gives `size` on average. That
    misses by about the square root of it, so a few more rows are then added or taken back. No step
    favours any row, and so every set of `size` rows is equally likely.
    """
    total = int(counts.sum())
    if size >= total:
        return counts.copy()
    if total < _NUMPYS_LIMIT:
        return random.multivariate_hypergeometric(counts, size)
    quotas = random.binomial(counts, size / total)
    lacking = size - int(quotas.sum())
    ends = np.cumsum(counts - quotas if lacking > 0 else quotas)
    rows = random.choice(int(ends[-1]), abs(lacking), replace=False)
    np.add.at(quotas, np.searchsorted(ends, rows, side="right"), np.sign(lacking))
    return quotas
