"""The Dōbutsu move graph. An *edge* is one move of one cell, in all its 256 positions.

Moves are generated once, so that a ply only streams through a list of edges (23 million in the
standard game). A span's edges are grouped by *block*, a range of source cells that fits the cache.
A block's edges are sorted into *runs*, whose edges have the same operation and lead into the same
*segment* of cells in the same lion pair:

    run    block, target pair, target segment, operation, and where its edges stop
    edge   32 bits: target cell within the segment << BLOCK_BITS | source cell within the block

So the loop over a run keeps its masks in registers. Edges are read in order, and may be on disk.
`Geometry` derives move tables from the variant's steps alone, and shares no code with the scalar
rules. `build_edges` applies those tables to every cell, and `Graph` keeps the result.

Indices in inner loops are cast to uint64 here and in the other kernels, which spares numba's test
for a negative index.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.types import Bytes, Ints
from retrozoo.games.dobutsu.index import KINDS, PIECES, IndexScheme, Placements
from retrozoo.games.dobutsu.rules import CHICK, HEN, LION, NO_DROPS, NO_FAR_DROP, NO_PROMOTION
from retrozoo.games.dobutsu.variant import Variant
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import ALL, Quad, load_quad, lsb, prefetch_quad
from retrozoo.solvers.checkpoint import Scratch
from retrozoo.solvers.dobutsu.cost import EDGE_BYTES
from retrozoo.solvers.dobutsu.layout import (
    CHICKS,
    DROPPED,
    EFFECTS,
    HEN_WORDS,
    LANES_WITH,
    LOCATION_BITS,
    LOCATIONS,
    NO_PIECE,
    PROMOTES,
    STAYS_CHICK,
    STAYS_HEN,
    UNCHANGED,
    Cells,
    Operation,
    Span,
    build_cells,
    build_spans,
    cell_of,
    decode_operation,
    encode_operation,
    location_of,
    relabel,
    with_location,
)


class MoveTables(NamedTuple):
    """The moves from one live pair.

    A *route* is what the mover's lion does. In route 0 it stays and another piece moves, and each
    other route is one of its steps.
    """

    reach: Ints  # [kind, location]: a bit for each free square that the piece can move or drop to
    promotions: Ints  # [kind, origin, target]: the move's effect on promotion
    pairs: Ints  # [route]: the lion pair afterwards, as the opponent sees it
    landings: Ints  # [route]: the free square that the lion steps on
    relabels: Ints  # [route, location]: that location afterwards, as the opponent sees it


class Geometry:
    """The board and the steps of one variant, under some rule flags, in terms of locations."""

    def __init__(self, scheme: IndexScheme, variant: Variant, rule_flags: int) -> None:
        self._scheme, self._variant, self._rule_flags = scheme, variant, rule_flags
        self._hand = scheme.squares - 2
        self._far = scheme.squares - variant.files  # the first square of the far rank
        self._mirror = scheme.views[0, 1, : scheme.squares].astype(np.int64)
        self._steps = {
            kind: [self._steps_from(kind, square) for square in range(scheme.squares)]
            for kind in range(CHICK, HEN + 1)
        }

    def moves(self, pair: int) -> MoveTables:
        """Build the move tables of one live pair.

        Every step and drop is entered in `promotions`, and `reach` is derived from that. A piece
        that attacks the enemy lion gets no moves, since its owner wins by the capture anyway.
        """
        (mine, theirs), free = self._scheme.lions[pair].tolist(), self._scheme.free[pair].tolist()
        promotions = np.zeros((KINDS, LOCATIONS, LOCATIONS), np.int64)
        for origin, square in enumerate(free):
            for piece in (*range(CHICK, CHICK + KINDS), HEN):
                steps, kind = self._steps[piece][square], 0 if piece == HEN else piece - CHICK
                for target in () if theirs in steps else {*steps} - {mine}:
                    promotions[kind, origin, free.index(target)] |= self._effect(piece, target)
            if not self._rule_flags & NO_DROPS:
                is_banned = self._rule_flags & NO_FAR_DROP and square >= self._far
                promotions[0, self._hand, origin] = 0 if is_banned else DROPPED
                promotions[1:, self._hand, origin] = UNCHANGED
        stops = [mine, *self._steps[LION][mine]]
        views = [self._opponents_view(stop, theirs) for stop in stops]
        return MoveTables(
            ((promotions != 0) << np.arange(LOCATIONS)).sum(axis=2),
            promotions,
            np.array([after for after, _ in views]),
            np.array([0, *map(free.index, stops[1:])]),
            np.array([self._relabelling(pair, after, view) for after, view in views]),
        )

    def attacks(self) -> Ints:
        """Return [pair, piece, location]: the quad in which that piece can capture the lion."""
        quads = np.zeros((len(self._scheme.lions), PIECES, LOCATIONS, 4), np.int64)
        owned = ~LANES_WITH[:PIECES, None]
        for pair, (mine, theirs) in enumerate(self._scheme.lions.tolist()):
            for location, square in enumerate(self._scheme.free[pair].tolist()):
                for kind in range(KINDS):
                    if theirs in self._steps[CHICK + kind][square]:
                        twins, words = slice(2 * kind, 2 * kind + 2), ALL if kind else ~HEN_WORDS
                        quads[pair, twins, location] = owned[twins] & words
                if theirs in self._steps[HEN][square]:
                    quads[pair, :CHICKS, location] |= owned[:CHICKS] & HEN_WORDS
            if theirs in self._steps[LION][mine]:
                quads[pair] = ALL
        return quads

    def mirrored(self, pair: int) -> Ints:
        """Return each location's mirror image if the lions are symmetric, or else the identity."""
        lions = self._scheme.lions[pair]
        if (self._mirror[lions] == lions).all():
            return self._relabelling(pair, pair, self._mirror)
        return np.arange(LOCATIONS)

    def advance(self, pair: int) -> int:
        """Return how many ranks the mover's lion is beyond the other lion."""
        mine, theirs = self._scheme.lions[pair] // self._variant.files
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
        promotes = target >= self._far and not self._rule_flags & NO_PROMOTION
        return PROMOTES if promotes else STAYS_CHICK

    def _opponents_view(self, mine: int, theirs: int) -> tuple[int, Ints]:
        """Return the lion pair as the opponent sees it, and where it sees each square."""
        pair_of, view = self._scheme.pair_of, np.arange(self._scheme.squares)[::-1]
        if pair_of[view[theirs], view[mine]] < 0:
            view = self._mirror[view]
        return int(pair_of[view[theirs], view[mine]]), view

    def _relabelling(self, pair: int, after: int, view: Ints) -> Ints:
        """Map the locations of `pair` to those of `after`, where square s becomes `view[s]`.

        A piece whose square now has a lion on it has been captured, and goes to the hand.
        """
        free, locations = self._scheme.free[after].tolist(), np.arange(LOCATIONS)
        for location, square in enumerate(view[self._scheme.free[pair]].tolist()):
            locations[location] = free.index(square) if square in free else self._hand
        return locations


