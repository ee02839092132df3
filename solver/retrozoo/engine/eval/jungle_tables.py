"""How a compiled search finds a Jungle position in its table, or guesses from smaller ones.

A small neural network that judges five animals, with the help of the four-piece tables.

A position has 26 *features*, each the number of a row of the first layer. They name no kind of
animal, but only its gait and which enemies can take it, so what is learnt from one material holds
for the others. The board is seen from the larger army's end, and a mirror image looks the same.
`python -m tuning network` fits the layers, in network.npz.
"""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from retrozoo.core.metrics import DRAWN, EVERY_CODE, plies_of, sign_of
from retrozoo.core.types import (
    FIRST,
    RULE_FLAGS,
    SECOND,
    TURN,
    Ints,
    MutableState,
    State,
    kind_of,
    piece_of,
    side_of,
)
from retrozoo.engine.eval.jungle import SPOTS
from retrozoo.engine.tb_probe import (
    ABSENT,
    BY_DTM,
    NO_TABLE,
    REQUESTED,
    PageTable,
    room,
    stored_code,
)
from retrozoo.games.jungle.index import Layout, index_of, layout
from retrozoo.games.jungle.material import MAX_PIECES, Material
from retrozoo.games.jungle.rules import (
    ALIVE,
    CAPTURED,
    ELEPHANT,
    FILES,
    LION,
    RANKS,
    RAT,
    SQUARES,
    TIGER,
    WHERE,
    can_capture,
    place,
    remove,
)

FILE = Path(__file__).with_name("network.npz")
ANIMALS = 5
FEATURES = 1 + 3 * ANIMALS + ANIMALS * (ANIMALS - 1) // 2

_KINDS = range(ELEPHANT + 1)
_GAIT = np.isin(_KINDS, (TIGER, LION)) + 2 * np.equal(_KINDS, RAT)  # a walker, leaper or swimmer
_TAKES = np.array(  # [kind, enemy kind], from a1 to b1 under the standard rules
    [[int(can_capture(kind, 0, piece_of(k, SECOND), 1, 0)) for k in _KINDS] for kind in _KINDS]
)

# [code]: its plies, in ever coarser steps, and who wins. It is 0 for a draw.
_PLIES = plies_of(EVERY_CODE)
_STEPS = (0, 4, 6, 8, 10, 12, 14, 16, 18, 20, 24, 30, 40)
_VALUE = np.where(_PLIES < 0, 0, 2 * np.digitize(_PLIES, _STEPS) - _PLIES % 2)

# Where each sort of feature begins, after the two for the turn.
_SPOTS, _OFFSETS, _VALUES = int(SPOTS.max()) + 1, FILES * (2 * RANKS - 1), int(_VALUE.max()) + 1
_BY_GAIT, _BY_RANK, _SPARED, _PAIRS, ROWS = np.cumsum(
    [2, 2 * 3 * _SPOTS, 2 * 9 * _SPOTS, 2 * 2 * 9 * _VALUES, (2 + 3 * 4) * _OFFSETS]
).tolist()

with np.load(FILE) as _stored:
    _FIRST, _SECOND, _BIAS, _LAST = (_stored[name] for name in ("first", "second", "bias", "last"))
_WIDTH = _FIRST.shape[1]


