"""What the search knows of a position without trying its moves: from its memory, and the game."""

from typing import Any

import numpy as np

from retrozoo.core.types import captured_piece, is_promotion, moved_piece, origin_of, target_of
from retrozoo.engine.state import PROOF, Frame, Keys, Workspace
from retrozoo.engine.types import FORCED, MATE, UNKNOWN
from retrozoo.jit.compile import inline

_AT_LEAST, _AT_MOST = 1, 2
_PERPETUAL_CHECK = FORCED // 2  # not forced, since the checker may stop before the last repetition


@inline
def key_after(keys: Keys, key: Any, move: int) -> Any:
    """A key with the pieces moved, and the same player to move."""
    piece, victim, target = moved_piece(move), captured_piece(move), target_of(move)
    arrived = keys.promoted[piece] if is_promotion(move) else piece
    key += keys.placed[arrived, target] - keys.placed[piece, origin_of(move)]
    return key + keys.gained[victim] - keys.placed[victim, target]


@inline
def _entry_key(space: Workspace, frame: Frame) -> int:
    """The count of quiet plies is part of it once their limit is within the depth."""
    is_near = frame.quiet + frame.depth >= space.control[0].quiet_limit
    return int(np.int64(frame.key) + (frame.quiet if is_near else 0))


@inline
def remember(space: Workspace, ply: int) -> None:
    """Enter a finished position in the transposition table, where its wins count from itself."""
    frame = space.frames[ply]
    key = _entry_key(space, frame)
    entry = space.entries[key & space.entries.size - 1]
    if frame.best_move or entry.key != key:
        entry.move = frame.best_move
    entry.key, entry.depth = key, min(frame.depth, 127)
    entry.score = _further(frame.best, -ply)
    beat_alpha, missed_beta = frame.best > frame.first_alpha, frame.best < frame.beta
    entry.bound = _AT_LEAST * beat_alpha | _AT_MOST * missed_beta


@inline
def recall(space: Workspace, ply: int) -> int:
    """The score of this position's entry if that settles a search with a null window, or UNKNOWN.

    Either way the frame learns the entry's move. A forced end is not believed if it lies beyond
    the limit of quiet plies, since it may have been found at a lower count.
    """
    frame = space.frames[ply]
    key = _entry_key(space, frame)
    entry, frame.remembered = space.entries[key & space.entries.size - 1], 0
    if frame.depth <= 0 or entry.key != key:
        return UNKNOWN
    frame.remembered, score = entry.move, _further(entry.score, ply)
    plies = MATE - abs(entry.score)
    if abs(score) >= FORCED and frame.quiet + plies > space.control[0].quiet_limit:
        return UNKNOWN
    needed = _AT_LEAST if score >= frame.beta else _AT_MOST
    settles = frame.beta - frame.alpha == 1 and entry.depth >= frame.depth and entry.bound & needed
    return score if settles else UNKNOWN


@inline
def _further(score: int, plies: int) -> int:
    """The score of the same forced end, so many plies further off. A guess stays as it is."""
    return score - plies * (int(score >= FORCED) - int(score <= -FORCED))


@inline
def history_score(space: Workspace, ply: int) -> int:
    """The score if the moves that led here end the game, or return to a position of the search.

    A return within the search counts as a draw at once, since the same moves could be repeated. A
    position of the game itself draws only if it is on its last chance. Where perpetual check loses,
    a player who has checked all the way round the cycle is given a bad score in place of the draw.
    """
    control, frame = space.control[0], space.frames[ply]
    draw: int = control.contempt if ply % 2 else -control.contempt
    if frame.quiet >= control.quiet_limit:
        return draw
    cycle = 0
    if control.style < PROOF:  # a shortest win has no cycle, and a proof must not depend on paths
        for back in range(4, frame.reversible + 1, 2):
            if space.frames[ply - back].key == frame.key:
                cycle = back
    for number in range(control.last_chances):
        if space.last_chances[number].key == frame.key:
            cycle = ply + space.last_chances[number].age
    if cycle == 0:
        return UNKNOWN
    if control.checker_loses and 2 * max(frame.checks, frame.enemy_checks) >= cycle:
        return _PERPETUAL_CHECK if 2 * frame.checks >= cycle else -_PERPETUAL_CHECK
    return draw
