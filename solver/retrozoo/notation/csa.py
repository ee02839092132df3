"""The format of Japan's Computer Shogi Association. + is the first player, and 11 the top right.

    P1-GI-KI-OU-KI-GI    a rank; or PI for the usual start, less any pieces after it: PI82HI
    P+00FU               single pieces, with 00 for the hand; 00AL gives a hand all the rest
    -                    the player to move

A move is `+7776FU`, or `+0055FU` for a drop. The letters name the piece after the move.
"""

import re
from collections.abc import Sequence

from retrozoo.core.errors import InvalidInputError, InvalidMoveError, InvalidPositionError, quote
from retrozoo.core.game import Game
from retrozoo.core.text import lazy_regex
from retrozoo.core.types import (
    SIDES,
    Setup,
    is_promotion,
    kind_of,
    moved_piece,
    origin_of,
    side_of,
    target_of,
)
from retrozoo.notation.base import Grid, Notation, Pattern, is_drop
from retrozoo.notation.fen import FEN, spare_pieces
from retrozoo.notation.western import HODGES_GRID

SIGNS = "+-"
POSITION_LINE = lazy_regex(r"P(?:I(?![A-Za-z])|[1-9] *[-+*]|[-+](?:[0-9]{2}[A-Z]|$))")

_MNEMONICS = {
    "K": "OU", "R": "HI", "B": "KA", "G": "KI", "S": "GI", "N": "KE", "L": "KY", "P": "FU",
    "+R": "RY", "+B": "UM", "+S": "NG", "+N": "NK", "+L": "NY", "+P": "TO",
}  # fmt: skip
_SYMBOLS = {mnemonic: symbol for symbol, mnemonic in _MNEMONICS.items()}
_MOVE = lazy_regex(r"([-+])([0-9]{2})([0-9]{2})([A-Z]{2})")
_RANK = lazy_regex(r"P([1-9])((?:\s*(?:\*|[-+][A-Z]{2}))+)")
_PIECES = lazy_regex(r"P([-+I])((?:[0-9]{2}[A-Z]{2})*)")
_IGNORED = lazy_regex(r"V[0-9]|N[-+]|['$]")  # the version, a name, a comment or a header
# Commas separate statements. A comment takes the rest of its line, and a header may hold commas.
_STATEMENT = lazy_regex(
    r"'.*|(?:N[-+]|\$).*?(?=,(?:N[-+]|\$[A-Z_]+:|PI\b)|$)|[^\s,'][^\n,']*", re.MULTILINE
)
_SHOGI_RANKS = 9


class Csa(Notation):
    name = "csa"

    def recognises(self, game: Game, text: str) -> bool:
        """The highest rank identifies the game. A position without rank lines is full shogi."""
        if "P" not in text or not (lines := [*filter(POSITION_LINE.match, split_statements(text))]):
            return False
        ranks = [int(line[1]) for line in lines if line[1].isdigit()]
        return game.board.ranks in (_SHOGI_RANKS, max(ranks, default=0))

    def position_line_count(self, line: str) -> int:
        return 2 if line.startswith("PI") and _PIECES.fullmatch(line) else 0

    def read_position(self, game: Game, text: str) -> Setup:
        *lines, turn = [line for line in split_statements(text) if not _IGNORED.match(line)] or [""]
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
            return SIGNS[symbol.islower()] + _MNEMONICS[symbol.upper()] if symbol else " * "

        lines = [f"P{n}{''.join(map(cell, row))}" for n, row in enumerate(game.board.rows(), 1)]
        for sign, side in zip(SIGNS, SIDES, strict=True):
            if held := setup.hand(side):
                lines.append(f"P{sign}" + "".join(f"00{_MNEMONICS[each.upper()]}" for each in held))
        return "\n".join([*lines, SIGNS[SIDES.index(setup.to_move)]])

    def read_move(self, game: Game, text: str) -> Pattern | None:
        if not (match := _MOVE.fullmatch(text)):
            return None
        sign, origin, target, mnemonic = match.groups()
        kind = game.pieces[_symbol(game, mnemonic)]
        return csa_pattern(game, HODGES_GRID, sign, origin, target, kind)

    def write_move(self, game: Game, move: int, legal: Sequence[int]) -> str:
        squares, symbol = csa_move_parts(game, HODGES_GRID, move)
        return squares + _MNEMONICS[symbol]


def csa_pattern(
    game: Game, grid: Grid, sign: str, origin: str, target: str, becomes: int
) -> Pattern:
    """Build the pattern of a CSA-style move from its parts. Tanaka's notation shares this form."""
    drops = origin == "00"
    return Pattern(
        grid.square(game, target),
        (becomes, *(kind for kind, promoted in game.promotions.items() if promoted == becomes)),
        *grid.coordinates(game, "" if drops else origin),
        drops=drops,
        side=SIDES[SIGNS.index(sign)],
        becomes=becomes,
    )


def csa_move_parts(game: Game, grid: Grid, move: int) -> tuple[str, str]:
    """Return a CSA-style move's sign and squares, and the FEN symbol of the piece after it."""
    kind = kind_of(moved_piece(move))
    origin = "00" if is_drop(move) else grid.name(game, origin_of(move))
    return (
        SIGNS[side_of(moved_piece(move))] + origin + grid.name(game, target_of(move)),
        game.kinds[game.promotions[kind] if is_promotion(move) else kind].symbol,
    )


def split_statements(text: str) -> list[str]:
    return [statement.strip() for statement in _STATEMENT.findall(text)]


def _symbol(game: Game, mnemonic: str, sign: str = "+") -> str:
    if (symbol := _SYMBOLS.get(mnemonic, "")) not in game.pieces:
        known = ", ".join(_MNEMONICS[kind.symbol] for kind in game.kinds.values())
        raise InvalidMoveError(f"has {mnemonic}, which is no {game.title} piece; they are {known}")
    return symbol if sign == "+" else symbol.lower()


def _add_rank(game: Game, pieces: dict[int, str], rank: str, row: str) -> None:
    """Parse a rank by its cells and not by columns, since mail and web pages collapse spaces."""
    if len(cells := re.findall(r"\*|[-+]..", row)) != game.board.files:
        raise InvalidPositionError(f"must have {game.board.files} squares")
    for file, cell in enumerate(reversed(cells), 1):
        if cell != "*":
            pieces[HODGES_GRID.square(game, f"{file}{rank}")] = _symbol(game, cell[1:], cell[0])


def _add_pieces(game: Game, pieces: dict[int, str], hands: list[str], sign: str, text: str) -> None:
    if sign == "I":
        pieces |= FEN.read_position(game, game.start).pieces
    for name, mnemonic in re.findall("(..)(..)", text):
        if sign == "I":
            if pieces.pop(HODGES_GRID.square(game, name), "").upper() != _symbol(game, mnemonic):
                raise InvalidPositionError(f"takes {mnemonic} from {name}, where none stands")
        elif (name, mnemonic) == ("00", "AL"):
            spare = spare_pieces(game, [*pieces.values(), *hands])
            hands += spare if sign == "+" else spare.lower()
        elif name == "00":
            hands.append(_symbol(game, mnemonic, sign))
        elif (square := HODGES_GRID.square(game, name)) in pieces:
            raise InvalidPositionError(f"puts a second piece on {name}")
        else:
            pieces[square] = _symbol(game, mnemonic, sign)


CSA = Csa()
