"""Even shuffles of more rows than memory holds."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from io import FileIO
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.random import Generator

from retrozoo.core.arrays import Ints
from retrozoo.research.scanning.sampling import draw_quotas
from retrozoo.storage.raw import read_all, write_all, writing

_RUN = 1 << 22  # rows that are shuffled in memory


def in_batches(parts: Iterable[Ints], size: int) -> Iterator[Ints]:
    """The rows of some arrays, in arrays of one size but for the last."""
    waiting, held = [], 0
    for part in parts:
        if len(part):
            waiting.append(part)
            held += len(part)
        if held >= size:
            rows, held = np.concatenate(waiting), held % size
            yield from np.split(rows[: len(rows) - held], len(rows) // size)
            waiting = [rows[len(rows) - held :]]
    if held:
        yield np.concatenate(waiting)


def shuffled(
    parts: Iterable[Ints], random: Generator, scratch: Path | None
) -> tuple[int, Iterator[Ints]]:
    """How many rows some arrays have, and those rows with every order equally likely.

    Runs that fit in memory are shuffled, and if there are several they wait in a file in `scratch`.
    The file has no name, so it goes with the process.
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
    """Each run of the result is an even sample of what is left.

    A waiting run is in random order, so its next few rows are as good as any.
    """
    left, ends = sizes.copy(), np.cumsum(sizes)
    with file:
        while left.any():
            quotas = draw_quotas(left, _RUN, random)
            run = np.empty(quotas.sum(), dtype)
            for at, room in zip(ends - left, np.split(run, np.cumsum(quotas)[:-1]), strict=True):
                read_all(file, int(at) * dtype.itemsize, room.view(np.uint8).data)
            left -= quotas
            yield run[random.permutation(len(run))]
