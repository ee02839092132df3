"""The Jungle move graph between tiles, and how moves are unmade in many positions at once.

An *edge* leads from a tile to one of the other side's tiles. The inner animals' moves that leave
the outer ones alone all share one edge. Any other edge is one move of an outer animal, or one inner
animal's captures of an outer one. To *follow* an edge is to find the positions in its source tile
with a move into a given bitset. Where to look depends on who moves:

    the lane animal   the same word of the target tile, shifted by the move's stride
    the word animal   the same lane of the target tile, a stride of words further on
    an outer animal   the same word and lane of the target tile

For example, a step forward adds 7 to the square. If the opponent has lost with the lane animal on
d8, lane 52, then shifting that word right by 7 gives lane 45, d7. A mask then keeps the squares
from which the step is legal: it encodes the board's border, the rivers, the dens and who may
capture whom.

No bitset holds a position with two animals on one square. So a move onto an occupied square finds
nothing, and needs no test. A capture is looked up where the victim is on square 63.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.types import Flags, Ints
from retrozoo.games.jungle.rules import CAPTURED, DENS, DIRECTIONS, FILES, SQUARES
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import ALL, WORDS, Strip, load_strip, lsb, words_with_lane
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
    build_tiles,
    outer_squares,
    square_of,
    squares_mask,
    with_square,
)

# An edge has its target as in Tiles.refs, and an index into Graph.moves or else INNER_MOVES.
EDGE = np.dtype([("ref", np.int32), ("move", np.uint32)], align=True)
INNER_MOVES = 0

# What an edge other than INNER_MOVES does to the inner animals.
MOVE = np.dtype(
    [
        ("words", np.int64),  # the word animal's squares that allow the move, and stay the same
        ("lanes", np.int64),  # likewise for the lane animal
        ("word_origins", np.int64),  # from these squares the word animal ends up on `word`
        ("lane_origins", np.int64),
        ("word", np.int8),  # the square where it captures, or 63 if it is captured
        ("lane", np.int8),
        ("may_be_blocked", np.bool_),  # whether the word animal can be in the way of a leap
    ],
    align=True,
)
# An outer animal on a square has a move for each stride, and then these two.
_LANE_CAPTURES, _WORD_CAPTURES, _MOVES_PER_SQUARE = range(len(STRIDES), len(STRIDES) + 3)


class Graph(NamedTuple):
    """One material's moves. Tile t has the edges from `first_edges[t]` to `first_edges[t + 1]`."""

    masks: Masks
    tiles: Tiles
    moves: NDArray[Any]
    first_edges: NDArray[np.int32]  # [tile]
    edges: NDArray[Any]
    first_predecessors: NDArray[np.int32]  # [tile]
    predecessors: NDArray[np.int32]  # the tiles with an edge into each tile, indexed likewise
    may_be_stuck: Flags  # [tile]: whether a position in it might have no quiet move


def build_graph(masks: Masks) -> Graph:
    tiles = build_tiles(masks)
    total, outer = tiles.turns.size, masks.sides.size - 2
    first_edges, first_predecessors = np.zeros((2, total + 1), np.int32)
    edges = np.empty(total * max_edges(outer), EDGE)  # untouched pages cost no memory
    may_be_stuck = np.ones(total, np.bool_)
    edges = edges[: _build_edges(masks, tiles, first_edges, edges, may_be_stuck)]
    _describe_moves(masks, moves := np.zeros(_move_number(outer, 0, 0), MOVE))
    predecessors = np.empty(edges.size, np.int32)
    graph = Graph(
        masks, tiles, moves, first_edges, edges, first_predecessors, predecessors, may_be_stuck
    )
    _build_predecessors(graph)
    return graph


def max_edges(outer: int) -> int:
    """Return the most edges that one tile can have."""
    return 1 + len(DIRECTIONS) * outer


