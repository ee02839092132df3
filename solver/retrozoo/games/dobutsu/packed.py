"""A state in two words of 64 bits, as scalar functions. The usual board needs only the low one.

From the low word's lowest bit: 4 bits for each of 12 squares (the kind, plus 8 for the second
player); 2 bits for each number of chicks, elephants and giraffes in the first and then the second
player's hand; the turn; no-far-drop; safe-try. The high word has the squares beyond the twelfth.
A lion that is not on the board has been captured.

That leaves no room for the three other switches. But two hands hold at most two of a kind, so
their complements hold at least four, and cannot be mistaken for them. No-drops complements the
numbers of chicks, no-try those of elephants, and no-promotion those of giraffes.

No function here branches on what a position holds. So each also takes many positions at once: an
array for each word, and for each slot of the state.
"""

from typing import NamedTuple

import numpy as np

from retrozoo.core.types import RULE_FLAGS, TURN, MutableState, State, kind_of, piece_of, side_of
from retrozoo.games.dobutsu.rules import (
    CHICK,
    HANDS,
    HEN,
    LION,
    LIONS,
    MAX_SQUARES,
    NO_DROPS,
    NO_TRY,
    SAFE_TRY,
    TAKEN,
    squares_of,
)

_LOW_SQUARES = 12
_HANDS_AT = 4 * _LOW_SQUARES
_TURN_AT = _HANDS_AT + 2 * 6
_SWITCHES_AT = _TURN_AT + 1
_HIGH_BYTES = -(-(MAX_SQUARES - _LOW_SQUARES) // 2)
assert _HIGH_BYTES < 8
_BOTH = 3 | 3 << 6  # players' numbers of one kind
_BOTH_TRIES = SAFE_TRY | NO_TRY

# A *tally* has a byte each for the chicks, elephants, giraffes, either side's lions, and nonsense.
_PLACES = {LION: 3, LION | 8: 4, HEN: 0, HEN | 8: 0}
_PLACES |= {CHICK + kind | side: kind for kind in range(3) for side in (0, 8)}
_ONE = np.array([0, *(1 << 8 * _PLACES.get(field, 5) for field in range(1, 16))])
_TALLY = (_ONE[:, None] + _ONE).ravel()  # of two squares
_A_LION_EACH = 1 | 1 << 8

GROUP_SHAPE = (32, 3, 3, 3)  # the switches, then the material
ILLEGAL = -1


class Bounds(NamedTuple):
    """What every position of a variant keeps to."""

    squares: int
    rule_flags: int  # at least these
    most: tuple[int, int, int]  # chicks, elephants and giraffes


def to_bits(state: State) -> tuple[int, int]:
    """The low word and the high one."""
    low, high = state[TURN] << _TURN_AT | (state[RULE_FLAGS] & 3) << _SWITCHES_AT, 0
    for square in range(min(squares_of(state), _LOW_SQUARES)):
        low |= (kind_of(state[square]) | side_of(state[square]) << 3) << 4 * square
    for square in range(_LOW_SQUARES, squares_of(state)):
        field = kind_of(state[square]) | side_of(state[square]) << 3
        high |= field << 4 * (square - _LOW_SQUARES)
    for kind in range(3):
        held = state[HANDS + CHICK + kind] | state[HANDS + piece_of(CHICK + kind, 1)] << 6
        low |= (held ^ _BOTH * (state[RULE_FLAGS] >> 2 + kind & 1)) << _HANDS_AT + 2 * kind
    return low, high


def from_bits(low: int, high: int, state: MutableState) -> None:
    """Make a state of the right variant the legal position that two words hold."""
    first = second = TAKEN
    for square in range(squares_of(state)):
        field = (low if square < _LOW_SQUARES else high) >> 4 * (square % _LOW_SQUARES) & 15
        state[square] = piece_of(field & 7, field >> 3)
        first += (square - TAKEN) * (field == LION)
        second += (square - TAKEN) * (field == LION | 8)
    hands, rule_flags = _hands_and_switches(low)
    for hand in range(6):
        state[HANDS + piece_of(CHICK + hand % 3, hand // 3)] = hands >> 2 * hand & 3
    for side, (own, other) in enumerate(((first, second), (second, first))):
        state[LIONS + piece_of(0, side)] = own
        state[HANDS + piece_of(LION, side)] = 1 * (other == TAKEN) * (rule_flags & NO_DROPS == 0)
    state[TURN], state[RULE_FLAGS] = low >> _TURN_AT & 1, rule_flags


def group_of(low: int, high: int, bounds: Bounds) -> int:
    """The flat index in GROUP_SHAPE of the rules and material in two words, or ILLEGAL.

    The words may come from anywhere, and this is all that stands between them and a kernel's
    arrays. So no bit may be set beyond the board, every field must be a piece, and the lions, the
    switches and the number of each kind must be such as the variant allows.
    """
    hands, rule_flags = _hands_and_switches(low)
    tally = 0
    for byte in range(_LOW_SQUARES // 2):
        tally += _TALLY[low >> 8 * byte & 255]
    for byte in range(_HIGH_BYTES if bounds.squares > _LOW_SQUARES else 0):
        tally += _TALLY[high >> 8 * byte & 255]
    stray = (low & (1 << _HANDS_AT) - 1) >> 4 * min(bounds.squares, _LOW_SQUARES)
    stray |= high >> 4 * max(bounds.squares - _LOW_SQUARES, 0) | low >> _SWITCHES_AT + 2
    lions = tally >> 24
    sound = (stray == 0) & (lions != 0) & (lions & ~_A_LION_EACH == 0)
    sound &= (rule_flags & bounds.rule_flags == bounds.rule_flags) & (
        ~rule_flags & _BOTH_TRIES != 0
    )
    sound &= (hands == 0) | (rule_flags & NO_DROPS == 0)
    group = rule_flags
    for kind in range(3):
        number = (tally >> 8 * kind & 255) + (hands >> 2 * kind & 3) + (hands >> 2 * kind + 6 & 3)
        sound &= number <= bounds.most[kind]
        group = 3 * group + number
    return ILLEGAL + (group - ILLEGAL) * sound


def _hands_and_switches(low: int) -> tuple[int, int]:
    """The twelve bits of the hands with no complement in them, and all five switches."""
    hands, rule_flags = low >> _HANDS_AT & (1 << 12) - 1, low >> _SWITCHES_AT & 3
    for kind in range(3):
        complemented = (hands >> 2 * kind & 3) + (hands >> 2 * kind + 6 & 3) > 3
        hands ^= _BOTH * complemented << 2 * kind
        rule_flags |= complemented << 2 + kind
    return hands, rule_flags
