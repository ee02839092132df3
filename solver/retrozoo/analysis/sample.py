"""Sampling and shuffling the rows of a scan in bounded memory.

`Blocks` reads the rows that pass the filters, `sampled` draws a uniform sample of those, and
`shuffled` permutes them, on disk if need be. Random streams are seeded per block, so results do not
depend on the number of threads.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from io import FileIO
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from retrozoo.core.types import Ints, Packed
from retrozoo.games.index import group_rows
from retrozoo.runtime.files import read_exactly, write_all, writing
from retrozoo.runtime.jobs import Job
from retrozoo.tablebase.query.rows import BLOCK, ENTRY, RowFilter

_NUMPY_LIMIT = 10**9  # the largest population for numpy's hypergeometric sampler
_WAVE = 64  # blocks that are read with one threshold
_MAX_RESERVOIR = 1 << 22  # the largest sample that is held in memory
_RUN = 1 << 22  # rows that are shuffled in memory


class Blocks:
    """The blocks of one or more filtered tables, with their indices laid end to end."""

    def __init__(self, filters: list[RowFilter]) -> None:
        self.filters = filters
        self._bases = np.cumsum([0, *(BLOCK * len(each.starts) for each in filters[:-1])])
        self.starts = range(0, int(self._bases[-1]) + filters[-1].starts.stop, BLOCK)

    def count(self, start: int) -> int:
        row_filter, base = self._source(start)
        return row_filter.apply(start - base)[0].size

    def entries(self, start: int, choose: Callable[[int], Ints] | None = None) -> Ints:
        row_filter, base = self._source(start)
        entries = row_filter.entries(start - base, choose)
        entries["index"] += base
        return entries

    def positions(self, entries: Ints) -> tuple[Ints, Packed]:
        """Return each entry's index in its own table, and its position."""
        numbers = np.searchsorted(self._bases, entries["index"], "right") - 1
        indices = entries["index"] - self._bases[numbers]
        packed = np.empty(indices.size, self.filters[0].table.indexer.positions([]).dtype)
        for number, rows in group_rows(numbers):
            packed[rows] = self.filters[number].table.indexer.positions(indices[rows])
        return indices, packed

    def _source(self, start: int) -> tuple[RowFilter, int]:
        number = np.searchsorted(self._bases, start, "right") - 1
        return self.filters[number], int(self._bases[number])


def sampled(source: Blocks, size: int, seed: int, job: Job, share: float) -> Iterator[Ints]:
    """Yield the entries of a uniform sample in index order, as `share` of the job's progress.

    Counting is quick in a small table, and needs no memory for a large sample. The two methods draw
    different rows, so moving the threshold would change the sample that a seed gives.
    """
    by_keys = source.starts.stop >= _NUMPY_LIMIT and size <= _MAX_RESERVOIR
    return (_sample_by_keys if by_keys else _sample_by_counting)(source, size, seed, job, share)


def _sample_by_counting(
    source: Blocks, size: int, seed: int, job: Job, share: float
) -> Iterator[Ints]:
    """Sample in two passes: count each block's rows, draw its quota, and then read that many."""
    with job.phase("counting", share / 2):
        counts = np.array(list(job.stream(source.count, source.starts)))
    quotas = draw_quotas(counts, size, np.random.default_rng(seed))

    def read(block: int) -> Ints:
        random = np.random.default_rng([seed, start := source.starts[block]])
        return source.entries(start, lambda rows: random.choice(rows, quotas[block], replace=False))

    with job.phase("reading", share / 2):
        yield from job.stream(read, np.flatnonzero(quotas).tolist())


def _sample_by_keys(source: Blocks, size: int, seed: int, job: Job, share: float) -> Iterator[Ints]:
    """Sample in one pass that skips most blocks. The sample must fit in memory.

    This is bottom-k sampling: in effect every index gets a random key in [0, 1), and the rows with
    the lowest keys win. Once `size` rows are held, a new row's key must be below a threshold. So
    the number of such keys in a block is drawn first, and the block is read only if there are any.
    The threshold changes only between waves of blocks, so that thread timing has no effect.
    """

    def read(task: tuple[int, int]) -> Ints:
        block, under = task
        random = np.random.default_rng([seed, block, 3])

        def choose(rows: int) -> Ints:
            chosen = random.hypergeometric(rows, source.starts.step - rows, under)
            return random.choice(rows, chosen, replace=False)

        return source.entries(source.starts[block], choose)

    random, blocks = np.random.default_rng([seed, 0, 2]), range(len(source.starts))
    reservoir, done = _Reservoir(size), 0
    with job.phase("sampling", share):
        while wave := blocks[done : done + min(done + 1, _WAVE)]:
            under = random.binomial(
                source.starts.step, threshold := reservoir.threshold, len(wave)
            ).tolist()
            tasks = [task for task in zip(wave, under, strict=True) if task[1]]
            for rows in job.stream(read, tasks, report=False):
                reservoir.add(rows, threshold * random.random(len(rows)))
            job.report((done := wave.stop) / len(blocks))
    yield reservoir.rows()


