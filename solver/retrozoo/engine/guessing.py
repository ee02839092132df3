"""The score of a position whose moves are not tried: from a table, or else a guess."""

from typing import NamedTuple

import numpy as np

from retrozoo.core import dtz_code, value_code
from retrozoo.core.dtz_code import dtz_sign_of
from retrozoo.core.value_code import plies_of, sign_of
from retrozoo.engine.scores import MATE, NOT_LOADED, UNKNOWN
from retrozoo.engine.workspace import PROOF, Workspace
from retrozoo.games import directory
from retrozoo.games.compiled import evaluate, evaluate_boldly, informed_guess, table_code
from retrozoo.games.directory import DTZ, NO_TABLE, PLIES, REQUESTED
from retrozoo.retrograde.jit import allow_in_kernels, inline

allow_in_kernels(value_code, dtz_code, directory)

_LONG_WIN = 2000  # less its plies
_LATE_WIN = 10  # a draw, but the better one if play goes on


@inline
def table_score(game: NamedTuple, space: Workspace, ply: int) -> int:
    """The score of a position just after a capture, or UNKNOWN, or NOT_LOADED.

    A win that ends within the limit of quiet plies stands. Only a longer one needs its DTZ table,
    and without that it is no more than likely.
    """
    code = table_code(game, space.state, space.directory, PLIES)
    if code >= REQUESTED:
        return UNKNOWN if code == NO_TABLE else NOT_LOADED
    sign, plies = int(sign_of(code)), int(plies_of(code))
    if plies > space.control[0].quiet_limit:
        code = table_code(game, space.state, space.directory, DTZ)
        if code >= REQUESTED:
            return sign * (_LONG_WIN - plies) if code == NO_TABLE else NOT_LOADED
        if dtz_sign_of(code, 0) == 0:
            return sign * _LATE_WIN
    return sign * (MATE - ply - plies)


@inline
def guess_score(game: NamedTuple, space: Workspace, ply: int) -> int:
    """The game's evaluation, with the level's errors of judgement, or NOT_LOADED.

    An advantage fades to half as the limit of quiet plies comes near. So the player who is ahead
    looks for a capture long before the search can see the draw.
    """
    control, frame, state = space.control[0], space.frames[ply], space.state
    if control.style >= PROOF:
        return 0
    kept = space.guesses[np.int64(frame.key) & space.guesses.size - 1]
    if kept.key != frame.key:
        guess = informed_guess(game, state, space.directory)
        if guess == REQUESTED:
            return NOT_LOADED
        if guess == NO_TABLE:
            guess = evaluate_boldly(game, state) if control.bold else evaluate(game, state)
        kept.key, kept.score = frame.key, guess
    noise = ((np.int64(frame.key) >> 48) * control.noise) >> 15  # the same whenever it comes up
    fading: float = 1 - frame.quiet / (2 * control.quiet_limit)
    return round(fading * int(kept.score + noise))