@kernel
def _build_edges(
    masks: Masks, tiles: Tiles, first_edges: Ints, edges: Any, may_be_stuck: Flags
) -> int:
    """List the edges of every tile in which the game goes on, and return their number."""
    outer, count = masks.sides.size - 2, 0
    for tile in range(tiles.turns.size):
        turn, before = tiles.turns[tile], int(tiles.arrangements[tile])
        refs = tiles.refs[1 - turn]
        if not outer_squares(masks, before) & BIT[DENS[turn]]:
            if masks.sides[outer] == turn or masks.sides[outer + 1] == turn:
                count = _add_edge(edges, count, refs[before], INNER_MOVES)
            for animal in range(outer):
                if masks.sides[animal] == turn:
                    count, quiet = _add_moves(masks, refs, before, animal, edges, count)
                    may_be_stuck[tile] &= quiet <= 2  # two inner animals block at most two moves
                else:
                    count = _add_captures(masks, refs, before, animal, edges, count)
        first_edges[tile + 1] = count
    return count


@inline
def _add_moves(
    masks: Masks, refs: Ints, before: int, animal: int, edges: Any, count: int
) -> tuple[int, int]:
    """Add an edge for each move of an outer animal. Return the edge count and its quiet moves."""
    origin, quiet = square_of(masks, before, animal), 0
    for stride in range(len(STRIDES)):
        square = origin + STRIDES[stride]
        if 0 <= square < CAPTURED and masks.targets[animal, origin] & BIT[square]:
            after = with_square(masks, before, animal, square)
            quiet += refs[after] != NO_TILE
            for victim in range(masks.sides.size - 2):
                can_take = masks.attackers[animal, victim, square] & BIT[origin]
                if can_take and square_of(masks, before, victim) == square:
                    after = with_square(masks, after, victim, CAPTURED)
            count = _add_edge(edges, count, refs[after], _move_number(animal, origin, stride))
    return count, quiet


@inline
def _add_captures(
    masks: Masks, refs: Ints, before: int, victim: int, edges: Any, count: int
) -> int:
    """Add an edge for each inner animal that could capture an outer one. Return the edge count."""
    square = square_of(masks, before, victim)
    for kind, inner in ((_LANE_CAPTURES, -1), (_WORD_CAPTURES, -2)):
        if masks.attackers[inner, victim, square]:
            ref = refs[with_square(masks, before, victim, CAPTURED)]
            count = _add_edge(edges, count, ref, _move_number(victim, square, kind))
    return count


@inline
def _add_edge(edges: Any, at: int, ref: int, move: int) -> int:
    if ref == NO_TILE:  # another animal is in the way
        return at
    edges[at].ref, edges[at].move = ref, move
    return at + 1


@inline
def _move_number(animal: int, square: int, kind: int) -> int:
    return INNER_MOVES + 1 + (animal * WORDS + square) * _MOVES_PER_SQUARE + kind


@kernel
def _describe_moves(masks: Masks, moves: Any) -> None:
    """Fill in every MOVE: each outer animal's steps and leaps, and the captures of it."""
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
    """The move captures an inner animal on its target if it may, and cannot leap over one."""
    crossed = BETWEEN[origin, square]
    move.words = move.lanes = ~crossed
    move.word = move.lane = CAPTURED
    move.word_origins = BIT[square] if masks.attackers[animal, -2, square] & BIT[origin] else 0
    move.lane_origins = BIT[square] if masks.attackers[animal, -1, square] & BIT[origin] else 0
    move.may_be_blocked = (crossed & masks.legal[0, -2]) != 0


@kernel
def _build_predecessors(graph: Graph) -> None:
    """Reverse the edges by a counting sort."""
    ends, total = graph.first_predecessors, graph.tiles.turns.size
    for edge in graph.edges:
        ends[edge.ref >> 1] += 1
    for tile in range(total):
        ends[tile + 1] += ends[tile]
    for tile in range(total):
        for edge in graph.edges[graph.first_edges[tile] : graph.first_edges[tile + 1]]:
            ends[edge.ref >> 1] -= 1
            graph.predecessors[ends[edge.ref >> 1]] = tile


_FILE = tuple(squares_mask(tuple(range(file, SQUARES, FILES))) for file in range(FILES))
_PADDED_DIAGONAL = np.pad(DIAGONAL, LONGEST_STRIDE)


