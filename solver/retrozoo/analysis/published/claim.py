"""What all claims share: the `Claim` type, its sources, and the solved game in memory.

A claim pairs a published figure with a function that computes it from a `Study`. Most claims count
reachable non-terminal positions, as Tanaka does. A set of positions is a bitset with one bit per
table index, and kernels work on it a word at a time; see `words`.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from retrozoo.analysis.published.census import Census, take_census
from retrozoo.analysis.published.words import MAX_WORD_MOVES, close
from retrozoo.core import metrics
from retrozoo.core.metrics import ALL_CODES, sign_of
from retrozoo.core.types import Bytes, Flags, Ints
from retrozoo.games.dobutsu.index import LANES, Placements
from retrozoo.games.dobutsu.variant import Material
from retrozoo.jit.compile import allow_in_kernels, kernel
from retrozoo.runtime.jobs import Job
from retrozoo.tablebase.dobutsu import DobutsuTable, table_for
from retrozoo.tablebase.tablebase import Tablebase, files_of

allow_in_kernels(metrics)

Result = TypeVar("Result")

WHOLE_GAME = table_for(Material(), 0)
WINS, LOSSES = sign_of(ALL_CODES) > 0, sign_of(ALL_CODES) < 0  # by code
_BLOCK = 1 << 14  # words per task

PUBLICATIONS = TANAKA, SONODA = "Tanaka 2009", "dobutsu-shogi-rta"
CATALOGUE, INDEPENDENT, FOLKLORE = "retrozoo's catalogue", "independent solver", "folklore"
SOURCES = {
    TANAKA: "Tetsuro Tanaka, “An Analysis of a Board Game ‘Doubutsu Shogi’”, IPSJ SIG Technical "
    "Report 2009-GI-22. retrozoo has his figures at second hand: from the repository of his "
    "programs, github.com/tanakat01/dobutsu, and from reproductions that quote the paper, such as "
    "github.com/brianhliou/dobutsu-shogi.",
    SONODA: "Keiichiro Sonoda's solver, github.com/keiichiro-sonoda/dobutsu-shogi-rta. The figures "
    "are in its folder oracle.",
    CATALOGUE: "Not a publication: the digests that come with retrozoo, of its own tables.",
    INDEPENDENT: "Not a publication: a separate program, written for this project before retrozoo.",
    FOLKLORE: "What players say. There is no figure to compare with.",
}


class Finding(NamedTuple):
    value: Any  # in a form that JSON can hold
    positions: Iterable[Ints] | None = None  # the indices behind a count, in blocks

    @classmethod
    def of(cls, bitset: Ints) -> "Finding":
        return cls(count_members(bitset), members(bitset))


class Claim(NamedTuple):
    name: str
    definition: str
    published: Any  # only compared with, never used to compute; None if we know of no figure
    compute: Callable[["Study"], Finding]
    source: str | None = TANAKA
    needs: tuple[DobutsuTable, ...] = ()  # besides the whole game's table
    parts: str = ""  # what tells the parts of its figure apart, as a column's heading
    is_plotted: bool = False  # whether a report draws its figure, a number of positions by plies


class Outcomes(NamedTuple):
    """A table's wins and losses, reachable or not, as closed bitsets."""

    won: Ints
    lost: Ints


class Block(NamedTuple):
    """A kernel's task: some words of the whole game's table, and a move list of its own."""

    first: int
    stop: int
    table: Placements
    outcomes: Outcomes
    counted: Ints  # the reachable non-terminal positions, each once
    non_terminal: Ints  # the same as a closed bitset
    moves: Ints


