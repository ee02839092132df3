"""The scalar index and rules, compiled and applied to whole arrays.

Sorting an array of positions by table, and indexing them. It imports numba.

An array may mix thousands of materials, so it is split only by class. The materials of a class have
one layout, but for which animal each digit stands for and whether the players are exchanged.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from retrozoo.core import types
from retrozoo.core.types import (
    EMPTY,
    FIRST,
    LOST,
    ONGOING,
    RULE_FLAGS,
    SECOND,
    TURN,
    Bytes,
    Flags,
    Ints,
    MutableState,
    Packed,
    piece_of,
)
from retrozoo.games.index import group_rows, not_a_position
from retrozoo.games.jungle import index, rules
from retrozoo.games.jungle import packed as fields
from retrozoo.games.jungle.index import Layout, index_of, layout, set_up
from retrozoo.games.jungle.material import Material, equivalence_of
from retrozoo.games.jungle.packed import FIELDS, as_fields, from_fields, read_squares, to_fields
from retrozoo.games.jungle.position import GAME
from retrozoo.games.jungle.rules import (
    ALIVE,
    SQUARES,
    STATE_SIZE,
    clear,
    empty_state,
    game_result,
    generate_moves,
    make_move,
    place,
    unmake_move,
)
from retrozoo.jit.compile import allow_in_kernels, kernel
from retrozoo.jit.simd import prefetch

allow_in_kernels(types, rules, index, fields)


def new_state(rule_flags: int = 0) -> Ints:
    return np.array(empty_state(rule_flags), np.int64)


@kernel
def spell_out(
    layout: Layout, size: int, indices: Ints, state: MutableState, packed: Bytes, valid: Flags
) -> None:
    """Pack the positions with some indices."""
    for row in range(indices.size):
        if 0 <= indices[row] < size and set_up(layout, indices[row], state):
            to_fields(state, packed[row])
            valid[row] = True


@kernel
def unpack_states(packed: Bytes, state: MutableState, states: Bytes) -> None:
    for row in range(len(packed)):
        from_fields(packed[row], state)
        for entry in range(STATE_SIZE):
            states[row, entry] = state[entry]


@kernel
def pack_states(states: Bytes, state: MutableState, packed: Bytes) -> int:
    """Returns the first row that is no legal position, or else -1."""
    for row in range(len(states)):
        clear(state)
        for square in range(SQUARES):
            if states[row, square] != EMPTY:
                place(state, int(states[row, square]), square)
        state[TURN], state[RULE_FLAGS] = states[row, TURN], states[row, RULE_FLAGS]
        to_fields(state, packed[row])
        sound = from_fields(packed[row], state)
        for square in range(SQUARES):  # of two like animals, one is gone
            sound &= state[square] == states[row, square]
        if not sound:
            return row
    return -1


@kernel
def list_successors(
    packed: Bytes, state: MutableState, rows: Ints, moves: Ints, after: Bytes
) -> int:
    """Fill in the arrays of a `Successors`, and return their length."""
    listed = 0
    for row in range(len(packed)):
        from_fields(packed[row], state)
        if game_result(state) == ONGOING:
            for _ in range(generate_moves(state, moves[listed:])):
                make_move(state, moves[listed])
                rows[listed] = row
                to_fields(state, after[listed])
                unmake_move(state, moves[listed])
                listed += 1
    return listed


# A material's number has a byte of kinds for each player. These have none for the first.
_ILLEGAL, OVER_AND_LOST, OVER_AND_WON = range(3)
_NUMBERS = 1 << 16
_AHEAD = 16  # rows; those of one class lie far apart

_ALLOWED = np.array([GAME.rule_book.allows(rule_flags) for rule_flags in range(256)])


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
    packed: Packed, numbers: NDArray[np.uint16], wanted: list[int], rule_flags: int
) -> Iterator[tuple[Material, Ints, Ints]]:
    """For the `wanted` materials, class by class: one of them, its rows and their indices."""
    by_model: dict[Material, list[int]] = {}
    for number in wanted:
        by_model.setdefault(_model_and_order(number, rule_flags)[0], []).append(number)
    classes = [[], *by_model.values()]  # the first is for all that is not wanted
    class_of, member_of = np.zeros((2, _NUMBERS), np.uint16)
    for number, members in enumerate(classes):
        class_of[members], member_of[members] = number, range(len(members))

    fields, row_members, state = as_fields(packed), member_of[numbers], new_state()
    for number, chosen in group_rows(class_of[numbers]):
        if members := classes[number]:
            rows = np.arange(numbers.size) if isinstance(chosen, slice) else chosen
            material = material_of(int(numbers[rows[0]]))
            orders = np.array([_model_and_order(number, rule_flags)[1] for number in members])
            indices = np.empty(rows.size, np.int64)
            _locate(layout(material, rule_flags), orders, row_members, fields, rows, state, indices)
            yield material, rows, indices


@cache
def _model_and_order(number: int, rule_flags: int) -> tuple[Material, Ints]:
    """The order is the layout's `swapped`, and then its `pieces`."""
    own = layout(material := material_of(number), rule_flags)
    return equivalence_of(material, rule_flags).model, np.append(own.swapped, own.pieces)


@kernel
def _classify(fields: Bytes, state: MutableState, numbers: Ints) -> None:
    for row in range(len(fields)):
        if not from_fields(fields[row], state):
            numbers[row] = _ILLEGAL
        elif game_result(state) != ONGOING:
            numbers[row] = OVER_AND_LOST if game_result(state) == LOST else OVER_AND_WON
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
