"""What the Jungle solver knows so far, one bit a position, and how news is entered there.

One step of the Jungle solver. `masks`, `links` and `sets` explain the terms.

The step for wins looks for positions with a move into `lost`, and the step for losses for those
with no move into `unwon`. Either way that set is called the *targets*.

A step first plans its *visits* to a span's tiles. A word is *due* if it has an open position and a
move into the other step's last news, for only then can it be settled now. A visit works on the
strips with such a word, and meanwhile fetches the memory that a later visit will need.

Indices in the inner loops are unsigned, which spares numba's test for a negative one.

Running the steps of a Jungle solve on threads, a span of tiles at a time.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.types import Bytes, Ints
from retrozoo.games.jungle.material import MAX_PIECES
from retrozoo.games.jungle.rules import CAPTURED, DENS
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import (
    ALL,
    STRIP,
    WORDS,
    lanes_as_words,
    load,
    load_strip,
    lowest_lane,
    occupied_in_strip,
    occupied_words,
    prefetch,
    store,
    store_strip,
    zeroed,
)
from retrozoo.runtime.jobs import Job
from retrozoo.solvers.checkpoint import CheckpointLog
from retrozoo.solvers.frontier import MAX_TILE_ENTRY, append_frontier, apply_frontier
from retrozoo.solvers.jungle.cost import SPAN_TILES
from retrozoo.solvers.jungle.layout import (
    BIT,
    CAPTURED_BIT,
    DIAGONAL,
    SQUARE_BITS,
    Tiles,
    masks,
    outer_squares,
)
from retrozoo.solvers.jungle.moves import (
    INNER_MOVES,
    LINK,
    Graph,
    find_graph,
    follow,
    follow_lane_animal,
    follow_to_word,
    follow_word_animal,
    follow_word_by_word,
    most_links,
    words_before,
)

LOSSES, WINS = range(2)  # the two steps


class Sets(NamedTuple):
    """A position that is unwon and not lost is *open*. The last three arrays only save work."""

    unwon: Ints
    lost: Ints
    open_words: Ints  # [tile]: the words that may still have an open position
    changed_words: Ints  # [step, tile]: those in which that step had news, the last time
    awake: Bytes  # [step, tile]: whether a tile that it links to has news for that step

    @classmethod
    def empty(cls, tiles: int) -> "Sets":
        # The word animal's moves read a little beyond a tile, so a set has a spare at either end.
        unwon, lost = (zeroed((tiles + 2) * WORDS)[WORDS:-WORDS] for _ in range(2))
        return cls(unwon, lost, zeroed(tiles), zeroed(2, tiles), np.zeros((2, tiles), np.uint8))


@kernel
def set_out(graph: Graph, sets: Sets, start: int, stop: int) -> None:
    """Open every legal position of some tiles, except that an entered den is a loss."""
    masks, tiles = graph.masks, graph.tiles
    for tile in range(start, stop):
        turn, taken = tiles.turns[tile], outer_squares(masks, tiles.arrangements[tile])
        words, lanes = masks.room[turn, -2] & ~taken, masks.room[turn, -1] & ~taken
        legal = lanes_as_words(words) & lanes & ~load(DIAGONAL, 0)
        den = BIT[DENS[turn]]
        lost = legal if taken & den else legal & (lanes_as_words(den) | den)
        store(sets.unwon, tile * WORDS, legal)
        store(sets.lost, tile * WORDS, lost)
        sets.open_words[tile] = occupied_words(legal & ~lost)


@kernel
def enter_news(graph: Graph, sets: Sets, step: int, frontier: Ints) -> None:
    at = 0
    while at < frontier.size:
        at = enter_tile(graph, sets, step, frontier, at)


@inline
def enter_tile(graph: Graph, sets: Sets, step: int, frontier: Ints, at: int) -> int:
    """Enter one tile's news, wake its parents for the other step, and say where the next begins."""
    tile, awake = frontier[at], sets.awake[1 - step]
    sets.changed_words[step, tile] = frontier[at + 1]
    for number in range(graph.first_parents[tile], graph.first_parents[tile + 1]):
        awake[np.uint64(graph.parents[np.uint64(number)])] = 1
    return apply_frontier(sets.unwon if step == WINS else sets.lost, frontier, at)


