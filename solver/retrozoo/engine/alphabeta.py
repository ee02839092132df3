"""The kernel: alpha-beta search of any game, to one depth.

Its stack is the array of frames, so it can return to Python after any position, to let the clock
be read or a table be loaded. A position is *opened*, which either gives its score or lists its
moves. Then each move is *tried*, and its score *weighed*, until the position can be *closed*.

All but the first move are tried with a null window, late quiet ones less deep too, and are tried
again more thoroughly if they turn out well. Whatever is cut short scores a guess, so a forced win
or loss that the search reports is real, though there may be a shorter one.
"""

from typing import NamedTuple

import numpy as np

from retrozoo.core.scalar import TIED, TURN, captured_piece, target_of
from retrozoo.engine.ordering import is_quiet, note_refutation, pick_move, rate_moves
from retrozoo.engine.probing import informed_guess, table_score
from retrozoo.engine.recall import (
    entry_for,
    history_score,
    key_after,
    remember,
    remembered_score,
)
from retrozoo.engine.scores import FORCED, INFINITE, MATE, NOT_LOADED, UNKNOWN
from retrozoo.engine.workspace import MAX_PLY, PROOF, SELECTIVE, Record, Workspace
from retrozoo.games.compiled import (
    evaluate,
    generate_moves,
    in_check,
    is_near_tables,
    make_move,
    may_capture,
    moving_helps,
    surely_has_move,
    unmake_move,
    verdict,
    wins_next,
)
from retrozoo.retrograde.jit import inline

PAUSED, NEEDS_TABLE, FINISHED = range(3)

_PASS = -1  # in place of a move's number
_SHALLOW, _NARROW, _FULL = range(3)  # attempts
_SAFE_MARGIN = 150  # for each ply of depth left
_ONLY_RECAPTURES, _NO_EVASIONS = -4, -6  # depths, which go on below 0 while captures are tried


def advance(game: NamedTuple, space: Workspace, node_limit: int) -> int:
    """Go on with a search, until it is FINISHED, PAUSED at the limit, or NEEDS_TABLE."""
    control = space.control[0]
    ply = control.ply
    while control.nodes < node_limit:
        score = _open(game, space, ply) if ply else UNKNOWN
        if score == NOT_LOADED:
            control.ply = ply
            return NEEDS_TABLE
        control.nodes += 1
        while True:
            if score != UNKNOWN:
                if ply == 0:
                    return FINISHED
                ply -= 1
                _weigh(game, space, ply, -score)
            if space.frames[ply].next < space.frames[ply].count:
                break
            score = _close(space, ply)
        _try(game, space, ply)
        ply += 1
    control.ply = ply
    return PAUSED


@inline
def _open(game: NamedTuple, space: Workspace, ply: int) -> int:
    """A position's score, or UNKNOWN once its frame is ready for its moves to be tried."""
    control, frame, state = space.control[0], space.frames[ply], space.state
    frame.line_length = 0
    result = verdict(game, state)
    if result:
        return 0 if result == TIED else result * (MATE - ply)
    frame.checks = space.frames[ply - 1].enemy_checks + 1 if in_check(game, state) else 0
    score = history_score(space, ply)
    if score != UNKNOWN:
        return score
    if wins_next(game, state):
        return MATE - ply - 1
    score = table_score(game, space, ply) if frame.quiet == 0 else UNKNOWN
    if score != UNKNOWN:
        return score
    if frame.alpha >= MATE - ply - 1:
        return MATE - ply - 1
    if frame.beta <= ply - MATE:
        return ply - MATE

    selective = control.style == SELECTIVE
    if selective and frame.checks and frame.depth >= 0 and ply < 2 * control.depth:
        frame.depth += 1
    remembered, narrow = 0, frame.beta - frame.alpha == 1
    entry = entry_for(space, frame)
    if frame.depth > 0 and entry.key == frame.key:
        remembered, score = entry.move, remembered_score(entry, frame, ply)
        if narrow and score != UNKNOWN:
            return score

    frame.first_alpha, frame.best, frame.best_move = frame.alpha, -INFINITE, 0
    frame.next, frame.attempt = 0, _SHALLOW
    at_horizon = ply == MAX_PLY - 1 or frame.depth <= (_NO_EVASIONS if selective else 0)
    guess = 0
    if control.style != PROOF and (at_horizon or (selective and not frame.checks)):
        guess = evaluate(game, state) + _noise(control, frame)
        if is_near_tables(game, state):
            guess = informed_guess(game, space, guess)
            if guess == NOT_LOADED:
                return guess
    if at_horizon and surely_has_move(game, state):
        return guess
    captures_only = selective and frame.depth <= 0 and not frame.checks
    if captures_only:  # the mover may also keep what there is
        if guess >= frame.beta or not may_capture(game, state):
            return guess
        frame.best, frame.alpha = guess, max(frame.alpha, guess)
    elif selective and narrow and not frame.checks and -FORCED < frame.beta <= guess:
        if frame.depth <= 3 and guess - _SAFE_MARGIN * frame.depth >= frame.beta:
            return guess
        if frame.depth >= 2 and space.frames[ply - 1].move and moving_helps(game, state):
            frame.next = _PASS

    frame.count = generate_moves(game, state, space.moves[ply])
    if frame.count == 0:
        return ply - MATE
    if at_horizon:
        return guess
    if captures_only:
        _keep_captures(space, ply)
    rate_moves(space, ply, remembered)
    return UNKNOWN


