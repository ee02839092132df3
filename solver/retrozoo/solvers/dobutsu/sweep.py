"""The kernels of one ply on one span: which positions have a move into the ply's targets?

Those positions are marked, turned, in `can_reach`, and their cells in `due`. `list_news` then reads
off what that settles, and leaves both empty for the next span.

The two sets of positions that a solver keeps, one bit a position, and what a ply settles.

Both halves of retrograde analysis ask the same question: which positions have a move into some
set of the opponent's? At an odd ply the set is `lost`, and those positions win. At an even ply it
is `unwon`, and all the others lose. A ply reads one of the two sets and changes the other, so
threads that share out the words need no locks.

What plies 0 and 1 need to know of the game's end. After them, no terminal pair matters.

In a terminal pair the mover takes the lion if it can, and has otherwise lost to a try.
"""

from typing import Any, NamedTuple

import numpy as np

from retrozoo.core import metrics
from retrozoo.core.metrics import wins_in
from retrozoo.core.types import Bytes, Ints
from retrozoo.jit.compile import allow_in_kernels, inline, kernel
from retrozoo.jit.simd import (
    MARKS,
    QUAD,
    WORDS,
    Quad,
    add_to_quad,
    has_lanes,
    is_empty,
    load,
    load_quad,
    lowest_lane,
    marked_quads,
    occupied_words,
    prefetch_words,
    store,
    store_quad,
)
from retrozoo.solvers.dobutsu.graph import Edges, fetch_ahead, lion_captures, source_of, target_of
from retrozoo.solvers.dobutsu.layout import Cells, backwards, decode_operation, is_simple, turn
from retrozoo.solvers.dobutsu.reachability import close_run
from retrozoo.solvers.frontier import ENTRY_HEADER, append_frontier

allow_in_kernels(metrics)


class Ledger(NamedTuple):
    """What is known so far. A position that is unwon and not lost is *open*."""

    unwon: Ints
    lost: Ints

    def targets(self, ply: int) -> Ints:
        """The set that a ply looks for moves into."""
        return self.lost if wins_in(ply) else self.unwon

    def changed_by(self, ply: int) -> Ints:
        """The set in which a ply's news flips bits: wins leave `unwon`, and losses join `lost`."""
        return self.unwon if wins_in(ply) else self.lost


@inline
def settled_by(ledger: Ledger, quad: Any, can_reach: Quad, ply: int) -> Quad:
    """What a ply settles in a quad, given the positions that have a move into its targets."""
    if wins_in(ply):  # a lost position has no move to a lost one
        return can_reach & load_quad(ledger.unwon, quad)
    return open_lanes(ledger, quad) & ~can_reach


@inline
def open_lanes(ledger: Ledger, quad: Any) -> Quad:
    return load_quad(ledger.unwon, quad) & ~load_quad(ledger.lost, quad)


_FIRST_WORDS = sum(1 << word for word in range(0, WORDS, QUAD))  # of a tile's quads
_TILES_AHEAD = 3


@kernel
def pull(edges: Edges, targets: Ints, can_reach: Ints) -> None:
    """Follow the edges into live pairs. `last_moves` has seen to the others."""
    start = 0
    for run in edges.runs:
        ends, start = edges.ends[start : run.stop], run.stop
        if run.pair >= len(targets):
            continue
        move = decode_operation(run.operation)
        before, after = can_reach[run.block :], targets[run.pair, run.page :]
        if is_simple(move):
            for number, edge in enumerate(ends):
                fetch_ahead(after, ends, number)
                found = load_quad(after, target_of(edge)) >> move.shift & move.stays
                add_to_quad(before, source_of(edge), found)
        else:
            for number, edge in enumerate(ends):
                fetch_ahead(after, ends, number)
                found = backwards(move, load_quad(after, target_of(edge)))
                add_to_quad(before, source_of(edge), found)


@kernel
def mark_sources(edges: Edges, due: Bytes) -> None:
    start = 0
    for run in edges.runs:
        own = due[run.block :]
        for edge in edges.ends[start : run.stop]:
            own[source_of(edge)] = 1
        start = run.stop


@kernel
def find_open(twins: Bytes, own: Ledger, still_open: Ints, due: Bytes) -> None:
    """Give each cell's open positions, turned, and mark the cells that have any."""
    for cell in range(twins.size):
        lanes = open_lanes(own, cell)
        store_quad(still_open, cell, turn(lanes, twins[cell]))
        due[cell] = has_lanes(lanes)


