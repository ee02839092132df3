"""The moves that lead from one tile to another."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Flags, Ints
from retrozoo.games.jungle.arrangements import (
    NO_TILE,
    Tiles,
    find_tiles,
    moved,
    outer_squares,
    square_of,
)
from retrozoo.games.jungle.masks import BETWEEN, BIT, STRIDES, Masks
from retrozoo.games.jungle.rules import CAPTURED, DENS, DIRECTIONS
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.tiles import ALL, WORDS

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
