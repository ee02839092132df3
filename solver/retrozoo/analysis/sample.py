"""Which positions of a table pass some filters, a block of indices at a time.

Even samples of the rows that pass a sieve.

Even shuffles of more rows than memory holds.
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
    ALREADY_LOST,
    CODES,
    DRAWN,
    DTZ,
    EVERY_CODE,
    NO_POSITION,
    WIN_IN_1,
    plies_of,
    sign_of,
)
from retrozoo.core.types import TURN, Bytes, Flags, Ints, Packed
from retrozoo.core.values import Outcome
from retrozoo.games.registry import arrays_of, game_in
from retrozoo.jit.compile import kernel
from retrozoo.runtime.files import read_all, write_all, writing
from retrozoo.runtime.jobs import Job
from retrozoo.tablebase.arrays import codes_of, family_with_reachable
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.table import Selection

if TYPE_CHECKING:
    from retrozoo.solvers.dobutsu.canonical import TerminalCodes
    from retrozoo.tablebase.dobutsu import DobutsuTable

BLOCK = 1 << 18  # indices. A seed's sample depends on it
_STRETCH = 256  # codes that are tested together

# All that has to be kept of a position until it is written.
ENTRY = np.dtype([("index", np.int64), ("code", np.uint8), ("reachable", np.bool_)])


class Filters(NamedTuple):
    """What `scan` and `export` keep. A position must pass all that are set."""

    outcome: str | Iterable[str] | None = None
    plies: int | range | None = None
    reachable: bool | None = None
    non_terminal: bool = False
    zugzwang: bool = False  # whoever is to move loses
    half_zugzwang: bool = False  # a pass would turn a loss into a draw, or a draw into a win
    changed: bool = False  # the 30-move rule turns its win or loss into a draw


class RowFilter:
    """A table and the filters on it. Bad filters and a missing table are refused at once."""

    def __init__(self, files: TableFiles, selection: Selection, filters: Filters) -> None:
        game, family = selection.game, table_family(selection.game.name)
        self.table, self._keeps = family.narrow(selection)
        self.has_reachable = family.has_reachable
        self.starts = range(0, self.table.indexer.size, BLOCK)
        _check_flags(filters)
        if filters.reachable is not None:
            family_with_reachable(game.name)
        if filters.changed and not family.has_dtz:
            raise InvalidInputError(f"{game.title} has no 30-move rule to change an outcome")
        self._files, self._filters = files, filters
        self._wanted = _wanted_codes(filters.outcome, filters.plies)
        # What a zugzwang's sign and the opponent's after a pass add up to.
        self._sums = [-2] * filters.zugzwang + [-1] * filters.half_zugzwang
        if self._sums:
            self._wanted &= sign_of(EVERY_CODE) <= max(self._sums) + 1
        self._non_terminal = filters.non_terminal or bool(self._sums)
        self._file = files.open(self.table)
        self._dtz = None
        if filters.changed:
            self._wanted &= EVERY_CODE != DRAWN
            self._dtz = files.open(self.table.with_metric(DTZ)).values

    def count(self, start: int) -> int:
        return self._sift(start)[0].size

    def entries(self, start: int, choose: Callable[[int], Ints] | None = None) -> Ints:
        """The ENTRY of each position that passes in the block at `start`, or of some of them.

        `choose` is told how many pass, and says which of those to keep.
        """
        offsets, codes = self._sift(start)
        if choose:
            offsets = offsets[np.sort(choose(offsets.size))]
        entries = np.zeros(offsets.size, ENTRY)
        entries["index"], entries["code"] = offsets.astype(np.int64) + start, codes[offsets]
        if self.has_reachable and offsets.size:
            bits = self._bits(start)
            entries["reachable"] = bits[offsets >> 3] >> (offsets & 7) & 1
        return entries

    def _sift(self, start: int) -> tuple[Ints, Bytes]:
        """The offsets in a block that pass, and the block's codes.

        The filters that only read the files come first, since the others have to set up positions.
        """
        stop = min(start + BLOCK, self.starts.stop)
        codes = self._codes(start, stop)
        if self._filters.reachable is not None and codes.size:
            bits = self._bits(start) if self._filters.reachable else ~self._bits(start)
            codes *= np.unpackbits(bits, count=codes.size, bitorder="little")
        if self._dtz:
            codes *= self._dtz.read(start, stop) == DRAWN
        offsets = np.empty(codes.size, np.int32)
        offsets = offsets[: _list_wanted(codes, self._wanted, offsets)]
        if offsets.size and (self._keeps or self._sums):
            packed = self.table.indexer.positions(offsets.astype(np.int64) + start)
            if self._keeps:
                offsets, packed = offsets[kept := self._keeps(packed)], packed[kept]
            if self._sums:
                signs = sign_of(codes[offsets]) + sign_of(codes_of(self._files, _passed(packed)))
                offsets = offsets[np.isin(signs, self._sums)]
        return offsets, codes

    def _terminal_codes(self, start: int, stop: int, stored: Bytes) -> Bytes:
        """The codes of a block's terminal positions, and NO_POSITION elsewhere.

        `stored` is what the file has of the block. A Jungle position is terminal if the mover has
        lost or wins at once. Dōbutsu counts as Tanaka does, and does not store most of them.
        """
        if self.table.unstored_codes:
            return self._dobutsu_terminals.between(start, stop)
        return np.where((stored == ALREADY_LOST) | (stored == WIN_IN_1), stored, NO_POSITION)

    @cached_property
    def _dobutsu_terminals(self) -> "TerminalCodes":
        from retrozoo.solvers.dobutsu.canonical import TerminalCodes

        table = cast("DobutsuTable", self.table)
        return TerminalCodes(table.placements, table.variant, table.rule_flags)

    def _bits(self, start: int) -> Bytes:
        """Of a block's reachable positions."""
        return self._file.reachable.read(start // 8, (start + BLOCK) // 8)

    def _codes(self, start: int, stop: int) -> Bytes:
        """A block's codes, with NO_POSITION for those left out. Its end may be left off."""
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
    """List the offsets of the wanted codes, and say how many there are.

    Most stretches have none that is even in their range, and SIMD instructions can tell that.
    """
    least, most = CODES - 1, 0
    for code in range(CODES):
        least, most = (min(least, code), code) if wanted[code] else (least, most)
    listed = 0
    for start in range(0, codes.size, _STRETCH):
        stretch, nearest = codes[start : start + _STRETCH], np.uint8(CODES - 1)
        for at in range(stretch.size):
            nearest = min(nearest, np.uint8(stretch[at] - least))
        for at in range(stretch.size if nearest <= most - least else 0):
            offsets[np.uint64(listed)] = start + at
            listed += wanted[stretch[at]]
    return listed


def _passed(packed: Packed) -> Packed:
    """Positions with the other player to move."""
    game = game_in(packed)
    states = arrays_of(game.name).states(packed)
    states[:, TURN] ^= 1
    return arrays_of(game.name).from_states(states, game)


def _check_flags(filters: Filters) -> None:
    for name, flag in filters._asdict().items():
        if name not in ("outcome", "plies") and flag not in (None, False, True):
            raise InvalidInputError(f"{name} is {flag!r}; it must be True or False")


def _wanted_codes(outcome: str | Iterable[str] | None, plies: int | range | None) -> Flags:
    wanted: Flags = EVERY_CODE != NO_POSITION
    if outcome is not None:
        is_list = isinstance(outcome, Iterable) and not isinstance(outcome, str)
        names = {*map(str, outcome if is_list else [outcome])}
        if unknown := names - {*Outcome}:
            raise unknown_name("outcome", min(unknown), Outcome)
        wanted &= np.isin(sign_of(EVERY_CODE), [Outcome(name).sign for name in names])
    if plies is not None:
        if not isinstance(plies, range | numbers.Real):
            raise InvalidInputError(
                f"plies is {plies!r}; give a number, or a range such as range(10, 21)"
            )
        chosen = plies if isinstance(plies, range) else [plies]
        wanted &= [number >= 0 and number in chosen for number in plies_of(EVERY_CODE).tolist()]
    return wanted


_NUMPYS_LIMIT = 10**9  # on the rows that its hypergeometric sampler draws from
_WAVE = 64  # blocks that are read with one bar
_MOST_HELD = 1 << 22  # rows of a sample that may wait in memory


def sampled(sieve: RowFilter, size: int, seed: int, job: Job, share: float) -> Iterator[Ints]:
    """The entries of an even sample, in order of index. That takes `share` of the job.

    A small table is quick to count, and that way a seed gives the sample that it always has.
    """
    by_lots = sieve.starts.stop >= _NUMPYS_LIMIT and size <= _MOST_HELD
    return (_by_lots if by_lots else _by_counting)(sieve, size, seed, job, share)


def _by_counting(sieve: RowFilter, size: int, seed: int, job: Job, share: float) -> Iterator[Ints]:
    """An even sample of any size. A first pass counts, and so gives each block its quota."""
    with job.phase("counting", share / 2):
        counts = np.array(list(job.stream(sieve.count, sieve.starts)))
    quotas = draw_quotas(counts, size, np.random.default_rng(seed))

    def read(block: int) -> Ints:
        random = np.random.default_rng([seed, start := sieve.starts[block]])
        return sieve.entries(start, lambda rows: random.choice(rows, quotas[block], replace=False))

    with job.phase("reading", share / 2):
        yield from job.stream(read, np.flatnonzero(quotas).tolist())


def _by_lots(sieve: RowFilter, size: int, seed: int, job: Job, share: float) -> Iterator[Ints]:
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
