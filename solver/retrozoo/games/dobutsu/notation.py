"""The notations that only Dōbutsu has: those of clausecker/dobutsu, of Tanaka and of lishogi.

clausecker/dobutsu writes `S/-R-/g-l/---/EL-/Cge`, and moves as `Cb3xb2`, `Cb2-b1+` and `C*b3`. S is
the first player and G the second, R is the hen, and rank 1 is at the top. That program's own moves
call a hen C, and it reads them with or without the - or x, in either letter case.

lishogi uses SFEN with shogi's letters, `rkb/1p1/1P1/BKR b - 1`, and KIF with the animals' names.

In Tanaka's programs rank 1 is at the top, and + is the first player:

    -KI-LI-ZO      the board
     . -HI .
     . +HI .
    +ZO+LI+KI
    000000         each player's chicks, elephants and giraffes in hand
    +              the player to move

A move is `+B3B2HI`, or `+00B3HI` for a drop; the letters name the piece after the move. His paper
writes the same move as `▲B2ひよこ`, which is the notation "japanese".
"""

import re
from collections.abc import Sequence

from retrozoo.core.errors import InvalidPositionError, quote
from retrozoo.core.game import Game
from retrozoo.core.text import lazy_regex
from retrozoo.core.types import (
    SIDES,
    Setup,
    Side,
    captured_piece,
    is_promotion,
    moved_piece,
    origin_of,
    side_of,
    target_of,
)
from retrozoo.games.dobutsu.variant import is_standard_board, require_standard_board
from retrozoo.notation.base import (
    DIGITS,
    LETTERS,
    Grid,
    MoveNotation,
    Notation,
    Pattern,
    is_drop,
    moved_symbol,
)
from retrozoo.notation.csa import SIGNS, csa_move_parts, csa_pattern
from retrozoo.notation.fen import Sfen, alphabet
from retrozoo.notation.japanese import (
    BEARINGS,
    Kif,
    KitaoKawasaki,
    Names,
    read_japanese,
    with_bearing,
)
from retrozoo.notation.western import HODGES_GRID

_CLAUSECKER_GRID = Grid(LETTERS, DIGITS, from_top=True)
_HEN = (("+C", "R"),)
_SIDES = {"S": Side.FIRST, "G": Side.SECOND}
_CLAUSECKER_MOVE = lazy_regex(r"([LGECRlgecr]) *(?:([a-z][0-9]) *([-x]?)|\*) *([a-z][0-9])(\+)?")


class Clausecker(Notation):
    name = "clausecker"

    def recognises(self, game: Game, text: str) -> bool:
        return text.startswith(("S/", "G/")) and " " not in text

    def read_position(self, game: Game, text: str) -> Setup:
        require_standard_board(game, "clausecker's")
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
        require_standard_board(game, "clausecker's")
        letters = alphabet(game, _HEN).letters
        rows = (
            "".join(letters.get(setup.pieces.get(square, ""), "-") for square in row)
            for row in game.board.rows()
        )
        side = "S" if setup.to_move is Side.FIRST else "G"
        return "/".join([side, *rows, "".join(setup.hands) or "-"])

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if not (match := _CLAUSECKER_MOVE.fullmatch(text)):
            return None
        letter, origin, sign, target, promotes = match.groups("")
        symbol = alphabet(game, _HEN).symbols[letter.upper()]
        symbols = ("C", "+C") if symbol == "C" else (symbol,)
        return Pattern(
            _CLAUSECKER_GRID.square(game, target),
            tuple(game.pieces[each] for each in symbols),
            *_CLAUSECKER_GRID.coordinates(game, origin),
            drops=not origin,
            captures=sign == "x",
            promotes=True if promotes else None,
        )

    def write_move(self, game: Game, move: int, legal: Sequence[int]) -> str:
        letter = alphabet(game, _HEN).letters[moved_symbol(game, move)]
        target = _CLAUSECKER_GRID.name(game, target_of(move))
        if is_drop(move):
            return f"{letter}*{target}"
        sign = "x" if captured_piece(move) else "-"
        origin = _CLAUSECKER_GRID.name(game, origin_of(move))
        return letter + origin + sign + target + "+" * is_promotion(move)


_NAMES = Names(
    {
        "L": "ライオン らいおん ラ 玉 王 獅子 獅 K",
        "G": "きりん キリン き 飛 麒麟 麒 R",
        "E": "ぞう ゾウ ぞ 象 像 角 B",
        "C": "ひよこ ヒヨコ ひ 歩 ひよ子 雛 P",
        "+C": "にわとり ニワトリ に 鶏 と 庭鳥 +P",
    }
)

