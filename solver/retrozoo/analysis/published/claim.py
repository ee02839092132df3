"""What all claims share: the `Claim` type, and the solved game in memory.

A claim pairs a published figure with a function that computes it from a `Study`. Most claims count
reachable non-terminal positions, as Tanaka does, by running a kernel over blocks of their indices.
Sets of positions are bitsets with one bit per table index.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from retrozoo.core import metrics, types
from retrozoo.core.metrics import CODE_COUNT, NO_POSITION, WIN_IN_1
from retrozoo.core.types import FIRST, MAX_MOVES, Bytes, Ints, MutableState
from retrozoo.games.dobutsu import index, rules
from retrozoo.games.dobutsu.index import Placements, decode_index, index_of, terminal_code
from retrozoo.games.dobutsu.rules import attacks_lion
from retrozoo.games.dobutsu.variant import Material
from retrozoo.jit.compile import allow_in_kernels, inline, kernel
from retrozoo.runtime.jobs import Job
from retrozoo.tablebase.dobutsu import DobutsuTable, table_for
from retrozoo.tablebase.tablebase import Tablebase, files_of

allow_in_kernels(types, metrics, rules, index)

Result = TypeVar("Result")

WHOLE_GAME = table_for(Material(), 0)
_BLOCK = 1 << 20  # indices per task

TANAKA = "Tanaka 2009"
INDEPENDENT = "independent solver"  # a separate program, written before retrozoo; not a publication
FOLKLORE = "folklore"


class Finding(NamedTuple):
    value: Any  # in a form that JSON can hold
    positions: Iterable[Ints] | None = None  # the indices behind a count, in blocks

    @classmethod
    def of(cls, indices: Ints) -> "Finding":
        return cls(indices.size, [indices])


class Claim(NamedTuple):
    name: str
    definition: str
    published: Any  # only compared with, never used to compute
    compute: Callable[["Study"], Finding]
    source: str = TANAKA
    needs: tuple[DobutsuTable, ...] = ()  # besides the whole game's table
    effort: float = 0  # roughly in seconds, for the progress bar


class Context(NamedTuple):
    """A kernel's arguments: the shared tables, and a scratch state and move list of its own."""

    placements: Placements
    values: Bytes
    non_terminal: Bytes  # a bit for each reachable non-terminal position
    state: MutableState
    moves: Ints


class Study:
    """The Dōbutsu table in memory, and the data derived from it, each loaded on first use."""

    def __init__(self, tables: Tablebase, job: Job) -> None:
        self.tables, self.job = tables, job
        self.results: dict[object, Any] = {}  # see `cached_per_study`
        self._file = files_of(tables).open(WHOLE_GAME)

    def read(self, table: DobutsuTable) -> Bytes:
        stored = files_of(self.tables).open(table).values
        return stored.read(0, stored.size)

    @cached_property
    def values(self) -> Bytes:
        return self.read(WHOLE_GAME)

    @cached_property
    def reachable(self) -> Bytes:
        stored = self._file.reachable
        return stored.read(0, stored.size)

    @cached_property
    def _census(self) -> tuple[Bytes, Ints]:
        values, reachable = self.values, self.reachable
        non_terminal = np.zeros(values.size // 8, np.uint8)

        def count(start: int) -> Ints:
            codes = np.zeros((2, CODE_COUNT), np.int64)
            _count(self._context(non_terminal), set_bits(reachable, start), codes)
            return codes

        return non_terminal, np.sum(list(self.job.stream(count, blocks(reachable))), axis=0)

    @property
    def non_terminal(self) -> Bytes:
        """The bitset of reachable non-terminal positions."""
        return self._census[0]

    @property
    def codes(self) -> Ints:
        """[is terminal, code]: the number of reachable positions."""
        return self._census[1]

    def map_blocks(self, task: Callable[[Context, Ints], Result]) -> Iterator[Result]:
        """Run a task on the indices of all reachable non-terminal positions, block by block."""
        non_terminal = self.non_terminal
        return self.job.stream(
            lambda start: task(self._context(non_terminal), set_bits(non_terminal, start)),
            blocks(non_terminal),
        )

    def codes_at(self, indices: Ints) -> Bytes:
        """Return the codes at ascending indices, including terminal ones that are not stored."""
        stored, beyond = np.split(indices, [np.searchsorted(indices, self.values.size)])
        return np.concatenate([self.values[stored], WHOLE_GAME.codes_by_rule(beyond)])

    def _context(self, non_terminal: Bytes) -> Context:
        moves = np.empty(MAX_MOVES, np.int64)
        return Context(
            WHOLE_GAME.placements, self.values, non_terminal, WHOLE_GAME.new_state(), moves
        )


def blocks(bits: Bytes) -> range:
    return range(0, 8 * bits.size, _BLOCK)


def set_bits(bits: Bytes, start: int) -> Ints:
    """Return the indices of the set bits in the block at `start`."""
    block = np.unpackbits(bits[start // 8 : (start + _BLOCK) // 8], bitorder="little")
    return start + np.flatnonzero(block.view(np.bool_))


@inline
def is_non_terminal(ctx: Context, at: int) -> bool:
    return bool(at < ctx.values.size and ctx.non_terminal[at >> 3] >> (at & 7) & 1)


@inline
def current_code(ctx: Context) -> int:
    """Return the code of the position in `ctx.state`."""
    at = index_of(ctx.placements.scheme, ctx.state)
    return int(ctx.values[at]) if 0 <= at < ctx.values.size else terminal_code(ctx.state)


@kernel
def _count(ctx: Context, reachable: Ints, codes: Ints) -> None:
    """Count reachable positions by code, and set the bits of the non-terminal ones."""
    for at in reachable:
        terminal = at >= ctx.values.size
        code = NO_POSITION if terminal else ctx.values[at]
        if terminal:
            decode_index(ctx.placements, at, ctx.state)
            code = terminal_code(ctx.state)
        elif code == WIN_IN_1:
            decode_index(ctx.placements, at, ctx.state)
            terminal = attacks_lion(ctx.state, FIRST)
        codes[int(terminal), code] += 1
        if not terminal:
            ctx.non_terminal[at >> 3] |= 1 << (at & 7)


def cached_per_study(analysis: Callable[[Study], Result]) -> Callable[[Study], Result]:
    """Cache the result of a pass that several claims share, for the lifetime of the study."""

    def cached(study: Study) -> Any:
        if analysis not in study.results:
            study.results[analysis] = analysis(study)
        return study.results[analysis]

    return cached


def concatenated(blocks: Iterable[Ints]) -> Ints:
    return np.concatenate(list(blocks))
