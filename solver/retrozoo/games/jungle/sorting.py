"""Sorting an array of positions by table, and indexing them. It imports numba.

An array may mix thousands of materials, so it is split only by class: the materials of a class
have one layout but for their *cast*, which is `swapped` followed by the piece of each digit.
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
from retrozoo.games.jungle.index import index_of
from retrozoo.games.jungle.layout import Layout, layout
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.packing import as_records
from retrozoo.games.jungle.position import GAME
from retrozoo.games.jungle.records import RECORD_SIZE, from_record, read_squares
from retrozoo.games.jungle.rules import ALIVE, verdict
from retrozoo.retrograde.jit import kernel
from retrozoo.retrograde.tiles import prefetch

# A material's code has a byte of kinds for each player. These have none for the first.
_ILLEGAL, OVER_AND_LOST, OVER_AND_WON = range(3)
_CODES = 1 << 16
_AHEAD = 16  # rows; those of one class lie far apart

_ALLOWED = np.array([GAME.rule_book.allows(switches) for switches in range(256)])


def material_codes(packed: Packed) -> NDArray[np.uint16]:
    """The code of each position's material, or of its result if the game is over."""
    codes = np.empty(len(records := as_records(packed)), np.uint16)
    _classify(records, new_state(), codes)
    if (illegal := (codes == _ILLEGAL) | ~_ALLOWED[packed["rules"]]).any():
        raise not_a_position(int(np.argmax(illegal)))
    return codes


def code_of(material: Material) -> int:
    first, second = (sum(1 << kind - 1 for kind in kinds) for kinds in material)
    return first << 8 | second


@cache
def material_of(code: int) -> Material:
    return Material.from_sets(code >> 8 << 1, (code & 0xFF) << 1)


def codes_among(codes: NDArray[np.uint16]) -> list[int]:
    """The distinct codes of games that go on."""
    return [code for code in np.flatnonzero(np.bincount(codes)).tolist() if code > OVER_AND_WON]


def index_by_class(
    packed: Packed, codes: NDArray[np.uint16], wanted: list[int], switches: int
) -> Iterator[tuple[Material, Ints, Ints]]:
    """For the `wanted` codes, class by class: one of its materials, its rows and their indices."""
    classes: dict[Material, list[int]] = {}
    for code in wanted:
        classes.setdefault(_model_and_cast(code, switches)[0], []).append(code)
    class_of, cast_of = np.zeros((2, _CODES), np.uint16)
    for number, members in enumerate(lists := list(classes.values()), 1):
        class_of[members], cast_of[members] = number, range(len(members))

    records, places, state = as_records(packed), cast_of[codes], new_state()
    for number, chosen in group_rows(class_of[codes]):
        if number:
            rows = np.arange(codes.size) if isinstance(chosen, slice) else chosen
            material = material_of(int(codes[rows[0]]))
            casts = np.array([_model_and_cast(code, switches)[1] for code in lists[number - 1]])
            indices = np.empty(rows.size, np.int64)
            _locate(layout(material, switches), casts, places, records, rows, state, indices)
            yield material, rows, indices


@cache
def _model_and_cast(code: int, switches: int) -> tuple[Material, Ints]:
    own = layout(material := material_of(code), switches)
    return likeness(material, switches).model, np.append(own.swapped, own.pieces)


@kernel
def _classify(records: Bytes, state: MutableState, codes: Ints) -> None:
    for row in range(len(records)):
        if not from_record(records[row], state):
            codes[row] = _ILLEGAL
        elif verdict(state) != UNDECIDED:
            codes[row] = OVER_AND_LOST if verdict(state) == LOST else OVER_AND_WON
        else:
            first, second = state[ALIVE + piece_of(0, FIRST)], state[ALIVE + piece_of(0, SECOND)]
            codes[row] = first << 7 | second >> 1


@kernel
def _locate(
    shared: Layout,
    casts: Ints,
    places: Ints,
    records: Bytes,
    rows: Ints,
    state: MutableState,
    out: Ints,
) -> None:
    _, _, radices, weights, digits, squares = shared
    for number, row in enumerate(rows):
        ahead = rows[min(number + _AHEAD, rows.size - 1)]
        prefetch(places, ahead)
        prefetch(records, ahead * RECORD_SIZE)
        cast = casts[places[row]]
        read_squares(records[row], cast[1:], state)
        out[number] = index_of(Layout(cast[1:], cast[0], radices, weights, digits, squares), state)
