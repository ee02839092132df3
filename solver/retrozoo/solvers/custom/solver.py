"""Solving a game that is one compiled function: explore it, link its moves, and work back."""

from collections.abc import Callable
from numbers import Integral

from retrozoo.core.errors import InvalidInputError, ResourceError
from retrozoo.core.text import format_count, format_size
from retrozoo.core.types import Ints
from retrozoo.runtime import resources
from retrozoo.runtime.jobs import Job, Progress
from retrozoo.runtime.resources import keep_heap_small, parse_size
from retrozoo.solvers.custom.callback import SPARE, Lister, prepare
from retrozoo.solvers.custom.graph import explore
from retrozoo.solvers.custom.result import SolvedGame, position_from
from retrozoo.solvers.custom.retrograde import link, linking_bytes, settle, values_of

_MOST_POSITIONS = 2**31 - 2**28  # numbers have 31 bits, and the threads may find some more
_MOST_MOVES = 1 << 20
_COMPILING_BYTES = 100_000_000
_THREAD_BYTES = 16_000_000  # for its queue, and for numpy's temporary arrays
_THREAD_ADDRESSES = 10_000_000 + 8 * SPARE  # its stack, and the room after `out`


def solve_compiled(
    start: int,
    expand: Callable[[int, Ints], int],
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    max_moves: int = 4096,
    progress: bool = True,
) -> SolvedGame:
    """The value of every position that `start` leads to. A position is any int64.

    `expand(position, out)` is compiled with `@numba.njit`. It writes the positions after each move
    into `out`, which has room for `max_moves`, and returns how many there are. 0 means that the
    player to move has lost, and ENDS_WON or ENDS_DRAWN that the game has ended so.

    `memory`, such as "4G", bounds the peak of the whole process. By default the machine does.
    The number of `threads` does not change the result.
    """
    start, threads = position_from(start), resources.thread_count(threads)
    if not isinstance(max_moves, Integral) or not 1 <= max_moves <= _MOST_MOVES:
        raise InvalidInputError(f"max_moves is {max_moves!r}; it must be from 1 to {_MOST_MOVES:,}")
    limit = None if memory is None else parse_size(memory)
    lister = Lister(prepare(expand), int(max_moves))
    room = _Room(limit, threads)
    room.insist(1, 0, 0)
    try:
        return _solve(lister, start, threads, room, progress)
    except MemoryError:
        raise ResourceError("ran out of memory while solving the game") from None


def _solve(lister: Lister, start: int, threads: int, room: "_Room", progress: bool) -> SolvedGame:
    with Job(threads) as threads_only:
        with Progress("Exploring", None, progress) as counter:
            listen = counter.listener("positions", 0)

            def watch(positions: int, moves: int, held: int) -> None:
                listen(0, f"{positions:,}")
                room.insist(positions, moves, held)

            explored = explore(lister, start, threads_only, watch)
        with Progress("Solving", 1, progress) as bar:
            job = threads_only.part(bar.listener(f"{explored.positions.size:,}", 1))
            graph = link(lister, explored, job)
            with job.phase("plies", 0.2):
                settle(graph, job)
            statuses = graph.statuses
            del graph
            return SolvedGame(start, explored.positions, values_of(statuses, job))


class _Room:
    """The memory that a solve may take."""

    def __init__(self, limit: int | None, threads: int) -> None:
        self._besides = resources.resident_memory() + _COMPILING_BYTES + threads * _THREAD_BYTES
        free = resources.usable_memory()
        if (addresses := resources.free_address_space()) is not None:
            keep_heap_small()
            free = min(free, addresses - threads * _THREAD_ADDRESSES)
        self._most, self._why = max(free, 0) + resources.resident_memory(), "is available"
        if limit is not None and limit < self._most:
            self._most, self._why = limit, "is allowed"

    def insist(self, positions: int, moves: int, held: int) -> None:
        """Stop as soon as the game so far would not fit, now or in a later step."""
        if positions > _MOST_POSITIONS:
            raise ResourceError(f"the game has more than {_MOST_POSITIONS:,} positions")
        if (needed := self._besides + max(held, linking_bytes(positions, moves))) > self._most:
            raise ResourceError(
                f"the game has at least {format_count(positions, 'position')} and "
                f"{format_count(moves, 'move')}, and needs at least {format_size(needed)} of memory; "
                f"only {format_size(self._most)} {self._why}"
            )
