"""The encoding of a frontier: the positions that one task has settled in one ply.

Frontiers are sparse, so only their nonzero words are kept. A bitset is divided into *tiles* of 64
words, and a frontier is an array of int64 with one *entry* for each tile that has any, in ascending
order:

    tile number | mask of the tile's nonzero words | those words, lowest first

A frontier is both what updates a bitset and what the checkpoint log stores.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from retrozoo.core.types import Ints
from retrozoo.jit.compile import inline
from retrozoo.jit.simd import WORDS, Tile, lsb, store_tile

ENTRY_HEADER = 2  # words: the tile number and the mask
MAX_ENTRY_WORDS = ENTRY_HEADER + WORDS


class Frontiers(NamedTuple):
    """Several frontiers of the same tiles, end to end, to be read side by side."""

    entries: Ints
    cursors: Ints  # [frontier]: the offset of its next unread entry
    ends: Ints  # [frontier]: the offset after its last entry


def join_frontiers(frontiers: Sequence[Ints]) -> Frontiers:
    bounds = np.cumsum([0, *map(len, frontiers)])
    return Frontiers(np.concatenate(frontiers), bounds[:-1].copy(), bounds[1:])


@inline
def append_entry(frontier: Ints, size: int, tile: int, settled: Tile, words: int) -> int:
    """Append a tile's `words` to a frontier that has `size` words, and return the new size."""
    frontier[size], frontier[size + 1] = tile, words
    first = size = size + ENTRY_HEADER
    store_tile(frontier, first, settled)
    while words:  # close the gaps
        frontier[size] = frontier[first + lsb(words)]
        words &= words - 1
        size += 1
    return size


@inline
def decode_entry(
    frontier: Ints, at: int, visit: Callable[[Any, int, int], int], context: Any
) -> tuple[int, int]:
    """Call `visit(context, word's offset in the bitset, its lanes)` for each word of an entry.

    Return the offset of the next entry, and the sum of what `visit` returned. `visit` must be an
    `inline` function, so the call costs nothing.
    """
    first, words, total = frontier[at] * WORDS, frontier[at + 1], 0
    at += ENTRY_HEADER
    while words:
        total += visit(context, first + lsb(words), frontier[np.uint64(at)])
        words &= words - 1
        at += 1
    return at, total


@inline
def toggle_lanes(bitset: Ints, word: int, lanes: int) -> int:
    """The `visit` that updates either bitset: wins leave `not_won`, and losses join `lost`."""
    bitset[np.uint64(word)] ^= lanes
    return 0
