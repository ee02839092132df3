"""How Dōbutsu's positions are numbered.

A position is seen by the player to move, from the bottom, and mirrored if that brings the lions
to the left. Its index then has three parts:

    index = (lion pair * placements + placement) * 64 + lane

- The *lion pair* is where the two lions stand. The 21 live pairs come first. In the other 33 the
  lions touch or the enemy's has arrived, and the rules give the value at once.
- The *placement* is where the six other pieces are, whoever owns them. Each has a *slot*: twice
  the number of one of the ten free squares, plus one for a hen; or IN_HAND; or, in a handicap
  game, ABSENT. Pieces 0 and 1 are the chicks, 2 and 3 the elephants, 4 and 5 the giraffes, and
  each two are in order of slot.
- The *lane* is who owns them: bit i is set if piece i is the opponent's.

A position can have several such spellings: two like pieces in hand can be exchanged, and with
both lions on the middle file the mirror is still open. The smallest index is the one that counts.
"""

from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Ints
from retrozoo.games.dobutsu.material import Material
from retrozoo.games.dobutsu.rules import FILES, LION, REACH, SQUARES

PIECES, KINDS, LANES = 6, 3, 64
FREE_SQUARES = SQUARES - 2
IN_HAND, ABSENT = 2 * FREE_SQUARES, 2 * FREE_SQUARES + 1
SLOT_BITS = 5  # a placement's six slots are the fields of one integer
MIRROR = np.arange(SQUARES).reshape(-1, FILES)[:, ::-1].ravel()


def _lion_pairs() -> tuple[Ints, int]:
    """The (mover's, enemy's) squares, and how many pairs are live."""

    def is_terminal(pair: tuple[int, int]) -> bool:
        return bool(REACH[LION, pair[0]] >> pair[1] & 1) or pair[1] < FILES

    pairs = [
        (mine, theirs)
        for mine in range(SQUARES - FILES)  # on the far rank, the mover has already won
        for theirs in range(SQUARES)
        if mine != theirs and (mine, theirs) <= (MIRROR[mine], MIRROR[theirs])
    ]
    return np.array(sorted(pairs, key=is_terminal)), sum(not is_terminal(pair) for pair in pairs)


LIONS, LIVE_PAIRS = _lion_pairs()
PAIRS = len(LIONS)
FREE = np.array([[s for s in range(SQUARES) if s not in pair] for pair in LIONS.tolist()])

# PAIR_OF[mine, theirs] is -1 where the mirror is needed first.
PAIR_OF = np.full((SQUARES, SQUARES), -1, np.int64)
PAIR_OF[LIONS[:, 0], LIONS[:, 1]] = np.arange(PAIRS)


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
