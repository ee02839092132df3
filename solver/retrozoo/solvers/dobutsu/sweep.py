"""The kernels that run one Dōbutsu ply on one span.

A ply must find the positions with a move into its targets: `lost` at an odd ply, and `not_won` at
an even one (see `solvers/retrograde.py`). It takes three steps:

1. `pull` unmakes every edge's move. For most edges that is one line: `has_move_into[source] |=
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
    ANY_PAIR,
    BLOCK,
    Edges,
    Graph,
    child_cell,
    close_run,
    empty_edges,
    follow_run,
    lion_captures,
    parent_cell,
    select_by_source,
    select_by_target,
)
from retrozoo.solvers.dobutsu.layout import (
    Cells,
    Operation,
    decode_operation,
    flip_branchless,
    flip_sides,
    unmake_move,
)
from retrozoo.solvers.frontier import (
    ENTRY_HEADER,
    MAX_ENTRY_WORDS,
    append_entry,
    decode_entry,
    toggle_lanes,
)

allow_in_kernels(metrics)


class Bitsets(NamedTuple):
    """The two bitsets, indexed [live pair, cell, word], or one span's part of them."""

    not_won: Ints
    lost: Ints

    def updated_by(self, ply: int) -> Ints:
        """Return the bitset that a ply changes: wins leave `not_won`, and losses join `lost`."""
        return self.not_won if wins_in(ply) else self.lost


