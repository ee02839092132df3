"""Termination markers: the words with which a record says how its game ended.

PGN has only results such as `1-0`. Other formats and hand-written records have words that are
relative to the player to move (`投了`, `%TORYO`, `resigns`), and sentences that name a player
(`Ann wins on time`, `まで30手で後手の勝ち`).
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from retrozoo.core.history import History
from retrozoo.core.text import normalize_text
from retrozoo.core.types import Side
from retrozoo.formats.record import DRAWN, NO_RESULT, RESULTS
from retrozoo.notation.japanese import NUMERALS, SIDE_MARKS
from retrozoo.notation.moves import MARKS

# What a marker can mean, besides one of PGN's results.
LOST, WON = "lost", "won"  # by the player to move
LOST_BY_FOUL, WON_BY_FOUL = "lost by foul", "won by foul"  # the last move may be the foul
DECLARED = "declared"  # won by the last mover if that move ended the game, or else as WON
UNKNOWN_PLAYER = "unknown player"  # a win or loss of somebody who is not known to be either player

# The tags that can name each player, the usual one first.
PLAYER_TAGS = {Side.FIRST: ("White", "Red", "Sente"), Side.SECOND: ("Black", "Blue", "Gote")}


class Marker(NamedTuple):
    meaning: str  # a PGN result, or one of the constants above
    words: str
    line: int
    is_result: bool = False  # whether it states the result itself rather than its cause
    termination: str = ""  # for PGN's tag of that name
    number: int | None = None  # KIF numbers a marker as if it were a move
    plies: int | None = None  # the game's length, if the marker states it

    @property
    def is_foul(self) -> bool:
        return self.termination == _INFRACTION

    def result(self, history: History, foul: bool) -> str:
        """Return the PGN result, or UNKNOWN_PLAYER. `foul` means that a last move was illegal."""
        meaning, mover = self.meaning, history.position.to_move
        if meaning == DECLARED and (ending := history.ending()) and ending.winner:
            return RESULTS[ending.winner]
        if meaning in (LOST, LOST_BY_FOUL) or (foul and meaning == WON_BY_FOUL):
            return RESULTS[mover.opponent]
        return RESULTS[mover] if meaning in (WON, WON_BY_FOUL, DECLARED) else meaning


_TIME_FORFEIT, _INFRACTION, _ABANDONED = "time forfeit", "rules infraction", "abandoned"
_MANNER = r"(?: (?:on|by)(?: (?:[0-9]+-)?[a-z]+){1,4})?"
_WINS = rf"勝(?:ち|利|$)|(?i:(?:wins|won|(?:check)?mates){_MANNER})"
_LOSES = (
    rf"負け|敗北|(?i:(?:loses|lost|forfeit(?:s|ed)){_MANNER}|(?:is )?(?:check)?mated|"
    "made an illegal move)"
)
_DRAWS = f"(?i:(?:(?:the )?game (?:is )?(?:a )?)?drawn?(?: agreed)?{_MANNER})"
_RESIGNS = "投了|(?i:(?:has )?resign(?:s|ed)?)"
_MATE = "詰(?!めろ|ま)[みめ]?"
# The words of KIF, CSA, USI logs and English, each with its meaning and its Termination tag.
_WORDS = {
    f"{_RESIGNS}|%TORYO": (LOST, ""),
    f"{_MATE}|%TSUMI": (LOST, ""),
    "(?:時間)?切れ負け|時間切れ|Time-up|%TIME_UP|timeout|ran out of time": (LOST, _TIME_FORFEIT),
    "不戦敗": (LOST, _ABANDONED),
    "不戦勝ち?": (WON, _ABANDONED),
    "反則負け|%ILLEGAL_MOVE": (LOST_BY_FOUL, _INFRACTION),
    "反則勝ち?": (WON_BY_FOUL, _INFRACTION),
    "%-ILLEGAL_ACTION": (RESULTS[Side.FIRST], _INFRACTION),
    r"%\+ILLEGAL_ACTION": (RESULTS[Side.SECOND], _INFRACTION),
    "(?:入玉宣言|入玉|宣言)勝ち?|入玉宣言|%KACHI|win": (DECLARED, ""),
    "千日手|%SENNICHITE|rep_draw": (DRAWN, "repetition"),
    "持将棋|%JISHOGI": (DRAWN, "impasse"),
    "最大手数|%MAX_MOVES": (DRAWN, "adjudication"),
    f"引き?分け?|%HIKIWAKE|{_DRAWS}": (DRAWN, ""),
    "中断|封じ手|%CHUDAN|%MATTA|%ERROR|break": (NO_RESULT, "unterminated"),
    "不詰み?|トライ(?:ルール|勝ち)?|%FUZUMI": (NO_RESULT, ""),
    f"{_WINS}|{_LOSES}": (UNKNOWN_PLAYER, ""),  # until a player is named
}
_ANY_WORD = rf"(?<![A-Za-z](?=[A-Za-z]))(?:{'|'.join(_WORDS)})"
_FIRST = "(?i:white|red|sente|shitate|(?:the )?first(?: player)?)|[先下]手番?"
_SECOND = "(?i:black|blue|gote|uwate|(?:the )?second(?: player)?)|[後上]手番?"
_SIDE = re.compile(rf"(?<![A-Za-z])(?:({_FIRST})|{_SECOND})(?![A-Za-z])|[{MARKS}]")
_RESULT = r"1 ?[-:] ?0|0 ?[-:] ?1|1[/⁄]2 ?[-:] ?1[/⁄]2|0\.5 ?[-:] ?0\.5|\*"
_TO_PGN = str.maketrans("⁄:", "/-", " ")

# A summary line counts the plies: まで30手で後手の勝ち, までの3手詰.
_PLY_COUNT = rf"(?:[0-9]{{1,6}}|[{NUMERALS}十百]{{1,5}}) ?手"
_SUMMARY = rf"(?:まで|迄|以上)[、ので計]{{0,2}} ?{_PLY_COUNT}|の?{_PLY_COUNT}(?=詰|で|にて)"
_LEAD = re.compile(rf"(?:({_SUMMARY})|まで|迄|(?=で|にて))[、 ]*(?:で|にて|をもって)?[、 ]*")
_NOT_A_MOVE = rf"(?:(?![{MARKS}] ?[A-C]?[0-9同仝]).)"
_SENTENCE = re.compile(
    rf"({_NOT_A_MOVE}{{0,80}}?) ?[のが]? ?({_ANY_WORD})(?![A-Za-z])[.。!]?(?: ?\(.*\))?"
)
_CAUSE = re.compile(r"^[^0-9]*(?:によ(?:り|る|って)|のため|につき)[、 ]*")
_TITLES = re.compile(
    rf"\(.*?\)|(?:女流)?(?:[初十{NUMERALS}0-9]{{1,2}}[段級]|名人|[竜棋叡]王|王[位座将]|棋聖)|"
    r"(?:さん|くん|ちゃん|君|氏|先生|選手|アマ|プロ)$|(?<![ -~]) | (?![ -~])"
)

# Matches any marker within movetext.
MARKER = (
    rf"(?:{_RESULT})(?![\w/])|"
    rf"(?:{_SUMMARY})(?:{_NOT_A_MOVE}{{0,40}}?(?:勝ち|負け|投了))?[^\s{MARKS}(){{}}]*|"
    rf"(?:まで、?|迄)?(?:で|にて)?(?:[{MARKS}] ?)?(?:(?:{_FIRST}|{_SECOND}) ?)?"
    rf"[のが]?{_ANY_WORD}(?!\w)|"
    rf"(?:[A-Z][a-z]{{2,20}} ){{1,2}}(?:{_WINS}|{_LOSES}|{_RESIGNS})(?!\w)"
)


def parse_marker(text: str, line: int, tags: Mapping[str, str]) -> Marker | None:
    """Parse normalized text as a marker, or return None. `tags` supply the players' names."""
    if re.fullmatch(_RESULT, text):
        return Marker(text.translate(_TO_PGN).replace("0.5", "1/2"), text, line, is_result=True)
    lead = _LEAD.match(text)
    count = re.search("[0-9]+", lead[0]) if lead else None
    marker = Marker(NO_RESULT, text, line, plies=int(count[0]) if count else None)
    rest, is_summary = text[lead.end() :] if lead else text, bool(lead and lead[1])
    if not (sentence := _SENTENCE.fullmatch(rest) or (lead and _SENTENCE.match(rest))):
        return marker if is_summary else None
    who, word = _CAUSE.sub("", sentence[1]), sentence[2]
    meaning, cause = next(_WORDS[words] for words in _WORDS if re.fullmatch(words, word))
    side = _parse_player(who, tags, loosely=bool(lead))
    if not (side or is_summary) and (who or meaning == UNKNOWN_PLAYER):
        return None
    wins = meaning in (WON, WON_BY_FOUL, DECLARED) or re.search(_WINS, word)
    loses = meaning in (LOST, LOST_BY_FOUL, UNKNOWN_PLAYER) and not re.fullmatch(_MATE, word)
    if who and (wins or loses):
        meaning = RESULTS[side if wins else side.opponent] if side else UNKNOWN_PLAYER
        marker = marker._replace(is_result=bool(lead))
    if re.search("on time|(?<!接続)切れ", text):
        cause = _TIME_FORFEIT
    elif re.search("反則|illegal move", text):
        cause = _INFRACTION
    return marker._replace(meaning=meaning, termination=cause)


