"""The kernels of one ply on one span: which positions have a move into the ply's targets?

Those positions are marked, turned, in `can_reach`, and their cells in `due`. `list_news` then reads
off what that settles, and leaves both empty for the next span.
"""

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.value_code import wins_in
from retrozoo.games.dobutsu.solver.choosing import close_run
from retrozoo.games.dobutsu.solver.edges import Edges, fetch_ahead, source_of, target_of
from retrozoo.games.dobutsu.solver.lanes import backwards, decode_operation, is_simple, turn
from retrozoo.games.dobutsu.solver.ledger import Ledger, open_lanes, settled_by
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.news import HEADING, append_news
from retrozoo.retrograde.quads import (
    MARKS,
    QUAD,
    add_to_quad,
    has_lanes,
    load_quad,
    marked_quads,
    store_quad,
)
from retrozoo.retrograde.tiles import (
    WORDS,
    is_empty,
    load,
    lowest_lane,
    occupied_words,
    prefetch_words,
    store,
)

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
def list_news(twins: Bytes, own: Ledger, can_reach: Ints, due: Bytes, ply: int, news: Ints) -> int:
    """List what a ply settles in the cells that are due, and give the news's size."""
    size, tiles = 0, -(-twins.size // MARKS)
    for tile in range(tiles):
        if tile + _TILES_AHEAD < tiles:
            _fetch_own(own, due, tile + _TILES_AHEAD, ply)
        cells = marked_quads(due, tile * MARKS) & _FIRST_WORDS
        if not cells:
            continue
        work = news[size + HEADING :]  # where the tile will go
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
            size = append_news(news, size, tile, settled, occupied_words(settled))
    return size


@inline
def _fetch_own(own: Ledger, due: Bytes, tile: int, ply: int) -> None:
    words = marked_quads(due, tile * MARKS)
    if words:
        prefetch_words(own.unwon, tile * WORDS, words)
        if not wins_in(ply):
            prefetch_words(own.lost, tile * WORDS, words)


@kernel
def enter_news(positions: Ints, news: Ints, changed: Bytes) -> None:
    """Flip the bits of a span's news in its part of a set, and mark the cells that change."""
    at = 0
    while at < news.size:
        first, words = news[at] * WORDS, news[at + 1]
        at += HEADING
        while words:
            word = np.uint64(first + lowest_lane(words))
            positions[word] ^= news[np.uint64(at)]
            changed[word // np.uint64(QUAD)] = 1
            words &= words - 1
            at += 1
