"""What a position is worth to the player to move, and the byte that stores it."""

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
    """An outcome, and the plies until the game ends (None in a draw).

    Values compare by the mover's preference: a quick win is greatest and a quick loss least.
    """

    outcome: Outcome
    plies: int | None = None

    def __str__(self) -> str:
        if self.plies is None:
            return str(self.outcome)
        return f"{self.outcome} in {count(self.plies, 'ply', 'plies')}"

    def __lt__(self, other: "Value") -> bool:
        return self._preference() < other._preference()

    def __le__(self, other: "Value") -> bool:
        return self._preference() <= other._preference()

    def _preference(self) -> tuple[int, int]:
        return self.outcome.sign, -self.outcome.sign * (self.plies or 0)

    def one_ply_earlier(self) -> "Value":
        """The value of a move that leads to a position of this value."""
        if self.plies is None:
            return self
        return Value(LOSS if self.outcome is WIN else WIN, self.plies + 1)


# A value's code is plies + 1. The winner moves last, so odd plies win and even plies lose.
NO_POSITION = 0
MAX_PLIES = 252
ALREADY_WON = 254  # a win in 0 plies: the rules decide it, and no table holds it
DRAWN = 255


def decode_value(code: int) -> Value:
    """The value that a byte other than NO_POSITION stands for."""
    if code == DRAWN:
        return Value(DRAW)
    if code == ALREADY_WON:
        return Value(WIN, 0)
    return Value(LOSS if code % 2 else WIN, code - 1)
