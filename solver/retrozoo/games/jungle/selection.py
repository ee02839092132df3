"""The options that choose tables of Jungle."""

from dataclasses import dataclass

from retrozoo.games.jungle.position import GAME
from retrozoo.games.selection import Selection
from retrozoo.storage.format import DTM, DTZ


@dataclass(frozen=True)
class JungleSelection(Selection):
    """Some materials by name, or all of some number of pieces."""

    game = GAME
    advice = "name a material such as ERvLT"
    metrics = (DTM, DTZ)

    pieces: int | None = None
    each: bool = False  # statistics for each material, and no total
