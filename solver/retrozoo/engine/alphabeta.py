"""The kernel: alpha-beta search of any game, to one depth.

Its stack is the array of frames, so it can return to Python after any position, to let the clock
be read or a table be loaded. A position is *opened*, which either gives its score or lists its
moves. Then each move is *tried*, and its score *weighed*, until the position can be *closed*.

`pruning` decides what is left out. Whatever is cut short scores a guess, so a forced win or loss
that the search reports is real, though there may be a shorter one.
"""

from typing import NamedTuple

from retrozoo.core.scalar import TIED, TURN, captured_piece
from retrozoo.engine import pruning
from retrozoo.engine.guessing import guess_score, table_score
from retrozoo.engine.ordering import is_quiet, note_refutation, pick_move, rate_moves
from retrozoo.engine.recall import history_score, key_after, recall, remember
from retrozoo.engine.scores import INFINITE, MATE, NOT_LOADED, UNKNOWN
from retrozoo.engine.workspace import Workspace
from retrozoo.games.compiled import (
    generate_moves,
    in_check,
    make_move,
    may_capture,
    surely_has_move,
    unmake_move,
    verdict,
    wins_next,
)
from retrozoo.retrograde.jit import inline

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
    frame.depth += pruning.extension(space, ply)
    score = recall(space, ply)
    if score != UNKNOWN:
        return score
    return _list_moves(game, space, ply)


@inline
def _known_score(game: NamedTuple, space: Workspace, ply: int) -> int:
    """The score by the rules, the game's history or a table, or else UNKNOWN."""
    frame, state = space.frames[ply], space.state
    result = verdict(game, state)
    if result:
        return 0 if result == TIED else result * (MATE - ply)
    frame.checks = space.frames[ply - 1].enemy_checks + 1 if in_check(game, state) else 0
    score = history_score(space, ply)
    if score == UNKNOWN and wins_next(game, state):
        score = MATE - ply - 1
    if score == UNKNOWN and frame.quiet == 0:
        score = table_score(game, space, ply)
    if score == UNKNOWN:
        score = pruning.too_late(game, space, ply)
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

    at_horizon, may_cut = pruning.is_at_horizon(space, ply), pruning.may_cut(space, ply)
    captures_only = may_cut and frame.depth <= 0
    guess = guess_score(game, space, ply) if at_horizon or may_cut else 0
    if guess == NOT_LOADED or (at_horizon and surely_has_move(game, state)):
        return guess
    if captures_only:
        if guess >= frame.beta or not may_capture(game, state):
            return guess
        frame.best, frame.alpha = guess, max(frame.alpha, guess)
    elif may_cut and pruning.is_far_ahead(frame, guess):
        return guess
    elif may_cut and pruning.may_pass(game, space, ply, guess):
        frame.next = _PASS

    frame.count = generate_moves(game, state, space.moves[ply])
    if frame.count == 0:
        return ply - MATE
    if at_horizon:
        return guess
    if captures_only:
        pruning.keep_captures(space, ply)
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
        child.depth, child.reversible = pruning.depth_after_pass(frame), 0
        child.alpha, child.beta = -frame.beta, 1 - frame.beta
        return

    child.depth, child.reversible = frame.depth - 1, frame.reversible + 1
    if frame.attempt == _SHALLOW:
        frame.move = pick_move(space, ply)
        reduction = pruning.reduction(game, space, ply)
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
