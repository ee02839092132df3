"""The value of a position for the player to move. `metrics` encodes values as bytes.

A `Value` is the outcome under perfect play and the plies to the end of the game (DTM). Jungle also
has the 30-move rule: a draw is offered when the halfmove clock, the number of plies since the last
capture, reaches 60. Players may decline the offer, so a `Value` ignores it. A `Clock` is the value
with the rule enforced, and its distance (DTZ) runs to the next capture or the end of the game.

A *WDL value* gives both outcomes and no distance, for a halfmove clock of 0. As in Syzygy, it is 2
for a win, 1 for a *cursed win*, which the rule draws, 0 for a draw, and -1 and -2 for the losses.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from retrozoo.core.errors import MissingTableError
from retrozoo.core.text import format_count


class Outcome(StrEnum):
    """How the game ends under perfect play."""

    WIN = "win"
    DRAW = "draw"
    LOSS = "loss"

    def __repr__(self) -> str:
        return self.name

    @property
    def sign(self) -> int:
        """1 for a win, 0 for a draw and -1 for a loss, as in arrays of outcomes."""
        return (self is WIN) - (self is LOSS)


WIN, DRAW, LOSS = Outcome.WIN, Outcome.DRAW, Outcome.LOSS


@dataclass(frozen=True, slots=True)
class Value:
    """An outcome, and the plies until the game ends (None in a draw, or if unknown).

    Values compare by the mover's preference: a quick win is greatest and a quick loss least.
    """

    outcome: Outcome
    plies: int | None = None

    def __str__(self) -> str:
        if self.plies is None:
            return str(self.outcome)
        return f"{self.outcome} in {format_count(self.plies, 'ply')}"

    def __lt__(self, other: "Value") -> bool:
        return self._preference() < other._preference()

    def __le__(self, other: "Value") -> bool:
        return self._preference() <= other._preference()

    def _preference(self) -> tuple[int, int]:
        """Return the sort key. An unknown length counts as longer than any known length."""
        plies = sys.maxsize if self.plies is None else self.plies
        return self.outcome.sign, -self.outcome.sign * plies

    def one_ply_earlier(self) -> "Value":
        """Return the value of a move that leads to a position with this value."""
        outcome = {WIN: LOSS, LOSS: WIN}.get(self.outcome, DRAW)
        return Value(outcome, None if self.plies is None else self.plies + 1)


MAX_DTZ = 60  # the halfmove clock at which a draw is offered
THIRTY_MOVES = f"the {MAX_DTZ // 2}-move rule"  # for messages
WDL_DECISIVE = 2  # the WDL value of a win that the rule does not draw


@dataclass(frozen=True, slots=True)
class Clock:
    """The value for the player to move under the 30-move rule, at the halfmove clock `count`.

    `dtz` is the plies to the next capture or to the end of the game under best play, or None if the
    position is drawn even at count 0. In a `Choice` it is also None if the outcome is known without
    a DTZ table. Clocks with the same count compare by the mover's preference. Among draws, a win
    that comes too late ranks first, and a loss that comes too late ranks last.
    """

    count: int
    outcome: Outcome
    dtz: int | None
    outcome_at_zero: Outcome  # the outcome at count 0

    def __str__(self) -> str:
        if self.dtz is None:
            return str(self.outcome)
        distance = f"DTZ {self.dtz}"
        if self.outcome is DRAW:
            late = format_count(self.count + self.dtz - MAX_DTZ, "ply")
            return f"draw (a {self.outcome_at_zero} with {distance}, {late} too late)"
        return f"{self.outcome} with {distance}"

    def __lt__(self, other: "Clock") -> bool:
        return self._preference() < other._preference()

    def __le__(self, other: "Clock") -> bool:
        return self._preference() <= other._preference()

    def _preference(self) -> tuple[int, int, int]:
        sign = self.outcome_at_zero.sign
        return self.outcome.sign, sign, -sign * (self.dtz or 0)


def clock_at(count: int, outcome_at_zero: Outcome, dtz: int | None) -> Clock:
    """Return the value at `count`. A win or loss must be over, or fit in the plies left."""
    if dtz is None or dtz > MAX_DTZ:
        return Clock(count, DRAW, None, DRAW)
    is_in_time = dtz == 0 or count + dtz <= MAX_DTZ
    return Clock(count, outcome_at_zero if is_in_time else DRAW, dtz, outcome_at_zero)


def clock_from_dtm(value: Value, count: int) -> Clock | None:
    """Derive the value under the 30-move rule from the DTM value, or return None if that needs DTZ.

    A draw stays a draw, and a game that ends within the limit keeps its outcome. Once the limit is
    reached, any game that is not over is drawn.
    """
    if value.outcome is DRAW or value.plies == 0 or count + (value.plies or math.inf) <= MAX_DTZ:
        return Clock(count, value.outcome, None, value.outcome)
    return Clock(count, DRAW, None, DRAW) if count >= MAX_DTZ else None


def value_from_wdl(wdl: int) -> Value:
    """Return the outcome that a WDL value stands for without the 30-move rule."""
    return Value(WIN if wdl > 0 else LOSS if wdl < 0 else DRAW)


def clock_from_wdl(wdl: int, count: int) -> Clock | None:
    """Like `clock_from_dtm`, for an unfinished game. A win or loss is certain only at count 0."""
    if abs(wdl) < WDL_DECISIVE or count >= MAX_DTZ:
        return Clock(count, DRAW, None, DRAW)
    outcome = value_from_wdl(wdl).outcome
    return None if count else Clock(count, outcome, None, outcome)


def are_best(values: Sequence[Value]) -> list[bool | None]:
    """Return whether each of a position's moves is best, or None if unknown plies decide."""
    top = max(values, default=Value(DRAW))
    rivals = [value.plies for value in values if value.outcome is top.outcome]
    is_known = top in (Value(DRAW), Value(WIN, 1)) or len(rivals) == 1 or None not in rivals
    return [each == top if is_known or each.outcome is not top.outcome else None for each in values]


