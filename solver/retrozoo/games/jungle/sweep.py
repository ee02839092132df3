"""One step of the Jungle solver, a tile at a time. `masks`, `links` and `sets` explain the terms.

The step for wins looks for positions with a move into `lost`, and the step for losses for those
with no move into `unwon`. Either way that set is called the *targets*.

No set holds a position with two animals on a square. So a move onto an occupied square finds
nothing there, and needs no test; a capture is looked up where the victim is on square 63 instead.
"""

from typing import Any, NamedTuple

from retrozoo.core.arrays import Ints
from retrozoo.games.jungle.links import (
    INNER_MOVES,
    LANE_CAPTURES,
    MIRROR,
    OUTER_MOVE,
    Graph,
    links_of,
)
from retrozoo.games.jungle.masks import (
    BETWEEN,
    BIT,
    CAPTURED_BIT,
    DIAGONAL,
    STRIDES,
    Masks,
    squares_mask,
)
from retrozoo.games.jungle.rules import CAPTURED, FILES, SQUARES
from retrozoo.games.jungle.sets import LOSSES, WINS, Sets
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.news import append_news
from retrozoo.retrograde.tiles import (
    ALL,
    WORDS,
    Tile,
    filled,
    lanes_as_words,
    load,
    load_words,
    lowest_lane,
    occupied_words,
    prefetch_words,
    store,
    word_shuffle,
    words_with_lane,
)

_FILE = tuple(squares_mask(tuple(range(file, SQUARES, FILES))) for file in range(FILES))
_AHEAD = 2  # visits
_mirror_words = word_shuffle(MIRROR.tolist())

# The workspace: single words that have a move, and a tile with room to read beside it.
_SINGLES, _COPY = 0, 2 * WORDS
WORKSPACE = 4 * WORDS


class Search(NamedTuple):
    """What a step looks for."""

    step: int  # WINS or LOSSES
    everywhere: bool  # or else only where the other step's last news can matter
    squares: int  # on which an inner animal may be; without square 63, endings stay as they are


@kernel
def find_news(
    graph: Graph, sets: Sets, search: Search, span: tuple[int, int], work: Ints, news: Ints
) -> int:
    """Write down what a step settles in a span of tiles, and say how many words that took.

    It first lists the visits to make, two words each after the workspace: a tile, and its words
    that are *due* for a look. Then the memory of later visits is fetched during earlier ones.
    """
    visits, count, size = work[WORKSPACE:], 0, 0
    for tile in range(*span):
        if sets.awake[search.step, tile] or search.everywhere:
            visits[count], visits[count + 1] = tile, _due_words(graph, sets, search, tile)
            count += 2 * (visits[count + 1] != 0)

    for visit in range(0, count, 2):
        later = visit + 2 * _AHEAD
        if later < count:
            _fetch(graph, sets, search, visits[later], visits[later + 1])
        tile, due = visits[visit], visits[visit + 1]
        can_reach = _can_reach(graph, sets, search, tile, due, work)
        # A lost position has no move to a lost one, so wins can do without reading `lost`.
        candidates = load_words(sets.unwon, tile * WORDS, due) & search.squares
        if search.step == WINS:
            settled = candidates & can_reach
        else:
            candidates &= ~load_words(sets.lost, tile * WORDS, due)
            settled = candidates & ~can_reach
        sets.open_words[tile] &= ~due | occupied_words(candidates ^ settled)
        words = occupied_words(settled) & due
        if words:
            size = append_news(news, size, tile, settled, words)
    return size


@inline
def _due_words(graph: Graph, sets: Sets, search: Search, tile: int) -> int:
    """The open words of a tile that may have a move into the other step's last news."""
    wanted = sets.open_words[tile] & search.squares
    if search.everywhere or not wanted:
        return int(wanted)
    masks, due = graph.masks, 0
    for link in graph.links[links_of(graph, tile)]:
        after = sets.changed_words[1 - search.step, link.home >> 1]
        if after:
            after = _mirror_lanes(after) if link.home & 1 else after
            due |= _words_before(masks, graph.tiles.turns[tile], link, after)
    return int(wanted & due)


@inline
def _words_before(masks: Masks, turn: int, link: Any, after: int) -> int:
    """The word animal's squares before a link's moves, given those after. It may give too many."""
    captured = ALL if after & CAPTURED_BIT else 0
    if link.kind == OUTER_MOVE:
        return int(after | captured & BIT[link.square])
    if link.kind == LANE_CAPTURES:
        return after
    if link.kind == INNER_MOVES:
        before = 0
        if masks.sides[-1] == turn:
            before = after if masks.sides[-2] == turn else after | captured
        if masks.sides[-2] == turn:
            for stride in range(0, masks.word_strides, 2):
                before |= (after & ~CAPTURED_BIT) >> STRIDES[stride] | after << STRIDES[stride]
        return before
    return int(masks.attackers[-2, link.animal, link.square]) if after & BIT[link.square] else 0


