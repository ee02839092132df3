"""A state in 18 bytes, as scalar functions.

The square of each of the first player's animals from rat to elephant, and then of the second's,
with 63 for one that is off the board; the turn; the switches.
"""

from typing import Any

from retrozoo.core.scalar import EMPTY, SWITCHES, TURN, State, piece_of
from retrozoo.games.jungle.rules import (
    ALIVE,
    CAPTURED,
    DENS,
    ELEPHANT,
    RAT,
    WHERE,
    is_water,
    place,
    remove,
)

ANIMALS = 2 * ELEPHANT
RECORD_SIZE = ANIMALS + 2


def _piece(field: int) -> int:
    return piece_of(RAT + (field & 7), field >> 3)


def to_record(state: State, record: Any) -> None:
    for field in range(ANIMALS):
        record[field] = state[WHERE + _piece(field)]
    record[ANIMALS], record[ANIMALS + 1] = state[TURN], state[SWITCHES]


def from_record(record: Any, state: State) -> bool:
    """Overwrite a sound state, and say whether it is now a legal position under some rules."""
    for field in range(ANIMALS):
        if state[WHERE + _piece(field)] != CAPTURED:
            remove(state, _piece(field))
    for field in range(ANIMALS):
        square = int(record[field])
        if square != CAPTURED:
            if square > CAPTURED or state[square] != EMPTY or square == DENS[field >> 3]:
                return False
            if is_water(square) and field & 7 != 0:
                return False
            place(state, _piece(field), square)
    state[TURN], state[SWITCHES] = int(record[ANIMALS]), int(record[ANIMALS + 1])
    anybody = state[ALIVE + piece_of(0, 0)] | state[ALIVE + piece_of(0, 1)]
    return bool(anybody != 0 and state[TURN] < 2 and not (state[DENS[0]] and state[DENS[1]]))