def clock_of_move(after: Clock, count: int, captures: bool) -> Clock:
    """Return the value of a move made at the halfmove clock `count`, given the value after it."""
    if after.outcome_at_zero is DRAW:
        return clock_at(count, DRAW, None)
    outcome = LOSS if after.outcome_at_zero is WIN else WIN
    if captures:
        return clock_at(count, outcome, 1)
    if after.dtz is None:  # its DTM already shows that it ends within the limit
        return Clock(count, outcome, None, outcome)
    return clock_at(count, outcome, after.dtz + 1)


def clock_fields(clock: Clock | None) -> dict[str, Any] | None:
    """Return the JSON field `clock`, which is null if the tables cannot tell."""
    if clock is None:
        return None
    return {"count": clock.count, "outcome": str(clock.outcome), "dtz": clock.dtz}


class ClockEffect(NamedTuple):
    """What the 30-move rule does to a value, and how the output says so."""

    flag: str  # for machine-readable rows
    phrase: str  # for sentences

    def annotate(self, value: object) -> str:
        """Return a value as text, followed by the phrase if there is one."""
        return f"{value}, {self.phrase}" if self.phrase else str(value)


CLOCK_KEEPS = ClockEffect("", "")
CLOCK_DRAWS = ClockEffect("30-move-draw", f"drawn by {THIRTY_MOVES}")
CLOCK_UNKNOWN = ClockEffect("30-move-unknown", f"unknown under {THIRTY_MOVES}")
CLOCK_EFFECTS = (CLOCK_KEEPS, CLOCK_DRAWS, CLOCK_UNKNOWN)


def clock_effect(
    row: dict[str, Any], outcome: str = "outcome", clock: str = "clock"
) -> ClockEffect:
    """Return the rule's effect by comparing two fields of a report. Only Jungle's have a clock."""
    if clock not in row:
        return CLOCK_KEEPS
    if row[clock] is None:
        return CLOCK_UNKNOWN
    return CLOCK_KEEPS if row[clock]["outcome"] == row[outcome] else CLOCK_DRAWS


def explain_unknown(missing: MissingTableError) -> str:
    """Return the note that explains an unknown value, with the command that builds the table."""
    return f"Some values under {THIRTY_MOVES} are unknown, since there is {missing}"
