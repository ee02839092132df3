"""The *closings* of records: the words in which they say how a game ended."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from retrozoo.core.board import Side
from retrozoo.core.text_files import normalized
from retrozoo.games.records.record import DRAWN, NO_RESULT, RESULTS
from retrozoo.notation.japanese import NUMERALS, SIDE_MARKS
from retrozoo.notation.move_list import MARKS

# Beside PGN's results, words can mean that the player whose turn it was has lost or won. After a
# FOUL or FOULED, the last move may be the illegal one. A DECLARED win is the last mover's if that
# move has ended the game. A STRANGER's win or loss is that of someone who is neither player.
LOST, WON, FOUL, FOULED, DECLARED = "lost", "won", "foul", "fouled", "declared"
STRANGER = "stranger"

# The tags that can name each player, the usual one first.
PLAYER_TAGS = {Side.FIRST: ("White", "Red", "Sente"), Side.SECOND: ("Black", "Blue", "Gote")}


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
_HOW = r"(?: (?:on|by)(?: (?:[0-9]+-)?[a-z]+){1,4})?"
_WINS = rf"勝(?:ち|利|$)|(?i:(?:wins|won|(?:check)?mates){_HOW})"
_LOSES = (
    rf"負け|敗北|(?i:(?:loses|lost|forfeit(?:s|ed)){_HOW}|(?:is )?(?:check)?mated|"
    "made an illegal move)"
)
_RESIGNS = "投了|(?i:(?:has )?resign(?:s|ed)?)"
_MATE = "詰(?!めろ|ま)[みめ]?"
# In KIF, in CSA, in USI and its logs, and in English: the meaning, and any Termination tag.
_WORDS = {
    f"{_RESIGNS}|%TORYO": (LOST, ""),
    f"{_MATE}|%TSUMI": (LOST, ""),
    "(?:時間)?切れ負け|時間切れ|Time-up|%TIME_UP|timeout|ran out of time": (LOST, _TIME),
    "不戦敗": (LOST, _ABANDONED),
    "不戦勝ち?": (WON, _ABANDONED),
    "反則負け|%ILLEGAL_MOVE": (FOUL, _RULES),
    "反則勝ち?": (FOULED, _RULES),
    "%-ILLEGAL_ACTION": (RESULTS[Side.FIRST], _RULES),
    r"%\+ILLEGAL_ACTION": (RESULTS[Side.SECOND], _RULES),
    "(?:入玉宣言|入玉|宣言)勝ち?|入玉宣言|%KACHI|win": (DECLARED, ""),
    "千日手|%SENNICHITE|rep_draw": (DRAWN, "repetition"),
    "持将棋|%JISHOGI": (DRAWN, "impasse"),
    "最大手数|%MAX_MOVES": (DRAWN, "adjudication"),
    f"引き?分け?|%HIKIWAKE|(?i:(?:(?:the )?game (?:is )?(?:a )?)?drawn?(?: agreed)?{_HOW})": (
        DRAWN,
        "",
    ),
    "中断|封じ手|%CHUDAN|%MATTA|%ERROR|break": (NO_RESULT, "unterminated"),
    "不詰み?|トライ(?:ルール|勝ち)?|%FUZUMI": (NO_RESULT, ""),
    f"{_WINS}|{_LOSES}": (STRANGER, ""),  # until a player is named
}
_ANY_WORD = rf"(?<![A-Za-z](?=[A-Za-z]))(?:{'|'.join(_WORDS)})"
_FIRST = "(?i:white|red|sente|shitate|(?:the )?first(?: player)?)|[先下]手番?"
_SECOND = "(?i:black|blue|gote|uwate|(?:the )?second(?: player)?)|[後上]手番?"
_SIDE = re.compile(rf"(?<![A-Za-z])(?:({_FIRST})|{_SECOND})(?![A-Za-z])|[{MARKS}]")
_RESULT = r"1 ?[-:] ?0|0 ?[-:] ?1|1[/⁄]2 ?[-:] ?1[/⁄]2|0\.5 ?[-:] ?0\.5|\*"
_AS_IN_PGN = str.maketrans("⁄:", "/-", " ")

# A summing up counts the plies: まで30手で後手の勝ち, までの3手詰.
_COUNT = rf"(?:[0-9]{{1,6}}|[{NUMERALS}十百]{{1,5}}) ?手"
_SUM = rf"(?:まで|迄|以上)[、ので計]{{0,2}} ?{_COUNT}|の?{_COUNT}(?=詰|で|にて)"
_LEAD = re.compile(rf"(?:({_SUM})|まで|迄|(?=で|にて))[、 ]*(?:で|にて|をもって)?[、 ]*")
_NO_MOVE = rf"(?:(?![{MARKS}] ?[A-C]?[0-9同仝]).)"
_SENTENCE = re.compile(
    rf"({_NO_MOVE}{{0,80}}?) ?[のが]? ?({_ANY_WORD})(?![A-Za-z])[.。!]?(?: ?\(.*\))?"
)
_CAUSE = re.compile(r"^[^0-9]*(?:によ(?:り|る|って)|のため|につき)[、 ]*")
_TITLES = re.compile(
    rf"\(.*?\)|(?:女流)?(?:[初十{NUMERALS}0-9]{{1,2}}[段級]|名人|[竜棋叡]王|王[位座将]|棋聖)|"
    r"(?:さん|くん|ちゃん|君|氏|先生|選手|アマ|プロ)$|(?<![ -~]) | (?![ -~])"
)

# Any closing, within a list of moves.
CLOSING = (
    rf"(?:{_RESULT})(?![\w/])|"
    rf"(?:{_SUM})(?:{_NO_MOVE}{{0,40}}?(?:勝ち|負け|投了))?[^\s{MARKS}(){{}}]*|"
    rf"(?:まで、?|迄)?(?:で|にて)?(?:[{MARKS}] ?)?(?:(?:{_FIRST}|{_SECOND}) ?)?"
    rf"[のが]?{_ANY_WORD}(?!\w)|"
    rf"(?:[A-Z][a-z]{{2,20}} ){{1,2}}(?:{_WINS}|{_LOSES}|{_RESIGNS})(?!\w)"
)


def read_closing(text: str, line: int, tags: Mapping[str, str]) -> Closing | None:
    """What some normalized text says, if it is a closing. `tags` have the players' names."""
    if re.fullmatch(_RESULT, text):
        return Closing(text.translate(_AS_IN_PGN).replace("0.5", "1/2"), text, line, is_result=True)
    lead = _LEAD.match(text)
    count = re.search("[0-9]+", lead[0]) if lead else None
    closing = Closing(NO_RESULT, text, line, plies=int(count[0]) if count else None)
    rest, sums_up = text[lead.end() :] if lead else text, bool(lead and lead[1])
    if not (sentence := _SENTENCE.fullmatch(rest) or (lead and _SENTENCE.match(rest))):
        return closing if sums_up else None
    who, word = _CAUSE.sub("", sentence[1]), sentence[2]
    meaning, cause = next(_WORDS[words] for words in _WORDS if re.fullmatch(words, word))
    side = _player(who, tags, loosely=bool(lead))
    if not (side or sums_up) and (who or meaning == STRANGER):
        return None
    wins = meaning in (WON, FOULED, DECLARED) or re.search(_WINS, word)
    loses = meaning in (LOST, FOUL, STRANGER) and not re.fullmatch(_MATE, word)
    if who and (wins or loses):
        meaning = RESULTS[side if wins else side.opponent] if side else STRANGER
        closing = closing._replace(is_result=bool(lead))
    if re.search("on time|(?<!接続)切れ", text):
        cause = _TIME
    elif re.search("反則|illegal move", text):
        cause = _RULES
    return closing._replace(meaning=meaning, termination=cause)


