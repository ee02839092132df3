"""From the ends of the game back to every position, a ply at a time.

A position is won as soon as one of its moves leads to a lost one, and lost when the last of its
moves turns out to lead to a won one. Settled positions join one queue, so it is in order of plies:
a win is found by its shortest way and a loss by its longest. What never joins it is drawn.

A position's *status* is one integer, so that one atomic instruction can change it. While the
position is open, that is the number of moves that may yet save it. It is 0 where the game has ended
in a draw, and once the position is settled, the complement of its wide code.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from retrozoo.core import value_code
from retrozoo.core.arrays import Ints
from retrozoo.core.errors import ResourceError
from retrozoo.core.value_code import NO_PLIES, Values, is_wide_win, wide_code_of, wide_plies_of
from retrozoo.own_game.ends import ENDS_DRAWN, ENDS_WON
from retrozoo.own_game.solved import plies_type
from retrozoo.retrograde.atomics import fetch_add, swap_if
from retrozoo.retrograde.jit import allow_in_kernels, inline, kernel
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.tiles import prefetch

allow_in_kernels(value_code)

_TASK = 1 << 16  # positions
_WIDE = 1 << 12  # the positions of a ply that is worth sharing out
_GATHERED = 256  # settled positions that join the queue together, since threads contend for its end
_AHEAD = 8
_MOST_PLIES = 2**30 - 2 * _TASK


class Graph(NamedTuple):
    """Position n can be reached from parents[starts[n] : starts[n + 1]]."""

    starts: Ints
    parents: Ints
    statuses: Ints


class _Queue(NamedTuple):
    numbers: Ints
    end: Ints  # one


@inline
def first_status(answer: int) -> int:
    """The status of a position for which the user's function returned `answer`."""
    if answer == ENDS_DRAWN:
        return 0
    return answer if answer > 0 else ~wide_code_of(answer == ENDS_WON, 0)


def settle(graph: Graph, job: Job) -> None:
    """Give every won or lost position its final status.

    The stretch of the queue that is not yet read is always one whole ply. A wide one is sorted and
    shared out among the threads. A narrow one is not worth that, so one task takes it and goes on
    through the plies that follow.
    """
    statuses = graph.statuses
    queue = _Queue(np.empty(statuses.size, np.int32), np.zeros(1, np.int64))
    for start in range(0, statuses.size, _TASK):
        over = start + np.flatnonzero(statuses[start : start + _TASK] < 0)
        queue.numbers[queue.end[0] :][: over.size] = over
        queue.end[0] += over.size

    def follow(span: tuple[int, int], onward: bool = False) -> int:
        return _follow(graph, queue, np.empty(_GATHERED, np.int32), *span, onward)

    head = 0
    while head < (end := int(queue.end[0])):
        if (ply := wide_plies_of(~int(statuses[queue.numbers[head]]))) > _MOST_PLIES:
            raise ResourceError(f"the game takes more than {_MOST_PLIES:,} plies")
        job.report(head / statuses.size, f"ply {ply:,}")
        if end - head < _WIDE:
            (head,) = job.run(partial(follow, onward=True), [(head, end)])
        else:
            job.run(np.ndarray.sort, [queue.numbers[head:end]])  # to read the graph in order
            step = min(_TASK, -(-(end - head) // job.threads))
            job.run(follow, [(at, min(at + step, end)) for at in range(head, end, step)])
            head = end


@kernel
def _follow(graph: Graph, queue: _Queue, new: Ints, head: int, stop: int, onward: bool) -> int:
    """Tell the parents of a stretch of the queue, and return where that ended.

    With `onward`, the stretch is a whole ply, and the next plies follow while they are narrow.
    """
    limit, gathered = head + _TASK, 0
    while head < stop:
        ahead = queue.numbers[min(head + _AHEAD, stop - 1)]
        for at in range(graph.starts[ahead], graph.starts[ahead + 1]):
            prefetch(graph.statuses, graph.parents[at])
        child = queue.numbers[head]
        for at in range(graph.starts[child], graph.starts[child + 1]):
            if _tell(graph.statuses, graph.parents[at], graph.statuses[child]):
                new[gathered] = graph.parents[at]
                gathered += 1
                if gathered == new.size:
                    _join(queue, new, gathered)
                    gathered = 0
        head += 1
        if head == stop:
            _join(queue, new, gathered)
            gathered = 0
            if onward and head < limit and queue.end[0] - head < _WIDE:
                stop = queue.end[0]
    return head


@inline
def _tell(statuses: Ints, parent: int, child_status: int) -> bool:
    """Let a position know that one of its moves is settled. Returns whether that settles it.

    If another thread has changed the position meanwhile, it tries again from what that one left.
    """
    plies, wins = wide_plies_of(~child_status) + 1, not is_wide_win(~child_status)
    status = np.int64(statuses[parent])
    while status > 0:
        new = ~wide_code_of(wins, plies) if wins or status == 1 else status - 1
        there = swap_if(statuses, parent, status, new)
        if there == status:
            return bool(new < 0)
        status = there
    return False


@inline
def _join(queue: _Queue, new: Ints, gathered: int) -> None:
    end = fetch_add(queue.end, 0, gathered)
    for at in range(gathered):
        queue.numbers[end + at] = new[at]


def values_of(statuses: Ints, job: Job) -> Values:
    longest = max(wide_plies_of(~int(statuses.min())), 0)
    values = Values(np.empty(statuses.size, np.int8), np.empty(statuses.size, plies_type(longest)))

    def decode(start: int) -> None:
        part = slice(start, start + 16 * _TASK)
        codes, is_drawn = ~statuses[part], statuses[part] >= 0
        values.outcomes[part] = np.where(is_drawn, 0, 2 * is_wide_win(codes) - 1)
        values.plies[part] = np.where(is_drawn, NO_PLIES, wide_plies_of(codes))

    job.run(decode, range(0, statuses.size, 16 * _TASK))
    return values
