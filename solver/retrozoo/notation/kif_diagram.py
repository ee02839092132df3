"""The lines of the diagram that sets up a position in a KIF header. Each must be understood.

後手の持駒：なし    a hand; also 持ち駒, and 上手 or 下手 in a handicap game
  ３ ２ １          the files
+---------+
|vきvラvぞ|一       a rank; v marks the second player's pieces
後手番              the player to move; also △後手番 and 手番：後手
"""

from typing import NamedTuple

from retrozoo.core.board import Side
from retrozoo.core.errors import InvalidPositionError, quote
from retrozoo.core.regex import regex
from retrozoo.notation.japanese import NUMERALS, SIDE_MARKS

_MARK = f"[{''.join(SIDE_MARKS)}]"
_PLAYER = rf"(?:{_MARK} ?)?[先下後上]手|{_MARK}"
_SECOND = regex("[後上△▽☖⛉]")

VIEW = "盤面[反回]転"  # only asks to show the board from the other side
ROW = regex(rf"\|(.*)\| *[{NUMERALS}1-9]?")
_HAND = regex(rf"({_PLAYER})? *の? *(?:持ち?|もち|手)(?:駒|ごま|ゴマ) *[: ]?(.*)")
_TURN = regex(rf"({_PLAYER}) *の?手?番(?:です)?。?|(?:手番|次の手番|次は) *[:は]? *({_PLAYER})番?")
_FRAME = regex(r"\+-+\+|(?:9 +)?(?:8 +)?(?:7 +)?(?:6 +)?(?:5 +)?(?:4 +)?3 +2 +1|A +B +C")
# A header with such a name would lose a hand or the turn if it were skipped as unknown. 振り駒 is
# only the toss for the first move, and 使用駒 the make of the set.
_MEANT_FOR_IT = regex(
    r"[|+]|(?:番|指し?手|(?i:turn|to move)) *:|"
    r"(?!振り?駒|使用駒)[^:]*(?:駒 *(?::|$)|手の持(?!ち?時間)|手番)"
)
_NO_PART = regex(rf"[#*&]|手数[-=]|{VIEW}|[^:0-9]{{1,40}}:")  # a remark, or a header of the game


class Diagram(NamedTuple):
    """The text of each part."""

    rows: list[str]
    hands: dict[Side, str]
    to_move: Side


def belongs_to_diagram(line: str) -> bool:
    """Whether a normalized line is meant as a part of one, be it sound or not."""
    return bool(_MEANT_FOR_IT.match(line) or _is_part(line))


def check_line(line: str) -> None:
    if not _is_part(line):
        raise InvalidPositionError(
            f"{quote(line, 40)} is no line of a KIF diagram; it has ranks between bars, "
            "hands such as 先手の持駒：なし, and 後手番 if the second player is to move"
        )


def read_diagram(text: str) -> Diagram:
    rows, hands, turns = [], dict[Side, str](), set[Side]()
    for line in filter(None, map(str.strip, text.split("\n"))):
        if row := ROW.fullmatch(line):
            rows.append(row[1])
        elif hand := _HAND.fullmatch(line):
            if hands.setdefault(side := _side(hand[1] or ""), hand[2]) != hand[2]:
                raise InvalidPositionError(f"the KIF diagram gives the {side} player two hands")
        elif turn := _TURN.fullmatch(line):
            turns.add(_side(turn[0]))
        elif line[0] not in "#*&" and (_MEANT_FOR_IT.match(line) or not _NO_PART.match(line)):
            check_line(line)
    if len(turns) > 1:
        raise InvalidPositionError("the KIF diagram gives the move to both players")
    return Diagram(rows, hands, turns.pop() if turns else Side.FIRST)


def _is_part(line: str) -> bool:
    return any(form.fullmatch(line) for form in (ROW, _HAND, _TURN, _FRAME))


def _side(words: str) -> Side:
    return Side.SECOND if _SECOND.search(words) else Side.FIRST