def closing_in_comment(comment: str, line: int, tags: Mapping[str, str]) -> Closing | None:
    """The closing that a comment is, such as `White resigns` or lishogi's `Gote wins by try rule.`

    A lone word such as "draw" or "win" may only judge the position, so it does not count.
    """
    closing = read_closing(text := normalized(comment).strip("() "), line, tags)
    if not closing or closing.meaning in (NO_RESULT, STRANGER):
        return None
    is_named = closing.meaning in RESULTS.values() and closing.meaning != DRAWN
    return closing if is_named or " " in text or re.match(_RESIGNS, text) else None


def _player(who: str, tags: Mapping[str, str], loosely: bool) -> Side | None:
    """The player that some words name: by side, or by all or part of one player's name.

    White and Red are the first player. `loosely` allows words around a side, as in 先手・青木.
    """
    sides = list(_SIDE.finditer(who))
    if _SIDE.sub("", who).strip():
        if named := _bearer(who, tags):
            return named
        sides = sides if loosely else []
    if not sides:
        return None
    return SIDE_MARKS.get(sides[-1][0]) or (Side.FIRST if sides[-1][1] else Side.SECOND)


def _bearer(name: str, tags: Mapping[str, str]) -> Side | None:
    """The only player who has a name, be it with another title or without a given name."""

    def bare(text: str) -> str:
        return _TITLES.sub("", normalized(text[:100])).strip().casefold()

    if not (name := bare(name)):
        return None
    pattern = re.compile(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])")
    for fits in (pattern.fullmatch, pattern.search):
        sides = [
            side
            for side, keys in PLAYER_TAGS.items()
            if any(fits(bare(tags.get(key, ""))) for key in (*keys, f"{keys[0]}ShortName"))
        ]
        if len(sides) == 1:
            return sides[0]
    return None
