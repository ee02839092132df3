"""The tiles of a table.

An *arrangement* is the outer animals' squares, six bits each. Every legal arrangement has a tile
for each player to move, unless the mirror gives it one already. Arrangements with captured animals
are among them, so a table is solved along with all its endings, and needs no other table.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.games.jungle.layout import MIDDLE, VIEW
from retrozoo.games.jungle.masks import BIT, Masks
from retrozoo.games.jungle.rules import CAPTURED, FILES
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.tiles import WORDS, count_word

MIRROR = np.append(VIEW[0, 1], CAPTURED)
NO_TILE = -1
SQUARE_BITS = 6


class Tiles(NamedTuple):
    """Tiles are numbered by layer, then by the player to move, then by arrangement.

    Layer n has the tiles with n outer animals on the board, so no move leads to a later layer. The
    last one is the table itself, in the order of its index.
    """

    arrangements: NDArray[np.int32]  # [tile]
    turns: Bytes  # [tile]: the player to move
    homes: NDArray[np.int32]  # [player to move, arrangement]: tile << 1 | mirrored, or NO_TILE
    layers: Ints  # [layer]: its first tile, and one more to close the last


def find_tiles(masks: Masks) -> Tiles:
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
def moved(masks: Masks, arrangement: int, animal: int, square: int) -> int:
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
                    image = moved(masks, image, animal, MIRROR[square])
                    if square != CAPTURED:
                        taken |= BIT[square]
                        lean = lean if lean else square % FILES - MIDDLE
                if legal and lean <= 0:
                    tiles.homes[turn, image] = total << 1 | 1
                    tiles.homes[turn, arrangement] = total << 1
                    tiles.arrangements[total], tiles.turns[total] = arrangement, turn
                    total += 1
        tiles.layers[layer + 1] = total
