"""Building a custom game's graph: finding its positions, and then each position's parents.

`explore` searches forward from the starts. All threads share one lock-free hash set, `seen`, with
linear probing. 0 marks an empty slot, so position 0 has a flag in an extra slot at the end. The
thread that inserts a position must expand it, and does so in the same task until that reaches its
size limit. So a game that is a million plies deep and one position wide needs no more tasks than a
shallow one.

`build_graph` then reverses the moves. It knows a position by its *index*, which is its rank in
ascending order.
"""

import time
from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from retrozoo.core.types import Ints
from retrozoo.games import custom
from retrozoo.games.custom import Batch, Expander, MoveTotals, home_slot, position_hash
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import compare_and_swap, fetch_add, prefetch
from retrozoo.runtime.jobs import Job

_MAX_LOAD = 0.75  # of the hash set
_MIN_TASK_SIZE, _MAX_TASK_SIZE = 64, 1 << 18  # in positions
_TASK_SECONDS = 0.1  # tasks stop growing at this length, so that Ctrl-C is seen promptly
_STARTS_PER_PART = 1 << 14  # each round copies what it leaves of a part
_SLOTS_PER_TASK = 1 << 20
_SLOTS_PER_POSITION = 1.4  # in a _Lookup


class Graph(NamedTuple):
    """The reversed moves. The parents of position i are parents[starts[i] : starts[i + 1]]."""

    starts: Ints
    parents: Ints
    statuses: Ints  # [index]: what is known of its value; `solver` has the encoding


@inline
def settled_status(wins: bool, plies: int) -> int:
    return ~(2 * plies + wins)


class Explored(NamedTuple):
    positions: Ints  # ascending
    totals: MoveTotals
    task_size: int  # how many positions take about _TASK_SECONDS to expand


# Called with the positions and moves so far, and the bytes about to be in use. It may raise.
Watcher = Callable[[int, int, int], None]


