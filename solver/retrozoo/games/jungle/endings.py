"""How a compiled search finds a Jungle position in its table."""

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.scalar import FIRST, SECOND, SWITCHES, State, kind_of, piece_of
from retrozoo.games.jungle.index import index_of
from retrozoo.games.jungle.layout import Layout, layout
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.rules import (
    ALIVE,
    CAPTURED,
    ELEPHANT,
    RAT,
    SQUARES,
    WHERE,
    place,
    remove,
)
from retrozoo.games.jungle.tables import MOST_PIECES

GUIDE_SIZE = 2 + MOST_PIECES * (2 + SQUARES)

_ANIMALS = np.bitwise_count(np.arange(256)).astype(np.int64)


def ending_number(state: State) -> int:
    first: int = state[ALIVE + piece_of(0, FIRST)] >> 1
    second: int = state[ALIVE + piece_of(0, SECOND)] >> 1
    return first << 8 | second if _ANIMALS[first] + _ANIMALS[second] <= MOST_PIECES else 0


def is_near_tables(state: State) -> bool:
    first, second = (state[ALIVE + piece_of(0, FIRST)], state[ALIVE + piece_of(0, SECOND)])
    return bool(_ANIMALS[first >> 1] + _ANIMALS[second >> 1] <= MOST_PIECES + 1)


def lift(state: State, piece: int) -> int:
    if not RAT <= kind_of(piece) <= ELEPHANT or state[WHERE + piece] == CAPTURED:
        return -1
    square: int = state[WHERE + piece]
    remove(state, piece)
    return square


def put_back(state: State, piece: int, square: int) -> None:
    place(state, piece, square)


def guide(state: State) -> Ints:
    """What `index_of` reads of the material's layout, in one flat array."""
    found = layout(Material.of(state), state[SWITCHES])
    heading = [found.pieces.size, found.swapped]
    return np.concatenate([heading, found.pieces, found.radices, found.digits.ravel()])


def ending_index(guide: Ints, state: State) -> int:
    size, rest = guide[0], guide[2:]
    pieces, radices = rest[:size], rest[size : 2 * size]
    digits = rest[2 * size : (2 + SQUARES) * size].reshape(size, SQUARES)
    return index_of(Layout(pieces, guide[1], radices, radices, digits, digits), state)
