"""What a Jungle position is worth under the 30-move rule."""

from dataclasses import dataclass

from retrozoo.core.errors import MissingTableError
from retrozoo.core.values import DRAW, LOSS, WIN, Outcome
from retrozoo.core.words import count

MAX_DTZ = 60  # the count at which the game is drawn
THIRTY_MOVES = f"the {MAX_DTZ // 2}-move rule"  # for messages


@dataclass(frozen=True, slots=True)
class Clock:
    """The value for the player to move, `count` plies after the last capture.

    `dtz` is the plies to the next capture or to the end of the game under best play, or None if
    the position is drawn even at count 0. Clocks of one count compare by the mover's preference.
    Among draws, a win that comes too late ranks first, and a loss that comes too late last.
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
            late = count(self.count + self.dtz - MAX_DTZ, "ply")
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


def clock_of_move(after: Clock, count: int, captures: bool) -> Clock:
    """The value of a move, made at `count`, from that of the position after it."""
    if after.dtz is None:
        return clock_at(count, DRAW, None)
    outcome = LOSS if after.outcome_at_zero is WIN else WIN
    return clock_at(count, outcome, 1 if captures else after.dtz + 1)


def may_be_drawn(missing: MissingTableError) -> str:
    """The warning for a win that is long enough to need a DTZ table, which has not been built."""
    return f"{THIRTY_MOVES.capitalize()} may draw this, but there is {missing}"
