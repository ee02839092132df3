"""The one equation that a table must satisfy: a position is worth its best move."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core import value_code
from retrozoo.core.arrays import Ints
from retrozoo.core.clock import MAX_DTZ
from retrozoo.core.dtz_code import dtz_code_of, dtz_of, dtz_sign_of, is_stored_dtz_code
from retrozoo.core.value_code import (
    ALREADY_LOST,
    CODES,
    DRAWN,
    EVERY_CODE,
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


class Equation(NamedTuple):
    """The equation of either metric, as lists. Scores are counted up from that of no move."""

    quiet: NDArray[np.uint16]  # [code]: the score of a quiet move to a position with that code
    capture: NDArray[np.uint16]
    game_over: int  # the score of a move that wins the game
    no_move: int
    due: Ints  # [score]: the code of a position whose best move has it


@cache
def equation(dtz: bool) -> Equation:
    """Under the 30-move rule a capture ends the distance, and one that would pass 60 is a draw."""
    scores = range(NO_MOVE, _FAR + 1)
    quiet, capture, due = SCORE, SCORE, [code_due(score) for score in scores]
    if dtz:
        is_sound, plies = is_stored_dtz_code(EVERY_CODE), dtz_of(EVERY_CODE)
        signs = dtz_sign_of(EVERY_CODE, 0).astype(int)
        quiet = np.where(is_sound, signs * (plies - _FAR) * (plies < MAX_DTZ), NO_MOVE)
        capture = np.where(is_sound, signs * -_FAR, NO_MOVE)
        due = [dtz_code_of(s > 0, _FAR - abs(s) + 1) if s else DRAWN for s in scores]
    quiet, capture = ((each - NO_MOVE).astype(np.uint16) for each in (quiet, capture))
    return Equation(quiet, capture, _FAR - NO_MOVE, 0, np.array(due))