@inline
def words_before(graph: Graph, tile: int, edge: Any, after: int) -> int:
    """Map a mask of an edge's target words to a superset of the source words that lead there."""
    if edge.move != INNER_MOVES:
        move, after = graph.moves[edge.move], mirror_squares(after) if edge.ref & 1 else after
        return int(after & move.words | move.word_origins & -(after >> move.word & 1))
    masks, turn, before = graph.masks, graph.tiles.turns[tile], 0
    if masks.sides[-1] == turn:
        before = ALL if masks.sides[-2] != turn and after & CAPTURED_BIT else after
    if masks.sides[-2] == turn:
        for stride in range(0, masks.word_strides, 2):
            before |= (after & ~CAPTURED_BIT) >> STRIDES[stride] | after << STRIDES[stride]
    return before


@inline
def follow_strip(edge: Any, after: Strip) -> Strip:
    """Follow a strip edge. The lane animal stays where it is, unless it captures or is captured."""
    return after & edge.lanes | words_with_lane(after, edge.lane) & edge.lane_origins


@inline
def follow_to_word(move: Any, after: int, dirty: int, can_reach: Ints) -> None:
    """Follow the moves in which the word animal captures or is captured: all lead to `after`."""
    origins = move.word_origins & dirty
    while origins:
        origin = lsb(origins)
        origins &= origins - 1
        can_reach[origin] |= after & move.lanes & ~BETWEEN[origin, move.word]


@inline
def follow_word_by_word(
    move: Any, targets: Ints, start: int, mirrored: int, dirty: int, can_reach: Ints
) -> None:
    """Follow an edge that strips cannot: to a mirrored tile, or a leap that may be blocked."""
    after = targets[start + (MIRROR[move.word] if mirrored else move.word)]
    follow_to_word(move, mirror_squares(after) if mirrored else after, dirty, can_reach)
    words = move.words & dirty
    while words:
        word = np.uint64(lsb(words))
        words &= words - 1
        after = (
            mirror_squares(targets[start + MIRROR[word]])
            if mirrored
            else targets[start + int(word)]
        )
        can_reach[word] |= after & move.lanes | move.lane_origins & -(after >> move.lane & 1)


@inline
def follow_lane_animal(masks: Masks, targets: Ints, start: int, word: int) -> Strip:
    """Return the positions of one strip in which the lane animal has a move into `targets`.

    Its captures of the word animal lead to word 63, so that word is first copied onto the diagonal.
    """
    after = load_strip(targets, start + word)
    after |= load_strip(DIAGONAL, word) & targets[start + CAPTURED]
    can_reach = after & 0
    for stride in range(0, len(STRIDES), 2):
        if stride < STEPS or masks.lane_strides > STEPS:
            forth, back = stride * WORDS + word, (stride + 1) * WORDS + word
            can_reach |= after >> STRIDES[stride] & load_strip(masks.lane_moves, forth)
            can_reach |= after << STRIDES[stride] & load_strip(masks.lane_moves, back)
    return can_reach


@inline
def follow_word_animal(masks: Masks, targets: Ints, start: int, word: int) -> Strip:
    """Return the positions of one strip in which the word animal has a move into `targets`.

    A load may run over into a neighbouring tile, and `word_moves` masks that out.
    """
    can_reach = load_strip(DIAGONAL, 0) & 0
    for stride in range(len(STRIDES)):
        if stride < STEPS or masks.word_strides > STEPS:
            after = load_strip(targets, start + word + STRIDES[stride])
            diagonal = load_strip(_PADDED_DIAGONAL, LONGEST_STRIDE + word + STRIDES[stride])
            after |= words_with_lane(after, CAPTURED) & diagonal
            can_reach |= after & load_strip(masks.word_moves, stride * WORDS + word)
    return can_reach


@inline
def mirror_squares(squares: int) -> int:
    """Reflect a set of squares left to right."""
    mirrored = squares & (_FILE[3] | CAPTURED_BIT)
    for file in range(3):
        distance, left, right = FILES - 1 - 2 * file, _FILE[file], _FILE[FILES - 1 - file]
        mirrored |= (squares & left) << distance | (squares & right) >> distance
    return mirrored
