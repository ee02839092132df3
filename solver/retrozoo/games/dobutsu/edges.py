"""The move graph between words. An edge is one move of one placement, in all its lanes.

Edges are kept by the lion pair that they leave, and within it by *block*: a stretch of
placements small enough for the cache. A block's edges are sorted into *runs* that do the same to
the lanes and lead to the same lion pair. So an edge is only two placement numbers in 32 bits, and
the loop over a run has no branch and keeps its masks in registers.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core import scalar
from retrozoo.core.arrays import Bytes, Ints
from retrozoo.games.dobutsu import old_layout
from retrozoo.games.dobutsu.geometry import Geometry
from retrozoo.games.dobutsu.lanes import NOBODY, encode_operation
from retrozoo.games.dobutsu.old_layout import (
    FREE_SQUARES,
    IN_HAND,
    KINDS,
    PIECES,
    SLOT_BITS,
    Placements,
    placement_of,
    slot_of,
    with_slot,
)
from retrozoo.retrograde.jit import allow_in_kernels, inline, kernel
from retrozoo.retrograde.tiles import lowest_lane, prefetch

allow_in_kernels(scalar, old_layout)

BLOCK_BITS = 13
BLOCK = 1 << BLOCK_BITS

RUN = np.dtype([("stop", np.int32), ("pair", np.int16), ("operation", np.int16)])

# A run's key is (mover, captured, twins). Movers 0 to 5 are the pieces, and the rest the lion's
# routes.
_KEYS = (PIECES + 8) << 6
AHEAD = 64  # edges between fetching a target and using it; `ends` has so many to spare
_MOST_EDGES = PIECES * FREE_SQUARES + 8  # from one word: everything in hand


class Edges(NamedTuple):
    """The edges from one lion pair. Each run starts where the one before it stops."""

    ends: NDArray[np.uint32]  # target placement << BLOCK_BITS | source placement within its block
    runs: NDArray[Any]
    blocks: Ints  # [b] is the first run of block b; one more entry closes the last
    twins: Bytes  # [placement]: the kinds whose two pieces change order when the word is turned


@inline
def source_of(ends: Any) -> Any:
    return np.uint64(ends & BLOCK - 1)  # an unsigned index spares the test for a negative one


@inline
def target_of(ends: Any) -> Any:
    return np.uint64(ends >> BLOCK_BITS)


@inline
def fetch_ahead(words: Ints, edges: Ints, number: int) -> None:
    """Start fetching the target of a later edge, which may lie beyond the end of `edges`."""
    prefetch(words, target_of(edges[np.uint64(number + AHEAD)]))


def find_edges(table: Placements, geometry: Geometry) -> Edges:
    blocks = np.zeros(-(-table.slots.size // BLOCK) + 1, np.int64)
    # These are upper bounds. The pages that stay unused are never touched.
    ends = np.empty(table.slots.size * _MOST_EDGES, np.uint32)
    runs = np.empty(blocks.size * _KEYS, RUN)
    unsorted, counts = np.empty(BLOCK * _MOST_EDGES, np.int64), np.empty(_KEYS, np.int64)
    edges = Edges(ends, runs, blocks, np.zeros((blocks.size - 1) * BLOCK, np.uint8))
    _find(table, geometry, edges, unsorted, counts)
    release_unused(edges)
    return edges


def count_edges(edges: Edges) -> int:
    return int(edges.runs[edges.blocks[-1] - 1]["stop"])


def pairs_reached(edges: Edges) -> list[int]:
    return [int(pair) for pair in np.unique(edges.runs["pair"][: edges.blocks[-1]])]


def release_unused(edges: Edges) -> None:
    """Give back the memory of the edges that have been dropped."""
    edges.ends.resize(count_edges(edges) + AHEAD, refcheck=False)


@kernel
def _find(
    table: Placements, geometry: Geometry, edges: Edges, unsorted: Ints, counts: Ints
) -> None:
    total = runs = 0
    for block in range(edges.blocks.size - 1):
        found = 0
        for source in range(block * BLOCK, min((block + 1) * BLOCK, table.slots.size)):
            slots = int(table.slots[source])
            edges.twins[source] = twins = placement_of(table, _turn(geometry, 0, slots))[1]
            found = _list_moves(table, geometry, source, _exchange(slots, twins), unsorted, found)

        # A counting sort by key.
        for key in range(_KEYS):
            counts[key] = 0
        for edge in range(found):
            counts[unsorted[edge] >> 32] += 1
        for key in range(_KEYS):
            size, counts[key] = counts[key], total
            if size:
                total += size
                _describe_run(geometry, key, total, edges.runs[runs])
                runs += 1
        for edge in range(found):
            key = unsorted[edge] >> 32
            edges.ends[counts[key]] = unsorted[edge]
            counts[key] += 1
        edges.blocks[block + 1] = runs


@inline
def _exchange(slots: int, kinds: int) -> int:
    for kind in range(KINDS):
        differing = (slot_of(slots, 2 * kind) ^ slot_of(slots, 2 * kind + 1)) * (kinds >> kind & 1)
        slots ^= (differing | differing << SLOT_BITS) << 2 * SLOT_BITS * kind
    return slots


@inline
def _list_moves(
    table: Placements, geometry: Geometry, source: int, slots: int, out: Ints, found: int
) -> int:
    """Append key << 32 | ends for each move of a placement."""
    occupants = 0  # four bits a free square: NOBODY ^ the piece there
    for piece in range(PIECES):
        occupants |= (NOBODY ^ piece) << 4 * (slot_of(slots, piece) >> 1)

    turned = _turn(geometry, 0, slots)
    taken = 0
    for piece in range(PIECES):
        taken |= 3 << (slot_of(slots, piece) & ~1)
    for piece in range(PIECES):
        origin = slot_of(slots, piece)
        targets = geometry.reach[piece >> 1, origin] & ~(taken if origin == IN_HAND else 0)
        while targets:
            target = lowest_lane(targets)
            targets &= targets - 1
            captured = occupants >> 4 * (target >> 1) & 7 ^ NOBODY
            after = with_slot(turned, piece, geometry.turned[0, target])
            out[found] = _edge(table, source, with_slot(after, captured, IN_HAND), piece, captured)
            found += 1

    for route in range(1, geometry.pairs.size):
        captured = occupants >> 4 * geometry.landings[route] & 7 ^ NOBODY
        after = _turn(geometry, route, slots)
        out[found] = _edge(table, source, after, PIECES - 1 + route, captured)
        found += 1
    return found


@inline
def _turn(geometry: Geometry, route: int, slots: int) -> int:
    turned = 0
    for piece in range(PIECES):
        turned |= geometry.turned[route, slot_of(slots, piece)] << SLOT_BITS * piece
    return turned


@inline
def _edge(table: Placements, source: int, after: int, mover: int, captured: int) -> int:
    target, twins = placement_of(table, after)
    return (
        encode_operation(mover, captured, twins) << 32 | target << BLOCK_BITS | source & BLOCK - 1
    )


@inline
def _describe_run(geometry: Geometry, key: int, stop: int, run: Any) -> None:
    mover = key >> 6
    run.stop = stop
    run.pair = geometry.pairs[max(mover - PIECES + 1, 0)]
    run.operation = encode_operation(min(mover, NOBODY), key >> 3 & 7, key & 7)
