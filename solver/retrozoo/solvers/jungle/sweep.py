"""A *sweep*: finding one ply's wins, or its losses, in the tiles of a Jungle material.

A sweep for wins looks for positions with a move into `lost`, and a sweep for losses for open
positions with no move into `not_won` (see `solvers/retrograde.py`). Either bitset is then called
the *targets*. Each thread takes a *span* of consecutive tiles, and does three things:

1. `_plan_visits` lists the work. Only a position with a move into the previous frontier can be
   settled now. So a tile is skipped unless it is *dirty*, a predecessor of a tile that changed. In
   a dirty tile, a word is dirty if it has an open position and a move into a word that changed.
2. `_visit` takes each *strip* of eight words with a dirty one, follows the tile's edges (see
   `moves.py`) to get `can_reach`, and reads off the settled positions. Meanwhile the memory for a
   later visit is prefetched.
3. The settled words are appended to the span's frontier. `_apply_tile` toggles them in the other
   bitset, and marks the tile's predecessors as dirty for the next sweep.

So a late ply costs in proportion to what it settles. Indices in inner loops are cast to uint64,
which spares numba's test for a negative index.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.types import Bytes, Ints
from retrozoo.games.jungle.material import MAX_PIECES
from retrozoo.games.jungle.rules import CAPTURED, DENS
from retrozoo.jit import simd
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import ALL, STRIP, WORDS
from retrozoo.runtime.jobs import Job
from retrozoo.solvers.checkpoint import CheckpointLog
from retrozoo.solvers.frontier import MAX_ENTRY_WORDS, append_entry, decode_entry, toggle_lanes
from retrozoo.solvers.jungle import moves
from retrozoo.solvers.jungle.cost import SPAN_TILES
from retrozoo.solvers.jungle.layout import (
    BIT,
    CAPTURED_BIT,
    DIAGONAL,
    SQUARE_BITS,
    Tiles,
    build_masks,
    outer_squares,
)
from retrozoo.solvers.jungle.moves import EDGE, INNER_MOVES, Graph, build_graph, max_edges

LOSSES, WINS = range(2)  # the `outcome` that a sweep looks for


class Bitsets(NamedTuple):
    """The two bitsets, and three summaries of them that let a sweep skip work."""

    not_won: Ints
    lost: Ints
    open_words: Ints  # [tile]: the words that may still have an open position
    changed_words: Ints  # [outcome, tile]: the words that the last such sweep changed
    dirty_tiles: Bytes  # [outcome, tile]: whether the next such sweep must look at it

    @classmethod
    def empty(cls, tiles: int) -> "Bitsets":
        # The word animal's moves read beyond a tile, so each end has a spare tile.
        not_won, lost = (simd.aligned_zeros((tiles + 2) * WORDS)[WORDS:-WORDS] for _ in range(2))
        open_words, changed_words = simd.aligned_zeros(tiles), simd.aligned_zeros(2, tiles)
        return cls(not_won, lost, open_words, changed_words, np.zeros((2, tiles), np.uint8))


@kernel
def init_tiles(graph: Graph, sets: Bitsets, start: int, stop: int) -> None:
    """Make every legal position of some tiles open, or lost if the mover's den has been entered."""
    masks, tiles = graph.masks, graph.tiles
    for tile in range(start, stop):
        turn, taken = tiles.turns[tile], outer_squares(masks, tiles.arrangements[tile])
        words, lanes = masks.legal[turn, -2] & ~taken, masks.legal[turn, -1] & ~taken
        legal = simd.lanes_as_words(words) & lanes & ~simd.load_tile(DIAGONAL, 0)
        den = BIT[DENS[turn]]
        lost = legal if taken & den else legal & (simd.lanes_as_words(den) | den)
        simd.store_tile(sets.not_won, tile * WORDS, legal)
        simd.store_tile(sets.lost, tile * WORDS, lost)
        sets.open_words[tile] = simd.occupied_words(legal & ~lost)


@kernel
def apply_frontier(graph: Graph, sets: Bitsets, outcome: int, frontier: Ints) -> None:
    at = 0
    while at < frontier.size:
        at = _apply_tile(graph, sets, outcome, frontier, at)


@inline
def _apply_tile(graph: Graph, sets: Bitsets, outcome: int, frontier: Ints, at: int) -> int:
    """Apply one entry, mark its tile's predecessors as dirty, and return the next offset."""
    tile, dirty_tiles = frontier[at], sets.dirty_tiles[1 - outcome]
    sets.changed_words[outcome, tile] = frontier[at + 1]
    for number in range(graph.first_predecessors[tile], graph.first_predecessors[tile + 1]):
        dirty_tiles[np.uint64(graph.predecessors[np.uint64(number)])] = 1
    bitset = sets.not_won if outcome == WINS else sets.lost
    return decode_entry(frontier, at, toggle_lanes, bitset)[0]


