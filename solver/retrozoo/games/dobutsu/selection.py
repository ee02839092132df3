"""The options that choose a table of Dōbutsu."""

from dataclasses import dataclass

from retrozoo.games.dobutsu.position import GAME
from retrozoo.games.selection import Selection


@dataclass(frozen=True)
class DobutsuSelection(Selection):
    """One table. A material such as GGEvECC chooses no table, but some of its positions."""

    game = GAME
    advice = "for a handicap game, use --without elephant"

    without: tuple[str, ...] = ()
