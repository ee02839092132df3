"""The format of Japan's Computer Shogi Association. + is the first player, and 11 the top right.

    P1-GI-KI-OU-KI-GI    a rank; or PI for the usual start, less any pieces after it: PI82HI
    P+00FU               single pieces, with 00 for the hand; 00AL gives a hand all the rest
    -                    the player to move

A move is `+7776FU`, or `+0055FU` for a drop; the code is the piece's after the move.
"""

import re
from collections.abc import Sequence

from retrozoo.core.errors import InvalidInputError, InvalidMoveError, InvalidPositionError, quote
from retrozoo.core.game import Game
from retrozoo.core.text import regex
from retrozoo.core.types import (
    HAND,
    SIDES,
    Setup,
    is_promotion,
    kind_of,
    moved_piece,
    origin_of,
    side_of,
    target_of,
)
from retrozoo.notation import western
from retrozoo.notation.base import Grid, Notation, Pattern
from retrozoo.notation.fen import FEN, spare_pieces

SIGNS = "+-"
POSITION_LINE = regex(r"P(?:I(?![A-Za-z])|[1-9] *[-+*]|[-+](?:[0-9]{2}[A-Z]|$))")

_CODES = {
    "K": "OU", "R": "HI", "B": "KA", "G": "KI", "S": "GI", "N": "KE", "L": "KY", "P": "FU",
    "+R": "RY", "+B": "UM", "+S": "NG", "+N": "NK", "+L": "NY", "+P": "TO",
}  # fmt: skip
_SYMBOLS = {code: symbol for symbol, code in _CODES.items()}
_MOVE = regex(r"([-+])([0-9]{2})([0-9]{2})([A-Z]{2})")
_RANK = regex(r"P([1-9])((?:\s*(?:\*|[-+][A-Z]{2}))+)")
_PIECES = regex(r"P([-+I])((?:[0-9]{2}[A-Z]{2})*)")
_NO_PART = regex(r"V[0-9]|N[-+]|['$]")  # the version, a name, a comment or a header
# Commas part statements. A comment takes the rest of its line, and a header may hold commas.
_STATEMENT = regex(
    r"'.*|(?:N[-+]|\$).*?(?=,(?:N[-+]|\$[A-Z_]+:|PI\b)|$)|[^\s,'][^\n,']*", re.MULTILINE
)
_FULL_BOARD = 9


class Csa(Notation):
    name = "csa"

    def recognises(self, game: Game, text: str) -> bool:
        """The last rank tells the game. With no ranks, it is shogi."""
        if "P" not in text or not (lines := [*filter(POSITION_LINE.match, split_statements(text))]):
            return False
        ranks = [int(line[1]) for line in lines if line[1].isdigit()]
        return game.board.ranks in (_FULL_BOARD, max(ranks, default=0))

    def lines_from(self, line: str) -> int:
        return 2 if line.startswith("PI") and _PIECES.fullmatch(line) else 0

    def read_position(self, game: Game, text: str) -> Setup:
        *lines, turn = [line for line in split_statements(text) if not _NO_PART.match(line)] or [""]
        if turn not in ("+", "-"):
            raise InvalidPositionError(
                f"the CSA position ends in {quote(turn, 40)}; its last line must be + or -, "
                "for the player to move"
            )
        pieces, hands, ranks = dict[int, str](), list[str](), list[int]()
        for line in lines:
            try:
                if rank := _RANK.fullmatch(line):
                    ranks.append(int(rank[1]))
                    _add_rank(game, pieces, *rank.groups())
                elif listed := _PIECES.fullmatch(line):
                    _add_pieces(game, pieces, hands, *listed.groups())
                else:
                    raise InvalidPositionError("is no rank or list of pieces")
            except InvalidInputError as error:
                raise InvalidPositionError(f"the CSA line {quote(line, 40)} {error}") from None
        if ranks and sorted(ranks) != [*range(1, game.board.ranks + 1)]:
            raise InvalidPositionError(
                f"the CSA position needs each of the lines P1 to P{game.board.ranks} once"
            )
        return Setup(pieces, tuple(hands), SIDES[SIGNS.index(turn)])

    def write_position(self, game: Game, setup: Setup) -> str:
        def cell(square: int) -> str:
            symbol = setup.pieces.get(square)
            return SIGNS[symbol.islower()] + _CODES[symbol.upper()] if symbol else " * "

        lines = [f"P{n}{''.join(map(cell, row))}" for n, row in enumerate(game.board.rows(), 1)]
        for sign, side in zip(SIGNS, SIDES, strict=True):
            if held := setup.hand(side):
                lines.append(f"P{sign}" + "".join(f"00{_CODES[each.upper()]}" for each in held))
        return "\n".join([*lines, SIGNS[SIDES.index(setup.to_move)]])

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if not (move := _MOVE.fullmatch(text)):
            return None
        sign, origin, target, code = move.groups()
        kind = game.pieces[_symbol(game, code)]
        return signed_pattern(game, western.HODGES_GRID, sign, origin, target, kind)

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        squares, symbol = signed_squares(game, western.HODGES_GRID, code)
        return squares + _CODES[symbol]


