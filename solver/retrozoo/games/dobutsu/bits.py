"""A state in 64 bits, as scalar functions.

From the lowest bit: 4 bits a square (the kind, plus 8 for the second player); 2 bits for each
number of chicks, elephants and giraffes in the first and then the second player's hand; the turn;
the no-far-drop and safe-try switches. A lion that is not on the board is in the other's hand.
"""

from retrozoo.core.scalar import SWITCHES, TURN, State, kind_of, piece_of, side_of
from retrozoo.games.dobutsu.material import count_pieces
from retrozoo.games.dobutsu.rules import CHICK, HANDS, HEN, LION, SQUARES

_HANDS_AT = 4 * SQUARES
_TURN_AT = _HANDS_AT + 2 * 6
_SWITCHES_AT = _TURN_AT + 1


def to_bits(state: State) -> int:
    bits: int = state[TURN] << _TURN_AT | state[SWITCHES] << _SWITCHES_AT
    for square in range(SQUARES):
        bits |= (kind_of(state[square]) | side_of(state[square]) << 3) << 4 * square
    for hand in range(6):
        bits |= state[HANDS + piece_of(CHICK + hand % 3, hand // 3)] << _HANDS_AT + 2 * hand
    return bits


def from_bits(bits: int, state: State) -> bool:
    """Fill in a state whose unused slots are zero, and say whether it is a legal position."""
    sound = bits >> _SWITCHES_AT + 2 == 0
    firsts = seconds = 0
    for square in range(SQUARES):
        field = bits >> 4 * square & 15
        state[square] = piece_of(field & 7, field >> 3)
        sound &= (field & 7 <= HEN) & (field != 8)
        firsts += field == LION
        seconds += field == LION | 8
    for hand in range(6):
        state[HANDS + piece_of(CHICK + hand % 3, hand // 3)] = bits >> _HANDS_AT + 2 * hand & 3
    state[HANDS + piece_of(LION, 0)], state[HANDS + piece_of(LION, 1)] = 1 - seconds, 1 - firsts
    state[TURN], state[SWITCHES] = bits >> _TURN_AT & 1, bits >> _SWITCHES_AT & 3
    return sound and max(firsts, seconds) == 1 and max(count_pieces(state)) <= 2
