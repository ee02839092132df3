"""The notation of clausecker/dobutsu: `S/-R-/g-l/---/EL-/Cge`, and `Cb3xb2`, `Cb2-b1+`, `C*b3`.

S is the first player and G the second, R is the hen, and rank 1 is at the top. The program's own
moves call a hen C, and it reads them with or without the - or x, in either letter case.
"""

from collections.abc import Sequence

from retrozoo.core.board import Setup, Side
from retrozoo.core.errors import InvalidPositionError, quote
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
from retrozoo.games.dobutsu.variant import insist_on_usual_board
from retrozoo.notation.base import DIGITS, LETTERS, Grid, Notation, Pattern
from retrozoo.notation.ranks import alphabet

_GRID = Grid(LETTERS, DIGITS, from_top=True)
_HEN = (("+C", "R"),)
_SIDES = {"S": Side.FIRST, "G": Side.SECOND}
_MOVE = regex(r"([LGECRlgecr]) *(?:([a-z][0-9]) *([-x]?)|\*) *([a-z][0-9])(\+)?")


class Clausecker(Notation):
    name = "clausecker"

    def recognises(self, game: Game, text: str) -> bool:
        return text.startswith(("S/", "G/")) and " " not in text

    def read_position(self, game: Game, text: str) -> Setup:
        insist_on_usual_board(game, "clausecker's")
        side, *rows = text.split("/")
        if side not in _SIDES or len(rows) != game.board.ranks + 1:
            raise InvalidPositionError(
                f"{quote(text)} should have S or G, four ranks and the hands, between slashes, "
                "as S/gle/-c-/-C-/ELG/- has"
            )
        letters, pieces, files = alphabet(game, _HEN), {}, game.board.files
        for rank, row in enumerate(rows[:-1], 1):
            if len(row) != files:
                raise InvalidPositionError(
                    f"rank {rank} of {quote(text)} must have {files} squares, "
                    "with - for an empty one"
                )
            for square, letter in enumerate(row, game.board.squares - rank * files):
                if letter != "-":
                    pieces[square] = letters.symbol(letter, f"rank {rank}", text)
        held = "" if rows[-1] == "-" else rows[-1]
        return Setup(pieces, tuple(letters.symbol(h, "the hand", text) for h in held), _SIDES[side])

    def write_position(self, game: Game, setup: Setup) -> str:
        insist_on_usual_board(game, "clausecker's")
        letters = alphabet(game, _HEN).letters
        rows = (
            "".join(letters.get(setup.pieces.get(square, ""), "-") for square in row)
            for row in game.board.rows()
        )
        side = "S" if setup.to_move is Side.FIRST else "G"
        return "/".join([side, *rows, "".join(setup.hands) or "-"])

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if not (move := _MOVE.fullmatch(text)):
            return None
        letter, origin, how, target, promotes = move.groups("")
        symbol = alphabet(game, _HEN).symbols[letter.upper()]
        symbols = ("C", "+C") if symbol == "C" else (symbol,)
        return Pattern(
            _GRID.square(game, target),
            tuple(game.pieces[each] for each in symbols),
            *_GRID.place(game, origin),
            drops=not origin,
            captures=how == "x",
            promotes=True if promotes else None,
        )

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        letter = alphabet(game, _HEN).letters[game.kinds[kind_of(moved_piece(code))].symbol]
        target = _GRID.name(game, target_of(code))
        if origin_of(code) == HAND:
            return f"{letter}*{target}"
        how = "x" if captured_piece(code) else "-"
        return letter + _GRID.name(game, origin_of(code)) + how + target + "+" * is_promotion(code)


CLAUSECKER = Clausecker()