@inline
def lion_captures(attacks: Ints, locations: int) -> Quad:
    """Return the positions of a cell in which the mover can capture the lion."""
    captures = load_quad(attacks, location_of(locations, 0))
    for piece in range(1, PIECES):
        captures |= load_quad(attacks, piece * LOCATIONS + location_of(locations, piece))
    return captures


BLOCK_BITS = 13
SEGMENT_BITS = 32 - BLOCK_BITS
BLOCK = 1 << BLOCK_BITS

PREFETCH_EDGES = 64  # the prefetch distance; `ends` is padded by as many

ANY_PAIR = -1  # as a filter on the target pair

RUN = np.dtype(
    [
        ("stop", np.int32),  # in `ends`; it starts where the run before it stops
        ("block", np.int32),  # its first cell, within the span
        ("segment", np.int32),  # its first cell, within the pair
        ("pair", np.int16),
        ("operation", np.int16),
    ]
)

# Edges are sorted by (segment, motion, captured, swaps). A *motion* is a piece together with
# its move's effect on promotion, or else one of the lion's routes.
_ROUTES = 8
_MOTIONS = PIECES * EFFECTS + _ROUTES
_KEYS_PER_SEGMENT = _MOTIONS << 6


class Edges(NamedTuple):
    """The edges from one span."""

    ends: NDArray[np.uint32]  # each edge's two ends: target << BLOCK_BITS | source
    runs: NDArray[Any]
    swaps: Bytes  # [cell]: the kinds whose twins `flip_sides` must exchange