class _Reservoir:
    """The `size` rows with the lowest keys so far, in their order of arrival."""

    def __init__(self, size: int) -> None:
        self.threshold = 1.0
        self._size, self._held = size, 0
        self._rows, self._keys = [np.zeros(0, ENTRY)], [np.zeros(0)]

    def add(self, rows: Ints, keys: NDArray[np.float64]) -> None:
        if (kept := keys < self.threshold).any():
            self._rows.append(rows[kept])
            self._keys.append(keys[kept])
            self._held += len(self._keys[-1])
        if self._held > 1.25 * self._size:  # pruning on every call would take most of the time
            self._prune()

    def rows(self) -> Ints:
        self._prune()
        return self._rows[0]

    def _prune(self) -> None:
        rows, keys = np.concatenate(self._rows), np.concatenate(self._keys)
        if len(keys) > self._size:
            order = np.argpartition(keys, self._size)
            self.threshold, kept = keys[order[self._size]], np.sort(order[: self._size])
            rows, keys = rows[kept], keys[kept]
        self._rows, self._keys, self._held = [rows], [keys], len(keys)


def draw_quotas(counts: Ints, size: int, random: Generator) -> Ints:
    """Return how many rows each group contributes to a uniform sample of `size` rows.

    Beyond numpy's limit, each row is first kept with probability size / total. That misses `size`
    by about its square root, so a few random rows are then added or removed. No step favours any
    row, so every set of `size` rows is equally likely.
    """
    total = int(counts.sum())
    if size >= total:
        return counts.copy()
    if total < _NUMPY_LIMIT:
        return random.multivariate_hypergeometric(counts, size)
    quotas = random.binomial(counts, size / total)
    shortfall = size - int(quotas.sum())
    ends = np.cumsum(counts - quotas if shortfall > 0 else quotas)
    rows = random.choice(int(ends[-1]), abs(shortfall), replace=False)
    np.add.at(quotas, np.searchsorted(ends, rows, side="right"), np.sign(shortfall))
    return quotas


def in_batches(parts: Iterable[Ints], size: int) -> Iterator[Ints]:
    """Regroup the rows of some arrays into arrays of `size` rows. The last may be shorter."""
    pending, held = [], 0
    for part in parts:
        if len(part):
            pending.append(part)
            held += len(part)
        if held >= size:
            rows, held = np.concatenate(pending), held % size
            yield from np.split(rows[: len(rows) - held], len(rows) // size)
            pending = [rows[len(rows) - held :]]
    if held:
        yield np.concatenate(pending)


def shuffled(
    parts: Iterable[Ints], random: Generator, scratch: Path | None
) -> tuple[int, Iterator[Ints]]:
    """Return the number of rows in `parts`, and those rows in uniformly random order.

    Runs that fit in memory are shuffled one by one. If there are several, they are spooled to an
    anonymous file in `scratch`, which disappears with the process, and merged from there.
    """
    runs = (run[random.permutation(len(run))] for run in in_batches(parts, _RUN))
    first = next(runs, np.zeros(0))
    if len(first) < _RUN:
        return len(first), iter([first])
    folder, sizes = scratch or Path(tempfile.gettempdir()), []
    with ExitStack() as stack:
        with writing(folder):
            file = stack.enter_context(tempfile.TemporaryFile(buffering=0, dir=folder))
        for run in chain([first], runs):
            with writing(folder):
                write_all(file, run.view(np.uint8).data)
            sizes.append(len(run))
        stack.pop_all()
    return sum(sizes), _merged(file, first.dtype, np.array(sizes), random)


def _merged(file: FileIO, dtype: np.dtype, sizes: Ints, random: Generator) -> Iterator[Ints]:
    """Merge shuffled runs, by yielding uniform samples of the remaining rows until none is left.

    Each run is in random order, so its next rows are a uniform sample of it.
    """
    left, ends = sizes.copy(), np.cumsum(sizes)
    with file:
        while left.any():
            quotas = draw_quotas(left, _RUN, random)
            run = np.empty(quotas.sum(), dtype)
            for at, part in zip(ends - left, np.split(run, np.cumsum(quotas)[:-1]), strict=True):
                read_exactly(file, int(at) * dtype.itemsize, part.view(np.uint8).data)
            left -= quotas
            yield run[random.permutation(len(run))]
