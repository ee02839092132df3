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


class Desk(NamedTuple):
    """What a kernel works with. Its state and moves are its own."""

    placements: Placements
    values: Bytes
    counted: Bytes  # a bit for each reachable non-terminal position
    state: MutableState
    moves: Ints


class Study:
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
            _count(self._desk(counted), members(reachable, start), codes)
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

    def each_block(self, task: Callable[[Desk, Ints], Result]) -> Iterator[Result]:
        """Run a task on the indices of all reachable non-terminal positions, block by block."""
        counted = self.counted
        return self.job.stream(
            lambda start: task(self._desk(counted), members(counted, start)), blocks(counted)
        )

    def codes_at(self, indices: Ints) -> Bytes:
        stored, beyond = np.split(indices, [np.searchsorted(indices, self.values.size)])
        return np.concatenate([self.values[stored], WHOLE_GAME.codes_by_rule(beyond)])

    def _desk(self, counted: Bytes) -> Desk:
        moves = np.empty(MAX_MOVES, np.int64)
        return Desk(WHOLE_GAME.placements, self.values, counted, WHOLE_GAME.new_state(), moves)


def blocks(bits: Bytes) -> range:
    return range(0, 8 * bits.size, _BLOCK)


def members(bits: Bytes, start: int) -> Ints:
    """The indices in one block of a set."""
    block = np.unpackbits(bits[start // 8 : (start + _BLOCK) // 8], bitorder="little")
    return start + np.flatnonzero(block.view(np.bool_))


@inline
def is_counted(desk: Desk, at: int) -> bool:
    return bool(at < desk.values.size and desk.counted[at >> 3] >> (at & 7) & 1)


@inline
def code_on(desk: Desk) -> int:
    """The code of the desk's state."""
    at = index_of(desk.placements.layout, desk.state)
    return int(desk.values[at]) if 0 <= at < desk.values.size else terminal_code(desk.state)


@kernel
def _count(desk: Desk, reachable: Ints, codes: Ints) -> None:
    for at in reachable:
        terminal = at >= desk.values.size
        code = NO_POSITION if terminal else desk.values[at]
        if terminal:
            set_up(desk.placements, at, desk.state)
            code = terminal_code(desk.state)
        elif code == WIN_IN_1:
            set_up(desk.placements, at, desk.state)
            terminal = attacks_lion(desk.state, FIRST)
        codes[int(terminal), code] += 1
        if not terminal:
            desk.counted[at >> 3] |= 1 << (at & 7)
