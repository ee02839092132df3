"""Kitao and Kawasaki's moves: Hodges's, with Japanese names. `きりん-13`, `ぞう(12)x23`, `歩*55`.

A capture on the square of the move before may leave that square out: `ぞうx`.
"""

from collections.abc import Sequence

from retrozoo.core.game import Game
from retrozoo.core.regex import regex
from retrozoo.core.scalar import HAND, captured_piece, kind_of, moved_piece, origin_of, target_of
from retrozoo.notation.base import MoveNotation, Pattern
from retrozoo.notation.hodges import GRID, origin_and_choice
from retrozoo.notation.japanese import KANJI, SIDE_MARKS, Names

_MOVE = regex(
    rf"(?P<side>[{''.join(SIDE_MARKS)}])?(?P<name>\+?[^\x00-\x7f]+)(?:\((?P<origin>[0-9]{{2}})\))?"
    r"(?P<how>[-x*])(?P<target>[0-9]{2})?(?P<choice>[+=])?"
)


class KitaoKawasaki(MoveNotation):
    name = "kitao-kawasaki"

    def __init__(self, names: Names) -> None:
        self._names = names

    def read_move(self, game: Game, text: str) -> Pattern | None:
        move = _MOVE.fullmatch(text)
        if not move or not (move["target"] or move["how"] == "x"):
            return None
        return Pattern(
            GRID.square(game, move["target"]) if move["target"] else None,
            (self._names.kind(game, move["name"].replace("+", "成")),),
            *GRID.place(game, move["origin"]),
            drops=move["how"] == "*",
            captures=move["how"] == "x",
            promotes=move["choice"] == "+" if move["choice"] else None,
            side=SIDE_MARKS.get(move["side"]),
        )

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        name = self._names.usual[game.kinds[kind_of(moved_piece(code))].symbol].replace("成", "+")
        target = GRID.name(game, target_of(code))
        if origin_of(code) == HAND:
            return f"{name}*{target}"
        origin, choice = origin_and_choice(game, code, legal)
        how = "x" if captured_piece(code) else "-"
        return name + (origin and f"({origin})") + how + target + choice


KITAO_KAWASAKI = KitaoKawasaki(Names(KANJI))
