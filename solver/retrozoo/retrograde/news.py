"""News: the positions that one task of a solver has settled, in a form that is small to keep.

It is a row of words. For each tile with any news, in ascending order, the row has the tile's
number, then a word whose lanes say which of the tile's words have news, then those words.
"""

from retrozoo.core.arrays import Ints
from retrozoo.retrograde.jit import inline
from retrozoo.retrograde.tiles import WORDS, Tile, lowest_lane, store

HEADING = 2  # the words before those of a tile itself
MOST_NEWS = HEADING + WORDS  # for one tile


@inline
def append_news(news: Ints, size: int, tile: int, settled: Tile, words: int) -> int:
    """Add some words of a tile to the first `size` words of news, and give the new size."""
    news[size], news[size + 1] = tile, words
    first = size = size + HEADING
    store(news, first, settled)
    while words:  # close the gaps
        news[size] = news[first + lowest_lane(words)]
        words &= words - 1
        size += 1
    return size


@inline
def flip_news(positions: Ints, news: Ints, at: int) -> int:
    """Flip the bits of one tile's news in a set, and say where the next tile's news begins.

    That enters either kind: wins leave `unwon`, and losses join `lost`.
    """
    start, words = news[at] * WORDS, news[at + 1]
    at += HEADING
    while words:
        positions[start + lowest_lane(words)] ^= news[at]
        words &= words - 1
        at += 1
    return at
