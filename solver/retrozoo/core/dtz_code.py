"""The byte that stores a value under the 30-move rule. No other module knows how it is made.

Either outcome can have any DTZ, so a *DTZ code* is twice the DTZ, plus 1 for a loss. NO_POSITION,
ALREADY_WON and DRAWN are those of `value_code`, whose functions must not be given any other.

The functions down to `is_stored_dtz_code` take an integer or an array of them, in Python or, after
`allow_in_kernels`, in a kernel.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Bytes
from retrozoo.core.clock import MAX_DTZ, Clock, clock_at
from retrozoo.core.scalar import Numbers
from retrozoo.core.value_code import ALREADY_WON, CODES, DRAWN, NO_PLIES
from retrozoo.core.values import DRAW, LOSS, WIN


def dtz_code_of(wins: bool, dtz: Numbers) -> Any:
    """The code of a win with a DTZ of 1 or more, or of a loss."""
    return 2 * dtz + (0 if wins else 1)


def dtz_of(code: Numbers) -> Any:
    """The DTZ of a win or loss, or else NO_PLIES."""
    return _DTZ[code]


def dtz_sign_of(code: Numbers, count: Any) -> Any:
    """1 for a win and -1 for a loss that stands at a count, as in `clock_at`; or else 0."""
    return _SIGNS[code] * ((_DTZ[code] == 0) | (count <= MAX_DTZ - _DTZ[code]))


def is_stored_dtz_code(code: Numbers) -> Any:
    """Whether a sound table can hold this code for a position."""
    return (_DTZ[code] != NO_PLIES) & (code != ALREADY_WON) | (code == DRAWN)


def decode_clock(code: int, count: int) -> Clock:
    """What a code other than NO_POSITION stands for at a count."""
    return clock_at(count, *_VALUES[code])


class Clocks(NamedTuple):
    """The values of an array of positions under the 30-move rule."""

    outcomes: NDArray[np.int8]  # at each one's count: 1 for a win, 0 for a draw, -1 for a loss
    dtz: NDArray[np.int16]  # -1 if it is drawn even at count 0


def decode_clocks(codes: Bytes, counts: Any) -> Clocks:
    return Clocks(dtz_sign_of(codes, counts), dtz_of(codes))


_VALUES = {ALREADY_WON: (WIN, 0), DRAWN: (DRAW, None)}
_VALUES |= {dtz_code_of(True, dtz): (WIN, dtz) for dtz in range(1, MAX_DTZ + 1)}
_VALUES |= {dtz_code_of(False, dtz): (LOSS, dtz) for dtz in range(MAX_DTZ + 1)}
_BY_CODE = [_VALUES.get(code, (DRAW, None)) for code in range(CODES)]
_SIGNS = np.array([outcome.sign for outcome, _ in _BY_CODE], np.int8)
_DTZ = np.array([NO_PLIES if dtz is None else dtz for _, dtz in _BY_CODE], np.int16)
