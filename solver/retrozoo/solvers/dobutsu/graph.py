"""What the solver needs to know of one lion pair, in terms of places.

It reads only the variant's steps, so that it shares no code with the scalar rules.

The moves between cells. An *edge* is one move of one cell, in all its 256 positions.

Edges are listed by span, and within it by *block*: a stretch of cells small enough for the cache.
A block's edges are sorted into *runs*. The edges of a run do the same to a quad, and lead into the
same *page* of the same lion pair. So an edge needs only 32 bits, for its cell within the block and
its target within the page, and the loop over a run keeps its masks in registers.

Everything about one table that its phases share: the cells, the spans and the edges.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.types import Bytes, Ints
from retrozoo.games.dobutsu.index import KINDS, PIECES, Layout, Placements
from retrozoo.games.dobutsu.rules import CHICK, HEN, LION, NO_DROPS, NO_FAR_DROP, NO_PROMOTION
from retrozoo.games.dobutsu.variant import Variant
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import ALL, Quad, load_quad, lowest_lane, prefetch_quad
from retrozoo.solvers.checkpoint import Scratch
from retrozoo.solvers.dobutsu.cost import EDGE_BYTES
from retrozoo.solvers.dobutsu.layout import (
    AS_HEN,
    CHICKS,
    DROPPED,
    EFFECTS,
    NOBODY,
    PLACE_BITS,
    PLACES,
    PROMOTES,
    STAYS_CHICK,
    STAYS_HEN,
    UNCHANGED,
    WITH_BIT,
    Cells,
    Span,
    cell_of,
    encode_operation,
    find_cells,
    find_spans,
    place_of,
    relabel,
    with_place,
)


class Moves(NamedTuple):
    """The moves from a live pair.

    A *route* is what the mover's lion does: route 0 leaves it where it is, and the others step.
    """

    reach: Ints  # [kind, place]: a bit for each free square that the piece can move or drop to
    promotions: Ints  # [kind, origin, target]: what that move can do to a chick
    pairs: Ints  # [route]: the lion pair afterwards, as the opponent sees it
    landings: Ints  # [route]: the free square that the lion steps on
    turned: Ints  # [route, place]: that place afterwards, as the opponent sees it


class Geometry:
    """The board of one variant under some switches."""

    def __init__(self, layout: Layout, variant: Variant, rule_flags: int) -> None:
        self._layout, self._variant, self._switches = layout, variant, rule_flags
        self._hand = layout.squares - 2
        self._far = layout.squares - variant.files  # the first square of the far rank
        self._mirror = layout.views[0, 1, : layout.squares].astype(np.int64)
        self._steps = {
            kind: [self._steps_from(kind, square) for square in range(layout.squares)]
            for kind in range(CHICK, HEN + 1)
        }

    def moves(self, pair: int) -> Moves:
        """The moves from one live pair.

        Every step and drop is entered in `promotions`, and `reach` is read off from that. A piece
        that can take the lion is given no move, since the game ends there. Each route then gets the
        pair and the places that the opponent sees afterwards.
        """
        (mine, theirs), free = self._layout.lions[pair].tolist(), self._layout.free[pair].tolist()
        promotions = np.zeros((KINDS, PLACES, PLACES), np.int64)
        for origin, square in enumerate(free):
            for piece in (*range(CHICK, CHICK + KINDS), HEN):
                steps, kind = self._steps[piece][square], 0 if piece == HEN else piece - CHICK
                for target in () if theirs in steps else {*steps} - {mine}:
                    promotions[kind, origin, free.index(target)] |= self._effect(piece, target)
            if not self._switches & NO_DROPS:
                is_banned = self._switches & NO_FAR_DROP and square >= self._far
                promotions[0, self._hand, origin] = 0 if is_banned else DROPPED
                promotions[1:, self._hand, origin] = UNCHANGED
        stops = [mine, *self._steps[LION][mine]]
        views = [self._opponents_view(stop, theirs) for stop in stops]
        return Moves(
            ((promotions != 0) << np.arange(PLACES)).sum(axis=2),
            promotions,
            np.array([after for after, _ in views]),
            np.array([0, *map(free.index, stops[1:])]),
            np.array([self._relabelling(pair, after, view) for after, view in views]),
        )

    def attacks(self) -> Ints:
        """[pair, piece, place]: the quad in which the mover takes the lion with that piece."""
        quads = np.zeros((len(self._layout.lions), PIECES, PLACES, 4), np.int64)
        owned = ~WITH_BIT[:PIECES, None]
        for pair, (mine, theirs) in enumerate(self._layout.lions.tolist()):
            for place, square in enumerate(self._layout.free[pair].tolist()):
                for kind in range(KINDS):
                    if theirs in self._steps[CHICK + kind][square]:
                        pieces = slice(2 * kind, 2 * kind + 2)
                        quads[pair, pieces, place] = owned[pieces] & (ALL if kind else ~AS_HEN)
                if theirs in self._steps[HEN][square]:
                    quads[pair, :CHICKS, place] |= owned[:CHICKS] & AS_HEN
            if theirs in self._steps[LION][mine]:
                quads[pair] = ALL
        return quads

    def mirrored(self, pair: int) -> Ints:
        """Each place's mirror image if the lions are their own, and otherwise the place itself."""
        lions = self._layout.lions[pair]
        if (self._mirror[lions] == lions).all():
            return self._relabelling(pair, pair, self._mirror)
        return np.arange(PLACES)

    def advance(self, pair: int) -> int:
        """How many ranks the mover's lion has passed the other by."""
        mine, theirs = self._layout.lions[pair] // self._variant.files
        return int(mine - theirs)

    def _steps_from(self, kind: int, square: int) -> list[int]:
        files, ranks = self._variant.files, self._variant.ranks
        rank, file = divmod(square, files)
        return [
            (rank + forward) * files + file + right
            for right, forward in self._variant.steps[kind]
            if 0 <= file + right < files and 0 <= rank + forward < ranks
        ]

    def _effect(self, piece: int, target: int) -> int:
        if piece != CHICK:
            return STAYS_HEN if piece == HEN else UNCHANGED
        promotes = target >= self._far and not self._switches & NO_PROMOTION
        return PROMOTES if promotes else STAYS_CHICK

    def _opponents_view(self, mine: int, theirs: int) -> tuple[int, Ints]:
        """The lion pair that the opponent sees, and where it sees each square."""
        pair_of, view = self._layout.pair_of, np.arange(self._layout.squares)[::-1]
        if pair_of[view[theirs], view[mine]] < 0:
            view = self._mirror[view]
        return int(pair_of[view[theirs], view[mine]]), view

    def _relabelling(self, pair: int, after: int, view: Ints) -> Ints:
        """Each place of a pair in terms of another, when square s is seen as `view[s]`.

        A piece whose square now has a lion on it has been captured.
        """
        free, places = self._layout.free[after].tolist(), np.arange(PLACES)
        for place, square in enumerate(view[self._layout.free[pair]].tolist()):
            places[place] = free.index(square) if square in free else self._hand
        return places


