"""A small neural network that judges five animals, with the help of the four-piece tables.

A position has 26 *features*, each the number of a row of the first layer. They name no kind of
animal, but only its gait and which enemies can take it, so what is learnt from one material holds
for the others. The board is seen from the larger army's end, and a mirror image looks the same.
`python -m tuning network` fits the layers, in network.npz.
"""

from pathlib import Path

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.scalar import SECOND, TURN, State, kind_of, piece_of, side_of
from retrozoo.core.value_code import EVERY_CODE, plies_of
from retrozoo.games.directory import room
from retrozoo.games.jungle.rules import (
    ELEPHANT,
    FILES,
    LION,
    RANKS,
    RAT,
    TIGER,
    WHERE,
    can_capture,
)
from retrozoo.games.jungle.terrain import SPOTS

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
