"""KIF's moves, `２二ひよこ(23)`, and the diagram that sets up a position in its header."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from retrozoo.core.board import Setup, Side
from retrozoo.core.errors import InvalidPositionError, quote
from retrozoo.core.game import Game
from retrozoo.core.regex import regex
from retrozoo.core.scalar import HAND, is_promotion, kind_of, moved_piece, origin_of, target_of
from retrozoo.core.words import count
from retrozoo.notation.base import Notation, Pattern
from retrozoo.notation.fen import spare_pieces
from retrozoo.notation.hodges import GRID
from retrozoo.notation.japanese import KANJI, NUMERALS, Names, read_japanese
from retrozoo.notation.kif_diagram import read_diagram

_WRITTEN = GRID._replace(files="１２３４５６７８９", ranks=NUMERALS)
_ROW = regex(r"^[ \t]*\|(.*)\|", re.MULTILINE)
_ALL_THE_REST = regex(r"残り?の?駒?(?:全部|全て|すべて)?")


class Kif(Notation):
    name = "kif"

    def __init__(self, names: Names) -> None:
        self._names = names
        any_name = "|".join(map(re.escape, sorted(names.symbols, key=len, reverse=True)))
        self._cell = rf"(?:([vV])|\^)?\s*({any_name}|\S)"
        self._held = rf"({any_name}|[^\s,、])(?: ?[x×]?([1-9][0-9]?)|(十?)([{NUMERALS}]?))枚?"

    def recognises(self, game: Game, text: str) -> bool:
        if "|" not in text or len(rows := _ROW.findall(text)) != game.board.ranks:
            return False
        widths = (len(re.findall(self._cell, row)) for row in rows)
        return not game.definition or game.board.files in widths  # another game has as many ranks

    def read_position(self, game: Game, text: str) -> Setup:
        rows, held, to_move = read_diagram(unicodedata.normalize("NFKC", text))
        if len(rows) != game.board.ranks:
            raise InvalidPositionError(
                f"the KIF diagram has {count(len(rows), 'rank')} between bars; "
                f"a {game.title} board has {game.board.ranks}"
            )
        pieces = {}
        for squares, row in zip(game.board.rows(), rows, strict=True):
            if len(cells := re.findall(self._cell, row)) != len(squares):
                raise InvalidPositionError(
                    f"the row {quote(row)} of the KIF diagram has {count(len(cells), 'square')}; "
                    f"a {game.title} rank has {len(squares)}"
                )
            for square, (mark, name) in zip(squares, cells, strict=True):
                if name != "・":
                    pieces[square] = self._symbol(game, name, second=bool(mark))
        hands = [
            self._symbol(game, name, second=owner is Side.SECOND)
            for owner, hand in held.items()
            if not _ALL_THE_REST.fullmatch(hand)
            for name, *number in re.findall(self._held, re.sub("なし|無し?", "", hand))
            for _ in range(_number(*number))
        ]
        for owner, hand in held.items():
            if _ALL_THE_REST.fullmatch(hand):
                spare = spare_pieces(game, [*pieces.values(), *hands])
                hands += spare if owner is Side.FIRST else spare.lower()
        return Setup(pieces, tuple(hands), to_move)

    def write_position(self, game: Game, setup: Setup) -> str:
        short = {
            symbol: word for word, symbol in reversed(self._names.symbols.items()) if not word[1:]
        }

        def cell(square: int) -> str:
            symbol = setup.pieces.get(square)
            return " ・" if symbol is None else " v"[symbol.islower()] + short[symbol.upper()]

        def hand(side: Side) -> str:
            held = Counter(self._names.usual[symbol.upper()] for symbol in setup.hand(side))
            return "　".join(name + _numeral(number) for name, number in held.items()) or "なし"

        board = game.board
        edge = f"+{'---' * board.files}+"
        lines = [
            f"後手の持駒：{hand(Side.SECOND)}",
            f"  {' '.join(reversed(_WRITTEN.files[: board.files]))}",
            edge,
            *(f"|{''.join(map(cell, row))}|{NUMERALS[n]}" for n, row in enumerate(board.rows())),
            edge,
            f"先手の持駒：{hand(Side.FIRST)}",
        ]
        return "\n".join(lines + ["後手番"] * (setup.to_move is Side.SECOND))

    def read_move(self, game: Game, text: str) -> Pattern | None:
        return read_japanese(game, text, GRID, self._names)

    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        name = self._names.usual[game.kinds[kind_of(moved_piece(code))].symbol]
        move = _WRITTEN.name(game, target_of(code)) + name
        if origin_of(code) == HAND:
            return f"{move}打"
        return f"{move}{'成' * is_promotion(code)}({GRID.name(game, origin_of(code))})"

    def _symbol(self, game: Game, name: str, second: bool) -> str:
        if (symbol := self._names.symbols.get(name, "")) not in game.pieces:
            raise InvalidPositionError(
                f"the KIF diagram has {quote(name)}, which is no {game.title} piece; "
                f"they are {self._names.known(game)}"
            )
        return symbol.lower() if second else symbol


def _number(digits: str, ten: str, unit: str) -> int:
    """How many of a piece are in hand, from what follows its name."""
    return int(digits or 0) + 10 * len(ten) + (NUMERALS.index(unit) + 1 if unit else 0) or 1


def _numeral(number: int) -> str:
    """What follows a piece in hand: nothing for one, 十八 for eighteen."""
    tens, units = divmod(number, 10)
    return "十" * tens + (NUMERALS[units - 1] if units and number > 1 else "")


KIF = Kif(Names(KANJI))
