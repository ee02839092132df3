"""Algebraic moves after Fairy-Stockfish: short (`Cxb3`, `E3b2`, `Cb4=H`) or long (`Lb1-c2`).

Western shogi's moves, after George Hodges: `L-13`, `E12x23`, `C-31+`, `C*22`, or `L-1c`.

Tony Hosking leaves the dash out where he can, and drops with an apostrophe: `L13`, `C'22`.

PGN's tag pairs, such as `[White "Ann"]`, for records and for pasted positions alike.
"""

import re
from collections.abc import Sequence

from retrozoo.core.errors import InvalidMoveError
from retrozoo.core.game import Game
from retrozoo.core.position import name_move
from retrozoo.core.text import regex
from retrozoo.core.types import (
    HAND,
    captured_piece,
    is_promotion,
    kind_of,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.notation import fen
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


HODGES_GRID = fen.SFEN_GRID._replace(ranks=DIGITS)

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
            HODGES_GRID.square(game, target.translate(_IN_DIGITS)) if target else None,
            kinds_lettered(game, letter),
            *HODGES_GRID.place(game, origin.translate(_IN_DIGITS)),
            drops=how not in ("", "-", "x"),
            captures=how == "x",
            promotes=choice == "+" if choice else None,
        )

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        symbol = game.kinds[kind_of(moved_piece(code))].symbol
        target = HODGES_GRID.name(game, target_of(code))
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
        HODGES_GRID.name(game, origin) if others - {origin, HAND} else "",
        "+" if is_promotion(code) else "=" * (origin in others),
    )


HODGES, HOSKING = Hodges("hodges", step="-", drop="*"), Hodges("hosking", step="", drop="'")


_NAME = r'\w[^\s"“”\\\[\]{}]*+(?: \w++){0,3}+'
OPENING = rf'\[\s*+{_NAME}\s*+["“”]'
# People leave quotes and backslashes in a value unescaped, and mail wraps it. One that lacks its
# closing quote stops at the next tag or blank line.
TAG = regex(
    rf'\[\s*+(?P<name>{_NAME})\s*+["“”]'
    rf'(?P<value>(?:(?!{OPENING}(?!\])|\n\s*?\n)[^\\]|\\.)*?(?:\\(?="\] *(?:\n|\Z)))?)["“”]\s*+\]'
)
_USUAL_NAMES = (
    "Variant", "FEN", "SFEN", "SetUp", "Rules", "Handicap", "Definition", "Result",
    "White", "Black", "Red", "Blue", "Sente", "Gote",
)  # fmt: skip
_SPELLINGS = {name.lower(): name for name in _USUAL_NAMES}


def name_and_value(tag: re.Match[str]) -> tuple[str, str]:
    """Those of a match of `TAG`. The names that we act on are known in any letter case."""
    name, value = tag["name"].replace(" ", ""), re.sub(r"\n[ \t]*", " ", tag["value"])
    return _SPELLINGS.get(name.lower(), name), re.sub(r'\\(["\\])', r"\1", value)
