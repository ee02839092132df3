"""The kernels that run one Dōbutsu ply on one span.

A ply must find the positions with a move into its targets: `lost` at an odd ply, and `not_won` at
an even one (see `solvers/retrograde.py`). It takes three steps:

1. `pull` unmakes every edge's move. For most edges that is one line: `can_reach[source] |=
   targets[target] >> shift & mask`. The cells that may change are marked `dirty`.
2. `collect_frontier` flips each dirty cell's `has_move_into` back to the mover's view. The open
   positions in it are the new wins, or at an even ply the open ones outside it are the new losses.
   It encodes them as a frontier, and clears `has_move_into` and `dirty` for the next span.
3. `apply_frontier` toggles those bits in the other bitset, and marks the cells that changed.

Only plies 0 and 1 look at the end of the game, through `mark_captures`, `mark_moves` and
`mark_tries`. In a terminal pair the mover captures the lion if it can, and has otherwise lost to a
try. Later plies skip the edges into terminal pairs: such a move either wins at once, which ply 1
found, or gives up the lion, so it can never prevent a loss.
"""

from typing import Any, NamedTuple

import numpy as np

from retrozoo.core import metrics
from retrozoo.core.metrics import wins_in
from retrozoo.core.types import Bytes, Ints
from retrozoo.jit import simd
from retrozoo.jit.compile import allow_in_kernels, inline, kernel
from retrozoo.jit.simd import QUAD, TILE_QUADS, WORDS, Quad
from retrozoo.solvers.dobutsu.graph import (
    Edges,
    child_cell,
    close_run,
    lion_captures,
    parent_cell,
    prefetch_target,
)
from retrozoo.solvers.dobutsu.layout import (
    Cells,
    decode_operation,
    flip_sides,
    is_simple,
    unmake_move,
)
from retrozoo.solvers.frontier import ENTRY_HEADER, append_entry, decode_entry, toggle_lanes

allow_in_kernels(metrics)


class Bitsets(NamedTuple):
    """The two bitsets, indexed [live pair, cell, word], or one span's part of them."""

    not_won: Ints
    lost: Ints

    def targets(self, ply: int) -> Ints:
        """Return the bitset that a ply looks for moves into."""
        return self.lost if wins_in(ply) else self.not_won

    def updated_by(self, ply: int) -> Ints:
        """Return the bitset that a ply changes: wins leave `not_won`, and losses join `lost`."""
        return self.not_won if wins_in(ply) else self.lost


@inline
def settled_by(sets: Bitsets, quad: Any, has_move_into: Quad, ply: int) -> Quad:
    """Return the positions that a ply settles in a quad, given those with a move into targets."""
    if wins_in(ply):  # a lost position has no move into `lost`, so needs no masking out
        return has_move_into & simd.load_quad(sets.not_won, quad)
    return open_lanes(sets, quad) & ~has_move_into


@inline
def open_lanes(sets: Bitsets, quad: Any) -> Quad:
    return simd.load_quad(sets.not_won, quad) & ~simd.load_quad(sets.lost, quad)


_FIRST_WORDS = sum(1 << word for word in range(0, WORDS, QUAD))  # one bit for each quad of a tile
_TILES_AHEAD = 3


@kernel
def pull(edges: Edges, targets: Ints, has_move_into: Ints) -> None:
    """Add to `has_move_into`, flipped, the positions with a move into `targets` in a live pair."""
    start = 0
    for run in edges.runs:
        ends, start = edges.ends[start : run.stop], run.stop
        if run.pair >= len(targets):
            continue
        move = decode_operation(run.operation)
        before, after = has_move_into[run.block :], targets[run.pair, run.segment :]
        if is_simple(move):
            for number, edge in enumerate(ends):
                prefetch_target(after, ends, number)
                found = simd.load_quad(after, child_cell(edge)) >> move.shift & move.stays
                simd.or_quad(before, parent_cell(edge), found)
        else:
            for number, edge in enumerate(ends):
                prefetch_target(after, ends, number)
                found = unmake_move(move, simd.load_quad(after, child_cell(edge)))
                simd.or_quad(before, parent_cell(edge), found)


@kernel
def mark_sources(edges: Edges, dirty: Bytes) -> None:
    """Mark the source cell of every edge as dirty."""
    start = 0
    for run in edges.runs:
        own = dirty[run.block :]
        for edge in edges.ends[start : run.stop]:
            own[parent_cell(edge)] = 1
        start = run.stop


@kernel
def find_open(swaps: Bytes, own: Bitsets, still_open: Ints, dirty: Bytes) -> None:
    """Store each cell's open positions, flipped, and mark the cells that have any as dirty."""
    for cell in range(swaps.size):
        lanes = open_lanes(own, cell)
        simd.store_quad(still_open, cell, flip_sides(lanes, swaps[cell]))
        dirty[cell] = simd.any_lane(lanes)


