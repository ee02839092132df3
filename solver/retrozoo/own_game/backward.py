"""From the ends of the game back to every position, a ply at a time.

A position is won as soon as one of its moves leads to a lost one, and lost when the last of its
moves turns out to lead to a won one. Settled positions join one queue, so it is in order of plies:
a win is found by its shortest way and a loss by its longest. What never joins it is drawn.

A position's *state* is positive while it is open: the number of moves that may yet save it. It is 0
where the game has ended in a draw, and otherwise ~(2 × plies + won). A table's byte would not do,
for games may be longer, and with ENDS_WON the plies do not tell the outcome.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.errors import ResourceError
from retrozoo.core.value_code import NO_PLIES, Values
from retrozoo.own_game.ends import ENDS_DRAWN, ENDS_WON
from retrozoo.own_game.intrinsics import fetch_add, prefetch, swap_if
from retrozoo.own_game.solved import plies_type
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.job import Job

_TASK = 1 << 16  # positions
_WIDE = 1 << 12  # the positions of a ply that is worth sharing out
_GATHERED = 256  # settled positions that join the queue together, since threads contend for its end
_AHEAD = 8
_MOST_PLIES = 2**30 - 2 * _TASK


class Graph(NamedTuple):
    """Position n can be reached from parents[starts[n] : starts[n + 1]]."""

    starts: Ints
    parents: Ints
    states: Ints


class _Queue(NamedTuple):
    numbers: Ints
    end: Ints  # one


@inline
def first_state(answer: int) -> int:
    """The state of a position for which the user's function returned `answer`."""
    if answer == ENDS_DRAWN:
        return 0
    return answer if answer > 0 else _settled(0, answer == ENDS_WON)


@inline
def _settled(plies: int, won: bool) -> int:
    return ~(2 * plies + won)


def settle(graph: Graph, job: Job) -> None:
    """Give every won or lost position its final state."""
    states = graph.states
    queue = _Queue(np.empty(states.size, np.int32), np.zeros(1, np.int64))
    for start in range(0, states.size, _TASK):
        over = start + np.flatnonzero(states[start : start + _TASK] < 0)
        queue.numbers[queue.end[0] :][: over.size] = over
        queue.end[0] += over.size

    def follow(span: tuple[int, int], onward: bool = False) -> int:
        return _follow(graph, queue, np.empty(_GATHERED, np.int32), *span, onward)

    head = 0
    while head < (end := int(queue.end[0])):
        if (ply := ~int(states[queue.numbers[head]]) // 2) > _MOST_PLIES:
            raise ResourceError(f"the game takes more than {_MOST_PLIES:,} plies")
        job.report(head / states.size, f"ply {ply:,}")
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
            prefetch(graph.states, graph.parents[at])
        child = queue.numbers[head]
        for at in range(graph.starts[child], graph.starts[child + 1]):
            if _tell(graph.states, graph.parents[at], graph.states[child]):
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
def _tell(states: Ints, parent: int, child_state: int) -> bool:
    """Let a position know that one of its moves is settled. Returns whether that settles it."""
    plies, wins = (~child_state >> 1) + 1, ~child_state & 1 == 0
    state = np.int64(states[parent])
    while state > 0:
        new = _settled(plies, wins) if wins or state == 1 else state - 1
        there = swap_if(states, parent, state, new)
        if there == state:
            return bool(new < 0)
        state = there
    return False


@inline
def _join(queue: _Queue, new: Ints, gathered: int) -> None:
    end = fetch_add(queue.end, 0, gathered)
    for at in range(gathered):
        queue.numbers[end + at] = new[at]


def values_of(states: Ints, job: Job) -> Values:
    longest = max(~int(states.min()) // 2, 0)
    values = Values(np.empty(states.size, np.int8), np.empty(states.size, plies_type(longest)))

    def decode(start: int) -> None:
        part = slice(start, start + 16 * _TASK)
        code = ~states[part]
        values.outcomes[part] = np.where(code < 0, 0, 2 * (code & 1) - 1)
        values.plies[part] = np.where(code < 0, NO_PLIES, code >> 1)

    job.run(decode, range(0, states.size, 16 * _TASK))
    return values
