"""The order in which the search tries moves. The sooner it meets the best, the less it visits."""

from retrozoo.core.types import captured_piece, is_promotion, kind_of, moved_piece, target_of
from retrozoo.engine.state import Workspace
from retrozoo.jit.compile import inline

_REMEMBERED, _FORCING, _KILLER = 1 << 30, 1 << 28, 1 << 26
_MOST_SUCCESS = 1 << 14
_SORTED = 16  # a position that so many moves have failed to refute will need all the rest


@inline
def is_quiet(move: int) -> bool:
    return not (captured_piece(move) or is_promotion(move))


@inline
def rate_moves(space: Workspace, ply: int) -> None:
    """First the move that was best before, then big victims of small pieces, then past success."""
    frame = space.frames[ply]
    for number in range(frame.count):
        move = space.moves[ply, number]
        if move == frame.remembered:
            promise = _REMEMBERED
        elif not is_quiet(move):
            victim, piece = kind_of(captured_piece(move)), kind_of(moved_piece(move))
            promise = _FORCING + 64 * space.worth[victim] - space.worth[piece] + is_promotion(move)
        elif move == frame.killer or move == frame.old_killer:
            promise = _KILLER + (move == frame.killer)
        else:
            promise = space.successes[moved_piece(move), target_of(move)]
        space.promise[ply, number] = promise


@inline
def pick_move(space: Workspace, ply: int) -> int:
    """Bring the most promising of the untried moves to the front of them."""
    frame, moves, promise = space.frames[ply], space.moves[ply], space.promise[ply]
    front = best = frame.next
    if front < _SORTED and ply > 0:
        most = promise[front]
        for number in range(front + 1, frame.count):
            if promise[number] > most:
                best, most = number, promise[number]
        moves[front], moves[best] = moves[best], moves[front]
        promise[front], promise[best] = most, promise[front]
    return int(moves[front])


@inline
def note_refutation(space: Workspace, ply: int) -> None:
    """Favour the quiet move that has just refuted a position over those that were tried first."""
    frame = space.frames[ply]
    if frame.move != frame.killer:
        frame.old_killer, frame.killer = frame.killer, frame.move
    weight = min(frame.depth * frame.depth, 400)
    for number in range(frame.next + 1):
        move = space.moves[ply, number]
        if is_quiet(move):
            old = space.successes[moved_piece(move), target_of(move)]
            goal = _MOST_SUCCESS if number == frame.next else -_MOST_SUCCESS
            space.successes[moved_piece(move), target_of(move)] += (goal - old) * weight >> 10