@kernel
def pull_and_prune(
    edges: Edges, not_won: Ints, still_open: Ints, has_move_into: Ints, useful: Bytes
) -> int:
    """`pull` for a ply of losses, which also deletes the edges that can never matter again.

    An edge matters while it leads from an open position into `not_won`: to a loss it is a way to
    win, and to an open position a way not to lose. The remaining edges and runs move to the front
    of their arrays. Return the number of those runs.
    """
    start = kept = runs = 0
    for run in edges.runs:
        ends, start, first = edges.ends[start : run.stop], run.stop, kept
        if run.pair >= len(not_won):
            continue
        move, after = decode_operation(run.operation), not_won[run.pair, run.segment :]
        before, wanted = has_move_into[run.block :], still_open[run.block :]
        for number, edge in enumerate(ends):
            prefetch_target(after, ends, number)
            found = unmake_move(move, simd.load_quad(after, child_cell(edge)))
            found &= simd.load_quad(wanted, parent_cell(edge))
            simd.or_quad(before, parent_cell(edge), found)
            useful[np.uint64(number)] = simd.any_lane(found)
        for number, edge in enumerate(ends):  # a separate loop: `kept` must not wait for memory
            edges.ends[np.uint64(kept)] = edge
            kept += useful[np.uint64(number)]
        runs = close_run(edges, runs, run, first, kept)
    return runs


@kernel
def collect_frontier(
    swaps: Bytes, own: Bitsets, has_move_into: Ints, dirty: Bytes, ply: int, frontier: Ints
) -> int:
    """Write what a ply settles in the dirty cells to `frontier`, and return its size."""
    size, tiles = 0, -(-swaps.size // TILE_QUADS)
    for tile in range(tiles):
        if tile + _TILES_AHEAD < tiles:
            _prefetch_tile(own, dirty, tile + _TILES_AHEAD, ply)
        cells = simd.marked_quads(dirty, tile * TILE_QUADS) & _FIRST_WORDS
        if not cells:
            continue
        work = frontier[size + ENTRY_HEADER :]  # build the tile where its entry will go
        simd.store_tile(work, 0, 0)
        while cells:
            at = np.uint64(simd.lsb(cells) // QUAD)
            cells &= cells - 1
            cell = np.uint64(tile * TILE_QUADS) + at
            reaching = flip_sides(simd.load_quad(has_move_into, cell), swaps[cell])
            simd.store_quad(work, at, settled_by(own, cell, reaching, ply))
            simd.store_quad(has_move_into, cell, 0)
            dirty[cell] = 0
        settled = simd.load_tile(work, 0)
        if not simd.is_empty(settled):
            size = append_entry(frontier, size, tile, settled, simd.occupied_words(settled))
    return size


@inline
def _prefetch_tile(own: Bitsets, dirty: Bytes, tile: int, ply: int) -> None:
    words = simd.marked_quads(dirty, tile * TILE_QUADS)
    if words:
        simd.prefetch_words(own.not_won, tile * WORDS, words)
        if not wins_in(ply):
            simd.prefetch_words(own.lost, tile * WORDS, words)


@kernel
def apply_frontier(bitset: Ints, frontier: Ints, changed: Bytes) -> None:
    """Toggle a frontier's bits in a span's part of a bitset, and mark the cells that change."""
    at = 0
    while at < frontier.size:
        at, _ = decode_entry(frontier, at, _toggle_and_mark, (bitset, changed))


@inline
def _toggle_and_mark(arrays: tuple[Ints, Bytes], word: int, lanes: int) -> int:
    bitset, changed = arrays
    toggle_lanes(bitset, word, lanes)
    changed[np.uint64(word) // np.uint64(QUAD)] = 1
    return 0


@kernel
def mark_captures(edges: Edges, locations: Ints, attacks: Ints, has_move_into: Ints) -> None:
    """Add to `has_move_into` the positions that can capture the lion. That move has no edge."""
    for cell, swaps in enumerate(edges.swaps):
        simd.or_quad(
            has_move_into, cell, flip_sides(lion_captures(attacks, locations[cell]), swaps)
        )


@kernel
def mark_moves(edges: Edges, has_move_into: Ints) -> None:
    """Add to `has_move_into` the positions that have any move along an edge."""
    start = 0
    for run in edges.runs:
        move, before = decode_operation(run.operation), has_move_into[run.block :]
        for edge in edges.ends[start : run.stop]:
            simd.or_quad(before, parent_cell(edge), move.stays | move.changes)
        start = run.stop


@kernel
def mark_tries(
    edges: Edges, cells: Cells, attacks: Ints, live_pairs: int, has_move_into: Ints
) -> None:
    """Add to `has_move_into` the positions with a move into a terminal pair that wins by a try."""
    start = 0
    for run in edges.runs:
        if run.pair >= live_pairs:
            move, before = decode_operation(run.operation), has_move_into[run.block :]
            locations, own_attacks = cells.locations[run.segment :], attacks[run.pair]
            for edge in edges.ends[start : run.stop]:
                lost = ~lion_captures(own_attacks, locations[child_cell(edge)])
                simd.or_quad(before, parent_cell(edge), unmake_move(move, lost))
        start = run.stop
