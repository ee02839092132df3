"""The codes of Dōbutsu's terminal positions, for a whole range of indices.

Most of them are not stored, and they are most of what a scan reads, so they are computed for the 64
lanes of a placement at once. The mover can capture the lion in the lanes where it owns an attacker.
"""

import numpy as np

from retrozoo.core import types
from retrozoo.core.metrics import ALREADY_LOST, NO_POSITION, WIN_IN_1
from retrozoo.core.types import FIRST, Bytes, Ints, MutableState
from retrozoo.games.dobutsu import index, rules
from retrozoo.games.dobutsu.index import (
    LANES,
    PIECES,
    Placements,
    decode_index,
    index_of,
    orient_pieces,
    slot_of,
    word_index,
)
from retrozoo.games.dobutsu.rules import ATTACKS, BOARD, CHICK, HEN, LION, STEPS
from retrozoo.jit.compile import allow_in_kernels, inline, kernel

allow_in_kernels(types, rules, index)

# [piece]: the lanes in which the piece is the opponent's
_THEIRS = np.array(
    [sum((lane >> piece & 1) << lane for lane in range(LANES)) for piece in range(PIECES)],
    np.uint64,
).view(np.int64)


def terminal_codes_between(table: Placements, state: MutableState, start: int, stop: int) -> Bytes:
    """Return a code for each terminal position in a range of whole words, and else NO_POSITION."""
    lanes = np.empty((2, (stop - start) // LANES), "<i8")
    _find_terminal(table, state, start // LANES, lanes[0], lanes[1])
    won, lost = np.unpackbits(lanes.view(np.uint8), axis=1, bitorder="little")
    return np.asarray(NO_POSITION + won * WIN_IN_1 + lost * ALREADY_LOST)


@kernel
def _find_terminal(
    table: Placements, state: MutableState, first: int, won: Ints, lost: Ints
) -> None:
    """A lion capture wins in any lion pair. Without one, a terminal pair is lost to a try."""
    scheme, attacks = table.scheme, ATTACKS[state[BOARD]]
    for number in range(won.size):
        pair, placement = divmod(first + number, scheme.placements)
        mine, theirs = scheme.lions[pair, 0], scheme.lions[pair, 1]
        captures = -(attacks[state[STEPS + LION], mine] >> theirs & 1)
        canonical, line_up, previous = -1, 0, 0
        for piece in range(PIECES):
            slot, square = slot_of(table.slots[placement], piece), scheme.squares
            if slot < scheme.in_hand:
                square, kind = scheme.free[pair, slot // 2], HEN if slot & 1 else CHICK + piece // 2
                captures |= ~_THEIRS[piece] * (attacks[state[STEPS + kind], square] >> theirs & 1)
                line_up |= 2 * (slot & 1) << 8 * piece
            elif slot > scheme.in_hand or not scheme.has_drops:  # it has no owner
                canonical &= ~_THEIRS[piece]
            elif piece & 1 and previous == slot:  # of twins in hand, the opponent's comes first
                canonical &= _THEIRS[piece - 1] | ~_THEIRS[piece]
            line_up, previous = line_up | 4 * square << 8 * piece, slot
        mirror = scheme.views[FIRST, 1]
        if mirror[mine] == mine and mirror[theirs] == theirs:
            image = word_index(scheme, mine, theirs, orient_pieces(scheme, line_up, FIRST, 1))
            if image <= first + number:
                canonical = _canonical_lanes(table, state, image) if image == first + number else 0
        won[number] = canonical & captures
        lost[number] = (canonical & ~captures) * (pair >= scheme.live_pairs)


@inline
def _canonical_lanes(table: Placements, state: MutableState, word: int) -> int:
    """Test the lanes one by one, for the few placements that are their own mirror image."""
    lanes = 0
    for lane in range(LANES):
        decode_index(table, word * LANES + lane, state)
        lanes |= (index_of(table.scheme, state) == word * LANES + lane) << lane
    return lanes
