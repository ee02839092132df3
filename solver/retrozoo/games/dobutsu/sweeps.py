"""The two passes over the edges: values are pulled back along them, and reachability is pushed.

A set of positions is an array of words, [lion pair, placement], with rows padded to whole tiles.
"""

from typing import Any, NamedTuple

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.games.dobutsu.edges import BLOCK, BLOCK_BITS, Edges
from retrozoo.games.dobutsu.lanes import swap_twins
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.ledger import Ledger, newly_settled, open_lanes, record
from retrozoo.retrograde.tiles import WORDS, count_lanes, is_empty, load, reverse_lanes, store


class Workspace(NamedTuple):
    """Turned words for one block. `can_reach` is empty between blocks."""

    can_reach: Ints
    still_open: Ints


@kernel
def settle_pair(
    ledger: Ledger,
    targets: Ints,
    edges: Edges,
    work: Workspace,
    reachable: Ints,
    captures: Ints,
    pair: int,
    ply: int,
) -> tuple[bool, int]:
    """Run one ply on a lion pair: was anything settled, and how many reachable positions?

    `captures` has the turned lanes that can take the lion, and is empty once they are settled.
    """
    stride = reachable.shape[1]
    changed, counted, read, kept = False, 0, 0, 0
    for block in range(edges.blocks.size - 1):
        base, words = pair * stride + block * BLOCK, min(BLOCK, stride - block * BLOCK)
        for word in range(min(BLOCK, captures.size - block * BLOCK)):
            work.can_reach[word] = captures[block * BLOCK + word]
        prunes = _prunes(ply)
        if prunes:
            for at in range(0, words, WORDS):
                store(work.still_open, at, reverse_lanes(open_lanes(ledger, base + at)))

        for number in range(edges.blocks[block], edges.blocks[block + 1]):
            run = edges.runs[number]
            ends, read = edges.ends[read : run.stop], run.stop
            after = targets[run.pair * stride :]
            if prunes:
                kept += _pull_and_prune(run, ends, after, work, edges.ends[kept:])
                run.stop = kept
            else:
                _pull(run, ends, after, work.can_reach)

        for at in range(0, words, WORDS):
            can_reach = load(work.can_reach, at)
            if ply & 1 and is_empty(can_reach):
                continue
            store(work.can_reach, at, 0)
            settled = newly_settled(ledger, base + at, reverse_lanes(can_reach), ply)
            if record(ledger, base + at, settled, ply):
                changed = True
                counted += count_lanes(settled & load(reachable, base + at))
    return changed, counted


@inline
def _prunes(ply: int) -> bool:
    return ply > 0 and ply % (2 if ply < 16 else 4 if ply < 48 else 16) == 0


@inline
def _source(ends: Any) -> Any:
    return np.uint64(ends & BLOCK - 1)  # an unsigned index spares the test for a negative one


@inline
def _target(ends: Any) -> Any:
    return np.uint64(ends >> BLOCK_BITS)


@inline
def _pull(run: Any, edges: Ints, after: Ints, can_reach: Ints) -> None:
    twins, shift, mask = run.twins, run.shift, run.mask
    for ends in edges:
        can_reach[_source(ends)] |= swap_twins(after[_target(ends)], twins) >> shift & mask


@inline
def _pull_and_prune(run: Any, edges: Ints, unwon: Ints, work: Workspace, kept: Ints) -> int:
    """Pull, and keep the edges from an open lane to an unwon one. No others can matter again."""
    twins, shift, mask = run.twins, run.shift, run.mask
    count = 0
    for ends in edges:
        lanes = swap_twins(unwon[_target(ends)], twins) >> shift & mask
        work.can_reach[_source(ends)] |= lanes
        kept[np.uint64(count)] = ends
        count += lanes & work.still_open[_source(ends)] != 0
    return count


@kernel
def push(edges: Edges, frontier: Ints, pair: int, reached: Ints) -> None:
    """Mark in `reached`, the words of one pair, where a pair's turned `frontier` can move."""
    read = 0
    for block in range(edges.blocks.size - 1):
        before = frontier[block * BLOCK :]
        for number in range(edges.blocks[block], edges.blocks[block + 1]):
            run = edges.runs[number]
            if run.pair == pair:
                twins, shift, mask = run.twins, run.shift, run.mask
                for ends in edges.ends[read : run.stop]:
                    lanes = (before[_source(ends)] & mask) << shift
                    reached[_target(ends)] |= swap_twins(lanes, twins)
            read = run.stop


@kernel
def advance_frontier(reached: Ints, captures: Ints, frontier: Ints) -> bool:
    """Make the turned frontier all that is reached and not terminal. Did it grow?"""
    grew = False
    for at in range(0, reached.size, WORDS):
        expandable = reverse_lanes(load(reached, at)) & ~load(captures, at)
        if not is_empty(expandable ^ load(frontier, at)):
            store(frontier, at, expandable)
            grew = True
    return grew
