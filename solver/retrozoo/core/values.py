"""What a position is worth to the player to move. `value_code` has the byte that stores it.

What a Jungle position is worth under the 30-move rule.
"""

import sys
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
        """1, 0 or -1: how arrays hold an outcome."""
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
        """A win or loss of unknown length counts as longer than any of known length."""
        plies = sys.maxsize if self.plies is None else self.plies
        return self.outcome.sign, -self.outcome.sign * plies

    def one_ply_earlier(self) -> "Value":
        """The value of a move that leads to a position of this value."""
        outcome = {WIN: LOSS, LOSS: WIN}.get(self.outcome, DRAW)
        return Value(outcome, None if self.plies is None else self.plies + 1)


MAX_DTZ = 60  # the count at which the game is drawn
THIRTY_MOVES = f"the {MAX_DTZ // 2}-move rule"  # for messages


@dataclass(frozen=True, slots=True)
class Clock:
    """The value for the player to move, `count` plies after the last capture.

    `dtz` is the plies to the next capture or to the end of the game under best play, or None if
    the position is drawn even at count 0. In a `Choice` it is also None if the outcome is known
    without a DTZ table. Clocks of one count compare by the mover's preference. Among draws, a win
    that comes too late ranks first, and a loss that comes too late last.
    """

    count: int
    outcome: Outcome
    dtz: int | None
    outcome_at_zero: Outcome  # at count 0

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
    """A win or loss stands if it fits in the plies that are left, or has happened already."""
    if dtz is None or dtz > MAX_DTZ:
        return Clock(count, DRAW, None, DRAW)
    stands = dtz == 0 or count + dtz <= MAX_DTZ
    return Clock(count, outcome_at_zero if stands else DRAW, dtz, outcome_at_zero)


def clock_from_dtm(value: Value, count: int) -> Clock | None:
    """The value under the rule if the value without it settles that, or else None.

    A draw stays a draw, and a game that ends before the count runs out is in time. Once the count
    has run out, any game that is not over is drawn.
    """
    if not value.plies or count + value.plies <= MAX_DTZ:
        return Clock(count, value.outcome, None, value.outcome)
    return Clock(count, DRAW, None, DRAW) if count >= MAX_DTZ else None


def clock_of_move(after: Clock, count: int, captures: bool) -> Clock:
    """The value of a move, made at `count`, from that of the position after it."""
    if after.outcome_at_zero is DRAW:
        return clock_at(count, DRAW, None)
    outcome = LOSS if after.outcome_at_zero is WIN else WIN
    if captures:
        return clock_at(count, outcome, 1)
    if after.dtz is None:  # it is in time by its DTM
        return Clock(count, outcome, None, outcome)
    return clock_at(count, outcome, after.dtz + 1)


def clock_fields(clock: Clock | None) -> dict[str, Any] | None:
    """A `clock` in JSON, which is null if the tables cannot tell."""
    if clock is None:
        return None
    return {"count": clock.count, "outcome": str(clock.outcome), "dtz": clock.dtz}


class Effect(NamedTuple):
    """What the rule does to a value, and how answers say so."""

    flag: str  # in a row for programs
    phrase: str  # for people

    def after(self, value: object) -> str:
        """A value in words, and then the phrase if there is one."""
        return f"{value}, {self.phrase}" if self.phrase else str(value)


STANDS = Effect("", "")
DRAWS = Effect("30-move-draw", f"drawn by {THIRTY_MOVES}")
UNKNOWN = Effect("30-move-unknown", f"unknown under {THIRTY_MOVES}")
EFFECTS = (STANDS, DRAWS, UNKNOWN)


def effect_of(row: dict[str, Any], outcome: str = "outcome", clock: str = "clock") -> Effect:
    """The effect that two fields of a JSON object show. Only Jungle's objects have a clock."""
    if clock not in row:
        return STANDS
    if row[clock] is None:
        return UNKNOWN
    return STANDS if row[clock]["outcome"] == row[outcome] else DRAWS


def why_unknown(missing: MissingTableError) -> str:
    """The note that goes with an unknown value, and names the command that builds its table."""
    return f"Some values under {THIRTY_MOVES} are unknown, since there is {missing}"
