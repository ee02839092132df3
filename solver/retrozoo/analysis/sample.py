"""Filtering, sampling and shuffling the positions of a table in bounded memory.

A table is read in blocks of `BLOCK` indices. `RowFilter` reduces a block to the entries that pass
the filters, `sampled` draws a uniform sample of those, and `shuffled` permutes them, on disk if
need be. Random streams are seeded per block, so results do not depend on the number of threads.
"""

import numbers
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from io import FileIO
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from retrozoo.core.errors import InvalidInputError, unknown_name
from retrozoo.core.metrics import (
    ALL_CODES,
    ALREADY_LOST,
    CODE_COUNT,
    DRAWN,
    DTZ,
    NO_POSITION,
    WIN_IN_1,
    plies_of,
    sign_of,
)
from retrozoo.core.types import TURN, Bytes, Flags, Ints, Packed
from retrozoo.core.values import Outcome
from retrozoo.games.registry import arrays_of, game_in
from retrozoo.jit.compile import kernel
from retrozoo.runtime.files import read_exactly, write_all, writing
from retrozoo.runtime.jobs import Job
from retrozoo.tablebase.arrays import probe_codes, require_reachable
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.table import Selection

if TYPE_CHECKING:
    from retrozoo.solvers.dobutsu.canonical import TerminalCodes
    from retrozoo.tablebase.dobutsu import DobutsuTable

BLOCK = 1 << 18  # indices per block; changing it changes the sample that a seed gives
_STRETCH = 256  # codes that are tested together
_NUMPY_LIMIT = 10**9  # the largest population for numpy's hypergeometric sampler
_WAVE = 64  # blocks that are read with one threshold
_MAX_RESERVOIR = 1 << 22  # the largest sample that is held in memory
_RUN = 1 << 22  # rows that are shuffled in memory

# The compact form in which a position is sampled and shuffled.
ENTRY = np.dtype([("index", np.int64), ("code", np.uint8), ("reachable", np.bool_)])


class Filters(NamedTuple):
    """The conditions of `scan` and `export`. A position must meet all that are set."""

    outcome: str | Iterable[str] | None = None
    plies: int | range | None = None
    reachable: bool | None = None
    non_terminal: bool = False
    zugzwang: bool = False  # whoever is to move loses
    half_zugzwang: bool = False  # a pass would turn a loss into a draw, or a draw into a win
    changed: bool = False  # the 30-move rule turns its win or loss into a draw