def describe(state: State, pieces: Ints, codes: Ints, features: Ints) -> None:
    """Write the features. `codes` has the table's value without each of the `pieces`.

    An animal has three: its square with its gait, its square with its rank, and its rank with
    that value. Its *rank* is whether it can take none, some or all of the enemies, and they it.
    Each pair of animals has one: how far apart they stand, and which can take the other. Between
    equals the first to strike wins, so there it is whose turn it is.
    """
    larger = side_of(pieces[ANIMALS // 2])  # they are listed by side
    waiting, count = larger ^ state[TURN], 1
    features[0] = waiting
    for one in range(ANIMALS):
        piece = pieces[one]
        kind, army, square = kind_of(piece), side_of(piece) ^ larger, state[WHERE + piece]
        enemies = prey = dangers = 0
        for other in range(ANIMALS):
            if side_of(pieces[other]) != side_of(piece):
                enemies += 1
                prey += _TAKES[kind, kind_of(pieces[other])]
                dangers += _TAKES[kind_of(pieces[other]), kind]
        rank = 9 * army + 3 * _share(prey, enemies) + _share(dangers, enemies)
        features[count] = _BY_GAIT + (3 * army + _GAIT[kind]) * _SPOTS + SPOTS[larger, square]
        features[count + 1] = _BY_RANK + rank * _SPOTS + SPOTS[larger, square]
        features[count + 2] = _SPARED + (2 * rank + waiting) * _VALUES + _VALUE[codes[one]]
        count += 3
        for other in range(one):
            features[count] = _PAIRS + _pair(state, pieces[other], piece, larger)
            count += 1


def _share(number: int, enemies: int) -> int:
    return (number > 0) + (number == enemies)


def _pair(state: State, one: int, other: int, larger: int) -> int:
    if side_of(one) != larger:
        one, other = other, one
    if side_of(one) == side_of(other):
        sort = side_of(one) ^ larger
    else:
        mine, theirs = kind_of(one), kind_of(other)
        fight = 2 + (larger ^ state[TURN]) if mine == theirs else _TAKES[mine, theirs]
        sort = 2 + 4 * max(_GAIT[mine], _GAIT[theirs]) + fight
    here, there = np.uint8(state[WHERE + one]), np.uint8(state[WHERE + other])
    ahead = (np.int64(there // FILES) - np.int64(here // FILES)) * (1 - 2 * larger)
    aside = abs(np.int64(there % FILES) - np.int64(here % FILES))
    return int(sort * _OFFSETS + (ahead + RANKS - 1) * FILES + aside)


def judge(features: Ints) -> int:
    """The score for the player to move.

    The two wide layers are small integers, in which form the compiler makes vectors of the loops.
    """
    sums = room(_WIDTH, np.int16)
    sums[:] = 0
    for number in range(FEATURES):
        row = np.uint64(features[number])
        for unit in range(_WIDTH):
            sums[unit] += _FIRST[row, unit]
    for unit in range(_WIDTH):
        sums[unit] = max(sums[unit], 0)
    score = _LAST[-1]
    for second in range(_BIAS.size):
        signal = _BIAS[second]
        for unit in range(_WIDTH):
            signal = np.int32(signal + sums[unit] * _SECOND[second, unit])
        score += np.float32(max(signal, 0)) * _LAST[second]
    return int(-score if features[0] else score)


LAYOUT_SIZE = 2 + MAX_PIECES * (2 + SQUARES)

_ANIMALS = np.bitwise_count(np.arange(2 << ELEPHANT)).astype(np.int64)
_MATERIAL = re.compile(r"([ELTPWDCR]+)v([ELTPWDCR]+)")
_LIKELY_WIN = 3000
_MOST_JUDGED = MAX_PIECES + 1


def flat_layout(state: State) -> Ints:
    """What `index_of` reads of the material's layout, in one flat array."""
    found = layout(Material.of(state), state[RULE_FLAGS])
    heading = [found.pieces.size, found.swapped]
    return np.concatenate([heading, found.pieces, found.radices, found.digits.ravel()])


def most_pieces(names: Iterable[str]) -> int:
    sizes = (len(first + second) for first, second in _MATERIAL.findall(" ".join(names)))
    return max(sizes, default=0)


def table_code(state: State, directory: PageTable, metric: int) -> int:
    if _pieces(state) > min(directory.most_pieces[0], MAX_PIECES):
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


def informed_guess(state: MutableState, directory: PageTable) -> int:
    """A guess from the tables of the position without each animal, or NO_TABLE or REQUESTED.

    Five animals are judged by the network. With any other number, a player who would win even
    without some animal nearly always wins with it.
    """
    count = _pieces(state)
    if count > min(directory.most_pieces[0], MAX_PIECES) + 1:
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


def spare_each(state: MutableState, directory: PageTable, pieces: Ints, codes: Ints) -> int:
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
                code = table_code(state, directory, BY_DTM)
                place(state, piece, square)
            if code >= REQUESTED:
                return code
            pieces[count], codes[count] = piece, code
            count += 1
    return 0
