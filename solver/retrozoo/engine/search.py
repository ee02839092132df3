"""The kernel: alpha-beta search of any game, to one depth.

Its stack is the array of frames, so it can return to Python after any position, to let the clock
be read or a table be loaded. A position is *opened*, which either gives its score or lists its
moves. Then each move is *tried*, and its score *weighed*, until the position can be *closed*.

`pruning` decides what is left out. Whatever is cut short scores a guess, so a forced win or loss
that the search reports is real, though there may be a shorter one.

Where the search looks less far than its depth, and where further.

The score of a position whose moves are not tried: from a table, or else a guess.
"""

from typing import NamedTuple

import numpy as np

from retrozoo.core import metrics
from retrozoo.core.metrics import dtz_sign_of, plies_of, sign_of
from retrozoo.core.types import TIED, TURN, captured_piece, target_of
from retrozoo.engine import tb_probe
from retrozoo.engine.interface import (
    evaluate,
    evaluate_boldly,
    informed_guess,
    is_urgent,
    may_capture,
    moves_to_win,
    moving_helps,
    surely_has_move,
    table_code,
    wins_next,
)
from retrozoo.engine.movepick import is_quiet, note_refutation, pick_move, rate_moves
from retrozoo.engine.state import MAX_PLY, PROOF, RACE, SELECTIVE, Frame, Workspace
from retrozoo.engine.tb_probe import BY_DTM, BY_DTZ, NO_TABLE, REQUESTED
from retrozoo.engine.tt import history_score, key_after, recall, remember
from retrozoo.engine.types import FORCED, INFINITE, MATE, NOT_LOADED, UNKNOWN
from retrozoo.games.dispatch import game_result, generate_moves, in_check, make_move, unmake_move
from retrozoo.jit.compile import allow_in_kernels, inline

_SAFE_MARGIN = 120  # for each ply of depth left
_ONLY_RECAPTURES, _NO_EVASIONS = -4, -6  # depths, which go on below 0 while captures are tried


@inline
def too_late(game: NamedTuple, space: Workspace, ply: int) -> int:
    """A bound outside the window if only a quicker end than is possible would matter, or UNKNOWN.

    A race counts the moves that a player needs on an empty board, which ends most of its lines.
    """
    frame, side = space.frames[ply], space.state[TURN]
    is_race = space.control[0].style == RACE
    if frame.alpha >= FORCED:
        most = MATE - ply + 1 - 2 * (moves_to_win(game, space.state, side) if is_race else 1)
        return most if most <= frame.alpha else UNKNOWN
    if frame.beta <= -FORCED:
        least = ply - MATE + 2 * (moves_to_win(game, space.state, 1 - side) if is_race else 0)
        return least if least >= frame.beta else UNKNOWN
    return UNKNOWN


@inline
def extension(space: Workspace, ply: int) -> int:
    """The answer to a check costs no depth, unless the line is twice as long as was planned."""
    control, frame = space.control[0], space.frames[ply]
    is_due = frame.checks > 0 and frame.depth >= 0 and ply < 2 * control.depth
    return int(control.style == SELECTIVE and is_due)


@inline
def is_at_horizon(space: Workspace, ply: int) -> bool:
    last_depth = _NO_EVASIONS if space.control[0].style == SELECTIVE else 0
    return bool(ply == MAX_PLY - 1 or space.frames[ply].depth <= last_depth)


@inline
def may_prune(space: Workspace, ply: int) -> bool:
    """Whether a guess may stand in for some of the moves. In check it says too little."""
    return bool(space.control[0].style == SELECTIVE and space.frames[ply].checks == 0)


@inline
def _reaches_beta(frame: Frame, score: int) -> bool:
    """It never does on the expected line, whose window is wide, or as an escape from a loss."""
    return bool(frame.beta - frame.alpha == 1 and -FORCED < frame.beta <= score)


@inline
def is_far_ahead(frame: Frame, guess: int) -> bool:
    """Whether the mover is so far above beta that the plies left are unlikely to change that."""
    return _reaches_beta(frame, guess - _SAFE_MARGIN * frame.depth)


@inline
def may_pass(game: NamedTuple, space: Workspace, ply: int, guess: int) -> bool:
    """Whether to try a pass first. If a short search after it reaches beta, so would some move."""
    frame, has_just_passed = space.frames[ply], space.frames[ply - 1].move == 0
    if frame.depth < 2 or has_just_passed or not _reaches_beta(frame, guess):
        return False
    return moving_helps(game, space.state)


