"""The byte that stores a value. No other module knows how it is made.

A value's *code* is its plies + 1. The winner moves last, so odd plies win and even plies lose.

The functions down to `is_stored_code` take an integer or an array of them, in Python or, after
`allow_in_kernels`, in a kernel. They look their answers up, since arithmetic on bytes wraps in
numpy and widens when compiled.

A user's own game may be too long for a byte, and may end in a win, so that the plies do not tell
the outcome. Its solver works with a *wide code*: twice the plies, plus 1 for a win.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Bytes
from retrozoo.core.scalar import Numbers
from retrozoo.core.values import DRAW, LOSS, WIN, Value

CODES = 256  # how many there are
MAX_PLIES = 252
NO_PLIES = -1  # how arrays hold the plies of a draw

NO_POSITION = 0
ALREADY_WON = 254  # a win in 0 plies: the rules decide it, and no table holds it
DRAWN = 255


def wins_in(plies: Numbers) -> Any:
    """Whether a game that ends after so many plies is won by the player to move."""
    return plies & 1 == 1


def code_of(plies: Numbers) -> Any:
    """The code of the win or loss that takes so many plies. Each further ply adds one to it."""
    return plies + 1


def sign_of(code: Numbers) -> Any:
    """1 for a win and -1 for a loss; 0 for a draw, and for NO_POSITION."""
    return _SIGNS[code]


def plies_of(code: Numbers) -> Any:
    """The plies of a win or loss, or else NO_PLIES."""
    return _PLIES[code]


def preference_of(code: Numbers) -> Any:
    """A number that is greater for a value that the mover prefers."""
    return _PREFERENCES[code]


def one_ply_earlier(code: Numbers) -> Any:
    """The code of a move to a position with this stored code, of less than MAX_PLIES."""
    return _EARLIER[code]


def is_stored_code(code: Numbers) -> Any:
    """Whether a sound table can hold this code for a position."""
    return (code != NO_POSITION) & (code != ALREADY_WON)


def decode_value(code: int) -> Value:
    """The value that a code other than NO_POSITION stands for."""
    return _VALUES[code]


class Values(NamedTuple):
    """The values of an array of positions."""

    outcomes: NDArray[np.int8]  # 1 for a win, 0 for a draw, -1 for a loss
    plies: NDArray[np.int16]  # -1 in a draw


def decode_values(codes: Bytes) -> Values:
    return Values(sign_of(codes), plies_of(codes))


def wide_code_of(wins: bool, plies: int) -> int:
    return 2 * plies + wins


def wide_plies_of(code: Numbers) -> Any:
    return code >> 1


def is_wide_win(code: Numbers) -> Any:
    return code & 1 == 1


ALREADY_LOST: int = code_of(0)
WIN_IN_1: int = code_of(1)
LOSS_IN_2: int = code_of(2)
EVERY_CODE = np.arange(CODES, dtype=np.uint8)

_VALUES = {code_of(n): Value(WIN if wins_in(n) else LOSS, n) for n in range(MAX_PLIES + 1)}
_VALUES |= {ALREADY_WON: Value(WIN, 0), DRAWN: Value(DRAW)}
_BY_CODE = [_VALUES.get(code, Value(DRAW)) for code in range(CODES)]
_SIGNS = np.array([value.outcome.sign for value in _BY_CODE], np.int8)
_PLIES = np.array([NO_PLIES if v.plies is None else v.plies for v in _BY_CODE], np.int16)
_PREFERENCES = _SIGNS * (CODES - _PLIES)
_EARLIER = np.where(_SIGNS == 0, EVERY_CODE, code_of(_PLIES + 1)).astype(np.uint8)
