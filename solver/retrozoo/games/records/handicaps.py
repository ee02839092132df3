"""What KIF's 手合割 can say: a game's name, or a handicap, whose giver sits at the top."""

import re

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.games.names import game_named

_EVEN = ("", "平手")
_GAMES = {
    "(?:どうぶつ|動物)(?:しょうぎ|将棋)?": "dobutsu",
    "(?:ごろごろ|ゴロゴロ)[^+]*": "gorogoro",
}
_IN_DOBUTSU = {
    "ひよこ|歩": "chick", "ぞう|象|角": "elephant", "きりん|飛車?": "giraffe",
    "二枚|飛車角": "giraffe elephant",
}  # fmt: skip
# The giver's two back ranks in SFEN: KIF's handicaps, their mirror images, and lishogi's トンボ.
_IN_SHOGI = {
    "左?香車?": "lnsgkgsn1/1r5b1", "右香車?": "1nsgkgsnl/1r5b1", "両香": "1nsgkgsn1/1r5b1",
    "角行?": "lnsgkgsnl/1r7", "飛車?": "lnsgkgsnl/7b1", "飛車?香": "lnsgkgsn1/7b1",
    "二枚|飛車角": "lnsgkgsnl/9", "左三枚": "lnsgkgsn1/9", "右三枚": "1nsgkgsnl/9",
    "四枚": "1nsgkgsn1/9", "右?五枚": "2sgkgsn1/9", "左五枚": "1nsgkgs2/9", "六枚": "2sgkgs2/9",
    "左七枚": "2sgkg3/9", "右七枚": "3gkgs2/9", "八枚": "3gkg3/9",
    "左九枚": "3gk4/9", "右九枚": "4kg3/9", "十枚": "4k4/9",
    "トンボ": "4k4/1r5b1", r"トンボ\+香": "l3k3l/1r5b1", r"トンボ\+桂香": "ln2k2nl/1r5b1",
}  # fmt: skip
# Where a name does not say from which side the odd piece goes, the likelier side comes first.
# python-shogi's 三枚落ち lacks the giver's left lance, and other sources' lacks the right one.
_EITHER_SIDE = {"三枚": "左右", "七枚": "右左", "九枚": "右左"}
_BARE_KING = {"裸玉": "-", "歩三兵": "3p"}  # with the giver's hand
_RECEIVER = "9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL"
_IN_KANJI = str.maketrans("23456789", "二三四五六七八九")


def starts_named(name: str) -> tuple[dict[str, str], str]:
    """The starts that a name can stand for, and the pieces that Dōbutsu's then lacks.

    Each start has a note for the reader, or "". An even game has none, and may be of any kind.
    """
    if name in _EVEN:
        return {}, ""
    if game := game_named(name) or _look_up(_GAMES, name):
        return {game: ""}, ""
    if name in _BARE_KING:
        return {f"4k4/9/9/{_RECEIVER} w {_BARE_KING[name]} 1": ""}, ""
    given = re.sub("落ち?$|得$", "", name).replace("10", "十").translate(_IN_KANJI)
    hands_over = name.endswith("得")  # the receiver holds the pieces
    without = "" if hands_over else _look_up(_IN_DOBUTSU, given)
    starts = {"dobutsu": ""} if without else {}
    for side in _EITHER_SIDE.get(given, [""]):
        if ranks := _look_up(_IN_SHOGI, side + given):
            note = (
                f"{name} names no side. The moves fit {side}{given}落ち, with {ranks} at the top."
            )
            hand = _missing(ranks) if hands_over else "-"
            starts[f"{ranks}/ppppppppp/{_RECEIVER} w {hand} 1"] = note if side else ""
    if not starts:
        raise InvalidInputError(
            f"{quote(name, 40)} is no Dōbutsu handicap, and no game that retrozoo plays; "
            "for another start, add a diagram"
        )
    return starts, without


def _look_up(table: dict[str, str], name: str) -> str:
    return next((value for names, value in table.items() if re.fullmatch(names, name)), "")


def _missing(ranks: str) -> str:
    """The pieces that the giver's ranks lack, as the receiver's hand."""
    return "".join(p.upper() * ("rbggssnnll".count(p) - ranks.count(p)) for p in "rbgsnl")
