"""What the Jungle solver knows so far, one bit a position, and how news is entered there."""

from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.games.jungle.arrangements import SQUARE_BITS, Tiles, outer_squares
from retrozoo.games.jungle.links import Graph
from retrozoo.games.jungle.masks import BIT, CAPTURED_BIT, DIAGONAL
from retrozoo.games.jungle.rules import CAPTURED, DENS
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.news import flip_news
from retrozoo.retrograde.tiles import WORDS, lanes_as_words, load, occupied_words, store, zeroed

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
def enter_news(graph: Graph, sets: Sets, step: int, news: Ints) -> None:
    at = 0
    while at < news.size:
        at = enter_tile(graph, sets, step, news, at)


@inline
def enter_tile(graph: Graph, sets: Sets, step: int, news: Ints, at: int) -> int:
    """Enter one tile's news, wake its parents for the other step, and say where the next begins."""
    tile, awake = news[at], sets.awake[1 - step]
    sets.changed_words[step, tile] = news[at + 1]
    for number in range(graph.first_parents[tile], graph.first_parents[tile + 1]):
        awake[np.uint64(graph.parents[np.uint64(number)])] = 1
    return flip_news(sets.unwon if step == WINS else sets.lost, news, at)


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
