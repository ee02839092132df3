"""The moves that lead from one tile to another.

Following a link backwards: from positions after its moves to those before.

No set holds a position with two animals on a square. So a move onto an occupied square finds
nothing there, and needs no test; a capture is looked up where the victim is on square 63 instead.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.types import Flags, Ints
from retrozoo.games.jungle.rules import CAPTURED, DENS, DIRECTIONS, FILES, SQUARES
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import ALL, WORDS, Strip, load_strip, lowest_lane, words_with_lane
from retrozoo.solvers.jungle.layout import (
    BETWEEN,
    BIT,
    CAPTURED_BIT,
    DIAGONAL,
    LONGEST_STRIDE,
    MIRROR,
    NO_TILE,
    STEPS,
    STRIDES,
    Masks,
    Tiles,
    find_tiles,
    moved,
    outer_squares,
    square_of,
    squares_mask,
)

# A link leads to a tile, its `home` as in Tiles.homes, by one of Graph.moves or by INNER_MOVES.
LINK = np.dtype([("home", np.int32), ("move", np.uint32)], align=True)
INNER_MOVES = 0  # all those of the inner animals that leave the outer ones alone

# Any other link is one move of an outer animal, or one inner animal's captures of an outer one.
# This says where the inner animals are afterwards.
MOVE = np.dtype(
    [
        ("words", np.int64),  # the squares on which the word animal stays
        ("lanes", np.int64),  # those on which the lane animal does, if the word animal does too
        ("word_origins", np.int64),  # from these the word animal goes to the square `word`
        ("lane_origins", np.int64),
        ("word", np.int8),  # where it captures, or 63 if it is captured
        ("lane", np.int8),
        ("is_blocked", np.bool_),  # whether the word animal can be in the way of a leap
    ],
    align=True,
)
# An outer animal on a square has a move for each stride, and then these two.
_LANE_CAPTURES, _WORD_CAPTURES, _MOVES_A_SQUARE = range(len(STRIDES), len(STRIDES) + 3)


class Graph(NamedTuple):
    """One material's moves. A tile's links and parents each run up to those of the next tile."""

    masks: Masks
    tiles: Tiles
    moves: NDArray[Any]
    first_links: NDArray[np.int32]  # [tile]
    links: NDArray[Any]
    first_parents: NDArray[np.int32]  # [tile]
    parents: NDArray[np.int32]  # the tiles with a link to it
    cramped: Flags  # [tile]: whether a position in it might have no quiet move


def find_graph(masks: Masks) -> Graph:
    tiles = find_tiles(masks)
    total, outer = tiles.turns.size, masks.sides.size - 2
    first_links, first_parents = np.zeros((2, total + 1), np.int32)
    links = np.empty(total * most_links(outer), LINK)  # what stays unused costs no memory
    cramped = np.ones(total, np.bool_)
    links = links[: _link_tiles(masks, tiles, first_links, links, cramped)]
    _describe_moves(masks, moves := np.zeros(_move_number(outer, 0, 0), MOVE))
    parents = np.empty(links.size, np.int32)
    graph = Graph(masks, tiles, moves, first_links, links, first_parents, parents, cramped)
    _list_parents(graph)
    return graph


def most_links(outer: int) -> int:
    """Of one tile."""
    return 1 + len(DIRECTIONS) * outer


@kernel
def _link_tiles(masks: Masks, tiles: Tiles, first_links: Ints, links: Any, cramped: Flags) -> int:
    """List the links of every tile in which the game goes on, and say how many there are."""
    outer, count = masks.sides.size - 2, 0
    for tile in range(tiles.turns.size):
        turn, before = tiles.turns[tile], int(tiles.arrangements[tile])
        homes = tiles.homes[1 - turn]
        if not outer_squares(masks, before) & BIT[DENS[turn]]:
            if masks.sides[outer] == turn or masks.sides[outer + 1] == turn:
                count = _add(links, count, homes[before], INNER_MOVES)
            for animal in range(outer):
                if masks.sides[animal] == turn:
                    count, quiet = _add_moves(masks, homes, before, animal, links, count)
                    cramped[tile] &= quiet <= 2  # each inner animal can be in the way of one
                else:
                    count = _add_captures(masks, homes, before, animal, links, count)
        first_links[tile + 1] = count
    return count


@inline
def _add_moves(
    masks: Masks, homes: Ints, before: int, animal: int, links: Any, count: int
) -> tuple[int, int]:
    """Add a link for each move of an outer animal. Also say how many go where no other one is."""
    origin, quiet = square_of(masks, before, animal), 0
    for stride in range(len(STRIDES)):
        square = origin + STRIDES[stride]
        if 0 <= square < CAPTURED and masks.targets[animal, origin] & BIT[square]:
            after = moved(masks, before, animal, square)
            quiet += homes[after] != NO_TILE
            for victim in range(masks.sides.size - 2):
                can_take = masks.attackers[animal, victim, square] & BIT[origin]
                if can_take and square_of(masks, before, victim) == square:
                    after = moved(masks, after, victim, CAPTURED)
            count = _add(links, count, homes[after], _move_number(animal, origin, stride))
    return count, quiet


@inline
def _add_captures(
    masks: Masks, homes: Ints, before: int, victim: int, links: Any, count: int
) -> int:
    """Add a link for each inner animal that could capture an outer one."""
    square = square_of(masks, before, victim)
    for kind, inner in ((_LANE_CAPTURES, -1), (_WORD_CAPTURES, -2)):
        if masks.attackers[inner, victim, square]:
            home = homes[moved(masks, before, victim, CAPTURED)]
            count = _add(links, count, home, _move_number(victim, square, kind))
    return count


@inline
def _add(links: Any, at: int, home: int, move: int) -> int:
    if home == NO_TILE:  # another animal is in the way
        return at
    links[at].home, links[at].move = home, move
    return at + 1


@inline
def _move_number(animal: int, square: int, kind: int) -> int:
    return INNER_MOVES + 1 + (animal * WORDS + square) * _MOVES_A_SQUARE + kind


@kernel
def _describe_moves(masks: Masks, moves: Any) -> None:
    """Fill in the MOVE of every number: an outer animal's steps and leaps, and its capture."""
    for animal in range(masks.sides.size - 2):
        for origin in range(CAPTURED):
            for stride in range(len(STRIDES)):
                square = origin + STRIDES[stride]
                if 0 <= square < CAPTURED:
                    move = moves[_move_number(animal, origin, stride)]
                    _describe_outer_move(masks, animal, origin, square, move)
            move = moves[_move_number(animal, origin, _LANE_CAPTURES)]
            move.words, move.lane = ALL, origin
            move.lane_origins = masks.attackers[-1, animal, origin]
            move = moves[_move_number(animal, origin, _WORD_CAPTURES)]
            move.lanes, move.word = ALL, origin
            move.word_origins = masks.attackers[-2, animal, origin]


@inline
def _describe_outer_move(masks: Masks, animal: int, origin: int, square: int, move: Any) -> None:
    """It captures an inner animal on its target if it can, and leaps over none."""
    crossed = BETWEEN[origin, square]
    move.words = move.lanes = ~crossed
    move.word = move.lane = CAPTURED
    move.word_origins = BIT[square] if masks.attackers[animal, -2, square] & BIT[origin] else 0
    move.lane_origins = BIT[square] if masks.attackers[animal, -1, square] & BIT[origin] else 0
    move.is_blocked = crossed & masks.room[0, -2] != 0


@kernel
def _list_parents(graph: Graph) -> None:
    """Turn the links round, by a counting sort."""
    ends, total = graph.first_parents, graph.tiles.turns.size
    for link in graph.links:
        ends[link.home >> 1] += 1
    for tile in range(total):
        ends[tile + 1] += ends[tile]
    for tile in range(total):
        for link in graph.links[graph.first_links[tile] : graph.first_links[tile + 1]]:
            ends[link.home >> 1] -= 1
            graph.parents[ends[link.home >> 1]] = tile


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