@inline
def _needs(sets: Sets, search: Search, link: Any) -> bool:
    """A new win needs a new loss to move to, but a loss needs all moves looked at."""
    new_losses = sets.changed_words[LOSSES, link.home >> 1] != 0
    return bool((search.step == LOSSES) | search.everywhere | new_losses)


@inline
def _fetch(graph: Graph, sets: Sets, search: Search, tile: int, due: int) -> None:
    """Start fetching what a visit will read."""
    targets = sets.lost if search.step == WINS else sets.unwon
    for link in graph.links[links_of(graph, tile)]:
        if _needs(sets, search, link):
            words = ALL if link.kind == INNER_MOVES else due
            prefetch_words(targets, (link.home >> 1) * WORDS, words)
    prefetch_words(sets.unwon, tile * WORDS, due)
    if search.step == LOSSES:
        prefetch_words(sets.lost, tile * WORDS, due)


@inline
def _can_reach(graph: Graph, sets: Sets, search: Search, tile: int, due: int, work: Ints) -> Tile:
    """The positions of a tile with a move into the targets. Only the words that are due count."""
    masks, turn = graph.masks, graph.tiles.turns[tile]
    can_reach = filled(0)
    store(work, _SINGLES, 0)
    for link in graph.links[links_of(graph, tile)]:
        if not _needs(sets, search, link):
            continue
        targets, start = sets.lost if search.step == WINS else sets.unwon, (link.home >> 1) * WORDS
        if link.home & 1:
            store(work, _COPY, _mirror_lanes(_mirror_words(load(targets, start))))
            targets, start = work, _COPY
        if link.kind == OUTER_MOVE:
            can_reach |= _outer_move(masks, link, targets, start, due, work)
        elif link.kind == INNER_MOVES:
            if masks.sides[-1] == turn:
                can_reach |= _lane_moves(masks, targets, start)
            if masks.sides[-2] == turn:
                can_reach |= _word_moves(masks, targets, start, work)
        elif link.kind == LANE_CAPTURES:
            origins = masks.attackers[-1, link.animal, link.square]
            can_reach |= words_with_lane(load_words(targets, start, due), link.square) & origins
        else:
            _word_captures(masks, link, targets[start + link.square], work)
    return can_reach | load(work, _SINGLES)


@inline
def _lane_moves(masks: Masks, targets: Ints, start: int) -> Tile:
    """The lane animal's moves are shifts. The diagonal stands in for capturing the word animal."""
    after = load(targets, start) | lanes_as_words(targets[start + CAPTURED]) & load(DIAGONAL, 0)
    can_reach = filled(0)
    for stride in range(0, masks.lane_strides, 2):
        can_reach |= after >> STRIDES[stride] & load(masks.lane_moves, stride * WORDS)
        can_reach |= after << STRIDES[stride] & load(masks.lane_moves, (stride + 1) * WORDS)
    return can_reach


@inline
def _word_moves(masks: Masks, targets: Ints, start: int, work: Ints) -> Tile:
    """The word animal's moves are loads from a few words further on."""
    after = load(targets, start)
    store(work, _COPY, after | words_with_lane(after, CAPTURED) & load(DIAGONAL, 0))
    can_reach = filled(0)
    for stride in range(masks.word_strides):
        can_reach |= load(work, _COPY + STRIDES[stride]) & load(masks.word_moves, stride * WORDS)
    return can_reach


@inline
def _outer_move(masks: Masks, link: Any, targets: Ints, start: int, due: int, work: Ints) -> Tile:
    """An outer animal's move leaves the inner ones where they are, unless it captures one.

    Its leap is blocked where either of them, which must be a rat, is on a square that it crosses.
    """
    after, crossed = load_words(targets, start, due), BETWEEN[link.origin, link.square]
    if masks.attackers[link.animal, -1, link.square] & BIT[link.origin]:
        after |= after >> CAPTURED << link.square
    if masks.attackers[link.animal, -2, link.square] & BIT[link.origin] and due & BIT[link.square]:
        work[_SINGLES + link.square] |= targets[start + CAPTURED] & ~crossed
    return after & ~(lanes_as_words(crossed) | crossed) if crossed else after


@inline
def _word_captures(masks: Masks, link: Any, after: int, work: Ints) -> None:
    """The word animal captures from a few squares, so only their words have the move."""
    origins = masks.attackers[-2, link.animal, link.square]
    while origins:
        origin = lowest_lane(origins)
        origins &= origins - 1
        work[_SINGLES + origin] |= after & ~BETWEEN[origin, link.square]


@inline
def _mirror_lanes(squares: Tile) -> Tile:
    """Exchange left and right in a word, or in each word of a tile."""
    mirrored = squares & (_FILE[3] | CAPTURED_BIT)
    for file in range(3):
        distance, left, right = FILES - 1 - 2 * file, _FILE[file], _FILE[FILES - 1 - file]
        mirrored |= (squares & left) << distance | (squares & right) >> distance
    return mirrored
