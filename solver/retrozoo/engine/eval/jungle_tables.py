"""Jungle's `TableProber`: exact probes, and an evaluation for one piece more than the tables hold.

Such a position is probed once without each of its animals. With five animals, those values go into
a small NNUE-style network (network.npz, fitted by `python -m tuning network`): sparse inputs, two
ReLU layers of 64 and 32 units, and one output. Its features never name a kind of animal, only how
it moves and what it can capture, so what it learns from one material carries over to the others.
They see the board from the larger army's side, and are the same for a mirror image.
"""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from retrozoo.core.metrics import ALL_CODES, DRAWN, plies_of, sign_of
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
from retrozoo.core.values import WDL_DECISIVE
from retrozoo.engine.eval.jungle import FOLDED_SQUARES, count_animals
from retrozoo.engine.tb_probe import (
    ABSENT,
    BY_DTM,
    BY_WDL,
    NO_TABLE,
    REQUESTED,
    PageTable,
    read_code,
    read_wdl,
    stack_array,
)
from retrozoo.games.jungle.index import IndexScheme, index_of, index_scheme
from retrozoo.games.jungle.material import MAX_PIECES, Material
from retrozoo.games.jungle.rules import (
    ALIVE,
    CAPTURED,
    ELEPHANT,
    FILES,
    LION,
    RANKS,
    RAT,
    SQUARE_OF,
    SQUARES,
    TIGER,
    can_capture,
    put_piece,
    remove_piece,
)

INDEX_PARAMS_SIZE = 2 + MAX_PIECES * (2 + SQUARES)

_MATERIAL_NAME = re.compile(r"([ELTPWDCR]+)v([ELTPWDCR]+)")

# Minus its plies, this is above any other evaluation but is no mate. It is above LIKELY_WIN too,
# since a likely win takes over 60 plies, and the 30-move rule draws many of those.
_WIN_WITHOUT_A_PIECE = 3000
_WDL_BONUS = 1500  # for the same from a WDL table, where the usual evaluation stands in for plies
_MAX_EVALUATED = MAX_PIECES + 1

NETWORK_FILE = Path(__file__).with_name("network.npz")
NETWORK_PIECES = 5
ACTIVE_FEATURES = 1 + 3 * NETWORK_PIECES + NETWORK_PIECES * (NETWORK_PIECES - 1) // 2

_KINDS = range(ELEPHANT + 1)
_MOVEMENT = np.isin(_KINDS, (TIGER, LION)) + 2 * np.equal(_KINDS, RAT)  # walks, leaps, swims
_CAN_CAPTURE = np.array(  # [kind, enemy kind], from a1 to b1 under the standard rules
    [[int(can_capture(kind, 0, piece_of(k, SECOND), 1, 0)) for k in _KINDS] for kind in _KINDS]
)

# [code]: a bucket for who wins and in roughly how many plies. It is 0 for a draw.
_PLIES = plies_of(ALL_CODES)
_BUCKET_EDGES = (0, 4, 6, 8, 10, 12, 14, 16, 18, 20, 24, 30, 40)
_BUCKET = np.where(_PLIES < 0, 0, 2 * np.digitize(_PLIES, _BUCKET_EDGES) - _PLIES % 2)

# The first input of each type of feature. Inputs 0 and 1 say whose turn it is.
_FOLDED, _BUCKETS = int(FOLDED_SQUARES.max()) + 1, int(_BUCKET.max()) + 1
_OFFSETS = FILES * (2 * RANKS - 1)  # between two animals
_MOVEMENT_BASE, _STRENGTH_BASE, _TABLE_BASE, _PAIR_BASE, INPUTS = np.cumsum(
    [2, 2 * 3 * _FOLDED, 2 * 9 * _FOLDED, 2 * 2 * 9 * _BUCKETS, (2 + 3 * 4) * _OFFSETS]
).tolist()

