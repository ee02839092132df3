"""Finding what the start can lead to, by pushing lanes along the edges until nothing grows.

Each task writes to one lion pair alone. Reading another's frontier while it grows does no harm.
"""

from itertools import count
from typing import Any, NamedTuple

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.games.dobutsu.edges import (
    BLOCK,
    Edges,
    fetch_ahead,
    pairs_reached,
    source_of,
    target_of,
)
from retrozoo.games.dobutsu.geometry import lion_captures
from retrozoo.games.dobutsu.lanes import decode_operation, swap_twins, turn_tile
from retrozoo.games.dobutsu.old_layout import FILES, LIONS, LIVE_PAIRS, PAIRS, Placements
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.tiles import (
    WORDS,
    count_word,
    is_empty,
    load,
    lowest_lane,
    occupied_words,
    store,
    zeroed,
)

# The live pairs by how far the lions have advanced. Play spreads that way, so it saves sweeps.
_OUTWARDS = np.argsort(np.subtract(*LIONS[:LIVE_PAIRS].T // FILES), kind="stable").tolist()
_EXPECTED_SWEEPS = 20  # for the progress bar only
_SPARSE = 6  # with fewer than one word in so many grown, testing each edge pays


class _Frontier(NamedTuple):
    """One pair's positions that are reached and not terminal."""

    lanes: Ints  # turned
    captures: Ints  # not turned: the lanes that are terminal
    grown: Bytes  # by word: the sweep in which it last grew, from 1


def spread(table: Placements, edges: list[Edges], reached: Ints, job: Job) -> None:
    """Add to `reached`, [pair, placement], all that its positions lead to."""
    stride, live = reached.shape[1], range(LIVE_PAIRS)
    leads_to = [pairs_reached(each) for each in edges]
    sources = [[p for p in live if pair in leads_to[p]] for pair in range(PAIRS)]
    growth = np.zeros((LIVE_PAIRS, 2), int)  # words that grew in this sweep, and in the last
    words = zeroed(LIVE_PAIRS, 2, stride)  # in one piece, which the system takes back afterwards

    def prepare(pair: int) -> _Frontier:
        frontier = _Frontier(words[pair, 0], words[pair, 1], np.zeros(stride, np.uint8))
        frontier.captures[: table.slots.size] = lion_captures(table, pair)
        return frontier

    def gather(pair: int) -> None:
        for source in sources[pair]:
            if pair not in live or _SPARSE * growth[source].sum() > stride:
                _push(edges[source], frontiers[source], 0, pair, reached[pair])
            elif growth[source].any():
                _push(edges[source], frontiers[source], max(sweep - 1, 1), pair, reached[pair])
        if pair in live:
            growth[pair, sweep % 2] = _advance(
                frontiers[pair], edges[pair].twins, reached[pair], sweep
            )

    frontiers = job.run(prepare, live)
    for sweep in count(1):
        growth[:, sweep % 2] = 0
        job.run(gather, _OUTWARDS)
        if not growth[:, sweep % 2].any():
            break
        job.report(sweep / max(_EXPECTED_SWEEPS, sweep + 1))
    job.run(gather, range(LIVE_PAIRS, PAIRS))


@kernel
def _push(edges: Edges, frontier: _Frontier, since: int, pair: int, reached: Ints) -> None:
    """Mark the moves into one pair, from the words that grew in sweep `since` or later."""
    read = 0
    for block in range(edges.blocks.size - 1):
        before, grown = frontier.lanes[block * BLOCK :], frontier.grown[block * BLOCK :]
        for run in edges.runs[edges.blocks[block] : edges.blocks[block + 1]]:
            if run.pair == pair:
                if since:
                    _push_grown(run, edges.ends[read : run.stop], before, grown, since, reached)
                else:
                    _push_all(run, edges.ends[read : run.stop], before, reached)
            read = run.stop


@inline
def _push_all(run: Any, edges: Ints, before: Ints, reached: Ints) -> None:
    twins, shift, mask = decode_operation(run.operation)
    if twins:
        for number, ends in enumerate(edges):
            fetch_ahead(reached, edges, number)
            reached[target_of(ends)] |= swap_twins((before[source_of(ends)] & mask) << shift, twins)
    else:  # as in `sweep.pull`
        for number, ends in enumerate(edges):
            fetch_ahead(reached, edges, number)
            reached[target_of(ends)] |= (before[source_of(ends)] & mask) << shift


@inline
def _push_grown(
    run: Any, edges: Ints, before: Ints, grown: Bytes, since: int, reached: Ints
) -> None:
    twins, shift, mask = decode_operation(run.operation)
    for ends in edges:
        if grown[source_of(ends)] >= since:
            reached[target_of(ends)] |= swap_twins((before[source_of(ends)] & mask) << shift, twins)


@kernel
def _advance(frontier: _Frontier, twins: Bytes, reached: Ints, sweep: int) -> int:
    """Bring a frontier up to date, and return how many words grew."""
    words = 0
    for at in range(0, reached.size, WORDS):
        lanes = turn_tile(load(reached, at) & ~load(frontier.captures, at), twins, at)
        growth = lanes ^ load(frontier.lanes, at)
        if not is_empty(growth):
            store(frontier.lanes, at, lanes)
            grown = occupied_words(growth)
            words += count_word(grown)
            while grown:
                frontier.grown[at + lowest_lane(grown)] = sweep
                grown &= grown - 1
    return words