@inline
def parent_cell(edge: Any) -> Any:
    return np.uint64(edge & BLOCK - 1)


@inline
def child_cell(edge: Any) -> Any:
    return np.uint64(edge >> BLOCK_BITS)


Visit: TypeAlias = Callable[[Operation, Any, Any, Ints, Any], None]


@inline
def follow_run(operation: int, ends: Ints, after: Ints, visit: Visit, context: Any) -> None:
    """Call `visit(move, number, edge, after, context)`, an `inline` function, for a run's edges.

    `after` has the quads of the target cells. Three edges in five are only a shift and a mask, and
    most of those only a mask. They get their own copies of the loop, with constants in place of the
    move's other fields, so that the compiler drops those steps.
    """
    move, loop = decode_operation(operation), (ends, after, context)
    if move.swaps or move.changes_words:
        _follow_edges(move, visit, loop)
    elif move.shift:
        _follow_edges(Operation(move.stays, move.changes, 0, move.shift, 0, False), visit, loop)
    else:
        _follow_edges(Operation(move.stays, move.changes, 0, 0, 0, False), visit, loop)


@inline
def _follow_edges(move: Operation, visit: Visit, loop: Any) -> None:
    """Take two edges at a time. Prefetching may read beyond `ends`, into the padding."""
    ends, after, context = loop
    for half in range(ends.size >> 1):
        first, second = np.uint64(2 * half), np.uint64(2 * half + 1)
        prefetch_quad(after, child_cell(ends[first + np.uint64(PREFETCH_EDGES)]))
        prefetch_quad(after, child_cell(ends[second + np.uint64(PREFETCH_EDGES)]))
        visit(move, first, ends[first], after, context)
        visit(move, second, ends[second], after, context)
    if ends.size & 1:
        visit(move, np.uint64(ends.size - 1), ends[-1], after, context)


