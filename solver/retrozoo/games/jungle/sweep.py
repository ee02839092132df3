"""One step of the Jungle solver. `masks`, `links` and `sets` explain the terms.

The step for wins looks for positions with a move into `lost`, and the step for losses for those
with no move into `unwon`. Either way that set is called the *targets*.

A step first plans its *visits* to a span's tiles. A word is *due* if it has an open position and a
move into the other step's last news, for only then can it be settled now. A visit works on the
strips with such a word, and meanwhile fetches the memory that a later visit will need.

Indices in the inner loops are unsigned, which spares numba's test for a negative one.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Ints
from retrozoo.games.jungle.following import (
    follow,
    follow_lane_animal,
    follow_to_word,
    follow_word_animal,
    follow_word_by_word,
    words_before,
)
from retrozoo.games.jungle.links import INNER_MOVES, Graph
from retrozoo.games.jungle.sets import LOSSES, WINS, Sets, enter_tile
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.news import append_news
from retrozoo.retrograde.strips import STRIP, load_strip, occupied_in_strip, store_strip
from retrozoo.retrograde.tiles import ALL, WORDS, load, lowest_lane, prefetch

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
    news: Ints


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
            at, size = size, append_news(work.news, size, visit.tile, load(work.settled, 0), words)
            if enter:
                enter_tile(graph, sets, goal.step, work.news, at)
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
