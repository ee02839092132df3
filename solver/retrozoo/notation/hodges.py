"""Western shogi's moves, after George Hodges: `L-13`, `E12x23`, `C-31+`, `C*22`, or `L-1c`."""

import re
from collections.abc import Sequence

from retrozoo.core.game import Game
from retrozoo.core.scalar import (
    HAND,
    captured_piece,
    is_promotion,
    kind_of,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.notation import sfen
from retrozoo.notation.base import DIGITS, LETTERS, MoveNotation, Pattern, kinds_lettered

GRID = sfen.GRID._replace(ranks=DIGITS)

_MOVE = re.compile(r"(\+?[A-Z])([0-9][0-9a-i])?([-x*'])([0-9][0-9a-i])([+=])?")
_IN_DIGITS = str.maketrans(LETTERS, DIGITS)


class Hodges(MoveNotation):
    name = "hodges"

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if not (move := _MOVE.fullmatch(text)):
            return None
        letter, origin, how, target, choice = move.groups("")
        return Pattern(
            GRID.square(game, target.translate(_IN_DIGITS)),
            kinds_lettered(game, letter),
            *GRID.place(game, origin.translate(_IN_DIGITS)),
            drops=how in "*'",
            captures=how == "x",
            promotes=choice == "+" if choice else None,
        )

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        symbol = game.kinds[kind_of(moved_piece(code))].symbol
        origin, target = origin_of(code), GRID.name(game, target_of(code))
        if origin == HAND:
            return f"{symbol}*{target}"
        others = {
            origin_of(other)
            for other in legal
            if other != code
            and (moved_piece(other), target_of(other)) == (moved_piece(code), target_of(code))
        }
        return (
            symbol
            + (GRID.name(game, origin) if others - {origin, HAND} else "")
            + ("x" if captured_piece(code) else "-")
            + target
            + ("+" if is_promotion(code) else "=" * (origin in others))
        )


HODGES = Hodges()
