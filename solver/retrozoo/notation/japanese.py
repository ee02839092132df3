"""Moves in Japanese: the square, the piece, and whatever more it takes to tell the move.

KIF gives the origin, as in `２二ひよこ(23)`. Newspapers and Tanaka give a bearing instead, and only
where two like pieces could make the move: `▲B2きりん左`. `同` is the square of the move before.
"""

import re
from collections.abc import Mapping, Sequence

from retrozoo.core.board import Side
from retrozoo.core.errors import InvalidMoveError
from retrozoo.core.game import Game
from retrozoo.core.scalar import moved_piece, origin_of, side_of, target_of
from retrozoo.notation.base import Grid, Pattern
from retrozoo.notation.hodges import GRID as NUMBERS

NUMERALS = "一二三四五六七八九"
BEARINGS = ("", "上", "引", "寄", "直", "左", "右", "左上", "右上", "左引", "右引")

# By FEN symbol. The first name is the one written.
KANJI = {
    "K": "玉 王", "R": "飛", "B": "角", "G": "金", "S": "銀", "N": "桂", "L": "香", "P": "歩",
    "+R": "龍 竜", "+B": "馬", "+S": "成銀 全", "+N": "成桂 圭", "+L": "成香 杏", "+P": "と",
}  # fmt: skip

_SIDES = dict.fromkeys("▲☗", Side.FIRST) | dict.fromkeys("△▽☖", Side.SECOND)
_MOVE = re.compile(
    r"(?P<side>[▲☗△▽☖])?(?P<target>同|[0-9A-Z][0-9一二三四五六七八九]同?)\s*(?P<name>[^\x00-\x7f]+?)"
    r"(?P<bearing>[左右直]?[上引寄]?)(?P<how>打|不成|生|成)?\s*(?:\((?P<origin>[0-9]{2})\))?"
)
_IN_DIGITS = str.maketrans(NUMERALS, "123456789")


class Names:
    """What the pieces are called. Each FEN symbol has names between blanks, the usual one first."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self.usual = {symbol: words.split()[0] for symbol, words in names.items()}
        self.symbols = {word: symbol for symbol, words in names.items() for word in words.split()}

    def known(self, game: Game) -> str:
        return ", ".join(self.usual[kind.symbol] for kind in game.kinds.values())


def read_japanese(game: Game, text: str, grid: Grid, names: Names) -> Pattern | None:
    """`grid` names the target, with digits for the ranks."""
    move = _MOVE.fullmatch(text)
    if not move or (text[move.start("target")].isascii() and move["target"][0] not in grid.files):
        return None
    if (symbol := names.symbols.get(move["name"])) not in game.pieces:
        raise InvalidMoveError(f"names no {game.title} piece; they are {names.known(game)}")
    same = move["target"] == "同"
    return Pattern(
        None if same else grid.square(game, move["target"].translate(_IN_DIGITS)),
        (game.pieces[symbol],),
        *NUMBERS.place(game, move["origin"]),
        drops=True if move["how"] == "打" else False if move["origin"] else None,
        captures=same,
        promotes=move["how"] == "成" if move["how"] else None,
        side=_SIDES.get(move["side"]),
        bearing=move["bearing"],
    )


def with_bearing(game: Game, moves: Sequence[int], bearing: str) -> list[int]:
    """Those of some steps to one square that a bearing describes, as the mover sees the board."""

    def offset(code: int) -> tuple[int, int]:
        """How far the piece goes to the right, and forward."""
        rank, file = divmod(origin_of(code), game.board.files)
        to_rank, to_file = divmod(target_of(code), game.board.files)
        sign = 1 - 2 * side_of(moved_piece(code))
        return sign * (to_file - file), sign * (to_rank - rank)

    offsets = {code: offset(code) for code in moves}
    for word in reversed(bearing):  # the direction narrows the choice before left and right do
        across = [right for right, _ in offsets.values()]
        offsets = {
            code: (right, forward)
            for code, (right, forward) in offsets.items()
            if {
                "上": forward > 0,
                "引": forward < 0,
                "寄": forward == 0,
                "直": forward > 0 and right == 0,
                "左": right == max(across),
                "右": right == min(across),
            }[word]
        }
    return list(offsets)
