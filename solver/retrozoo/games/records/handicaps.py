"""What KIF's 手合割 can say: a game's name, or a handicap, whose giver sits at the top."""

import re

from retrozoo.core.board import Setup, Side
from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.position import from_setup, game_of, setup_of
from retrozoo.games.names import game_named
from retrozoo.games.registry import position_type

_EVEN = ("", "平手")
_GAMES = {
    "(?:どうぶつ|動物)(?:しょうぎ|将棋)?": "dobutsu",
    "(?:ごろごろ|ゴロゴロ)[^+]*": "gorogoro",
}
_IN_DOBUTSU = {
    "ひよこ|歩": "chick", "ぞう|象|角": "elephant", "きりん|飛車?": "giraffe",
    "二枚|飛車角": "giraffe elephant",
}  # fmt: skip
# The squares that each of shogi's handicaps empties. From 二枚, each adds to the one before.
_LADDER = ("b8 h8", "a9", "i9", "b9", "h9", "c9", "g9", "d9", "f9")
_IN_SHOGI = {
    "香": "i9", "右香": "a9", "両香": "a9 i9", "角": "h8", "飛": "b8", "飛車": "b8",
    "飛香": "b8 i9", "左五枚": "b8 h8 a9 i9 h9", "左七枚": "b8 h8 a9 i9 b9 h9 g9",
} | {f"{n}枚": " ".join(_LADDER[:i]) for i, n in enumerate("二三四五六七八九十", 1)}  # fmt: skip


def starts_named(name: str) -> tuple[list[str], str]:
    """The starts that a name can stand for, and the pieces that Dōbutsu's then lacks.

    It gives no start for an even game, which may be of any kind.
    """
    if name in _EVEN:
        return [], ""
    if game := game_named(name) or _look_up(_GAMES, name):
        return [game], ""
    given = re.sub("落ち?$", "", name)
    without, squares = _look_up(_IN_DOBUTSU, given), _IN_SHOGI.get(given)
    if given == name or not (without or squares):
        raise InvalidInputError(
            f"{quote(name, 40)} is no Dōbutsu handicap, and no game that retrozoo plays; "
            "for another start, add a diagram"
        )
    return ["dobutsu"] * bool(without) + ([_shogi_without(squares)] if squares else []), without


def _look_up(table: dict[str, str], name: str) -> str:
    return next((value for names, value in table.items() if re.fullmatch(names, name)), "")


def _shogi_without(squares: str) -> str:
    cls = position_type("greenwood")
    name, start = game_of(cls).board.name, setup_of(cls.start()).pieces
    pieces = {at: piece for at, piece in start.items() if name(at) not in squares.split()}
    return from_setup(cls, Setup(pieces, (), Side.SECOND)).fen()