@kernel
def copy_ending(tiles: Tiles, into: Ints, ending: Tiles, source: Ints, lane_animal: bool) -> None:
    """Fill in the part of a set in which the lane animal, or else the word animal, is captured.

    `source` is the same set for the material without that animal. There the other inner animal is
    the lane animal and the last outer one is the word animal, so a tile needs just one word.
    """
    for tile in range(tiles.turns.size):
        arrangement, start = tiles.arrangements[tile], tile * WORDS
        home = ending.homes[tiles.turns[tile], arrangement >> SQUARE_BITS]
        word = source[(home >> 1) * WORDS + (arrangement & CAPTURED)]
        if lane_animal:
            others = load(into, start) & ~CAPTURED_BIT
            store(into, start, others | lanes_as_words(word) & CAPTURED_BIT)
        else:
            into[start + CAPTURED] = word


_AHEAD = 2  # visits

VISIT = np.dtype([(name, np.int64) for name in ("tile", "due", "start", "stop")], align=True)

# The moves of a link that a visit follows in every strip, as in links.MOVE, and where they lead.
SOURCE = np.dtype([(name, np.int64) for name in ("start", "lanes", "lane", "lane_origins")], True)


class Goal(NamedTuple):
    """What a step looks for."""

    step: int  # WINS or LOSSES
    everywhere: bool  # or else only where the other step's last news can matter
    squares: int  # on which an inner animal may be; without square 63, endings stay as they are


class Work(NamedTuple):
    """One thread's room for a span."""

    visits: NDArray[Any]  # each follows the links from its `start` to its `stop`
    links: NDArray[Any]
    sources: NDArray[Any]  # of the visit in hand
    reaching: Ints  # its tile: positions found to have a move into the targets. Empty in between
    settled: Ints  # and what it settles
    frontier: Ints


@kernel
def find_news(
    graph: Graph, sets: Sets, goal: Goal, span: tuple[int, int], work: Work, enter: bool
) -> int:
    """Write down what a step settles in a span, and say how many words that took.

    If it is to `enter` the news too, it does so tile by tile, while each is still in the cache.
    """
    count, size = _plan_visits(graph, sets, goal, span, work), 0
    for number in range(count):
        if number + _AHEAD < count:
            _fetch(sets, goal, work, work.visits[number + _AHEAD])
        visit = work.visits[number]
        words = _visit(graph, sets, goal, work, visit)
        if words:
            at, size = (
                size,
                append_frontier(work.frontier, size, visit.tile, load(work.settled, 0), words),
            )
            if enter:
                enter_tile(graph, sets, goal.step, work.frontier, at)
    return size


@inline
def _plan_visits(graph: Graph, sets: Sets, goal: Goal, span: Any, work: Work) -> int:
    """List the tiles with a word that is due, and the links to follow. Say how many tiles.

    A new win needs a new loss to move to, so other links are left out. A loss needs them all.
    Losses are sought everywhere only before any position of the layer is won, and then a position
    with a quiet move cannot be one.
    """
    changed, awake = sets.changed_words[1 - goal.step], sets.awake[goal.step]
    follows_all = goal.step == LOSSES or goal.everywhere
    count = start = 0
    for tile in range(*span):
        may_matter = goal.step == WINS or graph.cramped[tile]
        if not (may_matter if goal.everywhere else awake[tile] != 0):
            continue
        due, stop = ALL if goal.everywhere else 0, np.uint64(start)
        for number in range(graph.first_links[tile], graph.first_links[tile + 1]):
            link = graph.links[np.uint64(number)]
            after = changed[np.uint64(link.home >> 1)]
            due |= words_before(graph, tile, link, after)
            work.links[stop] = link
            stop += np.uint64(follows_all | (after != 0))
        due &= sets.open_words[tile] & goal.squares
        if due:
            visit = work.visits[count]
            visit.tile, visit.due, visit.start, visit.stop = tile, due, start, stop
            count, start = count + 1, visit.stop
    return count


