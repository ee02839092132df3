"""What a position is worth to the player to move. `value_code` has the byte that stores it."""

import sys
from dataclasses import dataclass
from enum import StrEnum

from retrozoo.core.words import count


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
        return f"{self.outcome} in {count(self.plies, 'ply')}"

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
