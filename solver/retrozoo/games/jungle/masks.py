"""The rules of one material as bit masks, for the solver.

Jungle's 63 squares fit a word, with square 63 for "captured". The last animal of a table, the
*lane animal*, has its square as the lane. The one before it, the *word animal*, has its square as
the word within a tile. The squares of the others, the *outer animals*, choose the tile. Rats come
last, so an outer animal never swims, and never blocks a leap.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.scalar import side_of
from retrozoo.games.jungle.moves import captures, reach, standing_room, swims
from retrozoo.games.jungle.rules import CAPTURED, DENS, FILES
from retrozoo.retrograde.tiles import WORDS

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


def masks(pieces: Sequence[int], switches: int) -> Masks:
    room = np.array([[_room(piece, side) for piece in pieces] for side in range(2)])
    targets = np.zeros((len(pieces), WORDS), np.int64)
    attackers = np.zeros((len(pieces), len(pieces), WORDS), np.int64)
    for animal, piece in enumerate(pieces):
        origins, ends = _moves(piece, switches)
        np.bitwise_or.at(targets[animal], origins, BIT[ends])
        for victim, enemy in enumerate(pieces):
            takes = _takes(piece, enemy, switches)
            np.bitwise_or.at(attackers[animal, victim], ends[takes], BIT[origins[takes]])
    lane_moves, lane_strides = _inner_moves(pieces[-1], pieces[-2], switches)
    word_moves, word_strides = _inner_moves(pieces[-2], pieces[-1], switches)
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
def _moves(piece: int, switches: int) -> Ints:
    return np.array(reach(piece, switches)).T


def _takes(piece: int, victim: int, switches: int) -> np.ndarray:
    return np.frombuffer(captures(piece, victim, switches), np.bool_)


def _inner_moves(piece: int, other: int, switches: int) -> tuple[np.ndarray, int]:
    """[stride, its square, the other inner animal's square]: can it move? And the strides used."""
    origins, ends = _moves(piece, switches)
    strides = np.argmax((ends - origins)[:, None] == STRIDES, axis=1)
    allowed = np.zeros((len(STRIDES), WORDS, WORDS), np.bool_)
    allowed[strides, origins] = BETWEEN[origins, ends][:, None] & BIT == 0
    allowed[strides, origins, ends] = _takes(piece, other, switches)
    return allowed, STEPS if strides.max() < STEPS else len(STRIDES)


def _as_tiles(members: np.ndarray) -> Ints:
    words = np.packbits(np.ascontiguousarray(members), axis=-1, bitorder="little")
    return words.view("<i8").astype(np.int64).ravel()
