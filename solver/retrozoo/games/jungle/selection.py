"""The options that choose tables of Jungle."""

from dataclasses import dataclass
from typing import Self

from retrozoo.games.jungle.position import GAME
from retrozoo.games.selection import Selection


@dataclass(frozen=True)
class JungleSelection(Selection):
    """Some materials by name, or all of some number of pieces."""

    game = GAME
    advice = "name a material such as ERvLT"

    pieces: int | None = None
    dtz: bool = False  # also their tables under the 30-move rule
    each: bool = False  # statistics for each material, and no total

    @classmethod
    def complete(cls) -> Self:
        return cls(dtz=True)
