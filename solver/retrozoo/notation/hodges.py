"""Western shogi's moves, after George Hodges: `L-13`, `E12x23`, `C-31+`, `C*22`, or `L-1c`.

Tony Hosking leaves the dash out where he can, and drops with an apostrophe: `L13`, `C'22`.
"""

from collections.abc import Sequence

from retrozoo.core.game import Game
from retrozoo.core.regex import regex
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

_MOVE = regex(r"(\+?[A-Z])(?:([0-9][0-9a-i])?([-x*']))?([0-9][0-9a-i])?([+=])?")
_IN_DIGITS = str.maketrans(LETTERS, DIGITS)


class Hodges(MoveNotation):
    """Each of the two reads the other's moves too. `Ex` alone takes back on the last square."""

    def __init__(self, name: str, step: str, drop: str) -> None:
        self.name, self._step, self._drop = name, step, drop

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if not (move := _MOVE.fullmatch(text)) or not (move[4] or move[3] == "x"):
            return None
        letter, origin, how, target, choice = move.groups("")
        return Pattern(
            GRID.square(game, target.translate(_IN_DIGITS)) if target else None,
            kinds_lettered(game, letter),
            *GRID.place(game, origin.translate(_IN_DIGITS)),
            drops=how not in ("", "-", "x"),
            captures=how == "x",
            promotes=choice == "+" if choice else None,
        )

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        symbol = game.kinds[kind_of(moved_piece(code))].symbol
        target = GRID.name(game, target_of(code))
        if origin_of(code) == HAND:
            return symbol + self._drop + target
        origin, choice = origin_and_choice(game, code, legal)
        how = "x" if captured_piece(code) else "-" if origin else self._step
        return symbol + origin + how + target + choice


def origin_and_choice(game: Game, code: int, legal: Sequence[int]) -> tuple[str, str]:
    """A step's origin if a like piece could make it too, and + or = if it could promote."""
    origin = origin_of(code)
    others = {
        origin_of(other)
        for other in legal
        if other != code
        and (moved_piece(other), target_of(other)) == (moved_piece(code), target_of(code))
    }
    return (
        GRID.name(game, origin) if others - {origin, HAND} else "",
        "+" if is_promotion(code) else "=" * (origin in others),
    )


HODGES, HOSKING = Hodges("hodges", step="-", drop="*"), Hodges("hosking", step="", drop="'")
