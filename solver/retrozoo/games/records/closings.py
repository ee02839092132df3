"""The *closings* of records: the words in which they say how a game ended."""

import re
from typing import NamedTuple

from retrozoo.core.board import Side
from retrozoo.games.records.record import DRAWN, NO_RESULT, RESULTS
from retrozoo.notation.japanese import SIDE_MARKS
from retrozoo.notation.move_list import MARKS

# Beside PGN's results, words can mean that the player whose turn it was has lost or won. After a
# FOUL or FOULED, the last move may be the illegal one. A DECLARED win is the last mover's if that
# move has ended the game.
LOST, WON, FOUL, FOULED, DECLARED = "lost", "won", "foul", "fouled", "declared"


class Closing(NamedTuple):
    """What some words say of a game's end."""

    meaning: str
    words: str
    line: int
    is_result: bool = False  # whether it gives the result itself, and not its cause
    termination: str = ""  # for PGN's tag of that name
    number: int | None = None  # that KIF gives it, as if it were a move
    plies: int | None = None  # that it says were played

    @property
    def is_foul(self) -> bool:
        return self.termination == _RULES


_TIME, _RULES, _ABANDONED = "time forfeit", "rules infraction", "abandoned"
# In KIF, in CSA, and in USI and its logs: the meaning, and the Termination tag if one is due.
_WORDS = {
    "投了|詰み?|%TORYO|%TSUMI|(?i:resign(?:s|ed)?)": (LOST, ""),
    "切れ負け|時間切れ|Time-up|%TIME_UP|timeout": (LOST, _TIME),
    "不戦敗": (LOST, _ABANDONED),
    "不戦勝": (WON, _ABANDONED),
    "反則負け|%ILLEGAL_MOVE": (FOUL, _RULES),
    "反則勝ち": (FOULED, _RULES),
    "%-ILLEGAL_ACTION": (RESULTS[Side.FIRST], _RULES),
    r"%\+ILLEGAL_ACTION": (RESULTS[Side.SECOND], _RULES),
    "入玉勝ち|宣言勝ち|%KACHI|win": (DECLARED, ""),
    "千日手|%SENNICHITE|rep_draw": (DRAWN, "repetition"),
    "持将棋|%JISHOGI": (DRAWN, "impasse"),
    "最大手数|%MAX_MOVES": (DRAWN, "adjudication"),
    "引き?分け|%HIKIWAKE|(?i:drawn?(?: agreed| by [a-z]+(?: repetition)?)?)": (DRAWN, ""),
    "中断|封じ手|%CHUDAN|%MATTA|%ERROR|break": (NO_RESULT, "unterminated"),
    "不詰|トライ(?:ルール|勝ち)?|%FUZUMI": (NO_RESULT, ""),
}
_FIRST = "(?i:white|red|sente|(?:the )?first(?: player)?) |[先下]手[のが]?"
_SECOND = "(?i:black|blue|gote|(?:the )?second(?: player)?) |[後上]手[のが]?"
_WINS = r"(?i:wins|won)(?i: on time| by [a-z]+)?|(?:反則|入玉|トライ|不戦)?勝[ち利]?"
_LOSES = r"(?i:loses|lost|forfeits)(?i: on time)?|負け"
_RESULT = r"1 ?[-:] ?0|0 ?[-:] ?1|1[/⁄]2 ?[-:] ?1[/⁄]2|0\.5 ?[-:] ?0\.5|\*"
_AS_IN_PGN = str.maketrans("⁄:", "/-", " ")
_SUM = r"まで、? ?[0-9]{1,6} ?手"

_NAMED = rf"(?:({_FIRST})|({_SECOND}))"
_WORD = re.compile(rf"([{MARKS}])? ?{_NAMED}?(.*)")
_WINNER = re.compile(rf"{_NAMED}(?:({_WINS})|{_LOSES}|(?:反則|切れ)負け|投了)")
_LISHOGI = re.compile(
    r"(Sente|Gote) (?:(wins(?: by [a-z ]+)?)|resigns|made an illegal move)\.|The game is a draw\."
)

# Any of them, within a list of moves.
CLOSING = (
    rf"(?:{_RESULT})(?![\w/])|{_SUM}[^\s{MARKS}(){{}}]*|"
    rf"(?:[{MARKS}] ?|(?:まで、?)?で?)(?:(?:{_FIRST}|{_SECOND})(?:{_WINS}|{_LOSES})|"
    rf"(?:{_FIRST}|{_SECOND})?(?:{'|'.join(_WORDS)}))(?!\w)"
)


def read_closing(text: str, line: int) -> Closing | None:
    """What some normalized text says, if it is a closing. White and Red are the first player."""
    if re.fullmatch(_RESULT, text):
        return Closing(text.translate(_AS_IN_PGN).replace("0.5", "1/2"), text, line, is_result=True)
    if text.startswith(("まで", "で")):
        closing = _summing_up(text, line)
        return closing if closing.plies is not None or closing.meaning != NO_RESULT else None
    parts = _WORD.fullmatch(text)
    assert parts is not None
    named = Side.FIRST if parts[2] else Side.SECOND if parts[3] else SIDE_MARKS.get(parts[1])
    for words, (meaning, termination) in _WORDS.items():
        if re.fullmatch(words, parts[4]):
            if named and meaning in (LOST, WON):
                meaning = RESULTS[named if meaning == WON else named.opponent]
            return Closing(meaning, text, line, termination=termination)
    return _summing_up(text, line) if _WINNER.fullmatch(text) else None


def closing_in_comment(comment: str, line: int) -> Closing | None:
    """Where KIF or CSA has no word for an ending, lishogi writes a comment on the last move.

    That is so for a try, a captured lion, an agreed draw, and a resignation out of turn.
    """
    if not (said := _LISHOGI.fullmatch(comment)):
        return None
    if not said[1]:
        return Closing(DRAWN, comment, line)
    named = Side.FIRST if said[1] == "Sente" else Side.SECOND
    return Closing(RESULTS[named if said[2] else named.opponent], comment, line)


def _summing_up(text: str, line: int) -> Closing:
    """A sentence such as まで30手で後手の勝ち, or White wins on time."""
    meaning = NO_RESULT
    if winner := _WINNER.search(text):
        meaning = RESULTS[Side.FIRST if bool(winner[1]) == bool(winner[3]) else Side.SECOND]
    elif found := next((words for words in _WORDS if re.search(words, text)), None):
        meaning = _WORDS[found][0]
    plies = re.match(_SUM, text) and re.search("[0-9]+", text)
    cause = _TIME if re.search("on time|切れ", text) else _RULES if "反則" in text else ""
    return Closing(meaning, text, line, bool(winner), cause, plies=int(plies[0]) if plies else None)
