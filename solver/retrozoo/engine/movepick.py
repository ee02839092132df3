"""Move ordering: the TT move, then captures and promotions by MVV-LVA, killers, and history."""

from retrozoo.core.types import captured_piece, is_promotion, kind_of, moved_piece, target_of
from retrozoo.engine.state import SearchState
from retrozoo.jit.compile import inline

_TT_MOVE, _CAPTURE, _KILLER = 1 << 30, 1 << 28, 1 << 26  # the base score of each class of move
_MAX_HISTORY = 1 << 14
_SORTED_MOVES = 16  # if so many give no cutoff, all the rest will probably be searched anyway


@inline
def is_quiet(move: int) -> bool:
    return not (captured_piece(move) or is_promotion(move))


@inline
def score_moves(search: SearchState, ply: int) -> None:
    """Give each generated move a score. Higher scores are searched first."""
    frame, values = search.frames[ply], search.piece_values
    for index in range(frame.move_count):
        move = search.moves[ply, index]
        if move == frame.tt_move:
            score = _TT_MOVE
        elif not is_quiet(move):  # MVV-LVA: most valuable victim, then least valuable attacker
            victim, attacker = kind_of(captured_piece(move)), kind_of(moved_piece(move))
            score = _CAPTURE + 64 * values[victim] - values[attacker] + is_promotion(move)
        elif move == frame.killer or move == frame.second_killer:
            score = _KILLER + (move == frame.killer)
        else:
            score = search.history[moved_piece(move), target_of(move)]
        search.move_scores[ply, index] = score


@inline
def pick_move(search: SearchState, ply: int) -> int:
    """Return the best unsearched move, by one step of selection sort. The root keeps its order."""
    frame, moves, scores = search.frames[ply], search.moves[ply], search.move_scores[ply]
    front = best = frame.move_index
    if front < _SORTED_MOVES and ply > 0:
        best_score = scores[front]
        for index in range(front + 1, frame.move_count):
            if scores[index] > best_score:
                best, best_score = index, scores[index]
        moves[front], moves[best] = moves[best], moves[front]
        scores[front], scores[best] = best_score, scores[front]
    return int(moves[front])


@inline
def update_quiet_stats(search: SearchState, ply: int) -> None:
    """Make a quiet move that caused a beta cutoff a killer, and update the history heuristic.

    Its history moves towards the maximum, and that of the quiet moves before it to the minimum.
    """
    frame = search.frames[ply]
    if frame.move != frame.killer:
        frame.second_killer, frame.killer = frame.killer, frame.move
    weight = min(frame.depth * frame.depth, 400)  # in 1024ths
    for index in range(frame.move_index + 1):
        move = search.moves[ply, index]
        if is_quiet(move):
            old = search.history[moved_piece(move), target_of(move)]
            limit = _MAX_HISTORY if index == frame.move_index else -_MAX_HISTORY
            search.history[moved_piece(move), target_of(move)] += (limit - old) * weight >> 10
