"""Fairy-Stockfish's FEN, `1+C1/g1l/3/EL1[Cge] w - - 0 1`, and its moves: `b3b4+`, `C@b2`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from retrozoo.core.board import Setup, Side
from retrozoo.core.counters import Counters, fen_counters
from retrozoo.core.errors import InvalidPositionError, quote
from retrozoo.core.game import Game
from retrozoo.core.move import name_move
from retrozoo.core.regex import regex
from retrozoo.notation.base import DIGITS, LETTERS, Grid, Notation, Pattern, kinds_lettered
from retrozoo.notation.ranks import alphabet, read_ranks, tokens, write_ranks

GRID = Grid(LETTERS, DIGITS)

_BOARD_AND_HANDS = regex(r"([^\[\]]*)(?:\[([^\[\]]*)\])?")
_COUNTERS = regex(r"(?:-\s*){0,2}(?:[0-9]+(?:\s+[0-9]+)?)?\s*")
_STEP = regex(r"([A-Za-z][0-9])[-x ]?([a-z][0-9])(\+|h)?")  # some versions promote with "h"
_DROP = regex(r"([A-Za-z])@([a-z][0-9])\+?")


class Fen(Notation):
    name = "fen"
    slashed = True
    sides: ClassVar[Mapping[str, Side]] = {"w": Side.FIRST, "b": Side.SECOND}

    def recognises(self, game: Game, text: str) -> bool:
        """Only the games with hands have an SFEN to tell it from."""
        return not game.has_hands or "[" in text or "]" in text or text.split()[2:4] == ["-", "-"]

    def read_position(self, game: Game, text: str) -> Setup:
        """A spreadsheet's mark of text may come first, as in an exported row."""
        placement, side, rest = [*text.removeprefix("'").split(maxsplit=2), "", "", ""][:3]
        parts = _BOARD_AND_HANDS.fullmatch(placement)
        if not parts:
            raise InvalidPositionError(f"the brackets in {quote(text)} must close the board, once")
        letters = alphabet(game)
        pieces = read_ranks(letters, parts[1], text)
        hands = tuple(tokens(parts[2])) if parts[2] and parts[2] != "-" else ()
        for letter in hands:
            letters.symbol(letter, "the hand", text)
        if side not in self.sides:
            raise InvalidPositionError(
                f"{quote(text)} needs the player to move after the board: w (first) or b (second)"
            )
        if not _COUNTERS.fullmatch(rest):
            raise InvalidPositionError(
                f'{quote(text)} ends in {quote(rest)}; FEN has "- - 0 1" or nothing there'
            )
        return Setup(pieces, hands, self.sides[side])

    def read_counters(self, text: str, to_move: Side) -> Counters:
        return fen_counters(text, to_move)

    def write_position(self, game: Game, setup: Setup) -> str:
        hands = f"[{''.join(setup.hands)}]" if game.has_hands else ""
        side = "w" if setup.to_move is Side.FIRST else "b"
        return f"{write_ranks(alphabet(game), setup)}{hands} {side} - - 0 1"

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if drop := _DROP.fullmatch(text):
            return Pattern(
                GRID.square(game, drop[2]), kinds_lettered(game, drop[1].upper()), drops=True
            )
        is_san = text[:1].isupper() and text[0] in game.pieces  # E3b2, unlike a sentence's A3a4
        if not is_san and (step := _STEP.fullmatch(text)):
            file, rank = GRID.place(game, step[1].lower())
            promotes = True if step[3] else None
            return Pattern(GRID.square(game, step[2]), (), file, rank, False, promotes=promotes)
        return None

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        return str(name_move(game, code))


FEN = Fen()


def spare_pieces(game: Game, used: Iterable[str]) -> str:
    """The letters of the set's other pieces, but for the lions. A problem's defender holds them."""
    start = FEN.read_position(game, game.start)
    spare = Counter(symbol[-1].upper() for symbol in (*start.pieces.values(), *start.hands))
    spare -= Counter(symbol[-1].upper() for symbol in used)
    return "".join(letter for letter in spare.elements() if game.kind(letter).name != "lion")
