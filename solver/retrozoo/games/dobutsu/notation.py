"""The notation of clausecker/dobutsu: `S/-R-/g-l/---/EL-/Cge`, and `Cb3xb2`, `Cb2-b1+`, `C*b3`.

S is the first player and G the second, R is the hen, and rank 1 is at the top. The program's own
moves call a hen C, and it reads them with or without the - or x, in either letter case.

lishogi's Dōbutsu: SFEN with shogi's letters, `rkb/1p1/1P1/BKR b - 1`, and KIF with animals.

The notation of Tanaka's programs. Rank 1 is at the top, and + is the first player.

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

from retrozoo.core.errors import InvalidPositionError, quote
from retrozoo.core.game import Game
from retrozoo.core.text import regex
from retrozoo.core.types import (
    HAND,
    SIDES,
    Setup,
    Side,
    captured_piece,
    is_promotion,
    kind_of,
    moved_piece,
    origin_of,
    side_of,
    target_of,
)
from retrozoo.games.dobutsu.variant import is_usual_board, require_usual_board
from retrozoo.notation import western
from retrozoo.notation.base import DIGITS, LETTERS, Grid, MoveNotation, Notation, Pattern
from retrozoo.notation.csa import SIGNS, signed_pattern, signed_squares
from retrozoo.notation.fen import Sfen, alphabet
from retrozoo.notation.japanese import (
    BEARINGS,
    Kif,
    KitaoKawasaki,
    Names,
    read_japanese,
    with_bearing,
)

_CLAUSECKER_GRID = Grid(LETTERS, DIGITS, from_top=True)
_HEN = (("+C", "R"),)
_SIDES = {"S": Side.FIRST, "G": Side.SECOND}
_CLAUSECKER_MOVE = regex(r"([LGECRlgecr]) *(?:([a-z][0-9]) *([-x]?)|\*) *([a-z][0-9])(\+)?")


class Clausecker(Notation):
    name = "clausecker"

    def recognises(self, game: Game, text: str) -> bool:
        return text.startswith(("S/", "G/")) and " " not in text

    def read_position(self, game: Game, text: str) -> Setup:
        require_usual_board(game, "clausecker's")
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
        require_usual_board(game, "clausecker's")
        letters = alphabet(game, _HEN).letters
        rows = (
            "".join(letters.get(setup.pieces.get(square, ""), "-") for square in row)
            for row in game.board.rows()
        )
        side = "S" if setup.to_move is Side.FIRST else "G"
        return "/".join([side, *rows, "".join(setup.hands) or "-"])

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if not (move := _CLAUSECKER_MOVE.fullmatch(text)):
            return None
        letter, origin, how, target, promotes = move.groups("")
        symbol = alphabet(game, _HEN).symbols[letter.upper()]
        symbols = ("C", "+C") if symbol == "C" else (symbol,)
        return Pattern(
            _CLAUSECKER_GRID.square(game, target),
            tuple(game.pieces[each] for each in symbols),
            *_CLAUSECKER_GRID.place(game, origin),
            drops=not origin,
            captures=how == "x",
            promotes=True if promotes else None,
        )

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        letter = alphabet(game, _HEN).letters[game.kinds[kind_of(moved_piece(code))].symbol]
        target = _CLAUSECKER_GRID.name(game, target_of(code))
        if origin_of(code) == HAND:
            return f"{letter}*{target}"
        how = "x" if captured_piece(code) else "-"
        return (
            letter
            + _CLAUSECKER_GRID.name(game, origin_of(code))
            + how
            + target
            + "+" * is_promotion(code)
        )


CLAUSECKER = Clausecker()


ANIMALS = Names(
    {
        "L": "ライオン らいおん ラ 玉 王 獅子 獅 K",
        "G": "きりん キリン き 飛 麒麟 麒 R",
        "E": "ぞう ゾウ ぞ 象 像 角 B",
        "C": "ひよこ ヒヨコ ひ 歩 ひよ子 雛 P",
        "+C": "にわとり ニワトリ に 鶏 と 庭鳥 +P",
    }
)

LISHOGI = Sfen("lishogi", {"L": "K", "G": "R", "E": "B", "C": "P", "+C": "+P"})
KIF, KITAO_KAWASAKI = Kif(ANIMALS), KitaoKawasaki(ANIMALS)


_TANAKA_GRID = Grid(LETTERS.upper(), DIGITS, from_top=True)
_CODES = {"C": "HI", "E": "ZO", "G": "KI", "L": "LI", "+C": "NI"}
_CELLS = {f"+{code}": symbol for symbol, code in _CODES.items()}
_CELLS |= {f"-{code}": symbol.lower() for symbol, code in _CODES.items()}
_HANDS = "CEGceg"

_CELL = r"[-+][A-Z]{2}|\."
_FIRST_LINE = regex(rf"(?:(?:{_CELL})\s*){{3}}")
_POSITION = regex(rf"((?:(?:{_CELL})\s*){{12}})([0-9]{{6}})\s*([-+])")
_TANAKA_MOVE = regex(r"([-+])([0-9A-Z][0-9])([0-9A-Z][0-9])(HI|ZO|KI|LI|NI)")
_SQUARES = regex(r"([A-C][1-4])[-x]?([A-C][1-4])")  # in capitals, which ours may have too


class Tanaka(Notation):
    """Blanks and line ends carry no meaning, so editors may strip them."""

    name = "tanaka"

    def recognises(self, game: Game, text: str) -> bool:
        return is_usual_board(game) and "/" not in text and bool(_FIRST_LINE.match(text))

    def lines_from(self, line: str) -> int:
        return 6 if _FIRST_LINE.fullmatch(line) else 0

    def read_position(self, game: Game, text: str) -> Setup:
        require_usual_board(game, "Tanaka's")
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
                    f"{_TANAKA_GRID.name(game, square)} has {cell}, which is no piece; "
                    f"they are {', '.join(_CODES.values())}"
                )
        held = [symbol for symbol, n in zip(_HANDS, parts[2], strict=True) for _ in range(int(n))]
        captured = [lion.swapcase() for lion in "Ll" if lion not in pieces.values()]
        return Setup(pieces, (*held, *captured), SIDES[SIGNS.index(parts[3])])

    def write_position(self, game: Game, setup: Setup) -> str:
        require_usual_board(game, "Tanaka's")
        cells = {symbol: cell for cell, symbol in _CELLS.items()}
        rows = (
            "".join(cells.get(setup.pieces.get(square, ""), " . ") for square in row)
            for row in game.board.rows()
        )
        hands = "".join(str(setup.hands.count(symbol)) for symbol in _HANDS)
        return "\n".join([*rows, hands, SIGNS[SIDES.index(setup.to_move)]])

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if step := _SQUARES.fullmatch(text):
            return Pattern(
                _TANAKA_GRID.square(game, step[2]), (), *_TANAKA_GRID.place(game, step[1]), False
            )
        if not (move := _TANAKA_MOVE.fullmatch(text)):
            return None
        sign, origin, target, code = move.groups()
        grid = western.HODGES_GRID if target.isdigit() else _TANAKA_GRID
        return signed_pattern(game, grid, sign, origin, target, game.pieces[_CELLS[f"+{code}"]])

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        squares, symbol = signed_squares(game, _TANAKA_GRID, code)
        return squares + _CODES[symbol]


class Japanese(MoveNotation):
    name = "japanese"

    def read_move(self, game: Game, text: str) -> Pattern | None:
        return read_japanese(game, text, _TANAKA_GRID, ANIMALS)

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        piece, target = moved_piece(code), target_of(code)
        name = ANIMALS.usual[game.kinds[kind_of(piece)].symbol]
        move = "▲△"[side_of(piece)] + _TANAKA_GRID.name(game, target) + name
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
