"""The one equation that a table must satisfy: a position is worth its best move."""

import numpy as np

from retrozoo.core.values import ALREADY_WON, DRAWN, NO_POSITION
from retrozoo.retrograde.jit import inline

_FAR = 1000
NO_MOVE = -_FAR - 1  # the score of having no move, which is below every move's


def _score(code: int) -> int:
    if code in (NO_POSITION, ALREADY_WON):
        return NO_MOVE  # the table is at fault there, and is told so there
    plies = code - 1
    return 0 if code == DRAWN else plies - _FAR if plies % 2 else _FAR - plies


# SCORE[code] is how good a move to a position with that code is.
SCORE = np.array([_score(code) for code in range(256)])


@inline
def code_due(best: int) -> int:
    """The code of a position whose best move has this score."""
    return DRAWN if best == 0 else _FAR - abs(best) + 2 if best != NO_MOVE else 1
