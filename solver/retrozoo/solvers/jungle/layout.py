"""The rules of one material as bit masks, for the solver.

Jungle's 63 squares fit a word, with square 63 for "captured". The last animal of a table, the
*lane animal*, has its square as the lane. The one before it, the *word animal*, has its square as
the word within a tile. The squares of the others, the *outer animals*, choose the tile. Rats come
last, so an outer animal never swims, and never blocks a leap.

The tiles of a table.

An *arrangement* is the outer animals' squares, six bits each. Every legal arrangement has a tile
for each player to move, unless the mirror gives it one already. Arrangements with captured animals
are among them, so a table is solved along with all its endings, and needs no other table.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.types import Bytes, Ints, side_of
from retrozoo.games.jungle.index import MIDDLE, VIEW
from retrozoo.games.jungle.rules import CAPTURED, DENS, FILES, captures, reach, standing_room, swims
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import WORDS, count_word

# How far a move changes the square's number: the four steps, then the four leaps.
STRIDES = (FILES, -FILES, 1, -1, 4 * FILES, -4 * FILES, 3, -3)
STEPS, LONGEST_STRIDE = 4, max(STRIDES)

BIT = np.int64(1) << np.arange(WORDS)
CAPTURED_BIT = int(BIT[CAPTURED])
DIAGONAL = BIT & ~CAPTURED_BIT  # the tile of the two inner animals on one square


def squares_mask(squares: tuple[int, ...]) -> int:
    return int(BIT[list(squares)].sum())


def _between() -> Ints:
    crossed = np.zeros((WORDS, WORDS), np.int64)
    for leap, step in zip(STRIDES[STEPS:], STRIDES[:STEPS], strict=True):
        for origin in range(max(0, -leap), min(CAPTURED, CAPTURED - leap)):
            crossed[origin, origin + leap] = BIT[origin + step : origin + leap : step].sum()
    return crossed


# BETWEEN[origin, target] has the squares that a leap crosses.
BETWEEN = _between()


class Masks(NamedTuple):
    """Animals are numbered in the table's order."""

    sides: Ints  # [animal]
    room: Ints  # [side to move, animal]: where it can be, the den just entered and 63 included
    targets: Ints  # [animal, origin]
    attackers: Ints  # [animal, victim, victim's square]: the origins it can capture from
    lane_moves: Ints  # [stride]: a tile of the positions where the lane animal can go that far
    word_moves: Ints  # the same for the word animal
    lane_strides: int  # how many strides it uses: STEPS, or all if it leaps
    word_strides: int


def masks(pieces: Sequence[int], rule_flags: int) -> Masks:
    room = np.array([[_room(piece, side) for piece in pieces] for side in range(2)])
    targets = np.zeros((len(pieces), WORDS), np.int64)
    attackers = np.zeros((len(pieces), len(pieces), WORDS), np.int64)
    for animal, piece in enumerate(pieces):
        origins, ends = _moves(piece, rule_flags)
        np.bitwise_or.at(targets[animal], origins, BIT[ends])
        for victim, enemy in enumerate(pieces):
            takes = _takes(piece, enemy, rule_flags)
            np.bitwise_or.at(attackers[animal, victim], ends[takes], BIT[origins[takes]])
    lane_moves, lane_strides = _inner_moves(pieces[-1], pieces[-2], rule_flags)
    word_moves, word_strides = _inner_moves(pieces[-2], pieces[-1], rule_flags)
    return Masks(
        np.array([side_of(piece) for piece in pieces]),
        room,
        targets,
        attackers,
        _as_tiles(lane_moves.swapaxes(1, 2)),
        _as_tiles(word_moves),
        lane_strides,
        word_strides,
    )


def _room(piece: int, to_move: int) -> int:
    entered = () if side_of(piece) == to_move else (DENS[to_move],)
    return squares_mask((*standing_room(swims(piece)), *entered, CAPTURED))


@cache
def _moves(piece: int, rule_flags: int) -> Ints:
    return np.array(reach(piece, rule_flags)).T


def _takes(piece: int, victim: int, rule_flags: int) -> np.ndarray:
    return np.frombuffer(captures(piece, victim, rule_flags), np.bool_)


def _inner_moves(piece: int, other: int, rule_flags: int) -> tuple[np.ndarray, int]:
    """[stride, its square, the other inner animal's square]: can it move? And the strides used."""
    origins, ends = _moves(piece, rule_flags)
    strides = np.argmax((ends - origins)[:, None] == STRIDES, axis=1)
    allowed = np.zeros((len(STRIDES), WORDS, WORDS), np.bool_)
    allowed[strides, origins] = BETWEEN[origins, ends][:, None] & BIT == 0
    allowed[strides, origins, ends] = _takes(piece, other, rule_flags)
    return allowed, STEPS if strides.max() < STEPS else len(STRIDES)


def _as_tiles(members: np.ndarray) -> Ints:
    words = np.packbits(np.ascontiguousarray(members), axis=-1, bitorder="little")
    return words.view("<i8").astype(np.int64).ravel()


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
