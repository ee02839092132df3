"""Sorting an array of positions by table, and indexing them. It imports numba.

An array may mix thousands of materials, so it is split only by class. The materials of a class have
one layout, but for which animal each digit stands for and whether the players are exchanged.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Bytes, Ints, Packed
from retrozoo.core.scalar import FIRST, LOST, SECOND, UNDECIDED, MutableState, piece_of
from retrozoo.games.indexer import group_rows, not_a_position
from retrozoo.games.jungle.array_kernels import new_state
from retrozoo.games.jungle.equivalence import likeness
from retrozoo.games.jungle.fields import FIELDS, from_fields, read_squares
from retrozoo.games.jungle.index import index_of
from retrozoo.games.jungle.layout import Layout, layout
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.packing import as_fields
from retrozoo.games.jungle.position import GAME
from retrozoo.games.jungle.rules import ALIVE, verdict
from retrozoo.retrograde.jit import kernel
from retrozoo.retrograde.tiles import prefetch

# A material's number has a byte of kinds for each player. These have none for the first.
_ILLEGAL, OVER_AND_LOST, OVER_AND_WON = range(3)
_NUMBERS = 1 << 16
_AHEAD = 16  # rows; those of one class lie far apart

_ALLOWED = np.array([GAME.rule_book.allows(switches) for switches in range(256)])


def material_numbers(packed: Packed) -> NDArray[np.uint16]:
    """The number of each position's material, or of its result if the game is over."""
    numbers = np.empty(len(fields := as_fields(packed)), np.uint16)
    _classify(fields, new_state(), numbers)
    if (illegal := (numbers == _ILLEGAL) | ~_ALLOWED[packed["rules"]]).any():
        raise not_a_position(int(np.argmax(illegal)))
    return numbers


def number_of(material: Material) -> int:
    first, second = (sum(1 << kind - 1 for kind in kinds) for kinds in material)
    return first << 8 | second


@cache
def material_of(number: int) -> Material:
    return Material.from_sets(number >> 8 << 1, (number & 0xFF) << 1)


def numbers_among(numbers: NDArray[np.uint16]) -> list[int]:
    """The distinct numbers of games that go on."""
    return [each for each in np.flatnonzero(np.bincount(numbers)).tolist() if each > OVER_AND_WON]


def index_by_class(
    packed: Packed, numbers: NDArray[np.uint16], wanted: list[int], switches: int
) -> Iterator[tuple[Material, Ints, Ints]]:
    """For the `wanted` materials, class by class: one of them, its rows and their indices."""
    by_model: dict[Material, list[int]] = {}
    for number in wanted:
        by_model.setdefault(_model_and_order(number, switches)[0], []).append(number)
    classes = [[], *by_model.values()]  # the first is for all that is not wanted
    class_of, member_of = np.zeros((2, _NUMBERS), np.uint16)
    for place, members in enumerate(classes):
        class_of[members], member_of[members] = place, range(len(members))

    fields, row_members, state = as_fields(packed), member_of[numbers], new_state()
    for place, chosen in group_rows(class_of[numbers]):
        if members := classes[place]:
            rows = np.arange(numbers.size) if isinstance(chosen, slice) else chosen
            material = material_of(int(numbers[rows[0]]))
            orders = np.array([_model_and_order(number, switches)[1] for number in members])
            indices = np.empty(rows.size, np.int64)
            _locate(layout(material, switches), orders, row_members, fields, rows, state, indices)
            yield material, rows, indices


@cache
def _model_and_order(number: int, switches: int) -> tuple[Material, Ints]:
    """The order is the layout's `swapped`, and then its `pieces`."""
    own = layout(material := material_of(number), switches)
    return likeness(material, switches).model, np.append(own.swapped, own.pieces)


@kernel
def _classify(fields: Bytes, state: MutableState, numbers: Ints) -> None:
    for row in range(len(fields)):
        if not from_fields(fields[row], state):
            numbers[row] = _ILLEGAL
        elif verdict(state) != UNDECIDED:
            numbers[row] = OVER_AND_LOST if verdict(state) == LOST else OVER_AND_WON
        else:
            first, second = state[ALIVE + piece_of(0, FIRST)], state[ALIVE + piece_of(0, SECOND)]
            numbers[row] = first << 7 | second >> 1


@kernel
def _locate(
    shared: Layout,
    orders: Ints,
    members: Ints,
    fields: Bytes,
    rows: Ints,
    state: MutableState,
    out: Ints,
) -> None:
    """Index some rows of one class. A row's material has the order `orders[members[row]]`."""
    _, _, radices, weights, digits, squares = shared
    for at, row in enumerate(rows):
        ahead = rows[min(at + _AHEAD, rows.size - 1)]
        prefetch(members, ahead)
        prefetch(fields, ahead * FIELDS)
        order = orders[members[row]]
        read_squares(fields[row], order[1:], state)
        out[at] = index_of(Layout(order[1:], order[0], radices, weights, digits, squares), state)
