"""One ply of the Jungle solver, a tile at a time. `masks` and `links` explain the terms.

No set holds a position with two animals on a square. So a move onto an occupied square finds
nothing there, and needs no test; a capture is looked up where the victim is on square 63 instead.
"""

from typing import Any, NamedTuple

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.games.jungle.links import (
    LANE_CAPTURES,
    MIRROR,
    NO_TILE,
    OUTER_MOVES,
    Links,
    Tiles,
    square_of,
)
from retrozoo.games.jungle.masks import BETWEEN, BIT, STRIDES, Masks, squares_mask
from retrozoo.games.jungle.rules import CAPTURED, DENS, FILES, SQUARES
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.ledger import Ledger, newly_settled, record
from retrozoo.retrograde.tiles import (
    WORDS,
    Tile,
    count_lanes,
    filled,
    lanes_as_words,
    load,
    lowest_lane,
    prefetch,
    store,
    word_shuffle,
    words_with_lane,
)

_FILE = tuple(squares_mask(tuple(range(file, SQUARES, FILES))) for file in range(FILES))
_OFF_BOARD = int(BIT[CAPTURED])
_IN_PLAY = ~squares_mask((*DENS, CAPTURED))
_IN_PLAY_TILE = (BIT & _IN_PLAY != 0) * _IN_PLAY
_DIAGONAL = BIT & ~_OFF_BOARD  # the tile of the two inner animals on one square
_AHEAD = 2  # tiles
_mirror_words = word_shuffle(MIRROR.tolist())

# The workspace: single words that have a move, and a tile with room to read beside it.
_SINGLES, _COPY = 0, 2 * WORDS
WORKSPACE = 4 * WORDS


class Graph(NamedTuple):
    masks: Masks
    tiles: Tiles
    links: Links


class Tally(NamedTuple):
    """What a ply settled among the positions of the whole material, by side to move."""

    counts: Ints
    first_tiles: Ints  # the first tile that had any
    first_settled: Ints  # and what it had


@kernel
def set_out(graph: Graph, ledger: Ledger, tally: Tally, start: int, stop: int) -> None:
    """Open every legal position of some tiles, and count them. An entered den is a loss."""
    masks, tiles = graph.masks, graph.tiles
    for tile in range(start, stop):
        side, taken = int(tile >= tiles.firsts), 0
        for animal in range(masks.sides.size - 2):
            taken |= BIT[square_of(masks, tiles.arrangements[tile], animal)] & ~_OFF_BOARD
        words, lanes = masks.room[side, -2] & ~taken, masks.room[side, -1] & ~taken
        legal = lanes_as_words(words) & lanes & ~load(_DIAGONAL, 0)
        den = BIT[DENS[side]]
        store(ledger.unwon, tile * WORDS, legal)
        store(
            ledger.lost, tile * WORDS, legal if taken & den else legal & (lanes_as_words(den) | den)
        )
        tally.counts[side] += tiles.weights[tile] * count_lanes(legal & load(_IN_PLAY_TILE, 0))


@kernel
def settle_tiles(
    graph: Graph,
    ledger: Ledger,
    targets: Ints,
    changed: Bytes,
    work: Ints,
    tally: Tally,
    span: tuple[int, int],
    ply: int,
) -> None:
    """Run one ply on some tiles. `changed[ply % 2]` notes those in which it settles anything."""
    masks, tiles, links = graph
    before = changed[1 - ply % 2]
    for tile in range(*span):
        side = int(tile >= tiles.firsts)
        own = links.links[links.starts[tile] : links.starts[tile + 1]]
        twin = tiles.homes[1 - side, tiles.arrangements[tile]]  # where inner moves lead
        if twin != NO_TILE and masks.sides[-1] != side and masks.sides[-2] != side:
            twin = NO_TILE

        stirred = twin != NO_TILE and before[twin >> 1] != 0
        for link in own:
            stirred |= before[link.home >> 1] != 0
        changed[ply % 2, tile] = 0
        if not stirred and ply > 0:
            continue

        if tile + _AHEAD < span[1]:
            _fetch(links, tile + _AHEAD, targets, before, ply)

        # A new win needs a new loss to move to, but a loss needs all moves looked at.
        can_reach = filled(0)
        store(work, _SINGLES, 0)
        for link in own:
            if ply % 2 == 0 or before[link.home >> 1]:
                can_reach |= _follow(masks, link, targets, work)
        if twin != NO_TILE and (ply % 2 == 0 or before[twin >> 1]):
            if masks.sides[-1] == side:
                can_reach |= _lane_moves(masks, targets, (twin >> 1) * WORDS)
            if masks.sides[-2] == side:
                can_reach |= _word_moves(masks, targets, (twin >> 1) * WORDS, work)

        settled = newly_settled(ledger, tile * WORDS, can_reach | load(work, _SINGLES), ply)
        if record(ledger, tile * WORDS, settled, ply):
            changed[ply % 2, tile] = 1
            _count(tally, side, tile, tiles.weights[tile], settled & load(_IN_PLAY_TILE, 0))


