"""Judging a move by search, where no table knows its value."""

import threading
from typing import Any, NamedTuple

from retrozoo.core.history import History
from retrozoo.core.move import Move
from retrozoo.core.position import game_of
from retrozoo.engine.choice import Choice
from retrozoo.engine.engine import Engine
from retrozoo.engine.scores import FORCED
from retrozoo.engine.verdicts import BEST, BLUNDER, INACCURACY


class _Costs(NamedTuple):
    """How much of the score a move must lose to earn each mark."""

    inaccuracy: int
    blunder: int


# Where a captured piece changes sides, it counts twice.
_COSTS, _COSTS_WITH_HANDS = _Costs(35, 70), _Costs(120, 300)
_DECISIVE = 1000  # a score beyond which more makes no difference
_SHARE_FOR_BEST = 0.7  # of the time


def estimate(
    engine: Engine,
    history: History,
    move: Move,
    notation: str,
    seconds: float,
    stop: threading.Event | None,
) -> dict[str, Any]:
    """The `engine` field of a move in a review.

    The move is searched as deep as the best one was, so that neither sees what the other cannot.
    """
    position = history.position
    history = History(position, 0) if history.ending() else history  # the players went on
    every = position.legal_moves()  # naming them asks for the best, where play might be bolder
    best = played = engine.choose(history, moves=every, time=_SHARE_FOR_BEST * seconds, stop=stop)
    if best.move != move:
        depth = None if best.value else max(best.depth or 0, 1)
        left = max(seconds - best.seconds, (1 - _SHARE_FOR_BEST) * seconds)
        played = engine.choose(history, moves=[move], time=left, depth=depth, stop=stop)
    mark = _mark(best, played, _COSTS_WITH_HANDS if game_of(position).has_hands else _COSTS)
    if (played.score or 0) >= (best.score or 0):
        best = played
    return {
        "score": played.score,
        "best": position.write_move(best.move, notation),
        "best_san": position.san(best.move),
        "best_score": best.score,
        "mark": mark,
        "proved": bool(best.value or played.value),
        "depth": best.depth,
    }


def _mark(best: Choice, played: Choice, costs: _Costs) -> str:
    """A forced loss that could have been avoided is a blunder, however bad things were."""
    most, got = best.score or 0, played.score or 0
    if got <= -FORCED and most > -FORCED:
        return BLUNDER
    cost = _bounded(most) - _bounded(got)
    if cost >= costs.blunder:
        return BLUNDER
    are_exact = all(each.value and each.value.plies for each in (best, played))
    is_worse_end = (most >= FORCED and got < FORCED) or (are_exact and got < most)
    return INACCURACY if cost >= costs.inaccuracy or is_worse_end else BEST


def _bounded(score: int) -> int:
    return min(max(score, -_DECISIVE), _DECISIVE)