@kernel
def copy_subtable(
    tiles: Tiles, into: Ints, subtable: Tiles, source: Ints, lane_animal: bool
) -> None:
    """Fill in the part of a bitset in which the lane animal, or else the word animal, is captured.

    `source` is the same bitset for the material without that animal. There the other inner animal
    is the lane animal and the last outer one is the word animal, so a tile here is one word there.
    """
    for tile in range(tiles.turns.size):
        arrangement, start = tiles.arrangements[tile], tile * WORDS
        ref = subtable.refs[tiles.turns[tile], arrangement >> SQUARE_BITS]
        word = source[(ref >> 1) * WORDS + (arrangement & CAPTURED)]
        if lane_animal:
            others = simd.load_tile(into, start) & ~CAPTURED_BIT
            simd.store_tile(into, start, others | simd.lanes_as_words(word) & CAPTURED_BIT)
        else:
            into[start + CAPTURED] = word


_AHEAD = 2  # the prefetch distance, in visits

VISIT = np.dtype([(name, np.int64) for name in ("tile", "dirty", "start", "stop")], align=True)

# An edge that maps each word to the same word: its target's offset, and its MOVE's lane fields.
STRIP_EDGE = np.dtype([(f, np.int64) for f in ("start", "lanes", "lane", "lane_origins")], True)


class Sweep(NamedTuple):
    """What a sweep looks for, and where."""

    outcome: int  # WINS or LOSSES
    everywhere: bool  # look at every tile, and not only at the dirty ones
    squares: int  # the inner animals' squares to settle; without 63, subtables are left alone


class Buffers(NamedTuple):
    """One thread's working memory for a span."""

    visits: NDArray[Any]  # a tile, its dirty words, and its range in `edges`
    edges: NDArray[Any]
    strip_edges: NDArray[Any]  # of the current visit
    can_reach: Ints  # one tile, for edges that are followed word by word; zero between visits
    settled: Ints  # one tile: the result of a visit
    frontier: Ints


@kernel
def find_frontier(
    graph: Graph, sets: Bitsets, sweep: Sweep, span: tuple[int, int], work: Buffers, apply: bool
) -> int:
    """Write what a sweep settles in a span to `work.frontier`, and return its size.

    With `apply`, each tile's entry is applied at once, while the tile is still in the cache.
    """
    count, size = _plan_visits(graph, sets, sweep, span, work), 0
    for number in range(count):
        if number + _AHEAD < count:
            _prefetch_visit(sets, sweep, work, work.visits[number + _AHEAD])
        visit = work.visits[number]
        words = _visit(graph, sets, sweep, work, visit)
        if words:
            at, settled = size, simd.load_tile(work.settled, 0)
            size = append_entry(work.frontier, size, visit.tile, settled, words)
            if apply:
                _apply_tile(graph, sets, sweep.outcome, work.frontier, at)
    return size


@inline
def _plan_visits(graph: Graph, sets: Bitsets, sweep: Sweep, span: Any, work: Buffers) -> int:
    """List the tiles with a dirty word, and the edges to follow. Return the number of visits.

    A new win needs a move to a new loss, so edges into unchanged tiles are left out. A loss needs
    all edges. A full sweep for losses runs only while no position of the layer is won. Any quiet
    move then avoids a loss, so only the tiles that `may_be_stuck` need a visit.
    """
    changed, dirty_tiles = sets.changed_words[1 - sweep.outcome], sets.dirty_tiles[sweep.outcome]
    follows_all = sweep.outcome == LOSSES or sweep.everywhere
    count = start = 0
    for tile in range(*span):
        may_matter = sweep.outcome == WINS or graph.may_be_stuck[tile]
        if not (may_matter if sweep.everywhere else dirty_tiles[tile] != 0):
            continue
        dirty, stop = ALL if sweep.everywhere else 0, np.uint64(start)
        for number in range(graph.first_edges[tile], graph.first_edges[tile + 1]):
            edge = graph.edges[np.uint64(number)]
            after = changed[np.uint64(edge.ref >> 1)]
            dirty |= moves.words_before(graph, tile, edge, after)
            work.edges[stop] = edge
            stop += np.uint64(follows_all | (after != 0))
        dirty &= sets.open_words[tile] & sweep.squares
        if dirty:
            visit = work.visits[count]
            visit.tile, visit.dirty, visit.start, visit.stop = tile, dirty, start, stop
            count, start = count + 1, visit.stop
    return count


