"""Moves in Japanese: the square, the piece, and whatever more it takes to tell the move.

KIF gives the origin, as in `２二ひよこ(23)`. Newspapers and Tanaka give a bearing instead, and only
where two like pieces could make the move: `▲B2きりん左`. `同` is the square of the move before.
"""

from collections.abc import Mapping, Sequence

from retrozoo.core.board import Side
from retrozoo.core.errors import InvalidMoveError
from retrozoo.core.game import Game
from retrozoo.core.regex import regex
from retrozoo.core.scalar import moved_piece, origin_of, side_of, target_of
from retrozoo.notation.base import DIGITS, LETTERS, Grid, Pattern
from retrozoo.notation.hodges import GRID as NUMBERS

NUMERALS = "一二三四五六七八九"
BEARINGS = ("", "上", "引", "寄", "直", "左", "右", "左上", "右上", "左引", "右引")

# By FEN symbol. The first name is the one written.
KANJI = {
    "K": "玉 王 玉将 王将 ライオン", "R": "飛 飛車 きりん", "B": "角 角行 ぞう",
    "G": "金 金将 いぬ イヌ 犬", "S": "銀 銀将 ねこ ネコ 猫", "N": "桂 桂馬 うさぎ",
    "L": "香 香車 いのしし", "P": "歩 兵 歩兵 ひよこ ヒヨコ",
    "+R": "龍 竜 龍王 竜王", "+B": "馬 龍馬 竜馬", "+S": "成銀 全", "+N": "成桂 圭 今",
    "+L": "成香 杏", "+P": "と 个 と金 にわとり",
}  # fmt: skip

SIDE_MARKS = dict.fromkeys("▲▼☗⛊", Side.FIRST) | dict.fromkeys("△▽☖⛉", Side.SECOND)
_MOVE = regex(
    rf"(?P<side>[{''.join(SIDE_MARKS)}])?\s*(?P<target>[同仝]|[0-9A-Za-z{NUMERALS}][0-9{NUMERALS}]同?|[0-9][a-i])\s*"
    r"(?P<name>[^\x00-\x7f]+?|\+?[A-Z](?=[成不打]|\+?\())(?P<bearing>[左右直]?(?:[上引寄入]|(?<!角)行)?)"
    r"(?:(?P<how>打|不成|生|成|\+(?=\())[ちつりるず]?)?\s*(?:\(←?(?P<origin>[0-9]{2})\))?"
)
_UPWARDS = str.maketrans("入行", "上上")
_IN_DIGITS = str.maketrans(NUMERALS + LETTERS, 2 * DIGITS)


class Names:
    """What the pieces are called. Each FEN symbol has names between blanks, the usual one first."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self.usual = {symbol: words.split()[0] for symbol, words in names.items()}
        self.symbols = {word: symbol for symbol, words in names.items() for word in words.split()}

    def kind(self, game: Game, name: str) -> int:
        """The kind of piece that a move names, as lishogi allows by its FEN symbol too."""
        if (symbol := self.symbols.get(name, name)) not in game.pieces:
            raise InvalidMoveError(f"names no {game.title} piece; they are {self.known(game)}")
        return game.pieces[symbol]

    def known(self, game: Game) -> str:
        return ", ".join(self.usual[kind.symbol] for kind in game.kinds.values())


def read_japanese(game: Game, text: str, grid: Grid, names: Names) -> Pattern | None:
    """`grid` names the target, with digits for the ranks."""
    if not (move := _MOVE.fullmatch(text)):
        return None
    target = move["target"].capitalize().translate(_IN_DIGITS)
    if not (same := target in "同仝") and target[0] not in grid.files:
        return None
    kind = names.kind(game, move["name"])
    drops = move["how"] == "打" or move["origin"] == "00"  # as CSA names the hand
    return Pattern(
        None if same else grid.square(game, target),
        (kind,),
        *NUMBERS.place(game, "" if move["origin"] == "00" else move["origin"]),
        drops=drops if drops or move["origin"] else None,
        captures=same,
        promotes=move["how"] in "成+" if move["how"] else None,
        side=SIDE_MARKS.get(move["side"]),
        bearing=move["bearing"].translate(_UPWARDS),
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
