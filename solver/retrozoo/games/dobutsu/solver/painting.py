"""From what the plies have left in the planes and the journal, to the codes of a span."""

from collections.abc import Iterator

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.value_code import DRAWN, NO_POSITION, code_of
from retrozoo.games.dobutsu.layout import LANES
from retrozoo.games.dobutsu.solver.cells import Span
from retrozoo.games.dobutsu.solver.graph import Graph
from retrozoo.games.dobutsu.solver.planes import Planes
from retrozoo.games.dobutsu.solver.spellings import smallest_lanes
from retrozoo.retrograde.jit import kernel
from retrozoo.retrograde.journal import Journal
from retrozoo.retrograde.news import HEADING
from retrozoo.retrograde.tiles import WORDS, count_word, lowest_lane, paint_lanes

_TILES_AT_ONCE = 32  # their codes stay in the cache while one ply after another is painted


def paint(
    graph: Graph, span: Span, planes: Planes | None, journal: Journal, reachable: Ints, counts: Ints
) -> Bytes:
    """Begin with draws, paint each ply over them, and blank the larger spellings.

    `counts` has a place for each ply, and gets the number of `reachable` positions that it settled.
    """
    reachable = np.append(reachable, 0)  # with a last word, on which the copies are painted
    placements = graph.cells.placements[span.cells].ravel() - span.placements.start
    placements = np.minimum(placements, reachable.size - 1)
    codes, ply = np.empty(reachable.size * LANES, np.uint8), planes.plies if planes else 0
    if planes:
        counts[:ply] = planes.paint(span, placements, reachable, codes)
    else:
        codes.fill(DRAWN)
    for pile in _piles(journal, span, range(ply, counts.size), codes.size // 3):
        bounds = np.cumsum([0, *map(len, pile)])
        cursors, news = bounds[:-1].copy(), np.concatenate(pile)
        _paint_news(news, cursors, bounds[1:], ply, placements, reachable, codes, counts)
        ply += len(pile)
    _blank(smallest_lanes(graph, span), codes)
    return codes[:-LANES]


def _piles(journal: Journal, span: Span, plies: range, enough: int) -> Iterator[list[Ints]]:
    """The news of each ply, gathered until it has `enough` bytes."""
    pile, size = [], 0
    for ply in plies:
        pile.append(news := journal.recall((ply, span.number)))
        size += news.nbytes
        if size >= enough or ply == plies[-1]:
            yield pile
            pile, size = [], 0


@kernel
def _paint_news(
    news: Ints,
    cursors: Ints,
    ends: Ints,
    first_ply: int,
    placements: Ints,
    reachable: Ints,
    codes: Bytes,
    counts: Ints,
) -> None:
    """Paint the news of several plies, each of which lies between its cursor and its end."""
    for start in range(0, placements.size, _TILES_AT_ONCE * WORDS):
        for number, at in enumerate(cursors):
            code, counted = code_of(first_ply + number), 0
            while at < ends[number] and news[at] * WORDS < start + _TILES_AT_ONCE * WORDS:
                first, words = news[at] * WORDS, news[at + 1]
                at += HEADING
                while words:
                    placement = np.uint64(placements[np.uint64(first + lowest_lane(words))])
                    lanes = news[np.uint64(at)]
                    paint_lanes(codes, placement * np.uint64(LANES), lanes, code)
                    counted += count_word(lanes & reachable[placement])
                    words &= words - 1
                    at += 1
            cursors[number] = at
            counts[first_ply + number] += counted


@kernel
def _blank(smallest: Ints, codes: Bytes) -> None:
    for placement, lanes in enumerate(smallest):
        if ~lanes:
            paint_lanes(codes, placement * LANES, ~lanes, NO_POSITION)
