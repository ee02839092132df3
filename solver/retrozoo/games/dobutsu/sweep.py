"""One ply of the Dōbutsu solver: every word pulls from its successors.

A set of positions is an array of words, [live pair, placement], with rows padded to whole tiles.
"""

from typing import Any, NamedTuple

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.games.dobutsu.edges import BLOCK, Edges, fetch_ahead, source_of, target_of
from retrozoo.games.dobutsu.lanes import decode_operation, swap_twins, turn_tile
from retrozoo.games.dobutsu.old_layout import FREE_SQUARES
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.ledger import Ledger, newly_settled, open_lanes, record
from retrozoo.retrograde.tiles import (
    WORDS,
    count_lanes,
    is_empty,
    load,
    store,
    zeroed,
)


class Workspace(NamedTuple):
    """Turned words for one block. `can_reach` is empty between blocks."""

    can_reach: Ints
    still_open: Ints
    useful: Ints  # by edge of a run

    @classmethod
    def empty(cls) -> "Workspace":
        return cls(zeroed(BLOCK), zeroed(BLOCK), np.empty(BLOCK * FREE_SQUARES, np.int64))


@kernel
def settle_pair(
    ledger: Ledger,
    targets: Ints,
    edges: Edges,
    work: Workspace,
    reachable: Ints,
    known: Ints,
    followed: int,
    pair: int,
    ply: int,
) -> tuple[bool, int]:
    """Run one ply on a lion pair: was anything settled, and how many reachable positions?

    Only edges into the pairs whose bit is set in `followed` count. `known` may add turned lanes
    that reach the targets in another way.
    """
    stride = reachable.shape[1]
    changed, counted, read, kept = False, 0, 0, 0
    for block in range(edges.blocks.size - 1):
        base, words = pair * stride + block * BLOCK, min(BLOCK, stride - block * BLOCK)
        twins = edges.twins[block * BLOCK :]
        for word in range(min(BLOCK, known.size - block * BLOCK)):
            work.can_reach[word] = known[block * BLOCK + word]
        prunes = is_pruning_ply(ply)
        if prunes:
            for at in range(0, words, WORDS):
                store(work.still_open, at, turn_tile(open_lanes(ledger, base + at), twins, at))

        for number in range(edges.blocks[block], edges.blocks[block + 1]):
            run = edges.runs[number]
            ends, read = edges.ends[read : run.stop], run.stop
            if followed >> run.pair & 1:
                after = targets[run.pair * stride :]
                if prunes:
                    kept += _pull_and_prune(run, ends, after, work, edges.ends[kept:])
                else:
                    pull(run, ends, after, work.can_reach)
            if prunes:
                run.stop = kept

        for at in range(0, words, WORDS):
            can_reach = load(work.can_reach, at)
            if ply & 1 and is_empty(can_reach):
                continue
            store(work.can_reach, at, 0)
            settled = newly_settled(ledger, base + at, turn_tile(can_reach, twins, at), ply)
            if record(ledger, base + at, settled, ply):
                changed = True
                counted += count_lanes(settled & load(reachable, base + at))
    return changed, counted


@inline
def is_pruning_ply(ply: int) -> bool:
    return ply == 2 or (ply > 0 and ply % 6 == 0)


@inline
def pull(run: Any, edges: Ints, after: Ints, can_reach: Ints) -> None:
    """Mark the turned lanes that one of a run's edges takes into the set `after`."""
    twins, shift, mask = decode_operation(run.operation)
    if twins:
        for number, ends in enumerate(edges):
            fetch_ahead(after, edges, number)
            can_reach[source_of(ends)] |= swap_twins(after[target_of(ends)], twins) >> shift & mask
    else:  # two edges in three, and the compiler does not make this loop by itself
        for number, ends in enumerate(edges):
            fetch_ahead(after, edges, number)
            can_reach[source_of(ends)] |= after[target_of(ends)] >> shift & mask


@inline
def _pull_and_prune(run: Any, edges: Ints, unwon: Ints, work: Workspace, kept: Ints) -> int:
    """Pull, and keep the edges from an open lane to an unwon one. No others can matter again."""
    twins, shift, mask = decode_operation(run.operation)
    for number, ends in enumerate(edges):
        fetch_ahead(unwon, edges, number)
        lanes = swap_twins(unwon[target_of(ends)], twins) >> shift & mask
        work.can_reach[source_of(ends)] |= lanes
        work.useful[np.uint64(number)] = lanes & work.still_open[source_of(ends)]
    count = 0
    for number, ends in enumerate(edges):  # apart, so that no address waits for a cache miss
        kept[np.uint64(count)] = ends
        count += work.useful[np.uint64(number)] != 0
    return count