_TANAKA_GRID = Grid(LETTERS.upper(), DIGITS, from_top=True)
_MNEMONICS = {"C": "HI", "E": "ZO", "G": "KI", "L": "LI", "+C": "NI"}
_CELLS = {f"+{mnemonic}": symbol for symbol, mnemonic in _MNEMONICS.items()}
_CELLS |= {f"-{mnemonic}": symbol.lower() for symbol, mnemonic in _MNEMONICS.items()}
_HANDS = "CEGceg"

_CELL = r"[-+][A-Z]{2}|\."
_FIRST_LINE = lazy_regex(rf"(?:(?:{_CELL})\s*){{3}}")
_POSITION = lazy_regex(rf"((?:(?:{_CELL})\s*){{12}})([0-9]{{6}})\s*([-+])")
_TANAKA_MOVE = lazy_regex(r"([-+])([0-9A-Z][0-9])([0-9A-Z][0-9])(HI|ZO|KI|LI|NI)")
_SQUARES = lazy_regex(r"([A-C][1-4])[-x]?([A-C][1-4])")  # ambiguous with our own moves in capitals


class Tanaka(Notation):
    """White space and line breaks are ignored, since editors may strip them."""

    name = "tanaka"

    def recognises(self, game: Game, text: str) -> bool:
        return is_standard_board(game) and "/" not in text and bool(_FIRST_LINE.match(text))

    def position_line_count(self, line: str) -> int:
        return 6 if _FIRST_LINE.fullmatch(line) else 0

    def read_position(self, game: Game, text: str) -> Setup:
        require_standard_board(game, "Tanaka's")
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
                    f"they are {', '.join(_MNEMONICS.values())}"
                )
        held = [symbol for symbol, n in zip(_HANDS, parts[2], strict=True) for _ in range(int(n))]
        captured = [lion.swapcase() for lion in "Ll" if lion not in pieces.values()]
        return Setup(pieces, (*held, *captured), SIDES[SIGNS.index(parts[3])])

    def write_position(self, game: Game, setup: Setup) -> str:
        require_standard_board(game, "Tanaka's")
        cells = {symbol: cell for cell, symbol in _CELLS.items()}
        rows = (
            "".join(cells.get(setup.pieces.get(square, ""), " . ") for square in row)
            for row in game.board.rows()
        )
        hands = "".join(str(setup.hands.count(symbol)) for symbol in _HANDS)
        return "\n".join([*rows, hands, SIGNS[SIDES.index(setup.to_move)]])

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if step := _SQUARES.fullmatch(text):
            return _TANAKA_GRID.pattern(game, step[1], step[2])
        if not (match := _TANAKA_MOVE.fullmatch(text)):
            return None
        sign, origin, target, mnemonic = match.groups()
        grid = HODGES_GRID if target.isdigit() else _TANAKA_GRID
        return csa_pattern(game, grid, sign, origin, target, game.pieces[_CELLS[f"+{mnemonic}"]])

    def write_move(self, game: Game, move: int, legal: Sequence[int]) -> str:
        squares, symbol = csa_move_parts(game, _TANAKA_GRID, move)
        return squares + _MNEMONICS[symbol]


class Japanese(MoveNotation):
    name = "japanese"

    def read_move(self, game: Game, text: str) -> Pattern | None:
        return read_japanese(game, text, _TANAKA_GRID, _NAMES)

    def write_move(self, game: Game, move: int, legal: Sequence[int]) -> str:
        piece, target = moved_piece(move), target_of(move)
        name = _NAMES.usual[moved_symbol(game, move)]
        text = "▲△"[side_of(piece)] + _TANAKA_GRID.name(game, target) + name
        if is_drop(move):
            return f"{text}打"
        steps = [other for other in legal if moved_piece(other) == piece and not is_drop(other)]
        rivals = [other for other in steps if target_of(other) == target]
        bearing = next(b for b in BEARINGS if with_bearing(game, rivals, b) == [move])
        return text + bearing + "成" * is_promotion(move)


_LISHOGI = Sfen("lishogi", {"L": "K", "G": "R", "E": "B", "C": "P", "+C": "+P"})
NOTATIONS = (_LISHOGI, Kif(_NAMES), KitaoKawasaki(_NAMES), Clausecker(), Tanaka(), Japanese())
