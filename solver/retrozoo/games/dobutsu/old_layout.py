"""The layout of the usual board, as the set kernels still take it."""

from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Ints
from retrozoo.games.dobutsu.layout import layout_of
from retrozoo.games.dobutsu.material import Material
from retrozoo.games.dobutsu.pieces import CHICK, HEN, LION
from retrozoo.games.dobutsu.rules import NO_FAR_DROP
from retrozoo.games.dobutsu.variant import USUAL

__all__ = ["CHICK", "HEN", "LION", "NO_FAR_DROP"]

FILES, RANKS, SQUARES, STEPS = USUAL.files, USUAL.ranks, USUAL.squares, USUAL.steps

PIECES, KINDS, LANES = 6, 3, 64
FREE_SQUARES = SQUARES - 2
IN_HAND, ABSENT = 2 * FREE_SQUARES, 2 * FREE_SQUARES + 1
SLOT_BITS = 5  # a placement's six slots are the fields of one integer
MIRROR = np.arange(SQUARES).reshape(-1, FILES)[:, ::-1].ravel()


_LAYOUT = layout_of(USUAL, Material(), 0)
LIONS, LIVE_PAIRS, FREE, PAIR_OF = _LAYOUT.lions, _LAYOUT.live_pairs, _LAYOUT.free, _LAYOUT.pair_of
PAIRS = len(LIONS)


class Placements(NamedTuple):
    """The placements of one material, in the order of their (chick, elephant, giraffe) slots."""

    slots: NDArray[np.int32]  # by placement: six fields
    offsets: Ints  # [kind, two fields in either order]: see `placement_of`
    numbers: NDArray[np.int32]  # by the sum of three offsets


@cache
def placements(material: Material) -> Placements:
    fields, squares = [], []
    offsets, stride = np.zeros((KINDS, 1 << 2 * SLOT_BITS), np.int64), 1
    for kind in reversed(range(KINDS)):
        first, second = np.array(_like_pieces(kind, material[kind])).T
        shape = [-1 if axis == kind else 1 for axis in range(KINDS)]
        field = (first | second << SLOT_BITS) << 2 * SLOT_BITS * kind
        taken = (1 << first // 2 | 1 << second // 2) & (1 << FREE_SQUARES) - 1
        fields.append(field.astype(np.int32).reshape(shape))
        squares.append(taken.astype(np.int16).reshape(shape))
        shifted = np.arange(first.size) * stride << KINDS
        offsets[kind, second | first << SLOT_BITS] = shifted | 1 << kind
        offsets[kind, first | second << SLOT_BITS] = shifted
        stride *= first.size
    giraffes, elephants, chicks = squares
    fits = (giraffes & elephants | (giraffes | elephants) & chicks) == 0
    numbers = np.cumsum(fits, dtype=np.int32) - 1
    return Placements((fields[0] | fields[1] | fields[2])[fits], offsets, numbers)


def _like_pieces(kind: int, number: int) -> list[tuple[int, ...]]:
    """The slots that the two pieces of a kind can have, of which `number` are in the game."""
    slots = range(0, IN_HAND + 1, 1 if kind == 0 else 2)
    return [
        (*chosen, ABSENT, ABSENT)[:2]
        for chosen in combinations_with_replacement(slots, number)
        if number < 2 or chosen[0] == IN_HAND or chosen[0] // 2 != chosen[1] // 2
    ]


_SLOT = (1 << SLOT_BITS) - 1
_TWO_SLOTS = (1 << 2 * SLOT_BITS) - 1


def slot_of(slots: int, piece: int) -> int:
    return slots >> SLOT_BITS * piece & _SLOT


def with_slot(slots: int, piece: int, slot: int) -> int:
    return slots & ~(_SLOT << SLOT_BITS * piece) | slot << SLOT_BITS * piece


def placement_of(table: Placements, slots: int) -> tuple[int, int]:
    """The placement with these slots, and a bit for each kind whose two are out of order."""
    total = int(
        table.offsets[0, slots & _TWO_SLOTS]
        + table.offsets[1, slots >> 2 * SLOT_BITS & _TWO_SLOTS]
        + table.offsets[2, slots >> 4 * SLOT_BITS & _TWO_SLOTS]
    )
    return int(table.numbers[total >> KINDS]), total & (1 << KINDS) - 1
