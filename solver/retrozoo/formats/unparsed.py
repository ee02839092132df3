"""A game as its record tells it, before any rule has been applied.

The *closings* of records: the words in which they say how a game ended.

Holding a record's move numbers against its moves, which shows where a line has been lost.

Where one game ends and the next begins. A second game begins only where the rest is one.

Readers cut a text wherever a game might begin: at a header, after an ending, and at a move
numbered 1. A slip of the pen can look like any of these, so a doubtful cut has to prove itself.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import NamedTuple

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.text import format_count, normalized
from retrozoo.core.types import Side
from retrozoo.formats.record import DRAWN, NO_RESULT, RESULTS, Record
from retrozoo.notation.japanese import NUMERALS, SIDE_MARKS
from retrozoo.notation.moves import MARKS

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


MAX_RECORD_BYTES = 10_000_000  # bytes of a file, or characters of a text
LONGEST_GAME = 10_000  # plies
MAX_VARIATION_DEPTH = 100

_SQUARE = re.compile(r"[a-i][1-9]|[1-9][a-i]|\d[一二三四五六七八九]|\(\d\d\)")


class Located(NamedTuple):
    """Some text, and the number of the line where it begins."""

    text: str
    line: int


@dataclass(slots=True)
class WrittenMove:
    text: str
    line: int
    number: int | None = None
    seconds: float | None = None
    comments: list[str] = field(default_factory=list)
    glyphs: list[int] = field(default_factory=list)
    variations: list["WrittenLine"] = field(default_factory=list)


@dataclass(slots=True)
class WrittenLine:
    """The main line, or a variation."""

    moves: list[WrittenMove] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)  # before the first move

    def add_comment(self, text: str) -> None:
        if words := text.split():
            (self.moves[-1] if self.moves else self).comments.append(" ".join(words))

    def __str__(self) -> str:
        words = [*self.comments]
        for move in self.moves:
            words += [f"{move.number}."] * (move.number is not None)
            words += [move.text, *(f"${glyph}" for glyph in move.glyphs), *move.comments]
            words += map(str, move.variations)
        return f"({' '.join(words)})"


@dataclass
class Draft:
    """A game, or perhaps only the rest of the one before it: `boundaries` decides."""

    line: int  # where it begins
    headed: bool = False  # whether a header or a start comes before its moves
    apart: bool = False  # whether the format leaves no doubt that it is a game of its own
    tags: dict[str, str] = field(default_factory=dict)  # under PGN's names
    starts: list[Located] = field(default_factory=list)  # positions or names, the likeliest first
    start_notes: dict[str, str] = field(default_factory=dict)  # for the start that is taken
    diagram: list[Located] = field(default_factory=list)  # KIF's lines, until they give a start
    top_gives_handicap: bool = False
    notation: str | None = None  # where the record names it
    is_kif: bool = False
    main: WrittenLine = field(default_factory=WrittenLine)
    closings: list[Closing] = field(default_factory=list)  # of how it ended, in the order written
    notes: list[str] = field(default_factory=list)
    problem: InvalidInputError | None = None  # the first; the next game may still be readable

    @property
    def moves(self) -> list[WrittenMove]:
        return self.main.moves

    @property
    def numbers(self) -> list[int]:
        """The different numbers of its moves, in order."""
        return list(dict.fromkeys(move.number for move in self.moves if move.number is not None))

    @property
    def is_blank(self) -> bool:
        return not (self.headed or self.moves or self.closings or self.problem)

    def refuse(self, line: int, reason: object) -> None:
        self.problem = self.problem or InvalidInputError(f"line {line}: {reason}")

    def note_remark(self, text: str, line: int) -> None:
        """One stray character turns moves into a remark, so one that could be moves is noted."""
        if self.moves and not self.closings and _SQUARE.search(text):
            self.notes.append(f"On line {line}, {quote(text, 40)} is taken for a remark.")

    def add_tag(self, name: str, value: str, line: int) -> None:
        if (first := self.tags.setdefault(name, value)) != value:
            self.refuse(line, f"{name} is given as {quote(value)}, and before as {quote(first)}")


class Drafts:
    """What a reader writes to as it goes through a text. It has one `current` draft."""

    def __init__(self) -> None:
        self.current = Draft(1)
        self._done: list[Draft] = []

    def begin(self, line: int, apart: bool = False) -> Draft:
        """Comments that came before anything else stay for the game that follows them."""
        if self.current.is_blank:
            self.current.line = line
        else:
            self._done.append(self.current)
            self.current = Draft(line)
        self.current.apart |= apart
        return self.current

    def header(self, line: int) -> Draft:
        """The draft that a header on this line belongs to."""
        if self.current.moves or self.current.closings or self.current.is_blank:
            self.begin(line)
        self.current.headed = True
        return self.current

    def add_move(self, text: str, line: int, number: int | None = None) -> WrittenMove:
        """Add to the main line. After an ending, or a second number 1, it may be a new game."""
        draft = self.current
        if draft.is_blank or draft.closings or (number == 1 and len(draft.moves) > 1):
            draft = self.begin(line)
        draft.moves.append(WrittenMove(text, line, number))
        check_length(draft)
        return draft.moves[-1]

    def finished(self) -> Iterator[Draft]:
        """Those that are complete, each once."""
        done, self._done = self._done, []
        return iter(done)

    def all_left(self) -> Iterator[Draft]:
        self.begin(0)
        return self.finished()


def check_length(draft: Draft) -> None:
    if len(draft.moves) > LONGEST_GAME:
        line = draft.moves[LONGEST_GAME].line
        raise InvalidInputError(f"line {line}: a game is over {LONGEST_GAME:,} plies, the limit")


def check_depth(depth: int, line: int) -> None:
    if depth > MAX_VARIATION_DEPTH:
        raise InvalidInputError(
            f"line {line}: variations nest over {MAX_VARIATION_DEPTH} deep, the limit"
        )


_Numbered = tuple[int, int, int]  # the plies before a move, its number, and its line


def check_numbers(draft: Draft, from_the_start: bool) -> list[str]:
    """Notes on wrong numbers. Numbers that end too high mean lost moves, and are an error.

    Records number each ply or each pair of plies, and some begin a pair with the second player.
    The way that fits best is taken as meant. A game from a set position may begin at any number.
    """
    numbered = [(n, m.number, m.line) for n, m in enumerate(draft.moves) if m.number is not None]
    ways: list[Callable[[int], int]] = [lambda plies: plies // 2, lambda plies: (plies + 1) // 2]
    if draft.is_kif or len(numbered) == len(draft.moves):
        ways = [lambda plies: plies, *([] if draft.is_kif else ways)]
    numbered += [(len(draft.moves), c.number, c.line) for c in draft.closings[:1] if c.number]
    if not numbered:
        return _check_sum(draft, 1)
    first = numbered[0]

    def wrong(way: Callable[[int], int]) -> list[tuple[_Numbered, int]]:
        base = 1 if from_the_start else first[1] - way(first[0])
        return [(each, base + way(each[0])) for each in numbered if each[1] != base + way(each[0])]

    if not (faults := min(map(wrong, ways), key=len)):
        return _check_sum(draft, first[1])
    (_, number, line), due = faults[0]
    if faults[-1][0] == numbered[-1] and numbered[-1][1] > faults[-1][1]:
        raise InvalidInputError(
            f"line {line}: a move is numbered {number} where {due} is due; are moves missing?"
        )
    return [f"On line {line}, a move is numbered {number} where {due} is due."]


def _check_sum(draft: Draft, first_number: int) -> list[str]:
    """Notes where a record gives another length than its moves have."""
    moves, tag = (
        format_count(plies := len(draft.moves), "move"),
        draft.tags.get("PlyCount", "").strip(),
    )
    wrong = [("The PlyCount tag", tag)] if tag.isdigit() and tag != str(plies) else []
    for closing in draft.closings:
        if closing.plies not in (None, plies, plies + first_number - 1):
            wrong.append((f"Line {closing.line}", closing.words))
    return [f"{place} says {quote(said, 40)}, but the record has {moves}." for place, said in wrong]


FoundGame = tuple[int, Record | InvalidInputError]  # after the line where it begins
Replay = Callable[[Draft], Record | InvalidInputError]


def games_of(drafts: Iterable[Draft], replay: Replay) -> Iterator[FoundGame]:
    """Gather drafts from one certain cut to the next, and settle the doubtful cuts between."""
    parts: list[Draft] = []
    headed = False
    for draft in drafts:
        if parts and _is_new_game(draft, parts[-1], headed):
            _note_restart(parts[-1], draft)
            yield from _settle(parts, replay)
            parts, headed = [], False
        parts.append(draft)
        headed |= draft.headed
    if parts:
        yield from _settle(parts, replay)


def _is_new_game(draft: Draft, before: Draft, headed: bool) -> bool:
    """Whether a draft is a game of its own, be its moves legal or not.

    It takes two signs, since a slip can give one: a header and a start, two tags, a closing and
    then a first move, or a header and a move numbered 1. In a text with no headers, the numbers 1
    and 2 are enough. `headed` says whether the game so far has one.
    """
    numbers = draft.numbers
    if draft.apart or (draft.headed and draft.starts):
        return True
    if not draft.moves:
        return len(draft.tags) > 1 or bool(draft.tags.keys() & before.tags and before.closings)
    if before.closings:
        return numbers[0] == 1 if numbers else draft.line > before.closings[-1].line
    return numbers[:1] == [1] if draft.headed else numbers[:2] == [1, 2] and not headed


def _note_restart(before: Draft, draft: Draft) -> None:
    if not (before.closings or draft.headed or draft.apart):
        before.notes.append(f"The game stops with no result, and line {draft.line} begins another.")


def _settle(parts: list[Draft], replay: Replay) -> Iterator[FoundGame]:
    """Parts with doubtful cuts are one game if they can be. If not, each cut stands on its own."""
    whole = replay(joined := _joined(parts))
    if isinstance(whole, Record):
        yield joined.line, whole
        return
    groups = [parts[:1]]
    for before, part in pairwise(parts):
        may_begin = before.closings or part.headed or not groups[-1][0].headed
        if may_begin and part.moves and isinstance(replay(part), Record):
            _note_restart(before, part)
            groups.append([])
        groups[-1].append(part)
    if len(groups) > 1:
        yield from ((group[0].line, replay(_joined(group))) for group in groups)
    else:
        yield from _as_several(joined, replay) or [(joined.line, whole)]


def _joined(parts: list[Draft]) -> Draft:
    """Some drafts as one game. Moves after a closing or a header are then its `problem`."""
    first, *rest = parts
    if not rest:
        return first
    main = WrittenLine(list(first.moves), list(first.main.comments))
    whole = replace(
        first,
        main=main,
        tags=dict(first.tags),
        closings=list(first.closings),
        notes=list(first.notes),
    )
    for part in rest:
        if part.moves and whole.closings:
            move, ending = quote(part.moves[0].text, 40), quote(whole.closings[0].words, 40)
            whole.refuse(part.line, f"{move} comes after the ending {ending}, and begins no game")
        elif part.moves and part.headed:
            whole.refuse(part.line, "a header stands among the moves, and begins no game")
        for name, value in part.tags.items():
            whole.add_tag(name, value, part.line)
        if part.main.comments and main.moves:  # the parts must stay as they are
            last = main.moves[-1]
            main.moves[-1] = replace(last, comments=last.comments + part.main.comments)
        main.moves += part.moves
        whole.closings += part.closings
        whole.notes += part.notes
        whole.problem = whole.problem or part.problem
        check_length(whole)
    return whole


def _as_several(draft: Draft, replay: Replay) -> list[FoundGame]:
    """Bare moves that are not one game may be a game a paragraph, or else a game a line.

    A division is taken only if every part is a legal game of two moves or more. If neither is, it
    gives nothing, and the error of the whole stands.
    """
    if draft.headed or draft.numbers or draft.problem:
        return []
    lines = [list(moves) for _, moves in groupby(draft.moves, lambda move: move.line)]
    paragraphs: list[list[WrittenMove]] = [list(moves) for moves in lines[:1]]
    for above, moves in pairwise(lines):
        if moves[0].line > above[0].line + 1:
            paragraphs.append([])
        paragraphs[-1] += moves
    for unit, games in (("paragraph", paragraphs), ("line", lines)):
        if len(games) > 1 and all(len(moves) > 1 for moves in games):
            note = f"The moves are not one game, so each {unit} is read as one."
            parts = [Draft(moves[0].line, main=WrittenLine(moves), notes=[note]) for moves in games]
            parts[0].main.comments, parts[-1].closings = draft.main.comments, draft.closings
            parts[0].notes += draft.notes
            found: list[FoundGame] = []
            for part in parts:
                if not isinstance(record := replay(part), Record):
                    break
                found.append((part.line, record))
            else:
                return found
    return []
