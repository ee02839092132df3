"""The notation of Tanaka's programs. Rank 1 is at the top, and + is the first player.

    -KI-LI-ZO      the board
     . -HI .
     . +HI .
    +ZO+LI+KI
    000000         each player's chicks, elephants and giraffes in hand
    +              the player to move

A move is `+B3B2HI`, or `+00B3HI` for a drop; the code is the piece's after the move. His paper
writes the same move as `▲B2ひよこ`.
"""

import re
from collections.abc import Sequence

from retrozoo.core.board import SIDES, Setup
from retrozoo.core.errors import InvalidPositionError, quote
from retrozoo.core.game import Game
from retrozoo.core.regex import regex
from retrozoo.core.scalar import (
    HAND,
    is_promotion,
    kind_of,
    moved_piece,
    origin_of,
    side_of,
    target_of,
)
from retrozoo.games.dobutsu.notation.lishogi import ANIMALS
from retrozoo.games.dobutsu.variant import insist_on_usual_board, is_usual_board
from retrozoo.notation import hodges
from retrozoo.notation.base import DIGITS, LETTERS, Grid, MoveNotation, Notation, Pattern
from retrozoo.notation.csa import SIGNS, signed_pattern, signed_squares
from retrozoo.notation.japanese import BEARINGS, read_japanese, with_bearing

_GRID = Grid(LETTERS.upper(), DIGITS, from_top=True)
_CODES = {"C": "HI", "E": "ZO", "G": "KI", "L": "LI", "+C": "NI"}
_CELLS = {f"+{code}": symbol for symbol, code in _CODES.items()}
_CELLS |= {f"-{code}": symbol.lower() for symbol, code in _CODES.items()}
_HANDS = "CEGceg"

_CELL = r"[-+][A-Z]{2}|\."
_FIRST_LINE = regex(rf"(?:(?:{_CELL})\s*){{3}}")
_POSITION = regex(rf"((?:(?:{_CELL})\s*){{12}})([0-9]{{6}})\s*([-+])")
_MOVE = regex(r"([-+])([0-9A-Z][0-9])([0-9A-Z][0-9])(HI|ZO|KI|LI|NI)")
_SQUARES = regex(r"([A-C][1-4])[-x]?([A-C][1-4])")  # in capitals, which ours may have too


class Tanaka(Notation):
    """Blanks and line ends carry no meaning, so editors may strip them."""

    name = "tanaka"

    def recognises(self, game: Game, text: str) -> bool:
        return is_usual_board(game) and "/" not in text and bool(_FIRST_LINE.match(text))

    def lines_from(self, line: str) -> int:
        return 6 if _FIRST_LINE.fullmatch(line) else 0

    def read_position(self, game: Game, text: str) -> Setup:
        insist_on_usual_board(game, "Tanaka's")
        if not (parts := _POSITION.fullmatch(text)):
            raise InvalidPositionError(
                f"{quote(text)} should have four ranks of three squares, such as +ZO+LI . , "
                "then six digits for the hands, then + or - for the player to move"
            )
        squares, pieces = [square for row in game.board.rows() for square in row], {}
        for square, cell in zip(squares, re.findall(_CELL, parts[1]), strict=True):
            if cell in _CELLS:
                pieces[square] = _CELLS[cell]
            elif cell != ".":
                raise InvalidPositionError(
                    f"{_GRID.name(game, square)} has {cell}, which is no piece; "
                    f"they are {', '.join(_CODES.values())}"
                )
        held = [symbol for symbol, n in zip(_HANDS, parts[2], strict=True) for _ in range(int(n))]
        captured = [lion.swapcase() for lion in "Ll" if lion not in pieces.values()]
        return Setup(pieces, (*held, *captured), SIDES[SIGNS.index(parts[3])])

    def write_position(self, game: Game, setup: Setup) -> str:
        insist_on_usual_board(game, "Tanaka's")
        cells = {symbol: cell for cell, symbol in _CELLS.items()}
        rows = (
            "".join(cells.get(setup.pieces.get(square, ""), " . ") for square in row)
            for row in game.board.rows()
        )
        hands = "".join(str(setup.hands.count(symbol)) for symbol in _HANDS)
        return "\n".join([*rows, hands, SIGNS[SIDES.index(setup.to_move)]])

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if step := _SQUARES.fullmatch(text):
            return Pattern(_GRID.square(game, step[2]), (), *_GRID.place(game, step[1]), False)
        if not (move := _MOVE.fullmatch(text)):
            return None
        sign, origin, target, code = move.groups()
        grid = hodges.GRID if target.isdigit() else _GRID
        return signed_pattern(game, grid, sign, origin, target, game.pieces[_CELLS[f"+{code}"]])

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        squares, symbol = signed_squares(game, _GRID, code)
        return squares + _CODES[symbol]


class Japanese(MoveNotation):
    name = "japanese"

    def read_move(self, game: Game, text: str) -> Pattern | None:
        return read_japanese(game, text, _GRID, ANIMALS)

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        piece, target = moved_piece(code), target_of(code)
        name = ANIMALS.usual[game.kinds[kind_of(piece)].symbol]
        move = "▲△"[side_of(piece)] + _GRID.name(game, target) + name
        if origin_of(code) == HAND:
            return f"{move}打"
        like = [
            other
            for other in legal
            if (moved_piece(other), target_of(other)) == (piece, target)
            and origin_of(other) != HAND
        ]
        bearing = next(words for words in BEARINGS if with_bearing(game, like, words) == [code])
        return move + bearing + "成" * is_promotion(code)


TANAKA, JAPANESE = Tanaka(), Japanese()
