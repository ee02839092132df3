"""Every position of a table with its value, as numpy arrays, a block at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from retrozoo.analysis.sample import ENTRY, Filters, RowFilter, in_batches, sampled, shuffled
from retrozoo.core.errors import whole_number
from retrozoo.core.game import STANDARD
from retrozoo.core.metrics import decode_values
from retrozoo.core.position import Position
from retrozoo.core.types import TURN, Bytes, Flags, Ints, Packed, moved_piece, origin_of, target_of
from retrozoo.core.values import MAX_DTZ
from retrozoo.games.arrays import action_table, boards_in, hands_in
from retrozoo.games.registry import arrays_of, game_in
from retrozoo.runtime.jobs import Job, Listener
from retrozoo.runtime.resources import thread_count
from retrozoo.tablebase.arrays import codes_of
from retrozoo.tablebase.clocks import ClockProber
from retrozoo.tablebase.move_values import MoveValues, move_values
from retrozoo.tablebase.registry import selected_tables, selection_of, table_family
from retrozoo.tablebase.table import Selection
from retrozoo.tablebase.tablebase import Tablebase, files_of

Result = TypeVar("Result")

_BATCH = 1 << 15  # rows at a time


@dataclass(frozen=True)
class Rows:
    """Some positions of one table, in arrays of one length.

    In Jungle, `clock_outcome` is `outcomes` under the 30-move rule at count 0, and
    `move_clock_outcome` is the same for `moves.outcomes`. Both hold -128 where that is unknown,
    for want of a DTZ table.
    """

    game: str
    indices: Ints
    packed: Packed
    outcomes: NDArray[np.int8]  # 1 for a win, 0 for a draw, -1 for a loss
    plies: NDArray[np.int16]  # -1 in a draw
    reachable: Flags | None  # None for a game whose tables do not record it
    moves: MoveValues | None = None  # if they were asked for
    clock_outcome: NDArray[np.int8] | None = None
    move_clock_outcome: NDArray[np.int8] | None = None

    def __len__(self) -> int:
        return len(self.indices)

    def positions(self) -> list[Position]:
        """The same positions as objects, which is far slower than the arrays."""
        return arrays_of(self.game).unpack(self.packed)

    def boards(self) -> NDArray[np.int8]:
        """[row, rank, file], from a1: a piece's kind, negative for the second player's, or 0."""
        return boards_in(game_in(self.packed), states_in(self))

    def hands(self) -> Bytes:
        """[row, side, kind]: how many are in hand."""
        return hands_in(game_in(self.packed), states_in(self))

    def turns(self) -> Bytes:
        """0 where the first player is to move, and 1 where the second is."""
        return states_in(self)[:, TURN]


def scan(
    tables: Tablebase,
    game: str,
    material: str | None = None,
    *,
    rules: str = STANDARD,
    without: Iterable[str] = (),
    variant: object = None,
    outcome: str | Iterable[str] | None = None,
    plies: int | range | None = None,
    reachable: bool | None = None,
    non_terminal: bool = False,
    zugzwang: bool = False,
    half_zugzwang: bool = False,
    changed: bool = False,
    sample: int | None = None,
    shuffle: bool = False,
    seed: int = 0,
    with_moves: bool = False,
    threads: int | None = None,
) -> Iterator[Rows]:
    """The positions that pass the filters, each once, in order of index and in bounded memory.

    It yields blocks of rows. The filters are the options of `retrozoo export`, and `plies` may be a
    range. `sample` keeps that many rows, drawn evenly and without replacement, and `shuffle` gives
    them in random order. `with_moves` fills in each block's `moves`.
    """
    selection = selection_of(game, material or None, rules, without, variant)
    filters = Filters(outcome, plies, reachable, non_terminal, zugzwang, half_zugzwang, changed)
    scanner = Scanner(tables, selection, filters, SampleOptions(sample, shuffle, seed), threads)
    if with_moves:
        scanner.require_endings()
    return scanner.stream(scanner.with_moves if with_moves else lambda rows: rows)


class SampleOptions(NamedTuple):
    """What chance does to the rows that pass the filters."""

    sample: int | None = None
    shuffle: bool = False
    seed: int = 0


class Scanner:
    """One scan. Bad arguments and a missing table are refused at once."""

    def __init__(
        self,
        tables: Tablebase,
        selection: Selection,
        filters: Filters,
        lottery: SampleOptions,
        threads: int | None = None,
        listener: Listener | None = None,
    ) -> None:
        if lottery.sample is not None:
            whole_number("the sample", lottery.sample)
        whole_number("the seed", lottery.seed)
        self.files, self._lottery = files_of(tables), lottery
        self._threads, self._listener = thread_count(threads), listener
        self._sieve = RowFilter(self.files, selection, filters)
        self.clocks = ClockProber(tables) if table_family(selection.game.name).has_dtz else None

    def require_endings(self) -> None:
        """Moves need the tables that captures lead to, and one is better missed now than midway."""
        for table in selected_tables(self._sieve.table.selection):
            self.files.open(table)

    def with_moves(self, rows: Rows) -> Rows:
        values = move_values(self.files, rows.packed)
        if not self.clocks:
            return replace(rows, moves=values)
        signs, table = values.outcomes.copy(), action_table(game_in(rows.packed))
        long = np.flatnonzero((values.plies > MAX_DTZ).any(axis=1))  # the others end in time
        among, moves, after = arrays_of(rows.game).successors(rows.packed[long])
        actions = table[moved_piece(moves), origin_of(moves), target_of(moves)]
        codes = codes_of(self.files, after)
        signs[long[among], actions] = self.clocks.signs_of_moves(moves, after, codes)
        return replace(rows, moves=values, move_clock_outcome=signs)

    def no_rows(self) -> Rows:
        """An empty block, which has the types and the widths of all the others."""
        return self._rows(np.zeros(0, ENTRY))

    def count(self) -> int:
        """How many rows there will be."""
        with Job(self._threads, self._listener) as job:
            total = sum(job.stream(self._sieve.count, self._sieve.starts))
        return total if self._lottery.sample is None else min(total, self._lottery.sample)

    def stream(
        self, convert: Callable[[Rows], Result], scratch: Path | None = None
    ) -> Iterator[Result]:
        """What `convert` makes, on threads, of each batch of rows.

        A large shuffle keeps a file in `scratch`, or else in the system's temporary folder.
        """
        with Job(self._threads, self._listener) as job:
            batches = in_batches(self._entries(job, scratch), _BATCH)
            while wave := list(islice(batches, 4 * self._threads)):
                yield from job.stream(lambda batch: convert(self._rows(batch)), wave, quiet=True)

    def _entries(self, job: Job, scratch: Path | None) -> Iterator[Ints]:
        if not self._lottery.shuffle:
            yield from self._in_order(job, 1)
            return
        random = np.random.default_rng([self._lottery.seed, 0, 1])
        total, runs = shuffled(self._in_order(job, 0.5), random, scratch)
        with job.phase("shuffling", 0.5):
            for number, batch in enumerate(in_batches(runs, _BATCH)):
                job.report(number * _BATCH / total)
                yield batch

    def _in_order(self, job: Job, share: float) -> Iterator[Ints]:
        if self._lottery.sample is not None:
            yield from sampled(self._sieve, self._lottery.sample, self._lottery.seed, job, share)
            return
        with job.phase("reading", share):
            yield from job.stream(self._sieve.entries, self._sieve.starts)

    def _rows(self, entries: Ints) -> Rows:
        table = self._sieve.table
        indices, codes, reachable = (
            entries[name].copy() for name in ("index", "code", "reachable")
        )
        flags = reachable if self._sieve.has_reachable else None
        packed = table.indexer.positions(indices)
        signs = self.clocks.signs(packed, codes) if self.clocks else None
        return Rows(table.key.game, indices, packed, *decode_values(codes), flags, None, signs)


def states_in(rows: Rows) -> Bytes:
    return arrays_of(rows.game).states(rows.packed)
