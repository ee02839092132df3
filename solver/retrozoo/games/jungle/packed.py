"""A state in 18 *fields* of a byte each, as scalar functions.

The square of each of the first player's animals from rat to elephant, and then of the second's,
with 63 for one that is off the board; the turn; the switches.
"""

from typing import Any

import numpy as np

from retrozoo.core.types import (
    EMPTY,
    RULE_FLAGS,
    TURN,
    Bytes,
    MutableState,
    Packed,
    State,
    kind_of,
    piece_of,
    side_of,
)
from retrozoo.games.index import as_packed
from retrozoo.games.jungle.position import GAME
from retrozoo.games.jungle.rules import (
    ALIVE,
    CAPTURED,
    DENS,
    ELEPHANT,
    RAT,
    WHERE,
    clear,
    is_water,
    place,
)

ANIMALS = 2 * ELEPHANT
FIELDS = ANIMALS + 2

_SETS = np.arange(1 << ANIMALS, dtype=np.uint16)
_LOWEST = np.bitwise_count((_SETS - 1) & ~_SETS)  # of each set of fields


def _piece(field: int) -> int:
    return piece_of(RAT + (field & 7), field >> 3)


def to_fields(state: State, fields: Any) -> None:
    for field in range(ANIMALS):
        fields[field] = state[WHERE + _piece(field)]
    fields[ANIMALS], fields[ANIMALS + 1] = state[TURN], state[RULE_FLAGS]


def read_squares(fields: Any, pieces: Any, state: MutableState) -> None:
    """Copy only what an index needs: the turn, and where some animals are."""
    for piece in pieces:
        state[WHERE + piece] = fields[side_of(piece) * ELEPHANT + kind_of(piece) - RAT]
    state[TURN] = fields[ANIMALS]


def from_fields(fields: Any, state: MutableState) -> bool:
    """Overwrite a state, and say whether it is now a legal position under some rules."""
    present = 0  # a loop over just these has no branch that is hard to predict
    for field in range(ANIMALS):
        present |= int(fields[field] != CAPTURED) << field
    clear(state)
    while present:
        field = int(_LOWEST[present])
        present &= present - 1
        square = int(fields[field])
        if square > CAPTURED or state[square] != EMPTY or square == DENS[field >> 3]:
            return False
        if is_water(square) & (field & 7 != 0):
            return False
        place(state, _piece(field), square)
    state[TURN], state[RULE_FLAGS] = int(fields[ANIMALS]), int(fields[ANIMALS + 1])
    anybody = state[ALIVE + piece_of(0, 0)] | state[ALIVE + piece_of(0, 1)]
    return bool(anybody != 0 and state[TURN] < 2 and not (state[DENS[0]] and state[DENS[1]]))


DTYPE = np.dtype([("squares", np.uint8, (2, ELEPHANT)), ("turn", np.uint8), ("rules", np.uint8)])


def as_fields(packed: Packed) -> Bytes:
    """An array of positions as rows of bytes."""
    return as_packed(packed, DTYPE, GAME.name).view(np.uint8).reshape(-1, FIELDS)
