"""Following a link backwards: from positions after its moves to those before.

No set holds a position with two animals on a square. So a move onto an occupied square finds
nothing there, and needs no test; a capture is looked up where the victim is on square 63 instead.
"""

from typing import Any

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.games.jungle.arrangements import MIRROR
from retrozoo.games.jungle.links import INNER_MOVES, Graph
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
from retrozoo.retrograde.jit import inline
from retrozoo.retrograde.strips import Strip, load_strip, words_with_lane
from retrozoo.retrograde.tiles import ALL, WORDS, lowest_lane

_FILE = tuple(squares_mask(tuple(range(file, SQUARES, FILES))) for file in range(FILES))
_PADDED_DIAGONAL = np.pad(DIAGONAL, LONGEST_STRIDE)


@inline
def words_before(graph: Graph, tile: int, link: Any, after: int) -> int:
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
def follow(source: Any, after: Strip) -> Strip:
    """The lane animal stays where it is, unless it captures or is captured."""
    return after & source.lanes | words_with_lane(after, source.lane) & source.lane_origins


@inline
def follow_to_word(move: Any, after: int, due: int, reaching: Ints) -> None:
    """The word animal captures or is captured, so a few words all lead to the one given."""
    origins = move.word_origins & due
    while origins:
        origin = lowest_lane(origins)
        origins &= origins - 1
        reaching[origin] |= after & move.lanes & ~BETWEEN[origin, move.word]


@inline
def follow_word_by_word(
    move: Any, targets: Ints, start: int, mirrored: int, due: int, reaching: Ints
) -> None:
    """The slow way, for a link to a mirror image, and for a leap that the word animal can block."""
    after = targets[start + (MIRROR[move.word] if mirrored else move.word)]
    follow_to_word(move, _mirror(after) if mirrored else after, due, reaching)
    words = move.words & due
    while words:
        word = np.uint64(lowest_lane(words))
        words &= words - 1
        after = _mirror(targets[start + MIRROR[word]]) if mirrored else targets[start + int(word)]
        reaching[word] |= after & move.lanes | move.lane_origins & -(after >> move.lane & 1)


@inline
def follow_lane_animal(masks: Masks, targets: Ints, start: int, word: int) -> Strip:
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
def follow_word_animal(masks: Masks, targets: Ints, start: int, word: int) -> Strip:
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
