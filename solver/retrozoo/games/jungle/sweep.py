"""One step of the Jungle solver. `masks`, `links` and `sets` explain the terms.

The step for wins looks for positions with a move into `lost`, and the step for losses for those
with no move into `unwon`. Either way that set is called the *targets*.

A step first plans its *visits* to a span's tiles. A word is *due* if it has an open position and a
move into the other step's last news, for only then can it be settled now. A visit works on the
strips with such a word, and meanwhile fetches the memory that a later visit will need.

No set holds a position with two animals on a square. So a move onto an occupied square finds
nothing there, and needs no test; a capture is looked up where the victim is on square 63 instead.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Ints
from retrozoo.games.jungle.links import INNER_MOVES, MIRROR, Graph
from retrozoo.games.jungle.masks import (
    BETWEEN,
    CAPTURED_BIT,
    DIAGONAL,
    LONGEST_STRIDE,
    STEPS,
    STRIDES,
    Masks,
    squares_mask,
)
from retrozoo.games.jungle.rules import CAPTURED, FILES, SQUARES
from retrozoo.games.jungle.sets import LOSSES, WINS, Sets, enter_tile
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.news import append_news
from retrozoo.retrograde.strips import (
    STRIP,
    Strip,
    load_strip,
    occupied_in_strip,
    store_strip,
    words_with_lane,
)
from retrozoo.retrograde.tiles import ALL, WORDS, load, lowest_lane, prefetch

_FILE = tuple(squares_mask(tuple(range(file, SQUARES, FILES))) for file in range(FILES))
_PADDED_DIAGONAL = np.pad(DIAGONAL, LONGEST_STRIDE)
_AHEAD = 2  # visits

VISIT = np.dtype([(name, np.int64) for name in ("tile", "due", "start", "stop")], align=True)

# The moves of a link that a visit follows in every strip, as in links.MOVE, and where they lead.
SOURCE = np.dtype([(name, np.int64) for name in ("start", "lanes", "lane", "lane_origins")], True)


class Search(NamedTuple):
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
    graph: Graph, sets: Sets, search: Search, span: tuple[int, int], work: Work, enter: bool
) -> int:
    """Write down what a step settles in a span, and say how many words that took.

    If it is to `enter` the news too, it does so tile by tile, while each is still in the cache.
    """
    count, size = _plan_visits(graph, sets, search, span, work), 0
    for number in range(count):
        if number + _AHEAD < count:
            _fetch(sets, search, work, work.visits[number + _AHEAD])
        visit = work.visits[number]
        words = _visit(graph, sets, search, work, visit)
        if words:
            at, size = size, append_news(work.news, size, visit.tile, load(work.settled, 0), words)
            if enter:
                enter_tile(graph, sets, search.step, work.news, at)
    return size


@inline
def _plan_visits(graph: Graph, sets: Sets, search: Search, span: Any, work: Work) -> int:
    """List the tiles with a word that is due, and the links to follow. Say how many tiles.

    A new win needs a new loss to move to, so other links are left out. A loss needs them all.
    Losses are sought everywhere only before any position of the layer is won, and then a position
    with a quiet move cannot be one.
    """
    changed, awake = sets.changed_words[1 - search.step], sets.awake[search.step]
    follows_all = search.step == LOSSES or search.everywhere
    count = start = 0
    for tile in range(*span):
        may_matter = search.step == WINS or graph.cramped[tile]
        if not (may_matter if search.everywhere else awake[tile] != 0):
            continue
        due, stop = ALL if search.everywhere else 0, np.uint64(start)
        for number in range(graph.first_links[tile], graph.first_links[tile + 1]):
            link = graph.links[np.uint64(number)]
            after = changed[np.uint64(link.home >> 1)]
            due |= _words_before(graph, tile, link, after)
            work.links[stop] = link
            stop += np.uint64(follows_all | (after != 0))
        due &= sets.open_words[tile] & search.squares
        if due:
            visit = work.visits[count]
            visit.tile, visit.due, visit.start, visit.stop = tile, due, start, stop
            count, start = count + 1, visit.stop
    return count


@inline
def _words_before(graph: Graph, tile: int, link: Any, after: int) -> int:
    """The word animal's squares before a link's moves, given those after. It may give too many."""
    if link.move != INNER_MOVES:
        move, after = graph.moves[link.move], _mirror(after) if link.home & 1 else after
        return int(after & move.words | move.word_origins & -(after >> move.word & 1))
    masks, turn, before = graph.masks, graph.tiles.turns[tile], 0
    if masks.sides[-1] == turn:
        before = ALL if masks.sides[-2] != turn and after & CAPTURED_BIT else after
    if masks.sides[-2] == turn:
        for stride in range(0, masks.word_strides, 2):
            before |= (after & ~CAPTURED_BIT) >> STRIDES[stride] | after << STRIDES[stride]
    return before


@inline
def _fetch(sets: Sets, search: Search, work: Work, visit: Any) -> None:
    """Start fetching the strips that a visit will read."""
    targets, due = sets.lost if search.step == WINS else sets.unwon, visit.due
    while due:
        word, due = _next_strip(due)
        for number in range(np.uint64(visit.start), np.uint64(visit.stop)):
            prefetch(targets, (work.links[number].home >> 1) * WORDS + word)
        prefetch(sets.unwon, visit.tile * WORDS + word)
        if search.step == LOSSES:
            prefetch(sets.lost, visit.tile * WORDS + word)


@inline
def _next_strip(words: int) -> tuple[int, int]:
    """Where the first strip with any of some words begins, and the words beyond that strip."""
    first = lowest_lane(words) & -STRIP
    return first, words & -(1 << STRIP) << first


@inline
def _visit(graph: Graph, sets: Sets, search: Search, work: Work, visit: Any) -> int:
    """Put what the step settles in a tile into `work.settled`, and say which words have any."""
    targets = sets.lost if search.step == WINS else sets.unwon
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
            reaching |= _follow(source, load_strip(targets, source.start + word))
        if lane_moves:
            reaching |= _lane_moves(masks, targets, inner, word)
        if word_moves:
            reaching |= _word_moves(masks, targets, inner, word)

        # A lost position has no move to a lost one, so wins can do without reading `lost`.
        candidates = load_strip(sets.unwon, own + word) & search.squares
        if search.step == WINS:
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
            _follow_word_by_word(move, targets, start, link.home & 1, visit.due, work.reaching)
        else:
            source = work.sources[sources]
            source.start, source.lanes = start, move.lanes
            source.lane, source.lane_origins = move.lane, move.lane_origins
            sources += np.uint64(move.words != 0)
            if move.word_origins & visit.due:
                _follow_to_word(move, targets[start + move.word], visit.due, work.reaching)
    return inner, int(sources)


@inline
def _follow(source: Any, after: Strip) -> Strip:
    """The lane animal stays where it is, unless it captures or is captured."""
    return after & source.lanes | words_with_lane(after, source.lane) & source.lane_origins


@inline
def _follow_to_word(move: Any, after: int, due: int, reaching: Ints) -> None:
    """The word animal captures or is captured, so a few words all lead to the one given."""
    origins = move.word_origins & due
    while origins:
        origin = lowest_lane(origins)
        origins &= origins - 1
        reaching[origin] |= after & move.lanes & ~BETWEEN[origin, move.word]


@inline
def _follow_word_by_word(
    move: Any, targets: Ints, start: int, mirrored: int, due: int, reaching: Ints
) -> None:
    """The slow way, for a link to a mirror image, and for a leap that the word animal can block."""
    after = targets[start + (MIRROR[move.word] if mirrored else move.word)]
    _follow_to_word(move, _mirror(after) if mirrored else after, due, reaching)
    words = move.words & due
    while words:
        word = np.uint64(lowest_lane(words))
        words &= words - 1
        after = _mirror(targets[start + MIRROR[word]]) if mirrored else targets[start + int(word)]
        reaching[word] |= after & move.lanes | move.lane_origins & -(after >> move.lane & 1)


@inline
def _lane_moves(masks: Masks, targets: Ints, start: int, word: int) -> Strip:
    """The lane animal's moves are shifts. The diagonal stands in for capturing the word animal."""
    after = load_strip(targets, start + word)
    after |= load_strip(DIAGONAL, word) & targets[start + CAPTURED]
    reaching = after & 0
    for stride in range(0, len(STRIDES), 2):
        if stride < STEPS or masks.lane_strides > STEPS:
            forth, back = stride * WORDS + word, (stride + 1) * WORDS + word
            reaching |= after >> STRIDES[stride] & load_strip(masks.lane_moves, forth)
            reaching |= after << STRIDES[stride] & load_strip(masks.lane_moves, back)
    return reaching


@inline
def _word_moves(masks: Masks, targets: Ints, start: int, word: int) -> Strip:
    """The word animal's moves are loads from a few words further on, perhaps in another tile."""
    reaching = load_strip(DIAGONAL, 0) & 0
    for stride in range(len(STRIDES)):
        if stride < STEPS or masks.word_strides > STEPS:
            after = load_strip(targets, start + word + STRIDES[stride])
            diagonal = load_strip(_PADDED_DIAGONAL, LONGEST_STRIDE + word + STRIDES[stride])
            after |= words_with_lane(after, CAPTURED) & diagonal
            reaching |= after & load_strip(masks.word_moves, stride * WORDS + word)
    return reaching


@inline
def _mirror(squares: int) -> int:
    """Exchange left and right."""
    mirrored = squares & (_FILE[3] | CAPTURED_BIT)
    for file in range(3):
        distance, left, right = FILES - 1 - 2 * file, _FILE[file], _FILE[FILES - 1 - file]
        mirrored |= (squares & left) << distance | (squares & right) >> distance
    return mirrored
