"""The tiles of a table, and the moves that lead from one to another.

An *arrangement* is the outer animals' squares, six bits each. Every legal arrangement has a tile
for each player to move, unless the mirror gives it one already. Arrangements with captured animals
are among them, so a table is solved along with all its endings, and needs no other table.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Ints
from retrozoo.games.jungle.layout import MIDDLE, VIEW
from retrozoo.games.jungle.masks import BIT, Masks
from retrozoo.games.jungle.rules import CAPTURED, DENS, FILES
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.tiles import WORDS, lowest_lane

MIRROR = np.append(VIEW[0, 1], CAPTURED)
NO_TILE = -1

# What a link does: an outer animal moves, or an inner one captures an outer one on `square`.
OUTER_MOVES, LANE_CAPTURES, WORD_CAPTURES = range(3)

LINK = np.dtype(
    [
        ("home", np.int32),  # the tile afterwards, as in Tiles.homes
        ("kind", np.int8),
        ("animal", np.int8),  # the outer one
        ("origin", np.int8),
        ("square", np.int8),
    ]
)


class Tiles(NamedTuple):
    """The first player's tiles are numbered before the second's."""

    arrangements: Ints  # [tile]
    firsts: int  # how many have the first player to move
    weights: Ints  # [tile]: how many arrangements of the whole material, in play, it stands for
    homes: NDArray[np.int32]  # [side to move, arrangement]: tile << 1 | mirrored, or NO_TILE


class Links(NamedTuple):
    starts: NDArray[np.int32]  # [tile], and one more to close the last
    links: NDArray[Any]


def find_tiles(masks: Masks) -> Tiles:
    outer = masks.sides.size - 2
    homes = np.full((2, WORDS**outer), NO_TILE, np.int32)
    arrangements, weights = np.empty((2, homes.size), np.int64)
    firsts, total = _number_tiles(masks, homes, arrangements, weights)
    return Tiles(arrangements[:total].copy(), firsts, weights[:total].copy(), homes)


def find_links(masks: Masks, tiles: Tiles) -> Links:
    total, outer = tiles.arrangements.size, masks.sides.size - 2
    links = Links(np.zeros(total + 1, np.int32), np.empty(total * 4 * outer, LINK))
    _link_tiles(masks, tiles, links)
    return links


@inline
def square_of(masks: Masks, arrangement: int, animal: int) -> int:
    return arrangement >> _shift(masks, animal) & CAPTURED


@inline
def _shift(masks: Masks, animal: int) -> int:
    return 6 * (masks.sides.size - 3 - animal)


@inline
def _moved(masks: Masks, arrangement: int, animal: int, square: int) -> int:
    return arrangement & ~(CAPTURED << _shift(masks, animal)) | square << _shift(masks, animal)


@kernel
def _number_tiles(masks: Masks, homes: Ints, arrangements: Ints, weights: Ints) -> tuple[int, int]:
    firsts = total = 0
    for side in range(2):
        firsts = total
        for arrangement in range(homes.shape[1]):
            legal, in_play, taken, image, lean = True, True, 0, 0, 0
            for animal in range(masks.sides.size - 2):
                square = square_of(masks, arrangement, animal)
                legal &= masks.room[side, animal] & ~taken & BIT[square] != 0
                in_play &= square != CAPTURED and square != DENS[side]
                image = _moved(masks, image, animal, MIRROR[square])
                if square != CAPTURED:
                    taken |= BIT[square]
                    lean = lean if lean else square % FILES - MIDDLE
            if legal and lean <= 0:
                homes[side, image] = total << 1 | 1
                homes[side, arrangement] = total << 1
                arrangements[total] = arrangement
                weights[total] = in_play * (2 if lean else 1)
                total += 1
    return firsts, total


@kernel
def _link_tiles(masks: Masks, tiles: Tiles, links: Links) -> None:
    outer, count = masks.sides.size - 2, 0
    for tile in range(tiles.arrangements.size):
        side, before = int(tile >= tiles.firsts), tiles.arrangements[tile]
        homes = tiles.homes[1 - side]
        for animal in range(outer):
            origin = square_of(masks, before, animal)
            targets = masks.targets[animal, origin] if masks.sides[animal] == side else 0
            while targets:
                square = lowest_lane(targets)
                targets &= targets - 1
                after = _moved(masks, before, animal, square)
                for victim in range(outer):
                    can_take = masks.attackers[animal, victim, square] & BIT[origin]
                    if can_take and square_of(masks, before, victim) == square:
                        after = _moved(masks, after, victim, CAPTURED)
                count = _add(links, count, homes[after], OUTER_MOVES, animal, origin, square)
            for kind, inner in ((LANE_CAPTURES, outer + 1), (WORD_CAPTURES, outer)):
                if masks.sides[inner] == side and masks.attackers[inner, animal, origin]:
                    home = homes[_moved(masks, before, animal, CAPTURED)]
                    count = _add(links, count, home, kind, animal, origin, origin)
        links.starts[tile + 1] = count


@inline
def _add(links: Links, at: int, home: int, kind: int, animal: int, origin: int, square: int) -> int:
    if home == NO_TILE:  # another animal is in the way
        return at
    link = links.links[at]
    link.home, link.kind, link.animal, link.origin, link.square = home, kind, animal, origin, square
    return at + 1