def empty_edges(cells: Cells, size: int) -> Edges:
    """Return room for every edge that `size` cells could have. Untouched pages cost no memory."""
    ends = np.empty(size * _max_edges(cells) + 2 * PREFETCH_EDGES, np.uint32)
    runs = np.empty(-(-size // BLOCK) * _count_keys(cells), RUN)
    return Edges(ends, runs, np.empty(size, np.uint8))


def _max_edges(cells: Cells) -> int:
    """Return an upper bound on the edges of one cell."""
    return PIECES * max(cells.hand, _ROUTES) + _ROUTES


def _count_keys(cells: Cells) -> int:
    return ((cells.locations.size >> SEGMENT_BITS) + 1) * _KEYS_PER_SEGMENT


def build_edges(cells: Cells, moves: MoveTables, span: Span) -> Edges:
    edges, unsorted = empty_edges(cells, span.size), np.empty(BLOCK * _max_edges(cells), np.int64)
    counts = np.zeros(_count_keys(cells), np.int32)
    found = _build_runs(cells, moves, cells.locations[span.cells], edges, unsorted, counts)
    return trim_edges(edges, found)


def trim_edges(edges: Edges, runs: int) -> Edges:
    """Keep the first `runs` runs. `ends` keeps its padding, and an even length to fill int64s."""
    size = int(edges.runs[runs - 1]["stop"]) if runs else 0
    size += size % 2 + PREFETCH_EDGES
    return Edges(edges.ends[:size], edges.runs[:runs].copy(), edges.swaps)


@kernel
def _build_runs(
    cells: Cells, moves: MoveTables, sources: Ints, edges: Edges, unsorted: Ints, counts: Ints
) -> int:
    """Generate each block's edges, counting-sort them into runs, and return the number of runs."""
    total = runs = 0
    for block in range(0, sources.size, BLOCK):
        found = 0
        for source in range(min(BLOCK, sources.size - block)):
            locations = int(sources[block + source])
            swaps = cell_of(cells, relabel(locations, moves.relabels[0]))[1]
            edges.swaps[block + source] = swaps
            locations = _swap_locations(locations, swaps)  # number the twins as a flipped quad does
            found = _list_moves(cells, moves, source, locations, unsorted, found)

        for key in range(counts.size):
            counts[key] = 0
        for edge in unsorted[:found]:
            counts[np.uint64(edge >> 32)] += 1
        for key in range(counts.size):
            size, counts[key] = counts[key], total
            if size:
                total += size
                _fill_run(moves, key, block, total, edges.runs[runs])
                runs += 1
        for edge in unsorted[:found]:
            edges.ends[np.uint64(counts[np.uint64(edge >> 32)])] = edge
            counts[np.uint64(edge >> 32)] += 1
    return runs


@inline
def _swap_locations(locations: int, kinds: int) -> int:
    """Exchange the locations of the twins of each kind in the mask `kinds`."""
    for kind in range(KINDS):
        differing = location_of(locations, 2 * kind) ^ location_of(locations, 2 * kind + 1)
        differing *= kinds >> kind & 1
        locations ^= (differing | differing << LOCATION_BITS) << 2 * LOCATION_BITS * kind
    return locations


@inline
def _list_moves(
    cells: Cells, moves: MoveTables, source: int, locations: int, out: Ints, found: int
) -> int:
    """Append `key << 32 | edge` for each move of a cell, whoever owns the pieces.

    A step onto an occupied square is a capture, which the operation's mask allows only where the
    two pieces have different owners. A drop needs an empty square.
    """
    occupants = taken = 0  # three bits per location: NO_PIECE ^ the piece there
    for piece in range(PIECES):
        occupants |= (NO_PIECE ^ piece) << 3 * location_of(locations, piece)
        taken |= 1 << location_of(locations, piece)

    flipped = relabel(locations, moves.relabels[0])
    for piece in range(PIECES):
        origin = np.uint64(location_of(locations, piece))
        targets = moves.reach[piece >> 1, origin] & ~(taken if origin == cells.hand else 0)
        while targets:
            target = lsb(targets)
            targets &= targets - 1
            captured = occupants >> 3 * target & 7 ^ NO_PIECE
            after = with_location(flipped, piece, moves.relabels[0, np.uint64(target)])
            after = with_location(after, captured, cells.hand)
            motion = piece * EFFECTS + moves.promotions[piece >> 1, origin, np.uint64(target)]
            out[np.uint64(found)] = _pack_edge(cells, source, after, motion, captured)
            found += 1

    for route in range(1, moves.pairs.size):
        captured = occupants >> 3 * moves.landings[route] & 7 ^ NO_PIECE
        after, motion = relabel(locations, moves.relabels[route]), PIECES * EFFECTS + route - 1
        out[np.uint64(found)] = _pack_edge(cells, source, after, motion, captured)
        found += 1
    return found


@inline
def _pack_edge(cells: Cells, source: int, after: int, motion: int, captured: int) -> int:
    target, swaps = cell_of(cells, after)
    key = (target >> SEGMENT_BITS) * _KEYS_PER_SEGMENT + (motion << 6 | captured << 3 | swaps)
    return key << 32 | (target & (1 << SEGMENT_BITS) - 1) << BLOCK_BITS | source


@inline
def _fill_run(moves: MoveTables, key: int, block: int, stop: int, run: Any) -> None:
    segment, motion = divmod(key >> 6, _MOTIONS)
    piece, promotions = divmod(motion, EFFECTS)
    route = 0
    if piece == NO_PIECE:
        route, promotions = promotions + 1, UNCHANGED
    run.stop, run.block, run.segment, run.pair = (
        stop,
        block,
        segment << SEGMENT_BITS,
        moves.pairs[route],
    )
    run.operation = encode_operation(piece, promotions, key >> 3 & 7, key & 7)


_GROUP = 8  # edges whose marks are tested with one branch


@inline
def select_by_target(edges: Edges, marks: Bytes, room: Edges) -> Edges:
    """Return the edges into the cells that are marked in `marks[live pair, cell]`, kept in `room`.

    Once few cells change, testing a byte for each edge is much cheaper than following it. The
    selected edges keep their runs, so the same loops can follow them.
    """
    start = size = runs = 0
    for run in edges.runs:
        ends, start = edges.ends[start : run.stop], run.stop
        if run.pair < len(marks):
            stop = _copy_marked(ends, marks[run.pair, run.segment :], 0, True, room.ends, size)
            size, runs = stop, close_run(room, runs, run, size, stop)
    return Edges(room.ends, room.runs[:runs], edges.swaps)


@inline
def select_by_source(edges: Edges, marks: Bytes, floor: int, pair: int, room: Edges) -> Edges:
    """Return the edges from the cells with a mark above `floor`, into one pair or into ANY_PAIR."""
    start = size = runs = 0
    for run in edges.runs:
        ends, start = edges.ends[start : run.stop], run.stop
        if pair == ANY_PAIR or run.pair == pair:
            stop = _copy_marked(ends, marks[run.block :], floor, False, room.ends, size)
            size, runs = stop, close_run(room, runs, run, size, stop)
    return Edges(room.ends, room.runs[:runs], edges.swaps)


@inline
def close_run(edges: Edges, runs: int, like: Any, start: int, stop: int) -> int:
    """Append a copy of the run `like` for the edges up to `stop`, if any. Return the run count."""
    edges.runs[runs] = like
    edges.runs[runs].stop = stop
    return runs + (stop > start)


@inline
def _copy_marked(
    ends: Ints, marks: Bytes, floor: int, by_target: bool, selected: Ints, size: int
) -> int:
    """Append the edges with a mark above `floor` to `selected`, and return its new size.

    Marks are often rare, so one branch skips a whole group of edges that has none. A branch on each
    edge would often be mispredicted when they are not rare.
    """
    whole = ends.size - ends.size % _GROUP
    for first in range(0, whole, _GROUP):
        union = 0  # no less than the greatest mark
        for number in range(_GROUP):
            union |= _mark_of(ends[np.uint64(first + number)], marks, by_target)
        if union > floor:
            for number in range(_GROUP):
                edge = ends[np.uint64(first + number)]
                selected[np.uint64(size)] = edge
                size += _mark_of(edge, marks, by_target) > floor
    for edge in ends[whole:]:
        selected[np.uint64(size)] = edge
        size += _mark_of(edge, marks, by_target) > floor
    return size


@inline
def _mark_of(edge: int, marks: Bytes, by_target: bool) -> int:
    return int(marks[child_cell(edge) if by_target else parent_cell(edge)])


class PositionSpace:
    """The positions of a table as cells and spans, with the attacks on the lion."""

    def __init__(self, table: Placements, variant: Variant, rule_flags: int) -> None:
        self.scheme, self.cells = table.scheme, build_cells(table)
        self.geometry = Geometry(table.scheme, variant, rule_flags)
        self.attacks = self.geometry.attacks()
        self.spans = build_spans(table, self.cells)  # by pair
        self.live_pairs = range(table.scheme.live_pairs)
        self.live_cells = len(self.live_pairs) * self.cells.locations.size
        self.live_spans = [span for pair in self.live_pairs for span in self.spans[pair]]
        self.max_span = max(span.size for span in self.spans[0])


class Graph(PositionSpace):
    """The positions and their edges. A span's edges are built on first use, and then stored."""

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
        self._metadata: dict[int, Edges] = {}  # by span: Edges without the bulky `ends`

    def edges(self, span: Span) -> Edges:
        _, runs, swaps = self._metadata_of(span)
        return Edges(self.store.get(span.number).view(np.uint32), runs, swaps)

    def swaps(self, span: Span) -> Bytes:
        """Return `edges(span).swaps` without reading the edges from the store."""
        return self._metadata_of(span).swaps

    def count_edges(self) -> int:
        runs = (self._metadata_of(span).runs for span in self.live_spans)
        return sum(int(each["stop"].max(initial=0)) for each in runs)

    def replace(self, span: Span, edges: Edges) -> None:
        self.store.put(span.number, edges.ends.view(np.int64))
        self._metadata[span.number] = edges._replace(ends=np.empty(0, np.uint32))

    def free_edges(self) -> None:
        """Free the edges' memory. Only `swaps` may be called afterwards."""
        self.store.clear()

    def _metadata_of(self, span: Span) -> Edges:
        if span.number not in self._metadata:
            self.replace(span, build_edges(self.cells, self.moves[span.pair], span))
        return self._metadata[span.number]
