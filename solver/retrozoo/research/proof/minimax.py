"""The one equation that a table must satisfy: a position is worth its best move."""

import numpy as np

from retrozoo.core import value_code
from retrozoo.core.value_code import (
    ALREADY_LOST,
    CODES,
    DRAWN,
    code_of,
    is_stored_code,
    plies_of,
    sign_of,
)
from retrozoo.retrograde.jit import allow_in_kernels, inline

allow_in_kernels(value_code)

_FAR = 1000
NO_MOVE = -_FAR - 1  # the score of having no move, which is below every move's


def _score(code: int) -> int:
    if not is_stored_code(code):
        return NO_MOVE  # the table is at fault there, and is told so there
    return int(sign_of(code)) * (int(plies_of(code)) - _FAR)


# SCORE[code] is how good a move to a position with that code is.
SCORE = np.array([_score(code) for code in range(CODES)])


@inline
def code_due(best: int) -> int:
    """The code of a position whose best move has this score."""
    if best == NO_MOVE:
        return ALREADY_LOST
    return DRAWN if best == 0 else int(code_of(_FAR - abs(best) + 1))