@inline
def _prefetch_visit(sets: Bitsets, sweep: Sweep, work: Buffers, visit: Any) -> None:
    targets, dirty = sets.lost if sweep.outcome == WINS else sets.not_won, visit.dirty
    while dirty:
        word, dirty = _next_strip(dirty)
        for number in range(np.uint64(visit.start), np.uint64(visit.stop)):
            simd.prefetch(targets, (work.edges[number].ref >> 1) * WORDS + word)
        simd.prefetch(sets.not_won, visit.tile * WORDS + word)
        if sweep.outcome == LOSSES:
            simd.prefetch(sets.lost, visit.tile * WORDS + word)


@inline
def _next_strip(words: int) -> tuple[int, int]:
    """Return the first word of the first strip with any of `words`, and the words after it."""
    first = simd.lsb(words) & -STRIP
    return first, words & -(1 << STRIP) << first


@inline
def _visit(graph: Graph, sets: Bitsets, sweep: Sweep, work: Buffers, visit: Any) -> int:
    """Store what the sweep settles in a tile in `work.settled`, and return a mask of its words.

    For each dirty strip, `can_reach` gathers the positions with a move into the targets: by the
    edges that move or capture an outer animal, and then by the inner animals' own moves. The open
    positions in it are the wins, or the open positions outside it are the losses.
    """
    targets = sets.lost if sweep.outcome == WINS else sets.not_won
    masks, turn, own = graph.masks, graph.tiles.turns[visit.tile], visit.tile * WORDS
    inner, strip_edges = _split_edges(graph, targets, work, visit)
    lane_moves = inner >= 0 and masks.sides[-1] == turn
    word_moves = inner >= 0 and masks.sides[-2] == turn
    settled_words, open_words, dirty = 0, 0, visit.dirty
    while dirty:
        word, dirty = _next_strip(dirty)
        can_reach = simd.load_strip(work.can_reach, word)
        simd.store_strip(work.can_reach, word, 0)
        for number in range(np.uint64(strip_edges)):
            edge = work.strip_edges[number]
            can_reach |= moves.follow_strip(edge, simd.load_strip(targets, edge.start + word))
        if lane_moves:
            can_reach |= moves.follow_lane_animal(masks, targets, inner, word)
        if word_moves:
            can_reach |= moves.follow_word_animal(masks, targets, inner, word)

        # A lost position has no move to a lost one, so wins can do without reading `lost`.
        candidates = simd.load_strip(sets.not_won, own + word) & sweep.squares
        if sweep.outcome == WINS:
            settled = candidates & can_reach
        else:
            candidates &= ~simd.load_strip(sets.lost, own + word)
            settled = candidates & ~can_reach
        simd.store_strip(work.settled, word, settled)
        settled_words |= simd.occupied_in_strip(settled) << word
        open_words |= simd.occupied_in_strip(candidates ^ settled) << word
    sets.open_words[visit.tile] &= ~visit.dirty | open_words
    return int(settled_words & visit.dirty)


@inline
def _split_edges(graph: Graph, targets: Ints, work: Buffers, visit: Any) -> tuple[int, int]:
    """List a visit's strip edges, and follow its other edges now, into `work.can_reach`.

    Return the offset of the INNER_MOVES edge's target tile or -1, and the number of strip edges.
    """
    inner, strip_edges = -1, np.uint64(0)
    for number in range(np.uint64(visit.start), np.uint64(visit.stop)):
        edge = work.edges[number]
        start, mirrored, move = (edge.ref >> 1) * WORDS, edge.ref & 1, graph.moves[edge.move]
        if edge.move == INNER_MOVES:
            inner = start
        elif mirrored or move.may_be_blocked:
            moves.follow_word_by_word(move, targets, start, mirrored, visit.dirty, work.can_reach)
        else:
            strip_edge = work.strip_edges[strip_edges]
            strip_edge.start, strip_edge.lanes = start, move.lanes
            strip_edge.lane, strip_edge.lane_origins = move.lane, move.lane_origins
            strip_edges += np.uint64(move.words != 0)
            if move.word_origins & visit.dirty:
                moves.follow_to_word(move, targets[start + move.word], visit.dirty, work.can_reach)
    return inner, int(strip_edges)


Span: TypeAlias = tuple[int, int]  # its first tile, and the one after its last
T = TypeVar("T")

_MAX_SPANS_PER_TASK = 8


class _ThreadBuffers(threading.local):
    """Each thread reuses its buffers, since fresh memory costs a page fault every few tiles."""

    def __init__(self) -> None:
        edges = max_edges(MAX_PIECES - 2)
        self.work = Buffers(
            np.empty(SPAN_TILES, VISIT),
            np.empty(SPAN_TILES * edges, EDGE),
            np.empty(edges, STRIP_EDGE),
            simd.aligned_zeros(WORDS),
            simd.aligned_zeros(WORDS),
            simd.aligned_zeros(SPAN_TILES * MAX_ENTRY_WORDS),
        )


