"""Packs a Dōbutsu state into two 64-bit words, and back. The 3x4 board needs only the low word.

    bits 0-47   4 bits for each of 12 squares: the kind, plus 8 for the second player
    bits 48-59  2 bits for each hand count: chicks, elephants, giraffes; first player, then second
    bits 60-62  the turn, no-far-drop, safe-try

The high word holds the squares after the twelfth. A lion that is not on the board is captured.

The other three rule flags have no bits of their own. Both hands together hold at most two of a
kind, so the complemented counts add up to at least four, and can be told apart. No-drops
complements the counts of chicks, no-try those of elephants, and no-promotion those of giraffes.

No function here branches on a position's contents, so each also works on many positions at once,
given a numpy array for each word and for each slot of the state.
"""

from typing import NamedTuple

import numpy as np

from retrozoo.core.types import RULE_FLAGS, TURN, MutableState, State, kind_of, piece_of, side_of
from retrozoo.games.dobutsu import rules
from retrozoo.games.dobutsu.rules import CHICK, HANDS, HEN, LION, LIONS, TAKEN, count_squares

_LOW_SQUARES = 12
_HANDS_SHIFT = 4 * _LOW_SQUARES
_TURN_SHIFT = _HANDS_SHIFT + 2 * 6
_FLAGS_SHIFT = _TURN_SHIFT + 1
_HIGH_BYTES = -(-(rules.MAX_SQUARES - _LOW_SQUARES) // 2)
assert _HIGH_BYTES < 8
_BOTH_HANDS = 3 | 3 << 6  # the mask of both players' counts of one kind
_BOTH_TRIES = rules.SAFE_TRY | rules.NO_TRY

# A *tally* counts, in one byte each: chicks, elephants, giraffes, each side's lion, invalid fields.
_TALLY_BYTE = {LION: 3, LION | 8: 4, HEN: 0, HEN | 8: 0}
_TALLY_BYTE |= {CHICK + kind | side: kind for kind in range(3) for side in (0, 8)}
_FIELD_TALLY = np.array([0, *(1 << 8 * _TALLY_BYTE.get(field, 5) for field in range(1, 16))])
_TALLY = (_FIELD_TALLY[:, None] + _FIELD_TALLY).ravel()  # by byte, which holds two squares
_ONE_LION_EACH = 1 | 1 << 8

GROUP_SHAPE = (32, 3, 3, 3)  # the rule flags, then the counts of chicks, elephants and giraffes
ILLEGAL = -1


class Bounds(NamedTuple):
    """The limits that every position of a variant respects."""

    squares: int
    rule_flags: int  # the flags that must be set
    material: tuple[int, int, int]  # the most chicks, elephants and giraffes


def to_bits(state: State) -> tuple[int, int]:
    """Return the low word and the high word of a state."""
    low, high = state[TURN] << _TURN_SHIFT | (state[RULE_FLAGS] & 3) << _FLAGS_SHIFT, 0
    for square in range(min(count_squares(state), _LOW_SQUARES)):
        low |= (kind_of(state[square]) | side_of(state[square]) << 3) << 4 * square
    for square in range(_LOW_SQUARES, count_squares(state)):
        field = kind_of(state[square]) | side_of(state[square]) << 3
        high |= field << 4 * (square - _LOW_SQUARES)
    for kind in range(3):
        held = state[HANDS + CHICK + kind] | state[HANDS + piece_of(CHICK + kind, 1)] << 6
        low |= (held ^ _BOTH_HANDS * (state[RULE_FLAGS] >> 2 + kind & 1)) << _HANDS_SHIFT + 2 * kind
    return low, high


def from_bits(low: int, high: int, state: MutableState) -> None:
    """Unpack a legal position into `state`, which must already carry the right variant."""
    first = second = TAKEN
    for square in range(count_squares(state)):
        field = (low if square < _LOW_SQUARES else high) >> 4 * (square % _LOW_SQUARES) & 15
        state[square] = piece_of(field & 7, field >> 3)
        first += (square - TAKEN) * (field == LION)
        second += (square - TAKEN) * (field == LION | 8)
    hands, rule_flags = _hands_and_flags(low)
    for hand in range(6):
        state[HANDS + piece_of(CHICK + hand % 3, hand // 3)] = hands >> 2 * hand & 3
    for side, (own, other) in enumerate(((first, second), (second, first))):
        state[LIONS + piece_of(0, side)] = own
        state[HANDS + piece_of(LION, side)] = (
            1 * (other == TAKEN) * (rule_flags & rules.NO_DROPS == 0)
        )
    state[TURN], state[RULE_FLAGS] = low >> _TURN_SHIFT & 1, rule_flags


def group_of(low: int, high: int, bounds: Bounds) -> int:
    """Validate two words. Return their rules and material as an index in GROUP_SHAPE, or ILLEGAL.

    The words come from the user, and this is the only check before kernels index arrays with them.
    No bit may be set beyond the board, every field must be a piece, and the lions, the rule flags
    and the count of each kind must be within the variant's bounds.
    """
    hands, rule_flags = _hands_and_flags(low)
    tally = 0
    for byte in range(_LOW_SQUARES // 2):
        tally += _TALLY[low >> 8 * byte & 255]
    for byte in range(_HIGH_BYTES if bounds.squares > _LOW_SQUARES else 0):
        tally += _TALLY[high >> 8 * byte & 255]
    stray = (low & (1 << _HANDS_SHIFT) - 1) >> 4 * min(bounds.squares, _LOW_SQUARES)
    stray |= high >> 4 * max(bounds.squares - _LOW_SQUARES, 0) | low >> _FLAGS_SHIFT + 2
    lions = tally >> 24
    legal = (stray == 0) & (lions != 0) & (lions & ~_ONE_LION_EACH == 0)
    legal &= rule_flags & bounds.rule_flags == bounds.rule_flags
    legal &= ~rule_flags & _BOTH_TRIES != 0
    legal &= (hands == 0) | (rule_flags & rules.NO_DROPS == 0)
    group = rule_flags
    for kind in range(3):
        number = (tally >> 8 * kind & 255) + (hands >> 2 * kind & 3) + (hands >> 2 * kind + 6 & 3)
        legal &= number <= bounds.material[kind]
        group = 3 * group + number
    return ILLEGAL + (group - ILLEGAL) * legal


def _hands_and_flags(low: int) -> tuple[int, int]:
    """Return the twelve bits of hand counts with complements undone, and all five rule flags."""
    hands, rule_flags = low >> _HANDS_SHIFT & (1 << 12) - 1, low >> _FLAGS_SHIFT & 3
    for kind in range(3):
        complemented = (hands >> 2 * kind & 3) + (hands >> 2 * kind + 6 & 3) > 3
        hands ^= _BOTH_HANDS * complemented << 2 * kind
        rule_flags |= complemented << 2 + kind
    return hands, rule_flags
