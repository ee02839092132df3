"""Algebraic moves after Fairy-Stockfish: short (`Cxb3`, `E3b2`, `Cb4=H`) or long (`Lb1-c2`)."""

from collections.abc import Sequence

from retrozoo.core.errors import InvalidMoveError
from retrozoo.core.game import Game
from retrozoo.core.move import name_move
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
from retrozoo.notation.base import DIGITS, LETTERS, MoveNotation, Pattern, kinds_lettered
from retrozoo.notation.fen import FEN, GRID

_END = r"(?P<target>[a-z][0-9])(?:=(?P<promotion>\+?[A-Za-z]))?(?P<check>\+)?"
_LONG = regex(r"(?P<letter>\+?[A-Za-z])(?P<file>[a-z])(?P<rank>[0-9])(?P<how>[-x])" + _END)
_SHORT = regex(
    r"(?P<letter>\+?[A-Z]|[a-z](?=x?[a-z][0-9]))(?P<file>[a-i])?(?P<rank>[1-9])?(?P<how>x)?" + _END
)

# Fairy-Stockfish names a promoted shogi piece after how it moves: gold, dragon or horse.
_PROMOTED = {"G": ("+P", "+L", "+N", "+S"), "D": ("+R",), "H": ("+B",)}


class Algebraic(MoveNotation):
    """A drop is written as FEN's is, and read there. With shogi's star, it is read here."""

    def __init__(self, name: str, long: bool) -> None:
        self.name, self._long = name, long

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if "*" in text and not self._long:
            return FEN.read_move(game, text.replace("*", "@"))
        if not (move := (_LONG if self._long else _SHORT).fullmatch(text)):
            return None
        if self._long:
            GRID.square(game, move["file"] + move["rank"])
        if move["promotion"] and not game.promotions:
            raise InvalidMoveError(f"asks for a promotion, and {game.title} has none")
        letter = move["letter"].upper()
        promoted = tuple(game.pieces[s] for s in _PROMOTED.get(letter, ()) if s in game.pieces)
        return Pattern(
            GRID.square(game, move["target"]),
            promoted if promoted and letter not in game.pieces else kinds_lettered(game, letter),
            LETTERS.index(move["file"]) if move["file"] else None,
            DIGITS.index(move["rank"]) if move["rank"] else None,
            drops=False,
            captures=move["how"] == "x",
            promotes=True if move["promotion"] else None,
            checks=bool(move["check"]),
            or_kinds=promoted,
        )

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        if origin_of(code) == HAND:
            return str(name_move(game, code))
        kind, origin = kind_of(moved_piece(code)), game.board.name(origin_of(code))
        return (
            self._letter(game, kind)
            + (origin if self._long else _shortest_hint(game, code, self._like(game, code, legal)))
            + ("x" if captured_piece(code) else "-" * self._long)
            + game.board.name(target_of(code))
            + (f"={self._letter(game, game.promotions[kind])}" if is_promotion(code) else "")
        )

    def _letter(self, game: Game, kind: int) -> str:
        return game.kinds[kind].letter

    def _like(self, game: Game, code: int, legal: Sequence[int]) -> list[int]:
        """The moves that would be written as this one is, but for their origins."""
        letter = self._letter(game, kind_of(moved_piece(code)))
        return [
            other
            for other in legal
            if target_of(other) == target_of(code)
            and self._letter(game, kind_of(moved_piece(other))) == letter
        ]


class FairyAlgebraic(Algebraic):
    """Short moves exactly as Fairy-Stockfish writes them, since it reads no other spelling."""

    def _letter(self, game: Game, kind: int) -> str:
        ours = game.kinds[kind].letter
        return next((letter for letter, symbols in _PROMOTED.items() if ours in symbols), ours)

    def _like(self, game: Game, code: int, legal: Sequence[int]) -> list[int]:
        like = super()._like(game, code, legal)
        return [other for other in like if is_promotion(other) == is_promotion(code)]


def _shortest_hint(game: Game, code: int, like: Sequence[int]) -> str:
    """As little of the origin as tells a move from those like it."""
    rivals = [game.board.name(at) for at in {*map(origin_of, like)} - {HAND, origin_of(code)}]
    origin = game.board.name(origin_of(code))
    hints = ("", origin[0], origin[1], origin)
    return next(hint for hint in hints if not any(hint in rival for rival in rivals))


SAN, LAN = Algebraic("san", long=False), Algebraic("lan", long=True)
FAIRY_SAN = FairyAlgebraic("san", long=False)
