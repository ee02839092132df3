"""A claim: what was published, what it means, and how to compute it.

The solved game in memory, and passes over its reachable positions.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from retrozoo.core import metrics, types
from retrozoo.core.metrics import CODES, NO_POSITION, WIN_IN_1
from retrozoo.core.types import FIRST, MAX_MOVES, Bytes, Ints, MutableState
from retrozoo.games.dobutsu import index, rules
from retrozoo.games.dobutsu.index import Placements, index_of, set_up, terminal_code
from retrozoo.games.dobutsu.rules import attacks_lion
from retrozoo.games.dobutsu.variant import Material
from retrozoo.jit.compile import allow_in_kernels, inline, kernel
from retrozoo.runtime.jobs import Job
from retrozoo.tablebase.dobutsu import DobutsuTable, table_for
from retrozoo.tablebase.tablebase import Tablebase, files_of

allow_in_kernels(types, metrics, rules, index)

Result = TypeVar("Result")

WHOLE_GAME = table_for(Material(), 0)
_BLOCK = 1 << 20


class Work(NamedTuple):
    """What a kernel works with. Its state and moves are its own."""

    placements: Placements
    values: Bytes
    counted: Bytes  # a bit for each reachable non-terminal position
    state: MutableState
    moves: Ints


class Study:
    """What the claims share. Each part is read or computed when the first of them wants it."""

    def __init__(self, tables: Tablebase, job: Job) -> None:
        self.tables, self.job = tables, job
        self._file = files_of(tables).open(WHOLE_GAME)

    def read(self, table: DobutsuTable) -> Bytes:
        stored = files_of(self.tables).open(table).values
        return stored.read(0, stored.size)

    @cached_property
    def values(self) -> Bytes:
        return self.read(WHOLE_GAME)

    @cached_property
    def reachable(self) -> Bytes:
        """A bit an index."""
        stored = self._file.reachable
        return stored.read(0, stored.size)

    @cached_property
    def _census(self) -> tuple[Bytes, Ints]:
        values, reachable = self.values, self.reachable
        counted = np.zeros(values.size // 8, np.uint8)

        def count(start: int) -> Ints:
            codes = np.zeros((2, CODES), np.int64)
            _count(self._work(counted), members(reachable, start), codes)
            return codes

        return counted, np.sum(list(self.job.stream(count, blocks(reachable))), axis=0)

    @property
    def counted(self) -> Bytes:
        """A bit for each reachable non-terminal position: those that most claims count."""
        return self._census[0]

    @property
    def codes(self) -> Ints:
        """[is terminal, code]: how many reachable positions there are."""
        return self._census[1]

    def each_block(self, task: Callable[[Work, Ints], Result]) -> Iterator[Result]:
        """Run a task on the indices of all reachable non-terminal positions, block by block."""
        counted = self.counted
        return self.job.stream(
            lambda start: task(self._work(counted), members(counted, start)), blocks(counted)
        )

    def codes_at(self, indices: Ints) -> Bytes:
        """The indices must ascend."""
        stored, beyond = np.split(indices, [np.searchsorted(indices, self.values.size)])
        return np.concatenate([self.values[stored], WHOLE_GAME.codes_by_rule(beyond)])

    def _work(self, counted: Bytes) -> Work:
        moves = np.empty(MAX_MOVES, np.int64)
        return Work(WHOLE_GAME.placements, self.values, counted, WHOLE_GAME.new_state(), moves)


def blocks(bits: Bytes) -> range:
    return range(0, 8 * bits.size, _BLOCK)


def members(bits: Bytes, start: int) -> Ints:
    """The indices in one block of a set."""
    block = np.unpackbits(bits[start // 8 : (start + _BLOCK) // 8], bitorder="little")
    return start + np.flatnonzero(block.view(np.bool_))


@inline
def is_counted(work: Work, at: int) -> bool:
    return bool(at < work.values.size and work.counted[at >> 3] >> (at & 7) & 1)


@inline
def code_now(work: Work) -> int:
    """The code of the position that is set up."""
    at = index_of(work.placements.layout, work.state)
    return int(work.values[at]) if 0 <= at < work.values.size else terminal_code(work.state)


@kernel
def _count(work: Work, reachable: Ints, codes: Ints) -> None:
    """Count some reachable positions by code, and mark the non-terminal ones as `counted`."""
    for at in reachable:
        terminal = at >= work.values.size
        code = NO_POSITION if terminal else work.values[at]
        if terminal:
            set_up(work.placements, at, work.state)
            code = terminal_code(work.state)
        elif code == WIN_IN_1:
            set_up(work.placements, at, work.state)
            terminal = attacks_lion(work.state, FIRST)
        codes[int(terminal), code] += 1
        if not terminal:
            work.counted[at >> 3] |= 1 << (at & 7)


TANAKA = "Tanaka 2009"
INDEPENDENT = "independent solver"  # a separate program, written before retrozoo; not a publication
FOLKLORE = "folklore"


class Finding(NamedTuple):
    value: Any  # as JSON holds it
    positions: Iterable[Ints] | None = None  # the indices behind a count, in blocks

    @classmethod
    def of(cls, indices: Ints) -> "Finding":
        return cls(indices.size, [indices])


class Claim(NamedTuple):
    name: str
    definition: str
    published: Any  # only ever compared with
    compute: Callable[[Study], Finding]
    source: str = TANAKA
    needs: tuple[DobutsuTable, ...] = ()  # besides the whole game's table
    effort: float = 0  # roughly in seconds, for the progress bar


def once(analysis: Callable[[Study], Result]) -> Callable[[Study], Result]:
    """Keep the result of a pass that several claims share, for as long as its study lives."""
    results: WeakKeyDictionary[Study, Result] = WeakKeyDictionary()

    @wraps(analysis)
    def remembered(study: Study) -> Result:
        if study not in results:
            results[study] = analysis(study)
        return results[study]

    return remembered


def joined(blocks: Iterable[Ints]) -> Ints:
    return np.concatenate(list(blocks))
