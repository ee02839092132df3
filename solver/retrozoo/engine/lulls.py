"""Choosing a move when nothing is captured: near the draw offer, and on the way to it.

In both cases a part of the budget finds the best score, a second part the moves that are about as
good, and the rest chooses among those by another measure.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from retrozoo.core.history import History, last_chances
from retrozoo.core.position import find_move, game_of
from retrozoo.engine.choice import Choice
from retrozoo.engine.deepening import Deepening
from retrozoo.engine.searcher import Searcher

_NEAR = 12  # plies to the offer
_LULL = 16  # plies without a capture
_RISK = 40  # what a bolder move may cost, and how far behind the player may be
_FEWEST_PIECES = 8  # with fewer, the search sees far enough to find its own way


def best_move(
    searcher: Searcher,
    history: History,
    moves: list[int],
    listener: Callable[[Choice], None] | None,
    presses: bool,
) -> Choice:
    """The best of some moves, unless a lull calls for another that is about as good.

    The search ends a line at the offer, so all that get there are equal to it. A person may
    decline, so the move is the one of those that is best as if no offer were to come.

    Before that, a player who `presses` and is not behind takes the boldest of the sound moves.
    The careful score alone would keep the pieces at home, and the bold one would open the den.
    """
    deepening, draw = Deepening(searcher, history, moves), -searcher.level.contempt
    plies = _plies_to_offer(history)
    presses = presses and plies < math.inf and not searcher.level.bold and _is_stuck(history)
    if plies > _NEAR and not presses:
        return deepening.run(listener)
    with searcher.limits.cut_to(0.5 if plies > _NEAR else 0.3):
        choice = deepening.run(listener)
    score, depth = choice.score or 0, choice.depth or 1

    if plies <= _NEAR and score == draw:
        drawing = _reaching(searcher, history, moves, choice, int(min(depth, plies + 2)), draw)
        other = Deepening(searcher, History(history.position, 0), drawing).run()
    elif presses and not choice.value and score >= -_RISK:
        sound = _reaching(searcher, history, moves, choice, max(depth - 1, 1), score - _RISK)
        searcher.judge_as(searcher.level._replace(bold=True))
        other = Deepening(searcher, history, sound).run()
    else:
        return deepening.run(listener)
    line = choice.line if other.move == choice.move else (other.move,)
    return replace(choice, move=other.move, line=line, nodes=other.nodes, seconds=other.seconds)


def _reaching(
    searcher: Searcher, history: History, moves: list[int], best: Choice, depth: int, goal: int
) -> list[int]:
    """The best move, and then those of the others that score at least the goal."""
    _, chosen = find_move(history.position, best.move)
    others = (move for move in moves if move != chosen)
    with searcher.limits.cut_to(0.8):
        return [chosen, *(m for m in others if searcher.search(history, [m], depth, goal).line)]


def _is_stuck(history: History) -> bool:
    return history.quiet_plies >= _LULL and len(history.position.pieces()) >= _FEWEST_PIECES


def _plies_to_offer(history: History) -> float:
    """Roughly. A repetition that is due may take a move and its return from each player."""
    rule = game_of(history.position).repetition
    if not rule.by_offer:
        return math.inf
    by_count = (rule.quiet_plies or math.inf) - history.quiet_plies
    return min(by_count, 4) if last_chances(history) else by_count
