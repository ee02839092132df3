"""Finding every position that the start leads to.

The threads share one hash set of positions, with linear probing and 0 for an empty slot. Position
0 itself has the extra slot at the end. A thread that puts a new position in has to follow its
moves, and does so in the same task as far as its quota goes. So a game that is a million plies
deep and one position wide needs no more tasks than a shallow one.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from retrozoo.core.types import Ints
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import compare_and_swap, prefetch
from retrozoo.runtime.jobs import Job
from retrozoo.solvers.custom.callback import (
    BATCH,
    Batch,
    Lister,
    Totals,
    hash_of,
    list_moves,
    slot_of,
)

_FULLEST = 0.75  # of the set
_LEAST_QUOTA, _MOST_QUOTA = 64, 1 << 18  # positions a task
_TASK_SECONDS = 0.1  # the quota grows while tasks are shorter, so that Ctrl-C is soon seen
_SLOTS_A_TASK = 1 << 20


class Explored(NamedTuple):
    positions: Ints  # ascending
    totals: Totals
    quota: int  # how many positions make a short task


# Told the positions and moves so far, and the bytes that exploring is about to hold. It may raise.
Watcher = Callable[[int, int, int], None]


def explore(lister: Lister, start: int, job: Job, watch: Watcher) -> Explored:
    """Each round deals some pending positions to the threads, and takes back what they leave.

    The set cannot grow while tasks use it, so it is first made large enough for all that a round
    could find. A task's quota bounds that.
    """
    seen, pending = np.zeros(2 + 1, np.int64), [np.array([start], np.int64)]
    job.run(partial(_add_all, seen), [pending[0]] if start else [])
    seen[-1] = start == 0
    found, totals, quota = 1, Totals(), _LEAST_QUOTA
    while pending:
        parts = _deal(pending, job.threads, quota // 4)
        room = 2 * quota + BATCH + lister.most_moves  # of a task's queue
        slots = seen.size - 1
        while found + len(parts) * room > _FULLEST * slots:
            slots *= 2
        growth = slots if slots >= seen.size else 0
        waiting = sum(part.size for part in pending) + 2 * len(parts) * room
        watch(found, totals.moves, seen.itemsize * (seen.size + growth + waiting))
        seen = _grown(seen, slots, job) if growth else seen
        began = time.perf_counter()
        for left, new, listed in job.run(partial(_follow, lister, seen, quota, room), parts):
            pending += [left] if left.size else []
            found, totals = found + new, totals.plus(listed)
        if time.perf_counter() - began < _TASK_SECONDS and found > quota * job.threads:
            quota = min(2 * quota, _MOST_QUOTA)
    watch(found, totals.moves, seen.itemsize * (seen.size + found))
    return Explored(_in_order(seen, found, job), totals, quota)


def _deal(pending: list[Ints], tasks: int, each: int) -> list[Ints]:
    """Take the latest positions, which keeps the others few, and share them out."""
    taken, wanted = [], tasks * each
    while pending and wanted:
        earlier, latest = np.split(pending.pop(), [-wanted])
        pending += [earlier.copy()] if earlier.size else []
        taken.append(latest)
        wanted -= latest.size
    return [part for part in np.array_split(np.concatenate(taken), tasks) if part.size]


def _follow(
    lister: Lister, seen: Ints, quota: int, room: int, part: Ints
) -> tuple[Ints, int, Totals]:
    """Returns the positions that are left to follow, how many were new, and what was listed."""
    # Random moves would lead on until memory ran out, so they are looked for from the outset.
    if lister.run(_list_first, part) != lister.run(_list_first, part):
        raise lister.inconsistency(int(part[0]))
    queue, ends = np.empty(room, np.int64), np.array([0, part.size])
    queue[: part.size] = part
    listed = lister.run(_follow_queue, seen, queue, ends, quota)
    head, tail = ends.tolist()
    return queue[head:tail].copy(), tail - part.size, listed


@kernel
def _list_first(batch: Batch, positions: Ints) -> None:
    list_moves(batch, positions, 0, 1)


@kernel
def _follow_queue(batch: Batch, seen: Ints, queue: Ints, ends: Ints, quota: int) -> None:
    head, tail = ends[0], ends[1]
    while head < min(tail, quota) and tail < 2 * quota and not batch.tally[0].failed:
        done, moves = list_moves(batch, queue, head, tail)
        head += done
        for move in range(moves):
            prefetch(seen, slot_of(batch.hashes[move], seen.size - 1))
        for move in range(moves):
            if _add(seen, batch.children[move], batch.hashes[move]):
                queue[tail] = batch.children[move]
                tail += 1
    ends[0], ends[1] = head, tail


@inline
def _add(seen: Ints, position: int, hashed: np.uint64) -> bool:
    """Whether the position is new. Of threads that add it at once, one is told so."""
    slots = seen.size - 1
    if position == 0:
        return bool(compare_and_swap(seen, slots, 0, 1) == 0)
    slot = slot_of(hashed, slots)
    while True:
        there = seen[slot] or compare_and_swap(seen, slot, 0, position)
        if there == 0 or there == position:
            return bool(there == 0)
        slot = (slot + 1) & (slots - 1)


@kernel
def _add_all(seen: Ints, positions: Ints) -> None:
    for position in positions:
        if position:
            _add(seen, position, hash_of(position))


def _blocks(seen: Ints) -> list[Ints]:
    return np.array_split(seen[:-1], -(-seen.size // _SLOTS_A_TASK))


def _grown(seen: Ints, slots: int, job: Job) -> Ints:
    """Slots are in the order of their hashes, so this reads and writes memory in order."""
    larger = np.zeros(slots + 1, np.int64)
    larger[-1] = seen[-1]
    job.run(partial(_add_all, larger), _blocks(seen))
    return larger


def _in_order(seen: Ints, found: int, job: Job) -> Ints:
    positions, filled = np.zeros(found, np.int64), 0  # position 0 is what is left over
    for block in job.stream(lambda block: block.compress(block != 0), _blocks(seen), quiet=True):
        positions[filled : filled + block.size] = block
        filled += block.size
    parts = [positions]
    while len(parts) < job.threads and parts[0].size > _SLOTS_A_TASK:
        job.run(lambda part: part.partition(part.size // 2), parts)
        parts = [half for part in parts for half in np.split(part, [part.size // 2])]
    job.run(np.ndarray.sort, parts)
    return positions