@inline
def lion_captures(attacks: Ints, places: int) -> Quad:
    """The positions of a cell in which the mover can take the lion, from its pair's `attacks`."""
    captures = load_quad(attacks, place_of(places, 0))
    for piece in range(1, PIECES):
        captures |= load_quad(attacks, piece * PLACES + place_of(places, piece))
    return captures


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


class Positions:
    """All the positions of a table, as cells and spans, and where the lion can be taken."""

    def __init__(self, table: Placements, variant: Variant, rule_flags: int) -> None:
        self.layout, self.cells = table.layout, find_cells(table)
        self.geometry = Geometry(table.layout, variant, rule_flags)
        self.attacks = self.geometry.attacks()
        self.spans = find_spans(table, self.cells)  # by pair
        self.live_pairs = range(table.layout.live_pairs)
        self.live_cells = len(self.live_pairs) * self.cells.places.size
        self.live_spans = [span for pair in self.live_pairs for span in self.spans[pair]]


class Graph(Positions):
    """With their moves. A span's edges are listed when first asked for, and kept in a store."""

    def __init__(
        self, table: Placements, variant: Variant, rule_flags: int, scratch: Scratch
    ) -> None:
        super().__init__(table, variant, rule_flags)
        self.moves = [self.geometry.moves(pair) for pair in self.live_pairs]
        self.sources = [  # by pair: the live pairs with a move into it
            [source for source in self.live_pairs if pair in self.moves[source].pairs]
            for pair in range(len(self.spans))
        ]
        scratch.lend_to_store(EDGE_BYTES * self.live_cells)
        self.store = scratch.store
        self._outlines: dict[int, Edges] = {}  # all but the `ends`, which are nearly all the bytes

    def edges(self, span: Span) -> Edges:
        return self._outline(span)._replace(ends=self.store.get(span.number).view(np.uint32))

    def twins(self, span: Span) -> Bytes:
        """That part of its edges, without fetching the rest from the store."""
        return self._outline(span).twins

    def count_edges(self) -> int:
        outlines = (self._outline(span) for span in self.live_spans)
        return sum(int(outline.runs["stop"].max(initial=0)) for outline in outlines)

    def replace(self, span: Span, edges: Edges) -> None:
        self.store.put(span.number, edges.ends.view(np.int64))
        self._outlines[span.number] = edges._replace(ends=np.empty(0, np.uint32))

    def forget_edges(self) -> None:
        """Free their memory. Only `twins` may be asked for afterwards."""
        self.store.clear()

    def _outline(self, span: Span) -> Edges:
        if span.number not in self._outlines:
            self.replace(span, find_edges(self.cells, self.moves[span.pair], span))
        return self._outlines[span.number]
