"""Moves in Latin letters.

SAN, as in Fairy-Stockfish    Cxb3  E3b2  Cb4=H
long algebraic (LAN)          Lb1-c2
George Hodges's shogi moves   L-13  L-1c  E12x23  C-31+  C*22
Tony Hosking's form of them   L13  C'22
"""

from collections.abc import Sequence

from retrozoo.core.errors import InvalidMoveError
from retrozoo.core.game import Game
from retrozoo.core.position import move_from_raw
from retrozoo.core.text import lazy_regex
from retrozoo.core.types import (
    HAND,
    captured_piece,
    is_promotion,
    kind_of,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.notation.base import (
    DIGITS,
    LETTERS,
    MoveNotation,
    Pattern,
    is_drop,
    kinds_lettered,
    moved_symbol,
)
from retrozoo.notation.fen import FEN, GRID, SFEN_GRID

_END = r"(?P<target>[a-z][0-9])(?:=(?P<promotion>\+?[A-Za-z]))?(?P<check>\+)?"
_LONG = lazy_regex(r"(?P<letter>\+?[A-Za-z])(?P<file>[a-z])(?P<rank>[0-9])(?P<how>[-x])" + _END)
_SHORT = lazy_regex(
    r"(?P<letter>\+?[A-Z]|[a-z](?=x?[a-z][0-9]))(?P<file>[a-i])?(?P<rank>[1-9])?(?P<how>x)?" + _END
)

# Fairy-Stockfish names a promoted shogi piece after how it moves: gold, dragon or horse.
_PROMOTED = {"G": ("+P", "+L", "+N", "+S"), "D": ("+R",), "H": ("+B",)}


class Algebraic(MoveNotation):
    """SAN or LAN, according to `name`. `Fen` reads drops such as C@b2; SAN also accepts C*b2."""

    def __init__(self, name: str) -> None:
        self.name, self._long = name, name == "lan"

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if "*" in text and not self._long:
            return FEN.read_move(game, text.replace("*", "@"))
        if not (match := (_LONG if self._long else _SHORT).fullmatch(text)):
            return None
        if self._long:
            GRID.square(game, match["file"] + match["rank"])  # raises if it is off the board
        if match["promotion"] and not game.promotions:
            raise InvalidMoveError(f"asks for a promotion, and {game.title} has none")
        letter = match["letter"].upper()
        promoted = tuple(game.pieces[s] for s in _PROMOTED.get(letter, ()) if s in game.pieces)
        return Pattern(
            GRID.square(game, match["target"]),
            promoted if promoted and letter not in game.pieces else kinds_lettered(game, letter),
            LETTERS.index(match["file"]) if match["file"] else None,
            DIGITS.index(match["rank"]) if match["rank"] else None,
            drops=False,
            captures=match["how"] == "x",
            promotes=True if match["promotion"] else None,
            checks=bool(match["check"]),
            or_kinds=promoted,
        )

    def write_move(self, game: Game, move: int, legal: Sequence[int]) -> str:
        if is_drop(move):
            return str(move_from_raw(game, move))
        kind, origin = kind_of(moved_piece(move)), game.board.name(origin_of(move))
        return (
            self._letter(game, kind)
            + (
                origin
                if self._long
                else _disambiguation(game, move, self._similar_moves(game, move, legal))
            )
            + ("x" if captured_piece(move) else "-" * self._long)
            + game.board.name(target_of(move))
            + (f"={self._letter(game, game.promotions[kind])}" if is_promotion(move) else "")
        )

    def _letter(self, game: Game, kind: int) -> str:
        return game.kinds[kind].letter

    def _similar_moves(self, game: Game, move: int, legal: Sequence[int]) -> list[int]:
        """Return the legal moves with the same piece letter and target as `move`."""
        letter = self._letter(game, kind_of(moved_piece(move)))
        return [
            other
            for other in legal
            if target_of(other) == target_of(move)
            and self._letter(game, kind_of(moved_piece(other))) == letter
        ]


class FairyAlgebraic(Algebraic):
    """SAN exactly as Fairy-Stockfish writes it, since it reads no other form."""

    def _letter(self, game: Game, kind: int) -> str:
        ours = game.kinds[kind].letter
        return next((letter for letter, symbols in _PROMOTED.items() if ours in symbols), ours)

    def _similar_moves(self, game: Game, move: int, legal: Sequence[int]) -> list[int]:
        similar = super()._similar_moves(game, move, legal)
        return [other for other in similar if is_promotion(other) == is_promotion(move)]


def _disambiguation(game: Game, move: int, similar: Sequence[int]) -> str:
    """Return the shortest part of the origin that distinguishes a move from similar ones."""
    rivals = [game.board.name(at) for at in {*map(origin_of, similar)} - {HAND, origin_of(move)}]
    origin = game.board.name(origin_of(move))
    hints = ("", origin[0], origin[1], origin)
    return next(hint for hint in hints if not any(hint in rival for rival in rivals))


SAN, LAN = Algebraic("san"), Algebraic("lan")
FAIRY_SAN = FairyAlgebraic("san")


HODGES_GRID = SFEN_GRID._replace(ranks=DIGITS)

_MOVE = lazy_regex(r"(\+?[A-Z])(?:([0-9][0-9a-i])?([-x*']))?([0-9][0-9a-i])?([+=])?")
_TO_DIGITS = str.maketrans(LETTERS, DIGITS)


class Hodges(MoveNotation):
    """Hodges's or Hosking's moves; each reads both. A bare `Ex` recaptures on the last target."""

    def __init__(self, name: str, step: str, drop: str) -> None:
        self.name, self._step, self._drop = name, step, drop

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if not (match := _MOVE.fullmatch(text)) or not (match[4] or match[3] == "x"):
            return None
        letter, origin, sign, target, promotion = match.groups("")
        return Pattern(
            HODGES_GRID.square(game, target.translate(_TO_DIGITS)) if target else None,
            kinds_lettered(game, letter),
            *HODGES_GRID.coordinates(game, origin.translate(_TO_DIGITS)),
            drops=sign not in ("", "-", "x"),
            captures=sign == "x",
            promotes=promotion == "+" if promotion else None,
        )

    def write_move(self, game: Game, move: int, legal: Sequence[int]) -> str:
        symbol = moved_symbol(game, move)
        target = HODGES_GRID.name(game, target_of(move))
        if is_drop(move):
            return symbol + self._drop + target
        origin, promotion = origin_and_promotion(game, move, legal)
        sign = "x" if captured_piece(move) else "-" if origin else self._step
        return symbol + origin + sign + target + promotion


def origin_and_promotion(game: Game, move: int, legal: Sequence[int]) -> tuple[str, str]:
    """Return a move's origin if it is ambiguous, and + or = if the piece could promote."""
    origin = origin_of(move)
    others = {
        origin_of(other)
        for other in legal
        if other != move
        and (moved_piece(other), target_of(other)) == (moved_piece(move), target_of(move))
    }
    return (
        HODGES_GRID.name(game, origin) if others - {origin, HAND} else "",
        "+" if is_promotion(move) else "=" * (origin in others),
    )


HODGES, HOSKING = Hodges("hodges", step="-", drop="*"), Hodges("hosking", step="", drop="'")