def parse_comment_marker(comment: str, line: int, tags: Mapping[str, str]) -> Marker | None:
    """Parse a comment such as `White resigns` or lishogi's `Gote wins by try rule.` as a marker.

    A lone word such as "draw" or "win" may be an evaluation of the position, so it does not count.
    """
    marker = parse_marker(text := normalize_text(comment).strip("() "), line, tags)
    if not marker or marker.meaning in (NO_RESULT, UNKNOWN_PLAYER):
        return None
    is_named = marker.meaning in RESULTS.values() and marker.meaning != DRAWN
    return marker if is_named or " " in text or re.match(_RESIGNS, text) else None


def _parse_player(who: str, tags: Mapping[str, str], loosely: bool) -> Side | None:
    """Return the player that `who` names, by side or by name.

    White and Red are the first player. `loosely` allows words around a side, as in 先手・青木.
    """
    sides = list(_SIDE.finditer(who))
    if _SIDE.sub("", who).strip():
        if named := _player_named(who, tags):
            return named
        sides = sides if loosely else []
    if not sides:
        return None
    return SIDE_MARKS.get(sides[-1][0]) or (Side.FIRST if sides[-1][1] else Side.SECOND)


def _player_named(name: str, tags: Mapping[str, str]) -> Side | None:
    """Return the only player with this name, ignoring titles and allowing a partial name."""

    def bare(text: str) -> str:
        return _TITLES.sub("", normalize_text(text[:100])).strip().casefold()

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