_buffers = _ThreadBuffers()


@kernel
def reopen_tiles(sets: Bitsets, start: int, stop: int) -> None:
    """List the open words again, now with those of the subtables that were copied in."""
    for tile in range(start, stop):
        not_won = simd.load_tile(sets.not_won, tile * WORDS)
        sets.open_words[tile] = simd.occupied_words(
            not_won & ~simd.load_tile(sets.lost, tile * WORDS)
        )


class Solver:
    """The bitsets of one material, and the sweeps that change them.

    A sweep that is given a log stores each span's frontier under (code, first tile), where `code`
    is the table's byte for the settled positions. If an interrupted run has left that frontier in
    the log, it is not computed again. With `is_needed`, the other codes are logged only as a
    checkpoint, and so not until the run has become long.
    """

    def __init__(
        self,
        pieces: Sequence[int],
        rule_flags: int,
        job: Job,
        is_needed: Callable[[int], bool] = lambda code: True,
    ) -> None:
        self.job, self._is_needed = job, is_needed
        self.graph = build_graph(build_masks(pieces, rule_flags))
        self.sets = Bitsets.empty(total := self.graph.tiles.turns.size)
        self.codes: defaultdict[Span, list[int]] = defaultdict(list)  # those in the log
        spans = split_spans(0, total)
        self._map_spans(lambda span: init_tiles(self.graph, self.sets, *span), spans)

    def settle(self, sweep: Sweep, spans: list[Span], log: CheckpointLog | None, code: int) -> bool:
        """Find a sweep's frontier and apply it. Return whether it settled any position."""
        self._clear_changes(sweep.outcome, spans)
        task = partial(self._sweep_span, sweep, log=log, code=code, apply=True)
        return any(self._map_spans(lambda span: task(span).size, self._dirty_spans(sweep, spans)))

    def find(
        self, sweep: Sweep, spans: list[Span], log: CheckpointLog | None, code: int
    ) -> list[Ints]:
        """Find a sweep's frontier, but leave the bitsets unchanged until `apply` is called."""
        task = partial(self._sweep_span, sweep, log=log, code=code, apply=False)
        found = self._map_spans(lambda span: task(span).copy(), self._dirty_spans(sweep, spans))
        return [frontier for frontier in found if frontier.size]

    def apply(self, outcome: int, spans: list[Span], found: list[Ints]) -> None:
        self._clear_changes(outcome, spans)
        for frontier in found:
            apply_frontier(self.graph, self.sets, outcome, frontier)

    def _sweep_span(
        self, sweep: Sweep, span: Span, log: CheckpointLog | None, code: int, apply: bool
    ) -> Ints:
        key, work = (code, span[0]), _buffers.work
        if log and key in log:
            frontier = log.get(key)
            if apply:
                apply_frontier(self.graph, self.sets, sweep.outcome, frontier)
        else:
            size = find_frontier(self.graph, self.sets, sweep, span, work, apply)
            frontier = work.frontier[:size]
            if log and (self._is_needed(code) or not log.is_short_run):
                log.put(key, frontier)
        if log and (frontier.size or sweep.everywhere):
            self.codes[span].append(code)
        self.sets.dirty_tiles[sweep.outcome, slice(*span)] = 0
        return frontier

    def _dirty_spans(self, sweep: Sweep, spans: list[Span]) -> list[Span]:
        dirty_tiles = self.sets.dirty_tiles[sweep.outcome]
        return [span for span in spans if sweep.everywhere or dirty_tiles[slice(*span)].max()]

    def _clear_changes(self, outcome: int, spans: list[Span]) -> None:
        self.sets.changed_words[outcome, spans[0][0] : spans[-1][1]] = 0

    def _map_spans(self, task: Callable[[Span], T], spans: list[Span]) -> list[T]:
        """Run a task on each span. Dispatch costs as much as a late sweep, so spans are batched."""
        if len(spans) <= 1:
            return [task(span) for span in spans]
        size = min(_MAX_SPANS_PER_TASK, -(-len(spans) // (2 * self.job.threads)))
        batches = [spans[at : at + size] for at in range(0, len(spans), size)]
        done = self.job.run(lambda batch: [task(span) for span in batch], batches)
        return [result for results in done for result in results]


def split_spans(start: int, stop: int) -> list[Span]:
    return [(at, min(at + SPAN_TILES, stop)) for at in range(start, stop, SPAN_TILES)]
