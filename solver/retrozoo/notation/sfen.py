"""Shogi's SFEN, `gle/1c1/1C1/ELG b - 1`, and USI's moves: `2b2a+`, `C*2c`.

The first player is `b`, which in FEN is the second. Files count from the right, ranks from the top.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from retrozoo.core.board import Setup, Side
from retrozoo.core.counters import Counters, sfen_counters
from retrozoo.core.errors import InvalidPositionError, quote
from retrozoo.core.game import Game
from retrozoo.core.regex import regex
from retrozoo.core.scalar import HAND, is_promotion, kind_of, moved_piece, origin_of, target_of
from retrozoo.notation.base import DIGITS, LETTERS, Grid, Notation, Pattern
from retrozoo.notation.ranks import Alphabet, alphabet, read_ranks, write_ranks

GRID = Grid(DIGITS, LETTERS, from_right=True, from_top=True)

_SIDES = {"b": Side.FIRST, "w": Side.SECOND}
_HAND_ORDER = "KRBGSNLPkrbgsnlp"  # as USI prescribes it
_HELD = regex(r"([1-9][0-9]?)?(\+?[^0-9])")
_AFTER_BOARD = regex(r"\S+\s+\S+\s+(?:-|[0-9]*\+?[A-Za-z]\S*)(?:\s+[0-9]+)?")
_STEP = regex(r"([0-9][a-z])([0-9][a-z])(\+)?")
_DROP = regex(r"([A-Za-z])\*([0-9][a-z])")


class Sfen(Notation):
    """`spellings` gives a dialect's own letter for each FEN symbol."""

    slashed = True

    def __init__(self, name: str, spellings: Mapping[str, str] | None = None) -> None:
        self.name, self._spellings = name, tuple((spellings or {}).items())

    def letters(self, game: Game) -> Alphabet:
        return alphabet(game, self._spellings)

    def recognises(self, game: Game, text: str) -> bool:
        return bool(_AFTER_BOARD.fullmatch(text)) and self.spells(game, text)

    def spells(self, game: Game, text: str) -> bool:
        """Whether most of the board's letters are this dialect's."""
        known = self.letters(game).symbols
        letters = [letter for letter in text.partition(" ")[0] if letter.isalpha()]
        return 2 * sum(letter in known for letter in letters) >= len(letters)

    def read_position(self, game: Game, text: str) -> Setup:
        placement, side, hand, *rest = [*text.split(), "", "", ""]
        letters = self.letters(game)
        pieces = read_ranks(letters, placement, text)
        if side not in _SIDES:
            raise InvalidPositionError(
                f"{quote(text)} needs the player to move after the board: b (first) or w (second)"
            )
        if _HELD.sub("", hand) or not re.fullmatch("[0-9]*", " ".join(rest).strip()):
            raise InvalidPositionError(
                f"{quote(text)} should end as SFEN does: the hands (-, or letters such as 2Cg), "
                "then a move number"
            )
        hands = [
            letters.symbol(letter, "the hand", text)
            for number, letter in _HELD.findall("" if hand == "-" else hand)
            for _ in range(int(number or 1))
        ]
        return Setup(pieces, tuple(hands), _SIDES[side])

    def read_counters(self, text: str, to_move: Side) -> Counters:
        return sfen_counters(text)

    def write_position(self, game: Game, setup: Setup) -> str:
        letters = self.letters(game)
        held = [letters.letters[symbol] for symbol in setup.hands]
        if {letter[-1] for letter in letters.symbols} <= {*_HAND_ORDER}:
            held.sort(key=_HAND_ORDER.index)
        hand = "".join(f"{n if n > 1 else ''}{letter}" for letter, n in Counter(held).items())
        side = "b" if setup.to_move is Side.FIRST else "w"
        return f"{write_ranks(letters, setup)} {side} {hand or '-'} 1"

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if step := _STEP.fullmatch(text):
            file, rank = GRID.place(game, step[1])
            promotes = True if step[3] else None
            return Pattern(GRID.square(game, step[2]), (), file, rank, False, promotes=promotes)
        drop = _DROP.fullmatch(text)
        if drop and (symbol := self.letters(game).symbols.get(drop[1].upper())):
            return Pattern(GRID.square(game, drop[2]), (game.pieces[symbol],), drops=True)
        return None

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        target = GRID.name(game, target_of(code))
        if origin_of(code) == HAND:
            symbol = game.kinds[kind_of(moved_piece(code))].symbol
            return f"{self.letters(game).letters[symbol]}*{target}"
        return GRID.name(game, origin_of(code)) + target + "+" * is_promotion(code)


SFEN = Sfen("sfen")
