"""Every position of a table with its value, as numpy arrays, a block at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Bytes, Flags, Ints, Packed
from retrozoo.core.errors import InvalidInputError, unknown_name
from retrozoo.core.position import Position
from retrozoo.core.rule_sets import STANDARD
from retrozoo.core.scalar import FIRST, SECOND, TURN, kind_of, piece_of, side_of
from retrozoo.core.value_code import EVERY_CODE, NO_POSITION, decode_values
from retrozoo.core.values import Outcome
from retrozoo.games.registry import game_in, packing_of, selection_of, table_family
from retrozoo.games.selection import Selection
from retrozoo.retrograde.job import Job, Listener
from retrozoo.retrograde.machine import thread_count
from retrozoo.storage.format import REACHABLE, VALUES
from retrozoo.tablebase.tablebase import Tablebase, files_of

Result = TypeVar("Result")

_BLOCK = 1 << 18


@dataclass(frozen=True)
class Rows:
    """Some positions of one table, in arrays of one length."""

    game: str
    indices: Ints
    packed: Packed
    outcomes: NDArray[np.int8]  # 1 for a win, 0 for a draw, -1 for a loss
    plies: NDArray[np.int16]  # -1 in a draw
    reachable: Flags | None  # None for a game whose tables do not record it

    def __len__(self) -> int:
        return len(self.indices)

    def positions(self) -> list[Position]:
        return packing_of(self.game).unpack(self.packed)

    def boards(self) -> NDArray[np.int8]:
        """[row, rank, file], from a1: a piece's kind, negative for the second player's, or 0."""
        board = game_in(self.packed).board
        pieces: Any = states_in(self)[:, : board.squares].astype(np.int8)
        signed = np.where(side_of(pieces), -kind_of(pieces), pieces)
        return signed.reshape(-1, board.ranks, board.files)

    def hands(self) -> Bytes:
        """[row, side, kind]: how many are in hand."""
        game = game_in(self.packed)
        kinds = np.arange(max(game.kinds) + 1) if game.has_hands else np.arange(0)
        slots = [game.board.squares + piece_of(0, side) + kinds for side in (FIRST, SECOND)]
        return states_in(self)[:, slots]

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
    outcome: str | Iterable[str] | None = None,
    plies: int | range | None = None,
    reachable: bool | None = None,
    sample: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Iterator[Rows]:
    """The positions that pass the filters, each once, in order of index and in constant memory.

    `sample` keeps that many of them, drawn evenly and without replacement.
    """
    selection = selection_of(game, materials=material or None, rules=rules, without=without)
    scanner = Scanner(tables, selection, outcome, plies, reachable)
    return scanner.stream(lambda rows: rows, sample, seed, threads)


class Scanner:
    """A table and the filters on it. Bad filters and a missing table are refused at once."""

    def __init__(
        self,
        tables: Tablebase,
        selection: Selection,
        outcome: str | Iterable[str] | None,
        plies: int | range | None,
        reachable: bool | None,
    ) -> None:
        self.game = game = selection.game.name
        self._family = table_family(game)
        self._table, self._keeps = self._family.narrow(selection)
        if reachable is not None and not self._family.has_reachable:
            raise InvalidInputError(f"{game}'s tables do not record which positions are reachable")
        self._wanted, self._reachable = _wanted_codes(outcome, plies), reachable
        self._file = files_of(tables).open(self._table)
        self._starts = range(0, self._table.indexer.size, _BLOCK)

    def count(self, job: Job) -> Ints:
        """How many positions pass the filters in each block."""
        return np.array(list(job.stream(lambda start: len(self._select(start)[0]), self._starts)))

    def stream(
        self,
        convert: Callable[[Rows], Result],
        sample: int | None = None,
        seed: int = 0,
        threads: int | None = None,
        listener: Listener | None = None,
    ) -> Iterator[Result]:
        """What `convert` makes, on threads, of each block's rows."""
        if (sample or 0) < 0 or seed < 0:
            raise InvalidInputError("a sample's size and its seed cannot be negative")
        return self._stream(convert, sample, seed, Job(thread_count(threads), listener))

    def _stream(
        self, convert: Callable[[Rows], Result], sample: int | None, seed: int, job: Job
    ) -> Iterator[Result]:
        def produce(start: int) -> list[Result]:
            indices, codes, reachable = self._select(start)
            if start in quotas:
                random = np.random.default_rng([seed, start])
                kept = np.sort(random.choice(indices.size, quotas[start], replace=False))
                indices, codes, reachable = indices[kept], codes[kept], reachable[kept]
            if not indices.size:
                return []
            packed = self._table.indexer.positions(indices)
            flags = reachable if self._family.has_reachable else None
            return [convert(Rows(self.game, indices, packed, *decode_values(codes), flags))]

        with job:
            quotas: dict[int, int] = {}
            if sample is not None:
                with job.phase("counting", 0.5):
                    counts = self.count(job)
                size = min(sample, int(counts.sum()))
                drawn = np.random.default_rng(seed).multivariate_hypergeometric(counts, size)
                quotas = {start: n for start, n in zip(self._starts, drawn, strict=True) if n}
            with job.phase("reading", 1 if sample is None else 0.5):
                for block in job.stream(produce, self._starts if sample is None else quotas):
                    yield from block

    def _select(self, start: int) -> tuple[Ints, Bytes, Flags]:
        """The indices of a block that pass, their codes, and whether they are reachable."""
        table, size = self._table, min(_BLOCK, self._table.indexer.size - start)
        stored = self._file.datasets[VALUES].read(start, start + size)
        # Beyond the stored values the rules decide, and the code is looked for only if it may pass.
        passes = np.full(size, self._wanted[list(table.unstored_codes)].any())
        passes[: stored.size] = self._wanted[stored]
        reachable = np.zeros(size, np.bool_)
        if self._family.has_reachable:
            bits = self._file.datasets[REACHABLE].read(start // 8, (start + size) // 8)
            reachable = np.unpackbits(bits, bitorder="little").view(np.bool_)
        if self._reachable is not None:
            passes &= reachable == self._reachable
        offsets = np.flatnonzero(passes)
        inside, beyond = np.split(offsets, [np.searchsorted(offsets, stored.size)])
        codes = np.concatenate([stored[inside], table.codes_by_rule(start + beyond)])
        kept = self._wanted[codes]
        if self._keeps:
            kept[kept] = self._keeps(table.indexer.positions(start + offsets[kept]))
        return start + offsets[kept], codes[kept], reachable[offsets[kept]]


def _wanted_codes(outcome: str | Iterable[str] | None, plies: int | range | None) -> Flags:
    values = decode_values(EVERY_CODE)
    wanted: Flags = EVERY_CODE != NO_POSITION
    if outcome is not None:
        names = {outcome} if isinstance(outcome, str) else {*outcome}
        if unknown := names - {*Outcome}:
            raise unknown_name("outcome", min(unknown), Outcome)
        wanted &= np.isin(values.outcomes, [Outcome(name).sign for name in names])
    if plies is not None:
        chosen = plies if isinstance(plies, range) else [plies]
        wanted &= [number >= 0 and number in chosen for number in values.plies.tolist()]
    return wanted


def states_in(rows: Rows) -> Bytes:
    return packing_of(rows.game).states(rows.packed)