with np.load(NETWORK_FILE) as _stored:
    _LAYER_1, _LAYER_2, _BIAS_2, _OUTPUT = (_stored[k] for k in ("first", "second", "bias", "last"))
_WIDTH = _LAYER_1.shape[1]


def index_params(state: State) -> Ints:
    """Flatten the arrays that `index_of` reads into one, which `_index` takes apart again."""
    found = index_scheme(Material.of(state), state[RULE_FLAGS])
    header = [found.pieces.size, found.swapped]
    return np.concatenate([header, found.pieces, found.radices, found.digits.ravel()])


def max_pieces(names: Iterable[str]) -> int:
    sizes = (len(first + second) for first, second in _MATERIAL_NAME.findall(" ".join(names)))
    return max(sizes, default=0)


def probe_table(state: MutableState, page_table: PageTable, metric: int) -> int:
    if _count_pieces(state) > min(page_table.max_pieces[0], MAX_PIECES):
        return NO_TABLE
    # The material's key has one bit for each animal that is on the board.
    material = state[ALIVE + piece_of(0, FIRST)] << 7 | state[ALIVE + piece_of(0, SECOND)] >> 1
    slot = page_table.slots[metric, material]
    if slot == ABSENT:
        return NO_TABLE
    if metric == BY_WDL:
        return read_wdl(page_table, state, material)
    index = _index(page_table.index_params[slot], state)
    return read_code(page_table, state, metric, material, index)


def _count_pieces(state: State) -> int:
    return count_animals(state, FIRST) + count_animals(state, SECOND)


def _index(flat: Ints, state: State) -> int:
    size, rest = flat[0], flat[2:]
    pieces, radices = rest[:size], rest[size : 2 * size]
    digits = rest[2 * size : (2 + SQUARES) * size].reshape(size, SQUARES)
    return index_of(IndexScheme(pieces, flat[1], radices, radices, digits, digits), state)


def evaluate_with_tables(state: MutableState, page_table: PageTable) -> int:
    """Evaluate a position from its table values without each animal, or NO_TABLE or REQUESTED.

    Five animals go to the network. With any other number, a player who would win even without one
    of their animals nearly always wins with it; if neither would, the result is NO_TABLE. Without
    DTM tables, the WDL tables tell the same, and that player's bonus is added to NO_TABLE.
    """
    count = _count_pieces(state)
    if count > min(page_table.max_pieces[0], MAX_PIECES) + 1:
        return NO_TABLE
    pieces, codes = stack_array(_MAX_EVALUATED, np.int64), stack_array(_MAX_EVALUATED, np.int64)
    for metric in (BY_DTM, BY_WDL):
        failure = probe_without_each(state, page_table, metric, pieces, codes)
        if failure != NO_TABLE:
            break
    if failure:
        return failure
    if count == NETWORK_PIECES and metric == BY_DTM:
        features = stack_array(ACTIVE_FEATURES, np.int64)
        extract_features(state, pieces, codes, features)
        return run_network(features)
    for number in range(count):
        sign = 1 if side_of(pieces[number]) == state[TURN] else -1
        if metric == BY_WDL and codes[number] == sign * WDL_DECISIVE:
            return NO_TABLE + sign * _WDL_BONUS
        if metric == BY_DTM and sign_of(codes[number]) == sign:
            return int(sign * (_WIN_WITHOUT_A_PIECE - plies_of(codes[number])))
    return NO_TABLE


def probe_without_each(
    state: MutableState, page_table: PageTable, metric: int, pieces: Ints, codes: Ints
) -> int:
    """Fill `pieces`, and `codes` with the code without each. Return 0, NO_TABLE or REQUESTED."""
    count = 0
    for side in range(2):
        for kind in range(RAT, ELEPHANT + 1):
            piece = piece_of(kind, side)
            square, code = state[SQUARE_OF + piece], DRAWN
            if square == CAPTURED:
                continue
            if count_animals(state, side) > 1:
                remove_piece(state, piece)
                code = probe_table(state, page_table, metric)
                put_piece(state, piece, square)
            if code >= REQUESTED:
                return code
            pieces[count], codes[count] = piece, code
            count += 1
    return 0


