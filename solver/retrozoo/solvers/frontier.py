"""News: the positions that one task of a solver has settled, in a form that is small to keep.

It is a row of words. For each tile with any news, in ascending order, the row has the tile's
number, then a word whose lanes say which of the tile's words have news, then those words.
"""

from retrozoo.core.types import Ints
from retrozoo.jit.compile import inline
from retrozoo.jit.simd import WORDS, Tile, lowest_lane, store

ENTRY_HEADER = 2  # the words before those of a tile itself
MAX_TILE_ENTRY = ENTRY_HEADER + WORDS  # for one tile


@inline
def append_frontier(frontier: Ints, size: int, tile: int, settled: Tile, words: int) -> int:
    """Add some words of a tile to the first `size` words of news, and give the new size."""
    frontier[size], frontier[size + 1] = tile, words
    first = size = size + ENTRY_HEADER
    store(frontier, first, settled)
    while words:  # close the gaps
        frontier[size] = frontier[first + lowest_lane(words)]
        words &= words - 1
        size += 1
    return size


@inline
def apply_frontier(positions: Ints, frontier: Ints, at: int) -> int:
    """Flip the bits of one tile's news in a set, and say where the next tile's news begins.

    That enters either kind: wins leave `unwon`, and losses join `lost`.
    """
    start, words = frontier[at] * WORDS, frontier[at + 1]
    at += ENTRY_HEADER
    while words:
        positions[start + lowest_lane(words)] ^= frontier[at]
        words &= words - 1
        at += 1
    return at
