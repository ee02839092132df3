"""The tiles of a table, and the moves that lead from one to another.

An *arrangement* is the outer animals' squares, six bits each. Every legal arrangement has a tile
for each player to move, unless the mirror gives it one already. Arrangements with captured animals
are among them, so a table is solved along with all its endings, and needs no other table.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Bytes, Flags, Ints
from retrozoo.games.jungle.layout import MIDDLE, VIEW
from retrozoo.games.jungle.masks import BETWEEN, BIT, STRIDES, Masks
from retrozoo.games.jungle.rules import CAPTURED, DENS, DIRECTIONS, FILES
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.tiles import ALL, WORDS, count_word

MIRROR = np.append(VIEW[0, 1], CAPTURED)
NO_TILE = -1
SQUARE_BITS = 6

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


class Tiles(NamedTuple):
    """Tiles are numbered by layer, then by the player to move, then by arrangement.

    Layer n has the tiles with n outer animals on the board, so no move leads to a later layer. The
    last one is the table itself, in the order of its index.
    """

    arrangements: NDArray[np.int32]  # [tile]
    turns: Bytes  # [tile]: the player to move
    homes: NDArray[np.int32]  # [player to move, arrangement]: tile << 1 | mirrored, or NO_TILE
    layers: Ints  # [layer]: its first tile, and one more to close the last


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
    tiles = _find_tiles(masks)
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


def _find_tiles(masks: Masks) -> Tiles:
    outer = masks.sides.size - 2
    homes = np.full((2, WORDS**outer), NO_TILE, np.int32)
    arrangements, turns = np.empty(homes.size, np.int32), np.empty(homes.size, np.uint8)
    layers = np.zeros(outer + 2, np.int64)
    _number_tiles(masks, Tiles(arrangements, turns, homes, layers))
    return Tiles(arrangements[: layers[-1]], turns[: layers[-1]], homes, layers)


@inline
def square_of(masks: Masks, arrangement: int, animal: int) -> int:
    return arrangement >> _shift(masks, animal) & CAPTURED


@inline
def outer_squares(masks: Masks, arrangement: int) -> int:
    """The squares of the board on which outer animals stand."""
    squares = 0
    for animal in range(masks.sides.size - 2):
        squares |= BIT[square_of(masks, arrangement, animal)]
    return int(squares & ~BIT[CAPTURED])


@inline
def _shift(masks: Masks, animal: int) -> int:
    return SQUARE_BITS * (masks.sides.size - 3 - animal)


@inline
def _moved(masks: Masks, arrangement: int, animal: int, square: int) -> int:
    return arrangement & ~(CAPTURED << _shift(masks, animal)) | square << _shift(masks, animal)


@kernel
def _number_tiles(masks: Masks, tiles: Tiles) -> None:
    """Give a tile to each legal arrangement whose first animal off the middle file is on the left.

    Its mirror image gets the same tile, marked as mirrored.
    """
    total = 0
    for layer in range(tiles.layers.size - 1):
        for turn in range(2):
            for arrangement in range(tiles.homes.shape[1]):
                if count_word(outer_squares(masks, arrangement)) != layer:
                    continue
                legal, taken, image, lean = True, 0, 0, 0
                for animal in range(masks.sides.size - 2):
                    square = square_of(masks, arrangement, animal)
                    legal &= masks.room[turn, animal] & ~taken & BIT[square] != 0
                    image = _moved(masks, image, animal, MIRROR[square])
                    if square != CAPTURED:
                        taken |= BIT[square]
                        lean = lean if lean else square % FILES - MIDDLE
                if legal and lean <= 0:
                    tiles.homes[turn, image] = total << 1 | 1
                    tiles.homes[turn, arrangement] = total << 1
                    tiles.arrangements[total], tiles.turns[total] = arrangement, turn
                    total += 1
        tiles.layers[layer + 1] = total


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
            after = _moved(masks, before, animal, square)
            quiet += homes[after] != NO_TILE
            for victim in range(masks.sides.size - 2):
                can_take = masks.attackers[animal, victim, square] & BIT[origin]
                if can_take and square_of(masks, before, victim) == square:
                    after = _moved(masks, after, victim, CAPTURED)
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
            home = homes[_moved(masks, before, victim, CAPTURED)]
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
    for animal in range(masks.sides.size - 2):
        for origin in range(CAPTURED):
            for stride in range(len(STRIDES)):
                square = origin + STRIDES[stride]
                if 0 <= square < CAPTURED:
                    move = moves[_move_number(animal, origin, stride)]
                    _describe_outer_move(masks, animal, origin, square, move)
            move = moves[_move_number(animal, origin, _LANE_CAPTURES)]
            move.words, move.lane, move.lane_origins = (
                ALL,
                origin,
                masks.attackers[-1, animal, origin],
            )
            move = moves[_move_number(animal, origin, _WORD_CAPTURES)]
            move.lanes, move.word, move.word_origins = (
                ALL,
                origin,
                masks.attackers[-2, animal, origin],
            )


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
