"""How the Jungle solver lays positions out in bits: where one animal stands is a lane.

Jungle has 63 squares, a1 = 0 to g9 = 62, and square 63 means "captured". So fix every animal but
one, and a word is a set of squares for that one. With the animals in the index's order (the second
player's, then the first's, and rats last), a bitset is indexed thus:

    [tile]  the side to move, and the *arrangement*: the squares of the *outer animals*,
            which are all but the last two, packed six bits each
    [word]  the square of the *word animal*, the last but one. A tile has 64 words
    lane    the square of the *lane animal*, the last

The last two are the *inner animals*. Rats come last in a table's order, so an outer animal never
swims and never blocks a leap. Of two arrangements that are mirror images, only one has tiles.
Arrangements with captured animals have tiles too, so the bitsets contain every subtable, and a
table is solved without reading any other. Once an outer animal has entered a den, the other outer
animals no longer matter, so all those arrangements share the tile in which they are captured.

For example, EPvL has the order lion, elephant, leopard. In `7/7/3P3/7/7/7/l6/7/6E w` the lion on a3
gives tile 10, the elephant on g1 word 6, and the leopard on d7 lane 45.

This file numbers the tiles, and turns one material's rules into bit masks.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.types import Bytes, Ints, side_of
from retrozoo.games.jungle.index import MIDDLE_FILE, ORIENT
from retrozoo.games.jungle.rules import (
    CAPTURED,
    DENS,
    FILES,
    allowed_squares,
    can_swim,
    capture_flags,
    empty_board_moves,
)
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import WORDS, popcount

# How far a move changes the square's number: the four steps, then the four leaps.
STRIDES = (FILES, -FILES, 1, -1, 4 * FILES, -4 * FILES, 3, -3)
STEPS, LONGEST_STRIDE = 4, max(STRIDES)

BIT = np.int64(1) << np.arange(WORDS)
CAPTURED_BIT = int(BIT[CAPTURED])
DIAGONAL = BIT & ~CAPTURED_BIT  # a tile: the two inner animals are on the same square


def squares_mask(squares: tuple[int, ...]) -> int:
    return int(BIT[list(squares)].sum())


MIDDLE_SQUARES = squares_mask(tuple(range(MIDDLE_FILE, CAPTURED, FILES)))
DEN_SQUARES = squares_mask(DENS)


def _between() -> Ints:
    crossed = np.zeros((WORDS, WORDS), np.int64)
    for leap, step in zip(STRIDES[STEPS:], STRIDES[:STEPS], strict=True):
        for origin in range(max(0, -leap), min(CAPTURED, CAPTURED - leap)):
            crossed[origin, origin + leap] = BIT[origin + step : origin + leap : step].sum()
    return crossed


# BETWEEN[origin, target] has the squares that a leap crosses.
BETWEEN = _between()


class Masks(NamedTuple):
    """One material's rules as sets of squares. Animals are numbered in the table's order."""

    sides: Ints  # [animal]
    legal: Ints  # [side to move, animal]: its squares, with 63 and a den that it just entered
    targets: Ints  # [animal, origin]: the squares that it can step or leap to
    attackers: Ints  # [animal, victim, victim's square]: the origins it can capture from
    lane_moves: Ints  # [stride]: a tile of the positions where the lane animal can go that far
    word_moves: Ints  # the same for the word animal
    lane_strides: int  # how many strides it uses: STEPS, or all if it leaps
    word_strides: int


def build_masks(pieces: Sequence[int], rule_flags: int) -> Masks:
    legal = np.array([[_legal_squares(piece, side) for piece in pieces] for side in range(2)])
    targets = np.zeros((len(pieces), WORDS), np.int64)
    attackers = np.zeros((len(pieces), len(pieces), WORDS), np.int64)
    for animal, piece in enumerate(pieces):
        origins, ends = _moves(piece, rule_flags)
        np.bitwise_or.at(targets[animal], origins, BIT[ends])
        for victim, enemy in enumerate(pieces):
            takes = _can_capture(piece, enemy, rule_flags)
            np.bitwise_or.at(attackers[animal, victim], ends[takes], BIT[origins[takes]])
    lane_moves, lane_strides = _inner_moves(pieces[-1], pieces[-2], rule_flags)
    word_moves, word_strides = _inner_moves(pieces[-2], pieces[-1], rule_flags)
    return Masks(
        np.array([side_of(piece) for piece in pieces]),
        legal,
        targets,
        attackers,
        _pack_lanes(lane_moves.swapaxes(1, 2)),
        _pack_lanes(word_moves),
        lane_strides,
        word_strides,
    )


def _legal_squares(piece: int, to_move: int) -> int:
    entered = () if side_of(piece) == to_move else (DENS[to_move],)
    return squares_mask((*allowed_squares(can_swim(piece)), *entered, CAPTURED))


@cache
def _moves(piece: int, rule_flags: int) -> Ints:
    return np.array(empty_board_moves(piece, rule_flags)).T


def _can_capture(piece: int, victim: int, rule_flags: int) -> np.ndarray:
    return np.frombuffer(capture_flags(piece, victim, rule_flags), np.bool_)


def _inner_moves(piece: int, other: int, rule_flags: int) -> tuple[np.ndarray, int]:
    """Return allowed[stride, its square, the other inner animal's], and the strides it uses."""
    origins, ends = _moves(piece, rule_flags)
    strides = np.argmax((ends - origins)[:, None] == STRIDES, axis=1)
    allowed = np.zeros((len(STRIDES), WORDS, WORDS), np.bool_)
    allowed[strides, origins] = BETWEEN[origins, ends][:, None] & BIT == 0
    allowed[strides, origins, ends] = _can_capture(piece, other, rule_flags)
    return allowed, STEPS if strides.max() < STEPS else len(STRIDES)


def _pack_lanes(members: np.ndarray) -> Ints:
    words = np.packbits(np.ascontiguousarray(members), axis=-1, bitorder="little")
    return words.view("<i8").astype(np.int64).ravel()


MIRROR = np.append(ORIENT[0, 1], CAPTURED)
NO_TILE = -1
SQUARE_BITS = 6


class Tiles(NamedTuple):
    """The tiles, numbered by layer, then by the side to move, then by arrangement.

    *Layer* n has the tiles with n outer animals on the board, so no move leads to a later layer.
    The last layer contains the table's positions, in the order of its index.
    """

    arrangements: NDArray[np.int32]  # [tile]
    turns: Bytes  # [tile]: the side to move
    refs: NDArray[np.int32]  # [side to move, arrangement]: tile << 1 | mirrored, or NO_TILE
    layers: Ints  # [layer]: its first tile, and one more to close the last


def build_tiles(masks: Masks) -> Tiles:
    outer = masks.sides.size - 2
    refs = np.full((2, WORDS**outer), NO_TILE, np.int32)
    arrangements, turns = np.empty(refs.size, np.int32), np.empty(refs.size, np.uint8)
    layers = np.zeros(outer + 2, np.int64)
    _number_tiles(masks, Tiles(arrangements, turns, refs, layers))
    return Tiles(arrangements[: layers[-1]], turns[: layers[-1]], refs, layers)


@inline
def square_of(masks: Masks, arrangement: int, animal: int) -> int:
    return arrangement >> _shift(masks, animal) & CAPTURED


@inline
def outer_squares(masks: Masks, arrangement: int) -> int:
    """Return the squares that outer animals occupy, as a mask."""
    squares = 0
    for animal in range(masks.sides.size - 2):
        squares |= BIT[square_of(masks, arrangement, animal)]
    return int(squares & ~BIT[CAPTURED])


@inline
def _shift(masks: Masks, animal: int) -> int:
    return SQUARE_BITS * (masks.sides.size - 3 - animal)


@inline
def with_square(masks: Masks, arrangement: int, animal: int, square: int) -> int:
    return arrangement & ~(CAPTURED << _shift(masks, animal)) | square << _shift(masks, animal)


@kernel
def _number_tiles(masks: Masks, tiles: Tiles) -> None:
    """Give a tile to each legal arrangement whose first animal off the middle file is on the left.

    Its mirror image refers to the same tile, with the mirrored bit set.
    """
    total = 0
    for layer in range(tiles.layers.size - 1):
        for turn in range(2):
            for arrangement in range(tiles.refs.shape[1]):
                if popcount(outer_squares(masks, arrangement)) != layer:
                    continue
                legal, taken, image, lean, alone = True, 0, 0, 0, -1
                for animal in range(masks.sides.size - 2):
                    square = square_of(masks, arrangement, animal)
                    legal &= masks.legal[turn, animal] & ~taken & BIT[square] != 0
                    image = with_square(masks, image, animal, MIRROR[square])
                    if square == DENS[turn]:
                        alone = with_square(masks, tiles.refs.shape[1] - 1, animal, square)
                    if square != CAPTURED:
                        taken |= BIT[square]
                        lean = lean if lean else square % FILES - MIDDLE_FILE
                if legal and alone >= 0 and layer > 1:
                    tiles.refs[turn, arrangement] = tiles.refs[turn, alone]
                elif legal and lean <= 0:
                    tiles.refs[turn, image] = total << 1 | 1
                    tiles.refs[turn, arrangement] = total << 1
                    tiles.arrangements[total], tiles.turns[total] = arrangement, turn
                    total += 1
        tiles.layers[layer + 1] = total