def explore(expander: Expander, starts: Ints, job: Job, watch: Watcher) -> Explored:
    """Search in rounds. Each hands pending positions to the threads, and takes back the rest.

    The set cannot grow while tasks use it, so it is first made large enough for all that the round
    could find, which the task size bounds. The starts must be distinct.
    """
    slots = 1 << (2 * starts.size - 1).bit_length()
    watch(starts.size, 0, starts.itemsize * (slots + starts.size))
    seen = np.zeros(slots + 1, np.int64)
    pending = np.array_split(starts, -(-starts.size // _STARTS_PER_PART))
    job.run(partial(_insert_all, seen), pending)
    seen[-1] = 0 in starts
    found, totals, task_size = starts.size, MoveTotals(), _MIN_TASK_SIZE
    while pending:
        parts = _take_pending(pending, job.threads, task_size // 4)
        queue_size = 2 * task_size + custom.BATCH_MOVES + expander.max_moves
        slots = seen.size - 1
        while found + len(parts) * queue_size > _MAX_LOAD * slots:
            slots *= 2
        growth = slots if slots >= seen.size else 0
        waiting = sum(part.size for part in pending) + 2 * len(parts) * queue_size
        watch(found, totals.moves, seen.itemsize * (seen.size + growth + waiting))
        seen = _rehash(seen, slots, job) if growth else seen
        began = time.perf_counter()
        results = job.run(partial(_explore_task, expander, seen, task_size, queue_size), parts)
        for left, new, generated in results:
            pending += [left] if left.size else []
            found, totals = found + new, totals.plus(generated)
        if time.perf_counter() - began < _TASK_SECONDS and found > task_size * job.threads:
            task_size = min(2 * task_size, _MAX_TASK_SIZE)
    watch(found, totals.moves, seen.itemsize * (seen.size + found))
    return Explored(_sorted_positions(seen, found, job), totals, task_size)


def _take_pending(pending: list[Ints], tasks: int, each: int) -> list[Ints]:
    """Take the newest pending positions, which keeps the backlog small, and split them up."""
    taken, wanted = [], tasks * each
    while pending and wanted:
        earlier, latest = np.split(pending.pop(), [-wanted])
        pending += [earlier.copy()] if earlier.size else []
        taken.append(latest)
        wanted -= latest.size
    return [part for part in np.array_split(np.concatenate(taken), tasks) if part.size]


def _explore_task(
    expander: Expander, seen: Ints, task_size: int, queue_size: int, part: Ints
) -> tuple[Ints, int, MoveTotals]:
    """Run one task. Return the unexpanded positions, the number found, and the move totals."""
    # Random moves would find new positions until memory ran out, so test for them in every task.
    if expander.run(_expand_first, part) != expander.run(_expand_first, part):
        raise expander.nondeterminism_error(int(part[0]))
    queue, ends = np.empty(queue_size, np.int64), np.array([0, part.size])
    queue[: part.size] = part
    generated = expander.run(_expand_queue, seen, queue, ends, task_size)
    head, tail = ends.tolist()
    return queue[head:tail].copy(), tail - part.size, generated


@kernel
def _expand_first(batch: Batch, positions: Ints) -> None:
    custom.expand_batch(batch, positions, 0, 1)


@kernel
def _expand_queue(batch: Batch, seen: Ints, queue: Ints, ends: Ints, task_size: int) -> None:
    """Expand queue[ends[0] : ends[1]] breadth first, appending each new position to it."""
    head, tail = ends[0], ends[1]
    while head < min(tail, task_size) and tail < 2 * task_size and not batch.tally[0].failed:
        done, moves = custom.expand_batch(batch, queue, head, tail)
        head += done
        for move in range(moves):
            prefetch(seen, home_slot(batch.hashes[move], seen.size - 1))
        for move in range(moves):
            if _insert(seen, batch.children[move], batch.hashes[move]):
                queue[tail] = batch.children[move]
                tail += 1
    ends[0], ends[1] = head, tail


@inline
def _insert(seen: Ints, position: int, hashed: np.uint64) -> bool:
    """Insert a position, and return whether it was new. If threads race, exactly one gets True."""
    slots = seen.size - 1
    if position == 0:
        return bool(compare_and_swap(seen, slots, 0, 1) == 0)
    slot = home_slot(hashed, slots)
    while True:
        occupant = seen[slot] or compare_and_swap(seen, slot, 0, position)
        if occupant == 0 or occupant == position:
            return bool(occupant == 0)
        slot = (slot + 1) & (slots - 1)


@kernel
def _insert_all(seen: Ints, positions: Ints) -> None:
    for position in positions:
        if position:
            _insert(seen, position, position_hash(position))


def _blocks(seen: Ints) -> list[Ints]:
    return np.array_split(seen[:-1], -(-seen.size // _SLOTS_PER_TASK))


def _rehash(seen: Ints, slots: int, job: Job) -> Ints:
    """Rehash into a larger set. Slots are in hash order, so memory is accessed sequentially."""
    larger = np.zeros(slots + 1, np.int64)
    larger[-1] = seen[-1]
    job.run(partial(_insert_all, larger), _blocks(seen))
    return larger


def _sorted_positions(seen: Ints, found: int, job: Job) -> Ints:
    """Return the positions in the set, sorted."""
    positions, filled = np.zeros(found, np.int64), 0  # if position 0 was seen, one 0 remains
    for block in job.stream(lambda block: block.compress(block != 0), _blocks(seen), report=False):
        positions[filled : filled + block.size] = block
        filled += block.size
    parts = [positions]
    while len(parts) < job.threads and parts[0].size > _SLOTS_PER_TASK:
        job.run(lambda part: part.partition(part.size // 2), parts)
        parts = [half for part in parts for half in np.split(part, [part.size // 2])]
    job.run(np.ndarray.sort, parts)
    return positions


class _Lookup(NamedTuple):
    """A hash table from positions to their indices, with linear probing.

    A slot is 0, or holds an index + 1 in the bits of `mask`. Its other bits are a tag from the
    position's hash, which avoids nearly every comparison with a wrong position.
    """

    positions: Ints
    slots: Ints  # uint32
    mask: int


def graph_bytes(positions: int, moves: int) -> int:
    """Return the memory that `build_graph` needs, which is more than any later step does."""
    position, slot, status, start, parent = 8, 4, 4, 4 if moves < 2**32 else 8, 4
    per_position = position + slot * _SLOTS_PER_POSITION + status + start
    return int(per_position * positions) + parent * moves


def build_graph(expander: Expander, explored: Explored, job: Job) -> Graph:
    """Reverse the moves by a counting sort: count each position's parents, then fill them in.

    Nearly all the time would go to cache misses. So the kernels take each step for a whole batch of
    moves, and prefetch what the next step needs.
    """
    positions, totals, task_size = explored
    size = positions.size
    spans = [(start, min(start + task_size, size)) for start in range(0, size, task_size)]
    slots = np.zeros(int(_SLOTS_PER_POSITION * size) + 2, np.uint32)
    lookup = _Lookup(positions, slots, (1 << size.bit_length()) - 1)
    graph = Graph(
        np.zeros(size + 1, np.uint32 if totals.moves < 2**32 else np.int64),
        np.empty(totals.moves, np.int32),
        np.empty(size, np.int32),
    )

    def run_pass(task: Callable[..., None]) -> None:
        generated = job.stream(partial(expander.run, task, lookup, graph), spans)
        if reduce(MoveTotals.plus, generated) != totals:
            raise expander.nondeterminism_error()

    with job.phase("counting moves", 0.4):
        job.run(partial(_add_to_lookup, lookup), spans)
        run_pass(_count_parents)
        np.cumsum(graph.starts, dtype=graph.starts.dtype, out=graph.starts)
    with job.phase("linking moves", 0.4):
        run_pass(_store_parents)  # this moves each list's end down to its start
    return graph


@inline
def _tag_of(lookup: _Lookup, hashed: np.uint64) -> int:
    return np.int64(np.uint32(hashed)) & ~lookup.mask  # type: ignore[return-value]


@inline
def _next_slot(lookup: _Lookup, slot: int) -> int:
    return slot + 1 if slot + 1 < lookup.slots.size else 0


@kernel
def _add_to_lookup(lookup: _Lookup, span: tuple[int, int]) -> None:
    for index in range(span[0], span[1]):
        ahead = lookup.positions[min(index + 16, span[1] - 1)]
        prefetch(lookup.slots, home_slot(position_hash(ahead), lookup.slots.size))
        hashed = position_hash(lookup.positions[index])
        slot, entry = home_slot(hashed, lookup.slots.size), _tag_of(lookup, hashed) | index + 1
        while lookup.slots[slot] or compare_and_swap(lookup.slots, slot, 0, entry):
            slot = _next_slot(lookup, slot)


@inline
def _probe(lookup: _Lookup, slot: int, hashed: np.uint64) -> int:
    """Return the first slot from this one on that is empty or has the hash's tag."""
    while lookup.slots[slot] and lookup.slots[slot] & ~lookup.mask != _tag_of(lookup, hashed):
        slot = _next_slot(lookup, slot)
    return slot


@inline
def _find_children(batch: Batch, moves: int, lookup: _Lookup, starts: Ints) -> None:
    """Put each child's index in `batch.scratch`, or -1 if the forward search never found it."""
    for move in range(moves):
        batch.scratch[move] = slot = home_slot(batch.hashes[move], lookup.slots.size)
        prefetch(lookup.slots, slot)
    for move in range(moves):
        batch.scratch[move] = slot = _probe(lookup, batch.scratch[move], batch.hashes[move])
        prefetch(lookup.positions, (lookup.slots[slot] & lookup.mask) - 1)
        prefetch(starts, (lookup.slots[slot] & lookup.mask) - 1)
    for move in range(moves):
        slot = batch.scratch[move]
        index = (lookup.slots[slot] & lookup.mask) - 1
        while index >= 0 and lookup.positions[index] != batch.children[move]:
            slot = _probe(lookup, _next_slot(lookup, slot), batch.hashes[move])
            index = (lookup.slots[slot] & lookup.mask) - 1
        batch.scratch[move] = index


@kernel
def _count_parents(batch: Batch, lookup: _Lookup, graph: Graph, span: tuple[int, int]) -> None:
    """Set the initial status of some positions, and count each as a parent of its children."""
    first, stop = span
    while first < stop and not batch.tally[0].failed:
        done, moves = custom.expand_batch(batch, lookup.positions, first, stop)
        _find_children(batch, moves, lookup, graph.starts)
        move = 0
        for parent in range(first, first + done):
            returned = batch.returned[parent - first]
            is_drawn, is_won = returned == custom.ENDS_DRAWN, returned == custom.ENDS_WON
            terminal = 0 if is_drawn else settled_status(is_won, 0)
            graph.statuses[parent] = returned if returned > 0 else terminal
            for _ in range(returned):
                if batch.scratch[move] < 0:
                    custom.record_mistake(batch, lookup.positions[parent])
                else:
                    fetch_add(graph.starts, batch.scratch[move], 1)
                move += 1
        first += done


@kernel
def _store_parents(batch: Batch, lookup: _Lookup, graph: Graph, span: tuple[int, int]) -> None:
    """Store some positions in the parent lists of their children."""
    first, stop = span
    while first < stop and not batch.tally[0].failed:
        done, moves = custom.expand_batch(batch, lookup.positions, first, stop)
        _find_children(batch, moves, lookup, graph.starts)
        for move in range(moves):
            if batch.scratch[move] >= 0:
                batch.scratch[move] = fetch_add(graph.starts, batch.scratch[move], -1) - 1
                prefetch(graph.parents, batch.scratch[move])
        move = 0
        for parent in range(first, first + done):
            for _ in range(batch.returned[parent - first]):
                if 0 <= batch.scratch[move] < graph.parents.size:  # else the fingerprint differs
                    graph.parents[batch.scratch[move]] = parent
                move += 1
        first += done
