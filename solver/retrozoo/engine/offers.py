"""Searching when the rules are about to offer a draw, which a person may decline."""

import math
from collections.abc import Callable
from dataclasses import replace

from retrozoo.core.history import History, last_chances
from retrozoo.core.position import find_move, game_of
from retrozoo.engine.choice import Choice
from retrozoo.engine.deepening import Deepening
from retrozoo.engine.searcher import Searcher

_NEAR = 12  # plies


def best_move(
    searcher: Searcher,
    history: History,
    moves: list[int],
    listener: Callable[[Choice], None] | None,
) -> Choice:
    """The best of some moves, and of those that draw, the best if play goes on.

    The search ends a line at the offer, so all that get there are equal to it. If a part of the
    budget finds nothing better, the rest chooses among those moves as if no offer were to come.
    """
    deepening, draw = Deepening(searcher, history, moves), -searcher.level.contempt
    if (plies := _plies_to_offer(history)) > _NEAR:
        return deepening.run(listener)
    with searcher.limits.cut_to(0.3):
        choice = deepening.run(listener)
    if choice.score != draw:
        return deepening.run(listener)

    _, chosen = find_move(history.position, choice.move)
    others, depth = (
        (move for move in moves if move != chosen),
        int(min(choice.depth or 1, plies + 2)),
    )
    with searcher.limits.cut_to(0.6):
        drawing = [move for move in others if searcher.search(history, [move], depth, draw).line]
    sound = Deepening(searcher, History(history.position), [chosen, *drawing]).run()
    line = choice.line if sound.move == choice.move else (sound.move,)
    return replace(choice, move=sound.move, line=line, nodes=sound.nodes, seconds=sound.seconds)


def _plies_to_offer(history: History) -> float:
    """Roughly. A repetition that is due may take a move and its return from each player."""
    rule = game_of(history.position).repetition
    if not rule.by_offer:
        return math.inf
    by_count = (rule.quiet_plies or math.inf) - history.quiet_plies
    return min(by_count, 4) if last_chances(history) else by_count
