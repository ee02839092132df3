"""What a review says of a move, in words. Each function takes one of the review's `moves`."""

import re
from typing import Any

from retrozoo.core.clock import DRAWS, UNKNOWN, effect_of
from retrozoo.core.values import DRAW, Outcome, Value
from retrozoo.core.words import count
from retrozoo.engine.scores import forced_value

# By the tables, a blunder changes the outcome, and an inaccuracy wins later or loses sooner.
BEST, INACCURACY, BLUNDER = "best", "inaccuracy", "blunder"
EXACT, PROVED, ESTIMATE = "exact", "proved", "estimate"

# Whatever `verdict` and `better` can say, or have said in a file that is reviewed again.
VERDICT = re.compile(
    r"draw(?: by repetition| by the [0-9]+-move rule)?|estimate [-+][0-9]+"
    r"|(?:(?:win|loss) in|proved (?:win|loss) within) [0-9]+ pl(?:y|ies)"
    rf"(?:, {DRAWS.phrase}|, {UNKNOWN.phrase})?"
)


def mark_of(move: dict[str, Any]) -> str | None:
    """The tables' mark, or else the search's, or None if the move went unjudged."""
    mark: str | None = (move["engine"] or move)["mark"]
    return mark


def basis(move: dict[str, Any]) -> str:
    """How sure a judged move's value is."""
    if not move["engine"]:
        return EXACT
    return PROVED if forced_value(move["engine"]["score"]) else ESTIMATE


def verdict(move: dict[str, Any]) -> str:
    """A judged move's value: "win in 3 plies", "draw by repetition" or "estimate +120"."""
    if move["engine"]:
        return _score(move["engine"]["score"])
    if move["draws_by"] and move["after"] == DRAW:
        return f"draw by {move['draws_by']}"
    return effect_of(move, "after").after(Value(Outcome(move["after"]), move["plies"]))


def better(move: dict[str, Any]) -> str:
    """The value of the best move in its place."""
    if move["engine"]:
        return _score(move["engine"]["best_score"])
    value = Value(Outcome(move["before"]), move["best_plies"])
    return effect_of(move, "before", "best_clock").after(value)


def outcomes_in_play(move: dict[str, Any]) -> tuple[str, str]:
    """The outcomes that a mark rests on, before the move and after it, with every rule applied."""
    before = DRAW if move["best_draws_by"] else move["before"]
    return before, DRAW if move["draws_by"] else move["after"]


def _score(score: int) -> str:
    if value := forced_value(score):
        return f"{PROVED} {value.outcome} within {count(value.plies or 0, 'ply')}"
    return f"{ESTIMATE} {score:+}"
