"""The solved game in memory, and passes over its reachable positions."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from retrozoo.core import scalar, value_code
from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.scalar import FIRST, MAX_MOVES, MutableState
from retrozoo.core.value_code import CODES, NO_POSITION, WIN_IN_1
from retrozoo.games.dobutsu import index, rules
from retrozoo.games.dobutsu.index import index_of, set_up, terminal_code
from retrozoo.games.dobutsu.layout import Placements
from retrozoo.games.dobutsu.material import Material
from retrozoo.games.dobutsu.rules import attacks_lion
from retrozoo.games.dobutsu.tables import DobutsuTable, table_for
from retrozoo.retrograde.jit import allow_in_kernels, inline, kernel
from retrozoo.retrograde.job import Job
from retrozoo.storage.format import REACHABLE, VALUES
from retrozoo.tablebase.tablebase import Tablebase, files_of

allow_in_kernels(scalar, value_code, rules, index)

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
        stored = files_of(self.tables).open(table).datasets[VALUES]
        return stored.read(0, stored.size)

    @cached_property
    def values(self) -> Bytes:
        return self.read(WHOLE_GAME)

    @cached_property
    def reachable(self) -> Bytes:
        """A bit an index."""
        stored = self._file.datasets[REACHABLE]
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