@inline
def depth_after_pass(frame: Frame) -> int:
    return int(max(frame.depth - 3 - frame.depth // 5, 0))


@inline
def late_move_reduction(game: NamedTuple, space: Workspace, ply: int) -> int:
    """How many plies less the frame's move gets at first, for being quiet and late in the order."""
    frame = space.frames[ply]
    if frame.depth < 3 or frame.next < 3 or not may_prune(space, ply):
        return 0
    if not is_quiet(frame.move) or is_urgent(game, frame.move):
        return 0
    return int(min(1 + (frame.next >= 8) + frame.depth * frame.next // 96, frame.depth - 2))


@inline
def keep_captures(space: Workspace, ply: int) -> None:
    """Drop the other moves, and deep in an exchange also the captures on other squares."""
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


allow_in_kernels(metrics, metrics, tb_probe)

_LONG_WIN = 2000  # less its plies
_LATE_WIN = 10  # a draw, but the better one if play goes on


@inline
def table_score(game: NamedTuple, space: Workspace, ply: int) -> int:
    """The score of a position just after a capture, or UNKNOWN, or NOT_LOADED.

    A win that ends within the limit of quiet plies stands. Only a longer one needs its DTZ table,
    and without that it is no more than likely.
    """
    code = table_code(game, space.state, space.directory, BY_DTM)
    if code >= REQUESTED:
        return UNKNOWN if code == NO_TABLE else NOT_LOADED
    sign, plies = int(sign_of(code)), int(plies_of(code))
    if plies > space.control[0].quiet_limit:
        code = table_code(game, space.state, space.directory, BY_DTZ)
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


PAUSED, NEEDS_TABLE, FINISHED = range(3)

_PASS = -1  # in place of a move's number

# The attempts at one move: less deep, then only to see whether it beats alpha, then for its score.
_SHALLOW, _NARROW, _FULL = range(3)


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
        while True:  # hand scores down the stack, as far as a position with a move left to try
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
    """A position's score, or UNKNOWN once its frame is ready for its moves to be tried.

    After NOT_LOADED the same position is opened again.
    """
    frame = space.frames[ply]
    frame.line_length = 0
    score = _known_score(game, space, ply)
    if score != UNKNOWN:
        return score
    frame.depth += extension(space, ply)
    score = recall(space, ply)
    if score != UNKNOWN:
        return score
    return _list_moves(game, space, ply)


@inline
def _known_score(game: NamedTuple, space: Workspace, ply: int) -> int:
    """The score by the rules, the game's history or a table, or else UNKNOWN."""
    frame, state = space.frames[ply], space.state
    result = game_result(game, state)
    if result:
        return 0 if result == TIED else result * (MATE - ply)
    frame.checks = space.frames[ply - 1].enemy_checks + 1 if in_check(game, state) else 0
    score = history_score(space, ply)
    if score == UNKNOWN and wins_next(game, state):
        score = MATE - ply - 1
    if score == UNKNOWN and frame.quiet == 0:
        score = table_score(game, space, ply)
    if score == UNKNOWN:
        score = too_late(game, space, ply)
    return score


@inline
def _list_moves(game: NamedTuple, space: Workspace, ply: int) -> int:
    """Get the frame ready and return UNKNOWN, unless a guess will do for the position's score.

    Past its depth, a selective search tries only captures, and the mover may instead keep the
    guess. At the horizon it tries nothing, and only makes sure that the mover has a move.
    """
    frame, state = space.frames[ply], space.state
    frame.first_alpha, frame.best, frame.best_move = frame.alpha, -INFINITE, 0
    frame.next, frame.attempt = 0, _SHALLOW

    at_horizon, may_cut = is_at_horizon(space, ply), may_prune(space, ply)
    captures_only = may_cut and frame.depth <= 0
    guess = guess_score(game, space, ply) if at_horizon or may_cut else 0
    if guess == NOT_LOADED or (at_horizon and surely_has_move(game, state)):
        return guess
    if captures_only:
        if guess >= frame.beta or not may_capture(game, state):
            return guess
        frame.best, frame.alpha = guess, max(frame.alpha, guess)
    elif may_cut and is_far_ahead(frame, guess):
        return guess
    elif may_cut and may_pass(game, space, ply, guess):
        frame.next = _PASS

    frame.count = generate_moves(game, state, space.moves[ply])
    if frame.count == 0:
        return ply - MATE
    if at_horizon:
        return guess
    if captures_only:
        keep_captures(space, ply)
    rate_moves(space, ply)
    return UNKNOWN


@inline
def _try(game: NamedTuple, space: Workspace, ply: int) -> None:
    """Make the next move, and set up the frame of the position after it."""
    frame, child, state = space.frames[ply], space.frames[ply + 1], space.state
    child.key = frame.key - space.keys.turn[state[TURN]] + space.keys.turn[1 - state[TURN]]
    child.enemy_checks, child.quiet = frame.checks, frame.quiet + 1
    if frame.next == _PASS:
        frame.move = 0
        state[TURN] ^= 1
        child.depth, child.reversible = depth_after_pass(frame), 0
        child.alpha, child.beta = -frame.beta, 1 - frame.beta
        return

    child.depth, child.reversible = frame.depth - 1, frame.reversible + 1
    if frame.attempt == _SHALLOW:
        frame.move = pick_move(space, ply)
        reduction = late_move_reduction(game, space, ply)
        child.depth -= reduction
        if reduction == 0:
            frame.attempt = _FULL if frame.next == 0 or frame.depth <= 0 else _NARROW
    make_move(game, state, frame.move)
    child.key = key_after(space.keys, child.key, frame.move)
    if captured_piece(frame.move):
        child.quiet = 0
    child.alpha = -frame.beta if frame.attempt == _FULL else -frame.alpha - 1
    child.beta = -frame.alpha


@inline
def _weigh(game: NamedTuple, space: Workspace, ply: int, score: int) -> None:
    """Take back the move that was tried, and decide what to try next.

    A move that beats alpha at a hasty attempt stays the next, for a more thorough one. A move that
    reaches beta refutes the opponent's last, and the others need not be tried.
    """
    frame = space.frames[ply]
    if frame.next == _PASS:
        space.state[TURN] ^= 1
        frame.next = 0
        if score >= frame.beta:  # even a pass is good enough
            frame.best, frame.next = frame.beta, frame.count
        return

    unmake_move(game, space.state, frame.move)
    hasty = frame.attempt == _SHALLOW or (frame.attempt == _NARROW and score < frame.beta)
    if score > frame.alpha and hasty:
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
