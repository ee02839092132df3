"""Turning the moves round: for each position, those that have a move to it.

A position's *number* is its place in ascending order. One pass counts the moves into each position,
and a second files each move's origin in the room that this gives it.

Nearly all the time would go in waiting for memory. So each step is taken for a whole batch of
moves, and fetches ahead what the next step will need.

From the ends of the game back to every position, a ply at a time.

A position is won as soon as one of its moves leads to a lost one, and lost when the last of its
moves turns out to lead to a won one. Settled positions join one queue, so it is in order of plies:
a win is found by its shortest way and a loss by its longest. What never joins it is drawn.

A position's *status* is one integer, so that one atomic instruction can change it. While the
position is open, that is the number of moves that may yet save it. It is 0 where the game has ended
in a draw, and once the position is settled, the complement of its wide code.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from retrozoo.core import metrics
from retrozoo.core.errors import ResourceError
from retrozoo.core.metrics import NO_PLIES, Values
from retrozoo.core.types import Ints
from retrozoo.jit.compile import allow_in_kernels, inline, kernel
from retrozoo.jit.simd import compare_and_swap, fetch_add, prefetch
from retrozoo.runtime.jobs import Job
from retrozoo.solvers.custom.callback import (
    ENDS_DRAWN,
    ENDS_WON,
    Batch,
    Lister,
    Totals,
    blame,
    hash_of,
    is_wide_win,
    list_moves,
    slot_of,
    wide_code_of,
    wide_plies_of,
)
from retrozoo.solvers.custom.graph import Explored
from retrozoo.solvers.custom.result import plies_type

allow_in_kernels(metrics)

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
        there = compare_and_swap(statuses, parent, status, new)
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


_SLOTS_A_POSITION = 1.4


class _Index(NamedTuple):
    """A hash table of numbers, with linear probing.

    A slot is 0, or holds a number + 1 in the bits of `mask`. Its other bits are those of the
    position's hash, which spares nearly every look at a position that is not the one sought.
    """

    positions: Ints
    slots: Ints  # uint32
    mask: int


def linking_bytes(positions: int, moves: int) -> int:
    """The memory that linking holds, which is more than any later step does."""
    per_position = 8 + 4 * _SLOTS_A_POSITION + 4 + _offset_type(moves).itemsize
    return int(per_position * positions) + 4 * moves


def _offset_type(moves: int) -> np.dtype:
    return np.dtype(np.uint32 if moves < 2**32 else np.int64)


def link(lister: Lister, explored: Explored, job: Job) -> Graph:
    positions, totals, quota = explored
    size = positions.size
    spans = [(start, min(start + quota, size)) for start in range(0, size, quota)]
    slots = np.zeros(int(_SLOTS_A_POSITION * size) + 2, np.uint32)
    index = _Index(positions, slots, (1 << size.bit_length()) - 1)
    graph = Graph(
        np.zeros(size + 1, _offset_type(totals.moves)),
        np.empty(totals.moves, np.int32),
        np.empty(size, np.int32),
    )

    def go_through(task: Callable[..., None]) -> None:
        listed = job.stream(partial(lister.run, task, index, graph), spans)
        if reduce(Totals.plus, listed) != totals:
            raise lister.inconsistency()

    with job.phase("counting moves", 0.4):
        job.run(partial(_enter, index), spans)
        go_through(_count_moves)
        np.cumsum(graph.starts, dtype=graph.starts.dtype, out=graph.starts)
    with job.phase("linking moves", 0.4):
        go_through(_file_moves)  # it counts each position's end down to its start
    return graph


@inline
def _tag_of(index: _Index, hashed: np.uint64) -> int:
    return np.int64(np.uint32(hashed)) & ~index.mask  # type: ignore[return-value]


@inline
def _after(index: _Index, slot: int) -> int:
    return slot + 1 if slot + 1 < index.slots.size else 0


@kernel
def _enter(index: _Index, span: tuple[int, int]) -> None:
    for number in range(span[0], span[1]):
        ahead = index.positions[min(number + 16, span[1] - 1)]
        prefetch(index.slots, slot_of(hash_of(ahead), index.slots.size))
        hashed = hash_of(index.positions[number])
        slot, entry = slot_of(hashed, index.slots.size), _tag_of(index, hashed) | number + 1
        while index.slots[slot] or compare_and_swap(index.slots, slot, 0, entry):
            slot = _after(index, slot)


@inline
def _candidate(index: _Index, slot: int, hashed: np.uint64) -> int:
    """The first slot from this one on that is empty or has the hash's bits."""
    while index.slots[slot] and index.slots[slot] & ~index.mask != _tag_of(index, hashed):
        slot = _after(index, slot)
    return slot


@inline
def _find_numbers(batch: Batch, moves: int, index: _Index, starts: Ints) -> None:
    """Put each child's number in `notes`, or -1 if exploring did not meet it."""
    for move in range(moves):
        batch.notes[move] = slot = slot_of(batch.hashes[move], index.slots.size)
        prefetch(index.slots, slot)
    for move in range(moves):
        batch.notes[move] = slot = _candidate(index, batch.notes[move], batch.hashes[move])
        prefetch(index.positions, (index.slots[slot] & index.mask) - 1)
        prefetch(starts, (index.slots[slot] & index.mask) - 1)
    for move in range(moves):
        slot = batch.notes[move]
        number = (index.slots[slot] & index.mask) - 1
        while number >= 0 and index.positions[number] != batch.children[move]:
            slot = _candidate(index, _after(index, slot), batch.hashes[move])
            number = (index.slots[slot] & index.mask) - 1
        batch.notes[move] = number


@kernel
def _count_moves(batch: Batch, index: _Index, graph: Graph, span: tuple[int, int]) -> None:
    """Give some positions their first status, and count each of their moves at its target."""
    first, stop = span
    while first < stop and not batch.tally[0].failed:
        done, moves = list_moves(batch, index.positions, first, stop)
        _find_numbers(batch, moves, index, graph.starts)
        move = 0
        for parent in range(first, first + done):
            graph.statuses[parent] = first_status(batch.answers[parent - first])
            for _ in range(batch.answers[parent - first]):
                if batch.notes[move] < 0:
                    blame(batch, index.positions[parent])
                else:
                    fetch_add(graph.starts, batch.notes[move], 1)
                move += 1
        first += done


@kernel
def _file_moves(batch: Batch, index: _Index, graph: Graph, span: tuple[int, int]) -> None:
    """Claim a place among its target's parents for every move of a batch, and then fill them."""
    first, stop = span
    while first < stop and not batch.tally[0].failed:
        done, moves = list_moves(batch, index.positions, first, stop)
        _find_numbers(batch, moves, index, graph.starts)
        for move in range(moves):
            if batch.notes[move] >= 0:
                batch.notes[move] = fetch_add(graph.starts, batch.notes[move], -1) - 1
                prefetch(graph.parents, batch.notes[move])
        move = 0
        for parent in range(first, first + done):
            for _ in range(batch.answers[parent - first]):
                if 0 <= batch.notes[move] < graph.parents.size:  # or the fingerprint will differ
                    graph.parents[batch.notes[move]] = parent
                move += 1
        first += done
