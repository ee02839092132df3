"""Jungle's FEN, with the spellings of other programs."""

from collections.abc import Mapping
from typing import ClassVar

from retrozoo.core.board import Setup, Side
from retrozoo.core.game import Game
from retrozoo.notation.fen import Fen


class JungleFen(Fen):
    """Mistboard calls the first player r, for red. KataGomo calls the leopard J."""

    sides: ClassVar[Mapping[str, Side]] = {**Fen.sides, "r": Side.FIRST}

    def read_position(self, game: Game, text: str) -> Setup:
        return super().read_position(game, text.replace("J", "P").replace("j", "p"))
