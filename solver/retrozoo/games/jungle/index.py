"""How the positions of one Jungle material are numbered.

The index is a number in mixed radix. Its first digit is the player to move. Then each animal has
a digit: the place of its square among those that it can stand on (49 for most, 61 for a rat) and
that no earlier animal has taken. Leaving no gaps for the taken squares halves the compressed size.

The board is mirrored if the first animal that is off the middle file would be on the right, so
the first animal's digit needs only files a to d. The few other numbers that the mirror excludes
belong to no position.

From a state to its index and back, as scalar functions. `layout` explains the numbering.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from retrozoo.core.types import FIRST, SECOND, TURN, Ints, MutableState, State, piece_of
from retrozoo.games.jungle.material import Material, equivalence_of
from retrozoo.games.jungle.rules import (
    CAPTURED,
    FILES,
    RANKS,
    SQUARES,
    WHERE,
    place,
    remove,
    standing_room,
    swims,
)

MIDDLE = FILES // 2

# VIEW[swapped, mirrored, square] is that square in the table's frame, and the reverse.
_GRID = np.arange(SQUARES).reshape(RANKS, FILES)
VIEW = np.array([[_GRID, _GRID[:, ::-1]], [_GRID[::-1], _GRID[::-1, ::-1]]]).reshape(2, 2, SQUARES)


class Layout(NamedTuple):
    """The digits of one material's index."""

    pieces: Ints  # by digit
    swapped: int  # 1 if the table has the players exchanged
    radices: Ints
    weights: Ints  # [digit]: what a unit of it adds to the index
    digits: Ints  # [digit, square in the table's frame]: its value if nothing is taken, or -1
    squares: Ints  # [digit, value]


def table_order(model: Material) -> list[int]:
    """The pieces in order of digit: the second player's, then the first's, but the rats last.

    The radices and the solver rely on the rats coming last. A weak animal's square changes the
    value least, which gives the compressor long runs.
    """
    pieces = [piece_of(kind, side) for side in (SECOND, FIRST) for kind in model[side]]
    return sorted(pieces, key=swims)


def digit_squares(pieces: Sequence[int]) -> list[tuple[int, ...]]:
    """The squares that each digit stands for."""
    first, *rest = (standing_room(swims(piece)) for piece in pieces)
    return [tuple(square for square in first if square % FILES <= MIDDLE), *rest]


@cache
def layout(material: Material, rule_flags: int) -> Layout:
    model, swapped, actors = equivalence_of(material, rule_flags)
    return layout_of([actors[part] for part in table_order(model)], swapped)


def layout_of(pieces: Sequence[int], swapped: bool = False) -> Layout:
    """The numbering that takes some animals in a given order, which must have the rats last."""
    rooms = digit_squares(pieces)
    digits, squares = np.full((2, len(rooms), SQUARES), -1, np.int64)
    for digit, room in enumerate(rooms):
        digits[digit, room] = range(len(room))
        squares[digit, : len(room)] = room
    radices = np.array([len(room) - earlier for earlier, room in enumerate(rooms)])
    weights = radices.prod() // radices.cumprod()
    return Layout(np.array(pieces), int(swapped), radices, weights, digits, squares)


def index_of(layout: Layout, state: State) -> int:
    """The index of a state of the layout's material, with no animal in a den.

    A digit is the place of its animal's square, less one for each earlier animal on a lower square.
    """
    mirrored = 0
    for digit in range(layout.pieces.size):
        file = state[WHERE + layout.pieces[digit]] % FILES
        if file != MIDDLE:
            mirrored = int(file > MIDDLE)
            break
    index = state[TURN] ^ layout.swapped
    for digit in range(layout.pieces.size):
        square = VIEW[layout.swapped, mirrored, state[WHERE + layout.pieces[digit]]]
        index = index * layout.radices[digit] + layout.digits[digit, square]
        for earlier in range(digit):
            index -= VIEW[layout.swapped, mirrored, state[WHERE + layout.pieces[earlier]]] < square
    return int(index)


def _square_at(layout: Layout, index: int, digit: int, taken: int) -> int:
    """The square that one digit of an index stands for, given the earlier digits' squares."""
    value = index // layout.weights[digit] % layout.radices[digit]
    while taken:
        lowest = taken & -taken
        taken ^= lowest
        value += lowest <= 1 << int(layout.squares[digit, value])
    return int(layout.squares[digit, value])


def half_size(layout: Layout) -> int:
    """The number of indices for one player to move."""
    return int(layout.radices[0] * layout.weights[0])


def set_up(layout: Layout, index: int, state: MutableState) -> bool:
    """Make a state the position that an index spells, and say whether the index is its own.

    The state must hold no animals but the layout's.
    """
    for digit in range(layout.pieces.size):
        if state[WHERE + layout.pieces[digit]] != CAPTURED:
            remove(state, int(layout.pieces[digit]))
    taken = lean = 0
    for digit in range(layout.pieces.size):
        square = _square_at(layout, index, digit, taken)
        taken |= 1 << square
        lean = lean if lean else square % FILES - MIDDLE
        place(state, int(layout.pieces[digit]), int(VIEW[layout.swapped, 0, square]))
    state[TURN] = index // half_size(layout) ^ layout.swapped
    return lean <= 0