@kernel
def pull_and_prune(
    edges: Edges, unwon: Ints, still_open: Ints, can_reach: Ints, useful: Bytes
) -> int:
    """`pull` for a ply of losses, which also drops the edges that can never matter again.

    An edge matters while it leads from an open position to an unwon one: to a loss it is a way to
    win, and to an open position a way not to lose. The edges and runs that are left move to the
    front of their arrays, and the number of those runs is returned.
    """
    start = kept = runs = 0
    for run in edges.runs:
        ends, start, first = edges.ends[start : run.stop], run.stop, kept
        if run.pair >= len(unwon):
            continue
        move, after = decode_operation(run.operation), unwon[run.pair, run.page :]
        before, wanted = can_reach[run.block :], still_open[run.block :]
        for number, edge in enumerate(ends):
            fetch_ahead(after, ends, number)
            found = backwards(move, load_quad(after, target_of(edge)))
            found &= load_quad(wanted, source_of(edge))
            add_to_quad(before, source_of(edge), found)
            useful[np.uint64(number)] = has_lanes(found)
        for number, edge in enumerate(ends):  # apart, so that no address waits for a cache miss
            edges.ends[np.uint64(kept)] = edge
            kept += useful[np.uint64(number)]
        runs = close_run(edges, runs, run, first, kept)
    return runs


@kernel
def list_news(
    twins: Bytes, own: Ledger, can_reach: Ints, due: Bytes, ply: int, frontier: Ints
) -> int:
    """List what a ply settles in the cells that are due, and give the news's size."""
    size, tiles = 0, -(-twins.size // MARKS)
    for tile in range(tiles):
        if tile + _TILES_AHEAD < tiles:
            _fetch_own(own, due, tile + _TILES_AHEAD, ply)
        cells = marked_quads(due, tile * MARKS) & _FIRST_WORDS
        if not cells:
            continue
        work = frontier[size + ENTRY_HEADER :]  # where the tile will go
        store(work, 0, 0)
        while cells:
            at = np.uint64(lowest_lane(cells) // QUAD)
            cells &= cells - 1
            cell = np.uint64(tile * MARKS) + at
            reaching = turn(load_quad(can_reach, cell), twins[cell])
            store_quad(work, at, settled_by(own, cell, reaching, ply))
            store_quad(can_reach, cell, 0)
            due[cell] = 0
        settled = load(work, 0)
        if not is_empty(settled):
            size = append_frontier(frontier, size, tile, settled, occupied_words(settled))
    return size


@inline
def _fetch_own(own: Ledger, due: Bytes, tile: int, ply: int) -> None:
    words = marked_quads(due, tile * MARKS)
    if words:
        prefetch_words(own.unwon, tile * WORDS, words)
        if not wins_in(ply):
            prefetch_words(own.lost, tile * WORDS, words)


@kernel
def enter_news(positions: Ints, frontier: Ints, changed: Bytes) -> None:
    """Flip the bits of a span's news in its part of a set, and mark the cells that change."""
    at = 0
    while at < frontier.size:
        first, words = frontier[at] * WORDS, frontier[at + 1]
        at += ENTRY_HEADER
        while words:
            word = np.uint64(first + lowest_lane(words))
            positions[word] ^= frontier[np.uint64(at)]
            changed[word // np.uint64(QUAD)] = 1
            words &= words - 1
            at += 1


@kernel
def mark_captures(edges: Edges, places: Ints, attacks: Ints, can_reach: Ints) -> None:
    """Mark the positions that can take the lion, which is a move that has no edge."""
    for cell, twins in enumerate(edges.twins):
        add_to_quad(can_reach, cell, turn(lion_captures(attacks, places[cell]), twins))


@kernel
def mark_moves(edges: Edges, can_reach: Ints) -> None:
    """Mark the positions that have a move at all."""
    start = 0
    for run in edges.runs:
        move, before = decode_operation(run.operation), can_reach[run.block :]
        for edge in edges.ends[start : run.stop]:
            add_to_quad(before, source_of(edge), move.stays | move.changes)
        start = run.stop


@kernel
def mark_tries(edges: Edges, cells: Cells, attacks: Ints, live_pairs: int, can_reach: Ints) -> None:
    """Mark the positions with a move into a terminal pair, after which their lion is safe."""
    start = 0
    for run in edges.runs:
        if run.pair >= live_pairs:
            move, before = decode_operation(run.operation), can_reach[run.block :]
            places, own_attacks = cells.places[run.page :], attacks[run.pair]
            for edge in edges.ends[start : run.stop]:
                lost = ~lion_captures(own_attacks, places[target_of(edge)])
                add_to_quad(before, source_of(edge), backwards(move, lost))
        start = run.stop
