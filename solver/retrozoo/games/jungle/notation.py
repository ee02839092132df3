"""Jungle's FEN and moves, with the spellings of other programs."""

from collections.abc import Mapping
from typing import ClassVar

from retrozoo.core.board import Setup, Side
from retrozoo.core.game import Game
from retrozoo.notation.base import Pattern
from retrozoo.notation.fen import Fen
from retrozoo.notation.san import Algebraic

_LEOPARD = str.maketrans("Jj", "Pp")  # KataGomo's letter, and ours


class JungleFen(Fen):
    """Mistboard calls the first player r, for red."""

    sides: ClassVar[Mapping[str, Side]] = {**Fen.sides, "r": Side.FIRST}

    def read_position(self, game: Game, text: str) -> Setup:
        return super().read_position(game, text.translate(_LEOPARD))


class JungleAlgebraic(Algebraic):
    def read_move(self, game: Game, text: str) -> Pattern | None:
        return super().read_move(game, text[:1].translate(_LEOPARD) + text[1:])


NOTATIONS = (JungleFen(), JungleAlgebraic("san", long=False), JungleAlgebraic("lan", long=True))