@inline
def _noise(control: Record, frame: Record) -> int:
    """An error of judgement that is the same whenever a position comes up."""
    return int(((np.int64(frame.key) >> 48) * control.noise) >> 15)


@inline
def _keep_captures(space: Workspace, ply: int) -> None:
    frame, moves, kept = space.frames[ply], space.moves[ply], 0
    contested = target_of(space.frames[ply - 1].move)
    for number in range(frame.count):
        move = moves[number]
        if captured_piece(move) and (
            frame.depth > _ONLY_RECAPTURES or target_of(move) == contested
        ):
            moves[kept] = move
            kept += 1
    frame.count = kept


@inline
def _try(game: NamedTuple, space: Workspace, ply: int) -> None:
    """Make the next move, and set up the frame of the position after it."""
    frame, child, state = space.frames[ply], space.frames[ply + 1], space.state
    child.key = frame.key - space.keys.turn[state[TURN]] + space.keys.turn[1 - state[TURN]]
    child.enemy_checks = frame.checks
    child.quiet, child.reversible, child.depth = frame.quiet + 1, 0, frame.depth - 1
    if frame.next == _PASS:
        frame.move = 0
        state[TURN] ^= 1
        child.depth = max(frame.depth - 3 - frame.depth // 5, 0)
        child.alpha, child.beta = -frame.beta, 1 - frame.beta
        return

    if frame.attempt == _SHALLOW:
        frame.move = pick_move(space, ply)
        reduction = _reduction(space.control[0], frame)
        child.depth -= reduction
        if reduction == 0:
            frame.attempt = _FULL if frame.next == 0 or frame.depth <= 0 else _NARROW
    make_move(game, state, frame.move)
    child.key = key_after(space.keys, child.key, frame.move)
    child.reversible = frame.reversible + 1
    if captured_piece(frame.move):
        child.quiet = 0
    child.alpha = -frame.beta if frame.attempt == _FULL else -frame.alpha - 1
    child.beta = -frame.alpha


@inline
def _reduction(control: Record, frame: Record) -> int:
    """How many plies less a move gets at first, for being quiet and unpromising."""
    if control.style != SELECTIVE or frame.depth < 3 or frame.next < 3:
        return 0
    if frame.checks or not is_quiet(frame.move):
        return 0
    return int(min(1 + (frame.next >= 8) + frame.depth * frame.next // 96, frame.depth - 2))


@inline
def _weigh(game: NamedTuple, space: Workspace, ply: int, score: int) -> None:
    """Take back the move that was tried, and decide what to try next."""
    frame = space.frames[ply]
    if frame.next == _PASS:
        space.state[TURN] ^= 1
        frame.next = 0
        if score >= frame.beta:  # even a pass is good enough
            frame.best, frame.next = frame.beta, frame.count
        return

    unmake_move(game, space.state, frame.move)
    unsure = frame.attempt == _SHALLOW or (frame.attempt == _NARROW and score < frame.beta)
    if score > frame.alpha and unsure:
        frame.attempt += 1
        return
    frame.best = max(frame.best, score)
    if score > frame.alpha:
        frame.alpha, frame.best_move = score, frame.move
        _extend_line(space, ply)
    if score >= frame.beta:
        if frame.depth > 0 and is_quiet(frame.move):
            note_refutation(space, ply)
        frame.next = frame.count
    frame.next, frame.attempt = frame.next + 1, _SHALLOW


@inline
def _extend_line(space: Workspace, ply: int) -> None:
    frame, length = space.frames[ply], space.frames[ply + 1].line_length
    space.lines[ply, 0], frame.line_length = frame.move, length + 1
    for step in range(length):
        space.lines[ply, step + 1] = space.lines[ply + 1, step]


@inline
def _close(space: Workspace, ply: int) -> int:
    if space.frames[ply].depth > 0 and ply > 0:
        remember(space, ply)
    return int(space.frames[ply].best)