def signed_pattern(
    game: Game, grid: Grid, sign: str, origin: str, target: str, becomes: int
) -> Pattern:
    """What a move in this form says, whatever its squares and its pieces' codes."""
    drops = origin == "00"
    return Pattern(
        grid.square(game, target),
        (becomes, *(plain for plain, promoted in game.promotions.items() if promoted == becomes)),
        *grid.place(game, "" if drops else origin),
        drops=drops,
        side=SIDES[SIGNS.index(sign)],
        becomes=becomes,
    )


def signed_squares(game: Game, grid: Grid, code: int) -> tuple[str, str]:
    """A move in this form up to the piece, and the FEN symbol of what that piece becomes."""
    kind = kind_of(moved_piece(code))
    origin = "00" if origin_of(code) == HAND else grid.name(game, origin_of(code))
    return (
        SIGNS[side_of(moved_piece(code))] + origin + grid.name(game, target_of(code)),
        game.kinds[game.promotions[kind] if is_promotion(code) else kind].symbol,
    )


def split_statements(text: str) -> list[str]:
    return [statement.strip() for statement in _STATEMENT.findall(text)]


def _symbol(game: Game, code: str, sign: str = "+") -> str:
    if (symbol := _SYMBOLS.get(code, "")) not in game.pieces:
        known = ", ".join(_CODES[kind.symbol] for kind in game.kinds.values())
        raise InvalidMoveError(f"has {code}, which is no {game.title} piece; they are {known}")
    return symbol if sign == "+" else symbol.lower()


def _add_rank(game: Game, pieces: dict[int, str], rank: str, row: str) -> None:
    """Mail and web pages squeeze the blanks, so the squares are counted and not measured."""
    if len(cells := re.findall(r"\*|[-+]..", row)) != game.board.files:
        raise InvalidPositionError(f"must have {game.board.files} squares")
    for file, cell in enumerate(reversed(cells), 1):
        if cell != "*":
            pieces[western.HODGES_GRID.square(game, f"{file}{rank}")] = _symbol(
                game, cell[1:], cell[0]
            )


def _add_pieces(game: Game, pieces: dict[int, str], hands: list[str], sign: str, text: str) -> None:
    if sign == "I":
        pieces |= FEN.read_position(game, game.start).pieces
    for name, code in re.findall("(..)(..)", text):
        if sign == "I":
            if pieces.pop(western.HODGES_GRID.square(game, name), "").upper() != _symbol(
                game, code
            ):
                raise InvalidPositionError(f"takes {code} from {name}, where none stands")
        elif (name, code) == ("00", "AL"):
            spare = spare_pieces(game, [*pieces.values(), *hands])
            hands += spare if sign == "+" else spare.lower()
        elif name == "00":
            hands.append(_symbol(game, code, sign))
        elif (square := western.HODGES_GRID.square(game, name)) in pieces:
            raise InvalidPositionError(f"puts a second piece on {name}")
        else:
            pieces[square] = _symbol(game, code, sign)


CSA = Csa()