class RowFilter:
    """Applies filters to the blocks of a table. Bad filters or a missing table raise at once."""

    def __init__(self, files: TableFiles, selection: Selection, filters: Filters) -> None:
        game, family = selection.game, table_family(selection.game.name)
        self.table, self._keeps = family.table_and_filter(selection)
        self.has_reachable = family.has_reachable
        self.starts = range(0, self.table.indexer.size, BLOCK)
        _validate_flags(filters)
        if filters.reachable is not None:
            require_reachable(game.name)
        if filters.changed and not family.has_dtz:
            raise InvalidInputError(f"{game.title} has no 30-move rule to change an outcome")
        self._files, self._filters = files, filters
        self._wanted = _wanted_codes(filters.outcome, filters.plies)
        # The accepted sums of the mover's outcome and the opponent's outcome after a null move.
        self._zugzwang_sums = [-2] * filters.zugzwang + [-1] * filters.half_zugzwang
        if self._zugzwang_sums:
            self._wanted &= sign_of(ALL_CODES) <= max(self._zugzwang_sums) + 1
        self._non_terminal = filters.non_terminal or bool(self._zugzwang_sums)
        self._file = files.open(self.table)
        self._dtz = None
        if filters.changed:
            self._wanted &= ALL_CODES != DRAWN
            self._dtz = files.open(self.table.with_metric(DTZ)).values

    def count(self, start: int) -> int:
        return self._filter_block(start)[0].size

    def entries(self, start: int, choose: Callable[[int], Ints] | None = None) -> Ints:
        """Return an ENTRY for each position that passes in the block at `start`.

        `choose`, if given, receives the number that pass and returns which of them to keep.
        """
        offsets, codes = self._filter_block(start)
        if choose:
            offsets = offsets[np.sort(choose(offsets.size))]
        entries = np.zeros(offsets.size, ENTRY)
        entries["index"], entries["code"] = offsets.astype(np.int64) + start, codes[offsets]
        if self.has_reachable and offsets.size:
            bits = self._reachable_bits(start)
            entries["reachable"] = bits[offsets >> 3] >> (offsets & 7) & 1
        return entries

    def _filter_block(self, start: int) -> tuple[Ints, Bytes]:
        """Return the offsets that pass in a block, and the block's codes.

        Filters that only read the files run first, since the others have to set up positions.
        """
        stop = min(start + BLOCK, self.starts.stop)
        codes = self._codes(start, stop)
        if self._filters.reachable is not None and codes.size:
            bits = (
                self._reachable_bits(start)
                if self._filters.reachable
                else ~self._reachable_bits(start)
            )
            codes *= np.unpackbits(bits, count=codes.size, bitorder="little")
        if self._dtz:
            codes *= self._dtz.read(start, stop) == DRAWN
        offsets = np.empty(codes.size, np.int32)
        offsets = offsets[: _list_wanted(codes, self._wanted, offsets)]
        if offsets.size and (self._keeps or self._zugzwang_sums):
            packed = self.table.indexer.positions(offsets.astype(np.int64) + start)
            if self._keeps:
                offsets, packed = offsets[kept := self._keeps(packed)], packed[kept]
            if self._zugzwang_sums:
                signs = sign_of(codes[offsets]) + sign_of(
                    probe_codes(self._files, _after_null_move(packed))
                )
                offsets = offsets[np.isin(signs, self._zugzwang_sums)]
        return offsets, codes

    def _terminal_codes(self, start: int, stop: int, stored: Bytes) -> Bytes:
        """Return the codes of a block's terminal positions, with NO_POSITION elsewhere.

        A Jungle position is terminal if the mover has lost or wins at once, which its `stored` code
        shows. Dōbutsu follows Tanaka's definition, and most of its terminal positions are not
        stored.
        """
        if self.table.unstored_codes:
            return self._dobutsu_terminals.between(start, stop)
        return np.where((stored == ALREADY_LOST) | (stored == WIN_IN_1), stored, NO_POSITION)

    @cached_property
    def _dobutsu_terminals(self) -> "TerminalCodes":
        from retrozoo.solvers.dobutsu.canonical import TerminalCodes

        table = cast("DobutsuTable", self.table)
        return TerminalCodes(table.placements, table.variant, table.rule_flags)

    def _reachable_bits(self, start: int) -> Bytes:
        return self._file.reachable.read(start // 8, (start + BLOCK) // 8)

    def _codes(self, start: int, stop: int) -> Bytes:
        """Return a block's codes, with NO_POSITION where excluded. An empty tail may be cut."""
        stored = self._file.values.read(start, stop)
        if self._non_terminal and stored.size:
            terminal = self._terminal_codes(start, stop, stored)[: stored.size]
            return np.asarray(stored * (terminal == NO_POSITION))
        is_whole = stored.size == stop - start
        if is_whole or self._non_terminal or not self._wanted[[*self.table.unstored_codes]].any():
            return stored
        codes = self._terminal_codes(start, stop, stored)
        codes[: stored.size] = stored
        return codes


@kernel
def _list_wanted(codes: Bytes, wanted: Flags, offsets: Ints) -> int:
    """Write the offsets of the wanted codes to `offsets`, and return their number.

    Most stretches have no code between the least and the greatest wanted one. A vectorised minimum
    detects that, and the stretch is skipped.
    """
    low, high = CODE_COUNT - 1, 0
    for code in range(CODE_COUNT):
        low, high = (min(low, code), code) if wanted[code] else (low, high)
    listed = 0
    for start in range(0, codes.size, _STRETCH):
        stretch, nearest = codes[start : start + _STRETCH], np.uint8(CODE_COUNT - 1)
        for at in range(stretch.size):
            nearest = min(nearest, np.uint8(stretch[at] - low))
        for at in range(stretch.size if nearest <= high - low else 0):
            offsets[np.uint64(listed)] = start + at
            listed += wanted[stretch[at]]
    return listed


def _after_null_move(packed: Packed) -> Packed:
    """Return the positions after a null move."""
    game = game_in(packed)
    states = arrays_of(game.name).states(packed)
    states[:, TURN] ^= 1
    return arrays_of(game.name).from_states(states, game)


def _validate_flags(filters: Filters) -> None:
    for name, flag in filters._asdict().items():
        if name not in ("outcome", "plies") and flag not in (None, False, True):
            raise InvalidInputError(f"{name} is {flag!r}; it must be True or False")


def _wanted_codes(outcome: str | Iterable[str] | None, plies: int | range | None) -> Flags:
    wanted: Flags = ALL_CODES != NO_POSITION
    if outcome is not None:
        is_list = isinstance(outcome, Iterable) and not isinstance(outcome, str)
        names = {*map(str, outcome if is_list else [outcome])}
        if unknown := names - {*Outcome}:
            raise unknown_name("outcome", min(unknown), Outcome)
        wanted &= np.isin(sign_of(ALL_CODES), [Outcome(name).sign for name in names])
    if plies is not None:
        if not isinstance(plies, range | numbers.Real):
            raise InvalidInputError(
                f"plies is {plies!r}; give a number, or a range such as range(10, 21)"
            )
        chosen = plies if isinstance(plies, range) else [plies]
        wanted &= [number >= 0 and number in chosen for number in plies_of(ALL_CODES).tolist()]
    return wanted


def sampled(row_filter: RowFilter, size: int, seed: int, job: Job, share: float) -> Iterator[Ints]:
    """Yield the entries of a uniform sample in index order, as `share` of the job's progress.

    Counting is quick in a small table, and needs no memory for a large sample. The two methods draw
    different rows, so moving the threshold would change the sample that a seed gives.
    """
    by_keys = row_filter.starts.stop >= _NUMPY_LIMIT and size <= _MAX_RESERVOIR
    return (_sample_by_keys if by_keys else _sample_by_counting)(row_filter, size, seed, job, share)


def _sample_by_counting(
    row_filter: RowFilter, size: int, seed: int, job: Job, share: float
) -> Iterator[Ints]:
    """Sample in two passes: count each block's rows, draw its quota, and then read that many."""
    with job.phase("counting", share / 2):
        counts = np.array(list(job.stream(row_filter.count, row_filter.starts)))
    quotas = draw_quotas(counts, size, np.random.default_rng(seed))

    def read(block: int) -> Ints:
        random = np.random.default_rng([seed, start := row_filter.starts[block]])
        return row_filter.entries(
            start, lambda rows: random.choice(rows, quotas[block], replace=False)
        )

    with job.phase("reading", share / 2):
        yield from job.stream(read, np.flatnonzero(quotas).tolist())


def _sample_by_keys(
    row_filter: RowFilter, size: int, seed: int, job: Job, share: float
) -> Iterator[Ints]:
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
            chosen = random.hypergeometric(rows, row_filter.starts.step - rows, under)
            return random.choice(rows, chosen, replace=False)

        return row_filter.entries(row_filter.starts[block], choose)

    random, blocks = np.random.default_rng([seed, 0, 2]), range(len(row_filter.starts))
    reservoir, done = _Reservoir(size), 0
    with job.phase("sampling", share):
        while wave := blocks[done : done + min(done + 1, _WAVE)]:
            under = random.binomial(
                row_filter.starts.step, threshold := reservoir.threshold, len(wave)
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
