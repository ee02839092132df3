"""The moves between cells. An *edge* is one move of one cell, in all its 256 positions.

Edges are listed by span, and within it by *block*: a stretch of cells small enough for the cache.
A block's edges are sorted into *runs*. The edges of a run do the same to a quad, and lead into the
same *page* of the same lion pair. So an edge needs only 32 bits, for its cell within the block and
its target within the page, and the loop over a run keeps its masks in registers.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.games.dobutsu.layout import KINDS, PIECES
from retrozoo.games.dobutsu.solver.cells import (
    PLACE_BITS,
    Cells,
    Span,
    cell_of,
    place_of,
    relabel,
    with_place,
)
from retrozoo.games.dobutsu.solver.geometry import Moves
from retrozoo.games.dobutsu.solver.lanes import EFFECTS, NOBODY, UNCHANGED, encode_operation
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.quads import prefetch_quad
from retrozoo.retrograde.tiles import lowest_lane

BLOCK_BITS = 13
PAGE_BITS = 32 - BLOCK_BITS
BLOCK = 1 << BLOCK_BITS

AHEAD = 64  # edges between fetching a target and using it; `ends` has so many to spare

EVERY_PAIR = -1  # where a kernel could take the edges into just one

RUN = np.dtype(
    [
        ("stop", np.int32),  # in `ends`; it starts where the run before it stops
        ("block", np.int32),  # its first cell, within the span
        ("page", np.int32),  # its first cell, within the pair
        ("pair", np.int16),
        ("operation", np.int16),
    ]
)

# Edges are sorted by a key: (page, motion, captured, twins). A *motion* is a piece with what its
# move can do to a chick, or else one of the lion's routes.
_ROUTES = 8
_MOTIONS = PIECES * EFFECTS + _ROUTES
_KEYS_A_PAGE = _MOTIONS << 6


class Edges(NamedTuple):
    """The edges from one span."""

    ends: NDArray[np.uint32]  # target << BLOCK_BITS | source
    runs: NDArray[Any]
    twins: Bytes  # [cell]: the kinds whose two pieces change their order when it is turned


@inline
def source_of(ends: Any) -> Any:
    return np.uint64(ends & BLOCK - 1)  # an unsigned index spares the test for a negative one


@inline
def target_of(ends: Any) -> Any:
    return np.uint64(ends >> BLOCK_BITS)


@inline
def fetch_ahead(quads: Ints, ends: Ints, number: int) -> None:
    """Start fetching the target of a later edge, which may lie beyond the end of `ends`."""
    prefetch_quad(quads, target_of(ends[np.uint64(number + AHEAD)]))


def find_edges(cells: Cells, moves: Moves, span: Span) -> Edges:
    # These are upper bounds. The pages of memory that stay unused are never touched.
    most = PIECES * max(cells.hand, _ROUTES) + _ROUTES
    ends = np.empty(span.size * most + 2 * AHEAD, np.uint32)
    unsorted = np.empty(BLOCK * most, np.int64)
    counts = np.zeros(((cells.places.size >> PAGE_BITS) + 1) * _KEYS_A_PAGE, np.int32)
    runs = np.empty(-(-span.size // BLOCK) * counts.size, RUN)
    edges = Edges(ends, runs, np.empty(span.size, np.uint8))
    found = _find(cells, moves, cells.places[span.cells], edges, unsorted, counts)
    return trimmed(edges, found)


def trimmed(edges: Edges, runs: int) -> Edges:
    """The first runs, with `ends` cut to whole words."""
    size = int(edges.runs[runs - 1]["stop"]) if runs else 0
    return Edges(edges.ends[: size + size % 2 + AHEAD], edges.runs[:runs].copy(), edges.twins)


@kernel
def _find(
    cells: Cells, moves: Moves, sources: Ints, edges: Edges, unsorted: Ints, counts: Ints
) -> int:
    """List each block's edges and put them in order with a counting sort. Returns the runs."""
    total = runs = 0
    for block in range(0, sources.size, BLOCK):
        found = 0
        for source in range(min(BLOCK, sources.size - block)):
            places = int(sources[block + source])
            twins = cell_of(cells, relabel(places, moves.turned[0]))[1]
            edges.twins[block + source] = twins
            found = _list_moves(cells, moves, source, _exchange(places, twins), unsorted, found)

        for key in range(counts.size):
            counts[key] = 0
        for edge in unsorted[:found]:
            counts[np.uint64(edge >> 32)] += 1
        for key in range(counts.size):
            size, counts[key] = counts[key], total
            if size:
                total += size
                _describe_run(moves, key, block, total, edges.runs[runs])
                runs += 1
        for edge in unsorted[:found]:
            edges.ends[np.uint64(counts[np.uint64(edge >> 32)])] = edge
            counts[np.uint64(edge >> 32)] += 1
    return runs


@inline
def _exchange(places: int, kinds: int) -> int:
    """Swap the places of two like pieces, for each of a set of kinds."""
    for kind in range(KINDS):
        differing = place_of(places, 2 * kind) ^ place_of(places, 2 * kind + 1)
        differing *= kinds >> kind & 1
        places ^= (differing | differing << PLACE_BITS) << 2 * PLACE_BITS * kind
    return places


@inline
def _list_moves(cells: Cells, moves: Moves, source: int, places: int, out: Ints, found: int) -> int:
    """Append key << 32 | ends for each move of a cell, whoever owns the pieces.

    A step onto an occupied square is a capture, which the operation's mask allows only where the
    two pieces have different owners. A drop needs an empty square.
    """
    occupants = taken = 0  # three bits a place: NOBODY ^ the piece there
    for piece in range(PIECES):
        occupants |= (NOBODY ^ piece) << 3 * place_of(places, piece)
        taken |= 1 << place_of(places, piece)

    turned = relabel(places, moves.turned[0])
    for piece in range(PIECES):
        origin = np.uint64(place_of(places, piece))
        targets = moves.reach[piece >> 1, origin] & ~(taken if origin == cells.hand else 0)
        while targets:
            target = lowest_lane(targets)
            targets &= targets - 1
            captured = occupants >> 3 * target & 7 ^ NOBODY
            after = with_place(turned, piece, moves.turned[0, np.uint64(target)])
            after = with_place(after, captured, cells.hand)
            motion = piece * EFFECTS + moves.promotions[piece >> 1, origin, np.uint64(target)]
            out[np.uint64(found)] = _edge(cells, source, after, motion, captured)
            found += 1

    for route in range(1, moves.pairs.size):
        captured = occupants >> 3 * moves.landings[route] & 7 ^ NOBODY
        after, motion = relabel(places, moves.turned[route]), PIECES * EFFECTS + route - 1
        out[np.uint64(found)] = _edge(cells, source, after, motion, captured)
        found += 1
    return found


@inline
def _edge(cells: Cells, source: int, after: int, motion: int, captured: int) -> int:
    target, twins = cell_of(cells, after)
    key = (target >> PAGE_BITS) * _KEYS_A_PAGE + (motion << 6 | captured << 3 | twins)
    return key << 32 | (target & (1 << PAGE_BITS) - 1) << BLOCK_BITS | source


@inline
def _describe_run(moves: Moves, key: int, block: int, stop: int, run: Any) -> None:
    page, motion = divmod(key >> 6, _MOTIONS)
    piece, promotions = divmod(motion, EFFECTS)
    route = 0
    if piece == NOBODY:
        route, promotions = promotions + 1, UNCHANGED
    run.stop, run.block, run.page, run.pair = stop, block, page << PAGE_BITS, moves.pairs[route]
    run.operation = encode_operation(piece, promotions, key >> 3 & 7, key & 7)
