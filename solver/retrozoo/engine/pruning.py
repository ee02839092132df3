"""Where the search looks less far than its depth, and where further."""

from typing import NamedTuple

from retrozoo.core.scalar import TURN, captured_piece, target_of
from retrozoo.engine.ordering import is_quiet
from retrozoo.engine.scores import FORCED, MATE, UNKNOWN
from retrozoo.engine.workspace import MAX_PLY, RACE, SELECTIVE, Frame, Workspace
from retrozoo.games.compiled import is_urgent, moves_to_win, moving_helps
from retrozoo.retrograde.jit import inline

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
def may_cut(space: Workspace, ply: int) -> bool:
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
def reduction(game: NamedTuple, space: Workspace, ply: int) -> int:
    """How many plies less the frame's move gets at first, for being quiet and late in the order."""
    frame = space.frames[ply]
    if frame.depth < 3 or frame.next < 3 or not may_cut(space, ply):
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
