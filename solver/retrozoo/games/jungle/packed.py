"""Packs a Jungle state into 18 one-byte *fields*, and back, with scalar functions.

The fields are the squares of the first player's animals from rat to elephant, then those of the
second player's, then the turn and the rule flags. An animal that is off the board has square 63.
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
from retrozoo.games.jungle import rules
from retrozoo.games.jungle.position import GAME
from retrozoo.games.jungle.rules import ALIVE, CAPTURED, DENS, ELEPHANT, RAT, SQUARE_OF

ANIMALS = 2 * ELEPHANT
FIELDS = ANIMALS + 2
DTYPE = np.dtype([("squares", np.uint8, (2, ELEPHANT)), ("turn", np.uint8), ("rules", np.uint8)])

_BITSETS = np.arange(1 << ANIMALS, dtype=np.uint16)
_LOWEST_BIT = np.bitwise_count((_BITSETS - 1) & ~_BITSETS)


def _piece(field: int) -> int:
    return piece_of(RAT + (field & 7), field >> 3)


def to_fields(state: State, fields: Any) -> None:
    for field in range(ANIMALS):
        fields[field] = state[SQUARE_OF + _piece(field)]
    fields[ANIMALS], fields[ANIMALS + 1] = state[TURN], state[RULE_FLAGS]


def read_squares(fields: Any, pieces: Any, state: MutableState) -> None:
    """Copy only what `index_of` reads: the turn, and the squares of the given pieces."""
    for piece in pieces:
        state[SQUARE_OF + piece] = fields[side_of(piece) * ELEPHANT + kind_of(piece) - RAT]
    state[TURN] = fields[ANIMALS]


def from_fields(fields: Any, state: MutableState) -> bool:
    """Unpack into `state`, and return whether it is legal. The rule flags are not checked."""
    present = 0  # looping over this bitset avoids a hard-to-predict branch for each animal
    for field in range(ANIMALS):
        present |= int(fields[field] != CAPTURED) << field
    rules.clear_board(state)
    while present:
        field = int(_LOWEST_BIT[present])
        present &= present - 1
        square = int(fields[field])
        if square > CAPTURED or state[square] != EMPTY or square == DENS[field >> 3]:
            return False
        if rules.is_water(square) & (field & 7 != 0):
            return False
        rules.put_piece(state, _piece(field), square)
    state[TURN], state[RULE_FLAGS] = int(fields[ANIMALS]), int(fields[ANIMALS + 1])
    alive = state[ALIVE + piece_of(0, 0)] | state[ALIVE + piece_of(0, 1)]
    return bool(alive != 0 and state[TURN] < 2 and not (state[DENS[0]] and state[DENS[1]]))


def as_fields(packed: Packed) -> Bytes:
    """View an array of packed positions as rows of bytes."""
    return as_packed(packed, DTYPE, GAME.name).view(np.uint8).reshape(-1, FIELDS)
