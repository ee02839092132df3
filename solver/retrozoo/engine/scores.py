"""A search's scores, which belong to the player to move. A forced result counts its plies."""

from retrozoo.core.values import DRAW, LOSS, WIN, Value

MATE = 30_000  # a win in n plies scores MATE - n
FORCED = MATE - 1_000  # no guess comes near this
INFINITE = MATE + 1
UNKNOWN, NOT_LOADED = INFINITE + 1, INFINITE + 2  # in place of a score


def forced_value(score: int) -> Value | None:
    """The win or loss that a score stands for, if it is more than a guess."""
    if abs(score) < FORCED:
        return None
    return Value(WIN if score > 0 else LOSS, MATE - abs(score))


def score_of(value: Value) -> int:
    return 0 if value.outcome is DRAW else value.outcome.sign * (MATE - (value.plies or 0))