def extract_features(state: State, pieces: Ints, codes: Ints, features: Ints) -> None:
    """Write the numbers of the network's 26 active inputs into `features`.

    One is the turn. Each animal has three: its square with its way of moving, its square with its
    strength, and its strength with the table's value without it. *Strength* is whether it can
    capture none, some or all of the enemies, and they it. Each pair of animals has one: their
    offset, and which can capture the other. Between equals, that depends on whose turn it is.
    """
    larger = side_of(pieces[NETWORK_PIECES // 2])  # the pieces are sorted by side
    waiting, count = larger ^ state[TURN], 1
    features[0] = waiting
    for one in range(NETWORK_PIECES):
        piece = pieces[one]
        kind, army, square = kind_of(piece), side_of(piece) ^ larger, state[SQUARE_OF + piece]
        enemies = prey = predators = 0
        for other in range(NETWORK_PIECES):
            if side_of(pieces[other]) != side_of(piece):
                enemies += 1
                prey += _CAN_CAPTURE[kind, kind_of(pieces[other])]
                predators += _CAN_CAPTURE[kind_of(pieces[other]), kind]
        strength = 9 * army + 3 * _none_some_all(prey, enemies) + _none_some_all(predators, enemies)
        folded = FOLDED_SQUARES[larger, square]
        features[count] = _MOVEMENT_BASE + (3 * army + _MOVEMENT[kind]) * _FOLDED + folded
        features[count + 1] = _STRENGTH_BASE + strength * _FOLDED + folded
        bucket = _BUCKET[codes[one]]
        features[count + 2] = _TABLE_BASE + (2 * strength + waiting) * _BUCKETS + bucket
        count += 3
        for other in range(one):
            features[count] = _PAIR_BASE + _pair_feature(state, pieces[other], piece, larger)
            count += 1


def _none_some_all(number: int, enemies: int) -> int:
    return (number > 0) + (number == enemies)


def _pair_feature(state: State, one: int, other: int, larger: int) -> int:
    if side_of(one) != larger:
        one, other = other, one
    if side_of(one) == side_of(other):
        pair_type = side_of(one) ^ larger
    else:
        mine, theirs = kind_of(one), kind_of(other)
        fight = 2 + (larger ^ state[TURN]) if mine == theirs else _CAN_CAPTURE[mine, theirs]
        pair_type = 2 + 4 * max(_MOVEMENT[mine], _MOVEMENT[theirs]) + fight
    here, there = np.uint8(state[SQUARE_OF + one]), np.uint8(state[SQUARE_OF + other])
    ahead = (np.int64(there // FILES) - np.int64(here // FILES)) * (1 - 2 * larger)
    aside = abs(np.int64(there % FILES) - np.int64(here % FILES))
    return int(pair_type * _OFFSETS + (ahead + RANKS - 1) * FILES + aside)


def run_network(features: Ints) -> int:
    """Return the network's score for the player to move.

    The two hidden layers are quantised to small integers, so that LLVM vectorises their loops.
    """
    accumulator = stack_array(_WIDTH, np.int16)
    accumulator[:] = 0
    for number in range(ACTIVE_FEATURES):
        row = np.uint64(features[number])
        for unit in range(_WIDTH):
            accumulator[unit] += _LAYER_1[row, unit]
    for unit in range(_WIDTH):
        accumulator[unit] = max(accumulator[unit], 0)
    score = _OUTPUT[-1]
    for neuron in range(_BIAS_2.size):
        activation = _BIAS_2[neuron]
        for unit in range(_WIDTH):
            activation = np.int32(activation + accumulator[unit] * _LAYER_2[neuron, unit])
        score += np.float32(max(activation, 0)) * _OUTPUT[neuron]
    return int(-score if features[0] else score)