@inline
def _fetch(links: Links, tile: int, targets: Ints, changed: Bytes, ply: int) -> None:
    """Start fetching the tiles that a tile will read, a cache line at a time."""
    for link in links.links[links.starts[tile] : links.starts[tile + 1]]:
        if ply % 2 == 0 or changed[link.home >> 1]:
            for word in range(0, WORDS, 8):
                prefetch(targets, (link.home >> 1) * WORDS + word)


@inline
def _count(tally: Tally, side: int, tile: int, weight: int, settled: Tile) -> None:
    if tally.counts[side] == 0:
        tally.first_tiles[side] = tile
        store(tally.first_settled, side * WORDS, settled)
    tally.counts[side] += weight * count_lanes(settled)


@inline
def _lane_moves(masks: Masks, targets: Ints, start: int) -> Tile:
    """The lane animal's moves are shifts."""
    after = load(targets, start) | lanes_as_words(targets[start + CAPTURED]) & load(_DIAGONAL, 0)
    can_reach = filled(0)
    for stride in range(0, masks.lane_strides, 2):
        can_reach |= after >> STRIDES[stride] & load(masks.lane_moves, stride * WORDS)
        can_reach |= after << STRIDES[stride] & load(masks.lane_moves, (stride + 1) * WORDS)
    return can_reach


@inline
def _word_moves(masks: Masks, targets: Ints, start: int, work: Ints) -> Tile:
    """The word animal's moves are loads from a few words further on."""
    after = load(targets, start)
    store(work, _COPY, after | words_with_lane(after, CAPTURED) & load(_DIAGONAL, 0))
    can_reach = filled(0)
    for stride in range(masks.word_strides):
        can_reach |= load(work, _COPY + STRIDES[stride]) & load(masks.word_moves, stride * WORDS)
    return can_reach


@inline
def _follow(masks: Masks, link: Any, targets: Ints, work: Ints) -> Tile:
    """The positions that reach the targets along a link. Single words go to the workspace."""
    start, square, word_animal = (link.home >> 1) * WORDS, link.square, masks.sides.size - 2
    if link.home & 1:
        store(work, _COPY, _mirror(load(targets, start)))
        targets, start = work, _COPY

    if link.kind == OUTER_MOVES:
        after, crossed = load(targets, start), BETWEEN[link.origin, square]
        if masks.attackers[link.animal, word_animal + 1, square] & BIT[link.origin]:
            after |= after >> CAPTURED << square
        if masks.attackers[link.animal, word_animal, square] & BIT[link.origin]:
            work[_SINGLES + square] |= targets[start + CAPTURED] & ~crossed
        return after & ~(lanes_as_words(crossed) | crossed) if crossed else after

    if link.kind == LANE_CAPTURES:
        origins = masks.attackers[word_animal + 1, link.animal, square]
        return words_with_lane(load(targets, start), square) & origins

    origins = masks.attackers[word_animal, link.animal, square]
    while origins:
        origin = lowest_lane(origins)
        origins &= origins - 1
        work[_SINGLES + origin] |= targets[start + square] & ~BETWEEN[origin, square]
    return filled(0)


@inline
def _mirror(tile: Tile) -> Tile:
    """Exchange left and right, for both inner animals."""
    tile = _mirror_words(tile)
    mirrored = tile & (_FILE[3] | _OFF_BOARD)
    for file in range(3):
        distance = FILES - 1 - 2 * file
        mirrored |= (tile & _FILE[file]) << distance | tile >> distance & _FILE[file]
    return mirrored