@inline
def _fetch(sets: Sets, goal: Goal, work: Work, visit: Any) -> None:
    """Start fetching the strips that a visit will read."""
    targets, due = sets.lost if goal.step == WINS else sets.unwon, visit.due
    while due:
        word, due = _next_strip(due)
        for number in range(np.uint64(visit.start), np.uint64(visit.stop)):
            prefetch(targets, (work.links[number].home >> 1) * WORDS + word)
        prefetch(sets.unwon, visit.tile * WORDS + word)
        if goal.step == LOSSES:
            prefetch(sets.lost, visit.tile * WORDS + word)


@inline
def _next_strip(words: int) -> tuple[int, int]:
    """Where the first strip with any of some words begins, and the words beyond that strip."""
    first = lowest_lane(words) & -STRIP
    return first, words & -(1 << STRIP) << first


@inline
def _visit(graph: Graph, sets: Sets, goal: Goal, work: Work, visit: Any) -> int:
    """Put what the step settles in a tile into `work.settled`, and say which words have any.

    For each strip that is due, it gathers the positions with a move into the targets: by the links
    to other tiles, and then by the inner animals' own moves. The open positions among those are the
    wins, or else the open ones not among them are the losses.
    """
    targets = sets.lost if goal.step == WINS else sets.unwon
    masks, turn, own = graph.masks, graph.tiles.turns[visit.tile], visit.tile * WORDS
    inner, sources = _sort_links(graph, targets, work, visit)
    lane_moves = inner >= 0 and masks.sides[-1] == turn
    word_moves = inner >= 0 and masks.sides[-2] == turn
    settled_words, open_words, due = 0, 0, visit.due
    while due:
        word, due = _next_strip(due)
        reaching = load_strip(work.reaching, word)
        store_strip(work.reaching, word, 0)
        for number in range(np.uint64(sources)):
            source = work.sources[number]
            reaching |= follow(source, load_strip(targets, source.start + word))
        if lane_moves:
            reaching |= follow_lane_animal(masks, targets, inner, word)
        if word_moves:
            reaching |= follow_word_animal(masks, targets, inner, word)

        # A lost position has no move to a lost one, so wins can do without reading `lost`.
        candidates = load_strip(sets.unwon, own + word) & goal.squares
        if goal.step == WINS:
            settled = candidates & reaching
        else:
            candidates &= ~load_strip(sets.lost, own + word)
            settled = candidates & ~reaching
        store_strip(work.settled, word, settled)
        settled_words |= occupied_in_strip(settled) << word
        open_words |= occupied_in_strip(candidates ^ settled) << word
    sets.open_words[visit.tile] &= ~visit.due | open_words
    return int(settled_words & visit.due)


@inline
def _sort_links(graph: Graph, targets: Ints, work: Work, visit: Any) -> tuple[int, int]:
    """Make sources of the links that lead from strip to strip, and follow the others right away.

    It gives where the tile after the inner animals' moves begins, or -1, and the number of sources.
    """
    inner, sources = -1, np.uint64(0)
    for number in range(np.uint64(visit.start), np.uint64(visit.stop)):
        link = work.links[number]
        start, move = (link.home >> 1) * WORDS, graph.moves[link.move]
        if link.move == INNER_MOVES:
            inner = start
        elif link.home & 1 or move.is_blocked:
            follow_word_by_word(move, targets, start, link.home & 1, visit.due, work.reaching)
        else:
            source = work.sources[sources]
            source.start, source.lanes = start, move.lanes
            source.lane, source.lane_origins = move.lane, move.lane_origins
            sources += np.uint64(move.words != 0)
            if move.word_origins & visit.due:
                follow_to_word(move, targets[start + move.word], visit.due, work.reaching)
    return inner, int(sources)


