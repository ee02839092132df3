"""How a compiled search finds a Jungle position in its table, or guesses from smaller ones."""

import re
from collections.abc import Iterable

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.scalar import (
    FIRST,
    SECOND,
    SWITCHES,
    TURN,
    MutableState,
    State,
    piece_of,
    side_of,
)
from retrozoo.core.value_code import DRAWN, plies_of, sign_of
from retrozoo.games.directory import (
    ABSENT,
    NO_TABLE,
    PLIES,
    REQUESTED,
    Directory,
    room,
    stored_code,
)
from retrozoo.games.jungle.costs import MOST_PIECES
from retrozoo.games.jungle.index import index_of
from retrozoo.games.jungle.layout import Layout, layout
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.network import ANIMALS, FEATURES, describe, judge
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

LAYOUT_SIZE = 2 + MOST_PIECES * (2 + SQUARES)

_ANIMALS = np.bitwise_count(np.arange(2 << ELEPHANT)).astype(np.int64)
_MATERIAL = re.compile(r"([ELTPWDCR]+)v([ELTPWDCR]+)")
_LIKELY_WIN = 3000
_MOST_JUDGED = MOST_PIECES + 1


def flat_layout(state: State) -> Ints:
    """What `index_of` reads of the material's layout, in one flat array."""
    found = layout(Material.of(state), state[SWITCHES])
    heading = [found.pieces.size, found.swapped]
    return np.concatenate([heading, found.pieces, found.radices, found.digits.ravel()])


def most_pieces(names: Iterable[str]) -> int:
    sizes = (len(first + second) for first, second in _MATERIAL.findall(" ".join(names)))
    return max(sizes, default=0)


def table_code(state: State, directory: Directory, metric: int) -> int:
    if _pieces(state) > min(directory.most_pieces[0], MOST_PIECES):
        return NO_TABLE
    number = state[ALIVE + piece_of(0, FIRST)] << 7 | state[ALIVE + piece_of(0, SECOND)] >> 1
    row = directory.rows[metric, number]
    if row == ABSENT:
        return NO_TABLE
    return stored_code(directory, state, metric, number, _index(directory.layouts[row], state))


def _pieces(state: State) -> int:
    return _animals(state, FIRST) + _animals(state, SECOND)


def _animals(state: State, side: int) -> int:
    return int(_ANIMALS[state[ALIVE + piece_of(0, side)]])


def _index(flat: Ints, state: State) -> int:
    size, rest = flat[0], flat[2:]
    pieces, radices = rest[:size], rest[size : 2 * size]
    digits = rest[2 * size : (2 + SQUARES) * size].reshape(size, SQUARES)
    return index_of(Layout(pieces, flat[1], radices, radices, digits, digits), state)


def informed_guess(state: MutableState, directory: Directory) -> int:
    """A guess from the tables of the position without each animal, or NO_TABLE or REQUESTED.

    Five animals are judged by the network. With any other number, a player who would win even
    without some animal nearly always wins with it.
    """
    count = _pieces(state)
    if count > min(directory.most_pieces[0], MOST_PIECES) + 1:
        return NO_TABLE
    pieces, codes = room(_MOST_JUDGED, np.int64), room(_MOST_JUDGED, np.int64)
    lacking = spare_each(state, directory, pieces, codes)
    if lacking:
        return lacking
    if count == ANIMALS:
        features = room(FEATURES, np.int64)
        describe(state, pieces, codes, features)
        return judge(features)
    for number in range(count):
        sign = 1 if side_of(pieces[number]) == state[TURN] else -1
        if sign_of(codes[number]) == sign:
            return int(sign * (_LIKELY_WIN - plies_of(codes[number])))
    return NO_TABLE


def spare_each(state: MutableState, directory: Directory, pieces: Ints, codes: Ints) -> int:
    """List the animals by side, with the code without each. Returns 0, NO_TABLE or REQUESTED."""
    count = 0
    for side in range(2):
        for kind in range(RAT, ELEPHANT + 1):
            piece = piece_of(kind, side)
            square, code = state[WHERE + piece], DRAWN
            if square == CAPTURED:
                continue
            if _animals(state, side) > 1:
                remove(state, piece)
                code = table_code(state, directory, PLIES)
                place(state, piece, square)
            if code >= REQUESTED:
                return code
            pieces[count], codes[count] = piece, code
            count += 1
    return 0