class Study:
    """The Dōbutsu table in memory, and the data derived from it, each loaded on first use."""

    def __init__(self, tables: Tablebase, job: Job) -> None:
        self.tables, self.job = tables, job
        self.results: dict[object, Any] = {}  # see `cached_per_study`

    def read(self, table: DobutsuTable) -> Bytes:
        stored = files_of(self.tables).open(table).values
        return stored.read(0, stored.size)

    @cached_property
    def values(self) -> Bytes:
        return self.read(WHOLE_GAME)

    @cached_property
    def reachable(self) -> Ints:
        stored = files_of(self.tables).open(WHOLE_GAME).reachable
        return stored.read(0, stored.size).view("<i8").astype(np.int64, copy=False)

    @cached_property
    def census(self) -> Census:
        return take_census(WHOLE_GAME.placements, self.values, self.reachable, self.job)

    @cached_property
    def outcomes(self) -> Outcomes:
        return self.outcomes_in(WHOLE_GAME)

    @cached_property
    def _non_terminal(self) -> Ints:
        return self._closed(WHOLE_GAME, self.census.non_terminal)

    def outcomes_in(self, table: DobutsuTable) -> Outcomes:
        return Outcomes(*self.positions_with([WINS, LOSSES], table))

    def positions_with(self, codes: list[Flags], table: DobutsuTable = WHOLE_GAME) -> list[Ints]:
        """For each set of codes, return the closed bitset of the stored positions that have one."""
        values = self.values if table == WHOLE_GAME else self.read(table)
        bitsets = np.empty((len(codes), values.size // LANES), np.int64)
        for chosen, bitset in zip(codes, bitsets, strict=True):
            self._fill(partial(_select, values, chosen, bitset), bitset.size)
        return [self._closed(table, bitset) for bitset in bitsets]

    def _closed(self, table: DobutsuTable, canonical: Ints) -> Ints:
        closed = np.empty_like(canonical)
        self._fill(partial(close, table.placements, canonical, closed), closed.size)
        return closed

    def _fill(self, task: Callable[[int, int], None], words: int) -> None:
        self.job.run(lambda span: task(*span), _spans(words))

    def map_blocks(self, task: Callable[[Block], Result]) -> list[Result]:
        """Run a task on every block of words that the table stores."""
        table, outcomes, counted = WHOLE_GAME.placements, self.outcomes, self.census.non_terminal
        non_terminal = self._non_terminal

        def run(span: tuple[int, int]) -> Result:
            moves = np.empty(MAX_WORD_MOVES, np.int64)
            return task(Block(*span, table, outcomes, counted, non_terminal, moves))

        return self.job.run(run, _spans(counted.size))

    def find(self, task: Callable[..., None], bitsets: int = 1) -> list[Ints]:
        """Run a kernel that takes a block and fills in its words of some bitsets. Return those."""
        found = list(np.zeros((bitsets, self.census.non_terminal.size), np.int64))
        self.map_blocks(lambda block: task(block, *found))
        return found

    def codes_at(self, indices: Ints) -> Bytes:
        """Return the codes at ascending indices, including terminal ones that are not stored."""
        stored, beyond = np.split(indices, [np.searchsorted(indices, self.values.size)])
        return np.concatenate([self.values[stored], WHOLE_GAME.codes_by_rule(beyond)])


def _spans(words: int) -> list[tuple[int, int]]:
    return [(first, min(first + _BLOCK, words)) for first in range(0, words, _BLOCK)]


@kernel
def _select(values: Bytes, chosen: Flags, bitset: Ints, first: int, stop: int) -> None:
    for word in range(first, stop):
        lanes = 0
        for lane in range(LANES):
            lanes |= np.int64(chosen[values[np.uint64(word * LANES + lane)]]) << lane  # type: ignore[assignment]
        bitset[word] = lanes


def count_members(bitset: Ints) -> int:
    return int(np.bitwise_count(bitset.view(np.uint64)).sum())


def members(bitset: Ints) -> Iterator[Ints]:
    """Yield the indices of a bitset's members in ascending order, in blocks."""
    for first, stop in _spans(bitset.size):
        bits = np.unpackbits(bitset[first:stop].astype("<i8").view(np.uint8), bitorder="little")
        yield first * LANES + np.flatnonzero(bits.view(np.bool_))


def cached_per_study(analysis: Callable[[Study], Result]) -> Callable[[Study], Result]:
    """Cache the result of a pass that several claims share, for the lifetime of the study."""

    def cached(study: Study) -> Any:
        if analysis not in study.results:
            study.results[analysis] = analysis(study)
        return study.results[analysis]

    return cached
