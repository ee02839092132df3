"""Solving a custom game, which the user gives as one compiled function, by retrograde analysis.

`graph` finds every reachable position and lists its parents. Each position has a *status*:

    status > 0    unsettled: that many of its moves are not yet known to lose
    status = 0    the game has ended in a draw
    status < 0    settled: ~status is 2 * plies, plus 1 for a win

`_propagate` starts with the won and lost terminal positions as its frontier. In one ply, each
position of the frontier updates those of its parents that are still unsettled:

- If it is lost in n plies, the parent is won in n + 1.
- If it is won in n plies, the parent's status drops by one. If that was the parent's last unrefuted
  move, the parent is lost in n + 1.

The parents that this settles are the next frontier. Plies run in order, so a win gets the distance
of its fastest move and a loss that of its slowest. What is never settled is a draw. Each update is
one compare-and-swap, so threads need no locks, and the values do not depend on their timing.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from retrozoo.core.errors import ResourceError
from retrozoo.core.metrics import NO_PLIES, Values
from retrozoo.core.text import format_count, format_size
from retrozoo.core.types import Ints
from retrozoo.games.custom import OUT_PADDING, Expander
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import compare_and_swap, fetch_add, prefetch
from retrozoo.runtime import resources
from retrozoo.runtime.jobs import Job, Progress
from retrozoo.runtime.resources import keep_heap_small
from retrozoo.solvers.custom.graph import Graph, build_graph, explore, graph_bytes, settled_status
from retrozoo.storage.format import custom_game_dtypes

_MAX_POSITIONS = 2**31 - 2**28  # indices have 31 bits, and running tasks may find some more
_COMPILING_BYTES = 100_000_000
_THREAD_BYTES = 16_000_000  # for its queue, and for numpy's temporary arrays
_THREAD_ADDRESSES = 10_000_000 + 8 * OUT_PADDING  # its stack, and the padding after `out`
_TASK_SIZE = 1 << 16  # positions
_MIN_PARALLEL = 1 << 12  # the smallest frontier that is worth splitting among threads
_BUFFER_SIZE = 256  # positions are enqueued in groups, since threads contend for the queue's end
_PREFETCH_AHEAD = 8
_MAX_PLIES = 2**30 - 2 * _TASK_SIZE  # a status has 32 bits, and one task may run on for many plies


def solve(
    expander: Expander, starts: Ints, threads: int, limit: int | None, progress: bool
) -> tuple[Ints, Values]:
    """Return the positions that some distinct starts lead to, ascending, and their values."""
    budget = _Memory(limit, threads)
    try:
        with Job(threads) as pool:
            with Progress("Exploring", None, progress) as counter:
                listen = counter.listener("positions", 0)

                def watch(positions: int, moves: int, in_use: int) -> None:
                    listen(0, f"{positions:,}")
                    budget.require(positions, moves, in_use)

                explored = explore(expander, starts, pool, watch)
            with Progress("Solving", 1, progress) as bar:
                job = pool.subjob(bar.listener(f"{explored.positions.size:,}", 1))
                graph = build_graph(expander, explored, job)
                with job.phase("plies", 0.2):
                    _propagate(graph, job)
                statuses = graph.statuses
                del graph  # to free the parent lists
                return explored.positions, _decode(statuses, job)
    except MemoryError:
        raise ResourceError("ran out of memory while solving the game") from None


class _Queue(NamedTuple):
    indices: Ints
    end: Ints  # one element, so that threads can add to it atomically


def _propagate(graph: Graph, job: Job) -> None:
    """Give every won or lost position its final status.

    Settled positions are appended to one queue, whose unread part is always exactly one frontier. A
    large frontier is split among the threads. A small one is not worth that, so a single task takes
    it and runs on through the following plies.
    """
    statuses = graph.statuses
    queue = _Queue(np.empty(statuses.size, np.int32), np.zeros(1, np.int64))
    for start in range(0, statuses.size, _TASK_SIZE):
        terminal = start + np.flatnonzero(statuses[start : start + _TASK_SIZE] < 0)
        queue.indices[queue.end[0] :][: terminal.size] = terminal
        queue.end[0] += terminal.size

    def process(span: tuple[int, int], run_on: bool = False) -> int:
        return _process_frontier(graph, queue, np.empty(_BUFFER_SIZE, np.int32), *span, run_on)

    head = 0
    while head < (end := int(queue.end[0])):
        if (ply := ~int(statuses[queue.indices[head]]) >> 1) > _MAX_PLIES:
            raise ResourceError(f"the game takes more than {_MAX_PLIES:,} plies")
        job.report(head / statuses.size, f"ply {ply:,}")
        if end - head < _MIN_PARALLEL:
            (head,) = job.run(partial(process, run_on=True), [(head, end)])
        else:
            job.run(np.ndarray.sort, [queue.indices[head:end]])  # to read the graph in order
            step = min(_TASK_SIZE, -(-(end - head) // job.threads))
            job.run(process, [(at, min(at + step, end)) for at in range(head, end, step)])
            head = end


@kernel
def _process_frontier(
    graph: Graph, queue: _Queue, buffer: Ints, head: int, stop: int, run_on: bool
) -> int:
    """Update the parents of queue[head:stop], enqueue those that settle, and return the new head.

    With `run_on`, the range is a whole frontier, and later plies follow while theirs are small.
    """
    limit, buffered = head + _TASK_SIZE, 0
    while head < stop:
        ahead = queue.indices[min(head + _PREFETCH_AHEAD, stop - 1)]
        for at in range(graph.starts[ahead], graph.starts[ahead + 1]):
            prefetch(graph.statuses, graph.parents[at])
        child = queue.indices[head]
        for at in range(graph.starts[child], graph.starts[child + 1]):
            if _update_parent(graph.statuses, graph.parents[at], graph.statuses[child]):
                buffer[buffered] = graph.parents[at]
                buffered += 1
                if buffered == buffer.size:
                    _enqueue(queue, buffer, buffered)
                    buffered = 0
        head += 1
        if head == stop:
            _enqueue(queue, buffer, buffered)
            buffered = 0
            if run_on and head < limit and queue.end[0] - head < _MIN_PARALLEL:
                stop = queue.end[0]
    return head


@inline
def _update_parent(statuses: Ints, parent: int, child_status: int) -> bool:
    """Update a parent for one settled child, and return whether that settled the parent."""
    plies, wins = (~child_status >> 1) + 1, (~child_status & 1) == 0
    status = np.int64(statuses[parent])
    while status > 0:
        new = settled_status(wins, plies) if wins or status == 1 else status - 1
        actual = compare_and_swap(statuses, parent, status, new)
        if actual == status:
            return bool(new < 0)
        status = actual  # another thread got in first, so try again
    return False


@inline
def _enqueue(queue: _Queue, buffer: Ints, buffered: int) -> None:
    """Append positions to the queue, reserving their slots with one atomic addition."""
    end = fetch_add(queue.end, 0, buffered)
    for at in range(buffered):
        queue.indices[end + at] = buffer[at]


def _decode(statuses: Ints, job: Job) -> Values:
    """Decode the final statuses into outcomes and plies."""
    dtypes = custom_game_dtypes(longest=max(~int(statuses.min()) >> 1, 0))
    values = Values(*(np.empty(statuses.size, dtypes[name]) for name in Values._fields))

    def decode(start: int) -> None:
        part = slice(start, start + 16 * _TASK_SIZE)
        bits, is_drawn = ~statuses[part], statuses[part] >= 0
        values.outcomes[part] = np.where(is_drawn, 0, 2 * (bits & 1) - 1)
        values.plies[part] = np.where(is_drawn, NO_PLIES, bits >> 1)

    job.run(decode, range(0, statuses.size, 16 * _TASK_SIZE))
    return values


class _Memory:
    """The memory limit of a solve: the user's, or the machine's if that is lower."""

    def __init__(self, limit: int | None, threads: int) -> None:
        self._overhead = resources.resident_memory() + _COMPILING_BYTES + threads * _THREAD_BYTES
        free = resources.usable_memory()
        if (addresses := resources.free_address_space()) is not None:
            keep_heap_small()
            free = min(free, addresses - threads * _THREAD_ADDRESSES)
        self._limit, self._why = max(free, 0) + resources.resident_memory(), "is available"
        if limit is not None and limit < self._limit:
            self._limit, self._why = limit, "is allowed"

    def require(self, positions: int, moves: int, in_use: int) -> None:
        """Raise as soon as the game found so far would not fit, now or in a later step."""
        if positions > _MAX_POSITIONS:
            raise ResourceError(f"the game has more than {_MAX_POSITIONS:,} positions")
        if (needed := self._overhead + max(in_use, graph_bytes(positions, moves))) > self._limit:
            size = f"{format_count(positions, 'position')} and {format_count(moves, 'move')}"
            raise ResourceError(
                f"the game has at least {size}, and needs at least {format_size(needed)} of "
                f"memory; only {format_size(self._limit)} {self._why}"
            )
