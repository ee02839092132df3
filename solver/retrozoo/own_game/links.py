"""Turning the moves round: for each position, those that have a move to it.

A position's *number* is its place in ascending order. One pass counts the moves into each position,
and a second files each move's origin in the room that this gives it.

Nearly all the time would go in waiting for memory. So each step is taken for a whole batch of
moves, and fetches ahead what the next step will need.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.own_game.backward import Graph, first_status
from retrozoo.own_game.explore import Explored
from retrozoo.own_game.moves import Batch, Lister, Totals, blame, hash_of, list_moves, slot_of
from retrozoo.retrograde.atomics import fetch_add, swap_if
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.tiles import prefetch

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
        while index.slots[slot] or swap_if(index.slots, slot, 0, entry):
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