class Buffers(NamedTuple):
    """One thread's working memory. `has_move_into` and `dirty` are zero between spans."""

    has_move_into: Ints  # [cell, word]
    dirty: Bytes  # [cell]
    selected: Edges  # room for some of the span's edges
    quads: Ints  # [cell, word], for use within one kernel
    useful: Bytes  # by edge of a run
    frontier: Ints

    @classmethod
    def empty(cls, graph: Graph) -> "Buffers":
        cells, tiles = graph.max_span, -(-graph.max_span // TILE_QUADS)
        return cls(
            simd.aligned_zeros(cells, QUAD),
            np.zeros(tiles * TILE_QUADS, np.uint8),
            empty_edges(graph.cells, cells),
            simd.aligned_zeros(cells, QUAD),
            np.empty(BLOCK * graph.scheme.squares, np.uint8),
            np.empty(tiles * MAX_ENTRY_WORDS, np.int64),
        )


@inline
def settled_by(sets: Bitsets, quad: Any, has_move_into: Quad, ply: int) -> Quad:
    """Return the positions that a ply settles in a quad, given those with a move into targets."""
    if wins_in(ply):  # a lost position has no move into `lost`, so needs no masking out
        return has_move_into & simd.load_quad(sets.not_won, quad)
    return open_lanes(sets, quad) & ~has_move_into


@inline
def open_lanes(sets: Bitsets, quad: Any) -> Quad:
    return simd.load_quad(sets.not_won, quad) & ~simd.load_quad(sets.lost, quad)


FIRST_WORDS = sum(1 << word for word in range(0, WORDS, QUAD))  # one bit for each quad of a tile
_TILES_AHEAD = 3


@kernel
def pull(
    edges: Edges, sets: Bitsets, ply: int, is_sparse: bool, changed: Bytes, work: Buffers
) -> None:
    """Add to `has_move_into`, flipped, the positions with a move into the targets in a live pair.

    A sparse ply looks only at the cells with an edge into one that the last ply `changed`. That
    edge is enough to find a win. To find a loss, all of the cell's edges must be followed.
    """
    followed = edges
    if is_sparse:
        followed = select_by_target(edges, changed, work.selected)
        _mark_sources(followed, work.dirty)
        if not wins_in(ply):
            followed = select_by_source(edges, work.dirty, 0, ANY_PAIR, work.selected)
    else:
        for cell in range(edges.swaps.size):
            work.dirty[cell] = 1
    targets, start = sets.lost if wins_in(ply) else sets.not_won, 0
    for run in followed.runs:
        ends, start = followed.ends[start : run.stop], run.stop
        if run.pair < len(targets):
            before, after = work.has_move_into[run.block :], targets[run.pair, run.segment :]
            follow_run(run.operation, ends, after, _pull_edge, before)


@inline
def _pull_edge(move: Operation, _: int, edge: int, after: Ints, before: Ints) -> None:
    found = unmake_move(move, simd.load_quad(after, child_cell(edge)))
    simd.or_quad(before, parent_cell(edge), found)


@inline
def _mark_sources(edges: Edges, dirty: Bytes) -> None:
    start = 0
    for run in edges.runs:
        own = dirty[run.block :]
        for edge in edges.ends[start : run.stop]:
            own[parent_cell(edge)] = 1
        start = run.stop


@kernel
def pull_and_prune(edges: Edges, not_won: Ints, own: Bitsets, work: Buffers) -> int:
    """`pull` for a ply of losses, which also deletes the edges that can never matter again.

    An edge matters while it leads from an open position into `not_won`: to a loss it is a way to
    win, and to an open position a way not to lose. The remaining edges and runs move to the front
    of their arrays. Return the number of those runs.
    """
    has_move_into, still_open, useful = work.has_move_into, work.quads, work.useful
    for cell in range(edges.swaps.size):
        lanes = open_lanes(own, cell)
        simd.store_quad(still_open, cell, flip_sides(lanes, edges.swaps[cell]))
        work.dirty[cell] = simd.any_lane(lanes)

    start = kept = runs = 0
    for run in edges.runs:
        ends, start, first = edges.ends[start : run.stop], run.stop, kept
        if run.pair >= len(not_won):
            continue
        context = has_move_into[run.block :], still_open[run.block :], useful
        follow_run(run.operation, ends, not_won[run.pair, run.segment :], _pull_open, context)
        for number, edge in enumerate(ends):  # a separate loop: `kept` must not wait for memory
            edges.ends[np.uint64(kept)] = edge
            kept += useful[np.uint64(number)]
        runs = close_run(edges, runs, run, first, kept)
    return runs


@inline
def _pull_open(move: Operation, number: int, edge: int, after: Ints, context: Any) -> None:
    before, still_open, useful = context
    found = unmake_move(move, simd.load_quad(after, child_cell(edge)))
    found &= simd.load_quad(still_open, parent_cell(edge))
    simd.or_quad(before, parent_cell(edge), found)
    useful[number] = simd.any_lane(found)


@kernel
def collect_frontier(swaps: Bytes, own: Bitsets, ply: int, work: Buffers) -> int:
    """Write what a ply settles in the dirty cells to `work.frontier`, and return its size."""
    has_move_into, dirty, frontier = work.has_move_into, work.dirty, work.frontier
    size, tiles = 0, -(-swaps.size // TILE_QUADS)
    for tile in range(tiles):
        if tile + _TILES_AHEAD < tiles:
            _prefetch_tile(own, dirty, tile + _TILES_AHEAD, ply)
        cells = simd.marked_quads(dirty, tile * TILE_QUADS) & FIRST_WORDS
        if not cells:
            continue
        words = frontier[size + ENTRY_HEADER :]  # build the tile where its entry will go
        simd.store_tile(words, 0, 0)
        while cells:
            at = np.uint64(simd.lsb(cells) // QUAD)
            cells &= cells - 1
            cell = np.uint64(tile * TILE_QUADS) + at
            reaching = flip_branchless(simd.load_quad(has_move_into, cell), swaps[cell])
            simd.store_quad(words, at, settled_by(own, cell, reaching, ply))
            simd.store_quad(has_move_into, cell, 0)
            dirty[cell] = 0
        settled = simd.load_tile(words, 0)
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
def apply_frontier(bitset: Ints, frontier: Ints, changed: Bytes) -> int:
    """Toggle a frontier's bits in a span's part of a bitset. Mark and count the changed cells."""
    for cell in range(changed.size):
        changed[cell] = 0
    at = cells = 0
    while at < frontier.size:
        at, found = decode_entry(frontier, at, _toggle_and_mark, (bitset, changed))
        cells += found
    return cells


@inline
def _toggle_and_mark(arrays: tuple[Ints, Bytes], word: int, lanes: int) -> int:
    (bitset, changed), cell = arrays, np.uint64(word) // np.uint64(QUAD)
    toggle_lanes(bitset, word, lanes)
    is_new, changed[cell] = changed[cell] == 0, 1
    return 1 if is_new else 0


@kernel
def mark_captures(swaps: Bytes, locations: Ints, attacks: Ints, has_move_into: Ints) -> None:
    """Add to `has_move_into` the positions that can capture the lion. That move has no edge."""
    for cell in range(swaps.size):
        captures = lion_captures(attacks, locations[cell])
        simd.or_quad(has_move_into, cell, flip_sides(captures, swaps[cell]))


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