Span: TypeAlias = tuple[int, int]  # its first tile, and the one after its last
Result = TypeVar("Result")

_MOST_SPANS_A_TASK = 8


class _Buffers(threading.local):
    """Each thread keeps its own, because fresh memory costs a page fault for every few tiles."""

    def __init__(self) -> None:
        links = most_links(MAX_PIECES - 2)
        self.work = Work(
            np.empty(SPAN_TILES, VISIT),
            np.empty(SPAN_TILES * links, LINK),
            np.empty(links, SOURCE),
            zeroed(WORDS),
            zeroed(WORDS),
            zeroed(SPAN_TILES * MAX_TILE_ENTRY),
        )


_buffers = _Buffers()


class Solver:
    """The sets of one material, and the steps that change them.

    A step that is given a value's code keeps its news in the journal, under that code and the span.
    If the journal has that news already, from a run that was cut short, it is not looked for again.
    """

    def __init__(self, pieces: Sequence[int], rule_flags: int, job: Job) -> None:
        self.job = job
        self.graph = find_graph(masks(pieces, rule_flags))
        self.sets = Sets.empty(total := self.graph.tiles.turns.size)
        self.codes: defaultdict[Span, list[int]] = defaultdict(list)  # in the journal
        self._each(lambda span: set_out(self.graph, self.sets, *span), spans_of(0, total))

    def settle(self, goal: Goal, spans: list[Span], log: CheckpointLog | None, code: int) -> bool:
        """Find a step's news and enter it at once, and say whether there was any."""
        self._forget_changes(goal.step, spans)
        awake = self._awake(goal, spans)
        return any(self._each(lambda span: self._news(goal, span, log, code, True).size, awake))

    def find(
        self, goal: Goal, spans: list[Span], log: CheckpointLog | None, code: int
    ) -> list[Ints]:
        """Find a step's news, and leave the sets as they are until it is given to `enter`."""
        awake = self._awake(goal, spans)
        found = self._each(lambda span: self._news(goal, span, log, code, False).copy(), awake)
        return [frontier for frontier in found if frontier.size]

    def enter(self, step: int, spans: list[Span], found: list[Ints]) -> None:
        self._forget_changes(step, spans)
        for frontier in found:
            enter_news(self.graph, self.sets, step, frontier)

    def _news(
        self, goal: Goal, span: Span, log: CheckpointLog | None, code: int, enter: bool
    ) -> Ints:
        key, work = (code, span[0]), _buffers.work
        if log and key in log:
            frontier = log.recall(key)
            if enter:
                enter_news(self.graph, self.sets, goal.step, frontier)
        else:
            frontier = work.frontier[: find_news(self.graph, self.sets, goal, span, work, enter)]
            if log:
                log.keep(key, frontier)
        if log and (frontier.size or goal.everywhere):
            self.codes[span].append(code)
        self.sets.awake[goal.step, slice(*span)] = 0
        return frontier

    def _awake(self, goal: Goal, spans: list[Span]) -> list[Span]:
        awake = self.sets.awake[goal.step]
        return [span for span in spans if goal.everywhere or awake[slice(*span)].max()]

    def _forget_changes(self, step: int, spans: list[Span]) -> None:
        self.sets.changed_words[step, spans[0][0] : spans[-1][1]] = 0

    def _each(self, task: Callable[[Span], Result], spans: list[Span]) -> list[Result]:
        """Handing work to a thread costs as much as a late step on a span, so do it sparingly."""
        if len(spans) <= 1:
            return [task(span) for span in spans]
        size = min(_MOST_SPANS_A_TASK, -(-len(spans) // (2 * self.job.threads)))
        batches = [spans[at : at + size] for at in range(0, len(spans), size)]
        done = self.job.run(lambda batch: [task(span) for span in batch], batches)
        return [result for results in done for result in results]


def spans_of(start: int, stop: int) -> list[Span]:
    return [(at, min(at + SPAN_TILES, stop)) for at in range(start, stop, SPAN_TILES)]
