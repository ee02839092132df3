"""Reading KIF, and KI2, which has the same header and newspaper moves: `▲２二ひよこ △同ぞう`.

The headers of KIF and CSA, as PGN's tags.

What KIF's 手合割 can say: a game's name, or a handicap, whose giver sits at the top.
"""

import re
from collections.abc import Iterator

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.text import normalized
from retrozoo.formats.pgn import Movetext
from retrozoo.formats.unparsed import (
    Closing,
    Draft,
    Drafts,
    Located,
    WrittenLine,
    WrittenMove,
    check_depth,
    read_closing,
)
from retrozoo.games.registry import game_named
from retrozoo.notation.japanese import NUMERALS, ROW, VIEW, belongs_to_diagram, check_line
from retrozoo.notation.moves import MARKS, split_moves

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


_NAMES = {
    "White": "先手 下手 N+", "Black": "後手 上手 N-",
    "WhiteTeam": "先手のチーム", "BlackTeam": "後手のチーム",
    "WhiteShortName": "先手省略名", "BlackShortName": "後手省略名",
    "Event": "棋戦 EVENT", "Site": "場所 SITE", "Title": "表題 作品名",
    "Date": "開始日時 対局日 START_TIME", "EndDate": "終了日時 END_TIME",
    "TimeLimit": "持ち時間 TIME_LIMIT TIME", "Byoyomi": "秒読み", "TimeSpent": "消費時間",
    "Opening": "戦型 OPENING", "Author": "作者", "Source": "出典 掲載", "Remark": "備考 NOTE",
    "Result": "結果 勝敗 勝者",
}  # fmt: skip
TAGS = {key: tag for tag, keys in _NAMES.items() for key in keys.split()}

_DATE = re.compile(
    r"([0-9]{4})[-/.年]([0-9]{1,2})[-/.月]([0-9]{1,2})日?(?: ?\(.\))? *([0-9]{1,2}:[0-9:]+)?"
)


def add_header(drafts: Drafts, key: str, value: str, line: int) -> None:
    """A header that has no tag, or whose tag another one has taken, becomes a comment.

    Live broadcasts add the time of the end after the moves, where it begins no game.
    """
    is_late = TAGS.get(key) == "EndDate" and drafts.current.moves
    draft = drafts.current if is_late else drafts.header(line)
    if not (value := value.strip()):
        return
    if key == "勝者" and not value.endswith("勝ち"):
        value += "の勝ち"
    tags = {TAGS[key]: value} if key in TAGS else {}
    if "Date" in TAGS.get(key, "") and (date := _DATE.fullmatch(normalized(value))):
        tags = {TAGS[key]: f"{date[1]}.{date[2]:0>2}.{date[3]:0>2}"}
        if date[4]:
            tags[TAGS[key].replace("Date", "Time")] = date[4]
    if tags and all(draft.tags.get(name, text) == text for name, text in tags.items()):
        draft.tags |= tags
    else:
        draft.main.add_comment(f"{key}: {value}")


_KEYS = "|".join(key for key, tag in TAGS.items() if not key.isascii() and tag != "Result")
SIGN = re.compile(
    rf"^[ \t　]*(?:[{MARKS}]?(?:手合割|{_KEYS})[ 　]*[:：]|手数-|#KIF|{VIEW}|\*[ぁ-鿿]|"
    rf"[{MARKS}]?[先後上下]手の?持ち?駒|\+-----|変化[:：]|"
    rf"\d{{1,5}}[ \t　]+[{MARKS}]?(?:同|\d[一二三四五六七八九])\S{{0,9}} ?\S{{0,9}}"
    r"(?:打|\(\d\d\)))",
    re.MULTILINE,
)

_NUMBERED = re.compile(r"([0-9]{1,5})(?:手目[ :]*|[.。]? +)(.*)")
_BARE_MOVE = re.compile(
    rf"[{MARKS}]?(?:[同仝] ?|[1-9][1-9一二三四五六七八九])[^\s(]+?(?:打|\([0-9]{{2}}\))"
)
_CLOCK = re.compile(r"\( *+(?:([0-9]{1,4}):)?([0-9]{1,4}):([0-9]{1,2}(?:\.[0-9]+)?)[ 0-9:./]*+\)")
_VARIATION = re.compile(r"変化 *:? *([0-9]{1,5}) *手目?")
_HEADER = re.compile(rf"[{MARKS}]?((?:[0-9]日目|(?![0-9]))(?:[^:(]|\([^0-9:()]*\)){{1,40}}?) *:")
_MOVE = re.compile(rf"[{MARKS}]\w[\d{NUMERALS}]")
_MOVES_FOLLOW = (
    "棋譜",
    "本譜",
    "手順",
    "正解",
    "正解手順",
    "解答",
    "作意",
)  # before a colon, in blogs
_COLUMNS = re.compile(r"手数[- ]+指し?手[- ]*(?:消費時間[- ]*)?|手数[=-].*")


def read_kif(text: str) -> Iterator[Draft]:
    reader = _Reader()
    for number, line in enumerate(text.split("\n"), 1):
        yield from map(_with_start, reader.read(line.strip(), number))
    yield from map(_with_start, reader.drafts.all_left())


class _Reader:
    """Takes one line at a time. Variations come after the main line, each under 変化：N手."""

    def __init__(self) -> None:
        self.drafts = Drafts()
        self._branches: list[tuple[WrittenLine, int]] = []  # from the main line, with their plies
        self._after_comment = False

    def read(self, written: str, number: int) -> Iterator[Draft]:
        line, was_comment = " ".join(normalized(written).split()), self._after_comment
        self._after_comment = line.startswith("*")
        if line.startswith(("*", "&")):  # a comment, or a bookmark
            self._line.add_comment(written[1:])
        elif line.startswith("#") or re.fullmatch(VIEW, line):
            self.drafts.current.note_remark(line, number)
        elif line and not self._read_known(line, written, number):
            self._read_unknown(line, written, number, was_comment)
        return self.drafts.finished()

    @property
    def _line(self) -> WrittenLine:
        return self._branches[-1][0] if self._branches else self.drafts.current.main

    def _header(self, number: int) -> Draft:
        self._branches = []
        return self.drafts.header(number)

    def _add_header(self, key: str, written: str, number: int) -> None:
        self._branches = []
        add_header(self.drafts, key, re.split("[:：]", written, maxsplit=1)[-1], number)

    def _read_known(self, line: str, written: str, number: int) -> bool:
        header = _HEADER.match(line)
        if variation := _VARIATION.fullmatch(line):
            self._branch(int(variation[1]), number)
        elif _COLUMNS.fullmatch(line):
            self._header(number)
        elif header and header[1] == "手合割":
            self._header(number).add_tag("Handicap", line[header.end() :].strip(), number)
        elif header and header[1] in TAGS:
            self._add_header(header[1], written, number)
        elif belongs_to_diagram(line) and not (self._line.moves and _is_prose(line)):
            self._add_to_diagram(line, number)
        elif numbered := _NUMBERED.fullmatch(line):
            self._add_moves(numbered[2], written, number, int(numbered[1]))
        elif _BARE_MOVE.match(line) or read_closing(line, number, self.drafts.current.tags):
            self._add_moves(line, written, number, None)
        else:
            return False
        return True

    def _read_unknown(self, line: str, written: str, number: int, was_comment: bool) -> None:
        """A line of no fixed form: KI2's moves, a header of another name, or a wrapped comment.

        A header's value may hold a player's mark. So may a comment, and a colon too, so below one
        those count for less.
        """
        draft, header = self.drafts.current, _HEADER.match(line)
        is_header = (
            header and not re.search(f"[{MARKS}]", header[0]) and header[1] not in _MOVES_FOLLOW
        )
        in_game = self._branches or (draft.moves and not draft.closings)
        is_ki2 = (not draft.moves or draft.moves[-1].number is None) and (in_game or not is_header)
        if is_ki2 and re.search(f"[{MARKS}]", line) and (line[0] in MARKS or not was_comment):
            self._add_moves(line, written, number, None)
        elif header and not (was_comment and draft.moves):
            self._add_header(header[1], written, number)
        elif was_comment:
            self._line.add_comment(written)
            self._after_comment = True
            draft.notes.append(f"Line {number} is read as the rest of the comment above it.")
        else:
            draft.refuse(number, f"{quote(line, 40)} is no KIF header, move or comment")

    def _add_to_diagram(self, line: str, number: int) -> None:
        draft = self._header(number)
        try:
            check_line(line)
        except InvalidInputError as error:
            draft.refuse(number, error)
        draft.diagram.append(Located(line, number))

    def _add_moves(self, line: str, written: str, number: int, ply: int | None) -> None:
        """A move with its clock and its comment, or several moves of KI2."""
        line, starred, _ = line.partition("*")
        clock = _CLOCK.search(line)
        text = re.sub(r"\( */ *\)|\+? *(?:[#&].*)?$", "", _CLOCK.sub("", line)).strip()
        if closing := read_closing(text, number, self.drafts.current.tags):
            self._add_closing(closing._replace(number=ply))
        elif ply is None and not clock:
            self._add_ki2(text, number)
        else:
            move = self._add_move(text, number, ply)
            if clock:
                move.seconds = 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
        if starred:
            self._line.add_comment(re.split("[*＊]", written, maxsplit=1)[-1])

    def _add_ki2(self, text: str, number: int) -> None:
        if self._branches:
            for word in split_moves(text):
                self._add_move(word, number, None)
        else:
            movetext = Movetext(self.drafts)
            movetext.read(text, number)
            movetext.close()

    def _add_move(self, text: str, number: int, ply: int | None) -> WrittenMove:
        if ply == 1 and self._line.moves:
            self._branches = []
        if not self._branches:
            return self.drafts.add_move(text, number, ply)
        self._line.moves.append(WrittenMove(text, number, ply))
        return self._line.moves[-1]

    def _add_closing(self, closing: Closing) -> None:
        if self._branches:
            self._line.add_comment(closing.words)
        else:
            self.drafts.current.closings.append(closing)

    def _branch(self, ply: int, number: int) -> None:
        """A variation leaves the latest line that began before its ply, or else the main line."""
        draft, branches = self.drafts.current, self._branches
        if not branches:
            branches.append((draft.main, (draft.moves[0].number if draft.moves else None) or 1))
        while len(branches) > 1 and branches[-1][1] >= ply:
            branches.pop()
        (parent, first), variation = branches[-1], WrittenLine()
        if parent.moves and ply == first + len(parent.moves):  # it replaces a resignation
            last, ply = parent.moves[-1], ply - 1
            variation.moves.append(WrittenMove(last.text, last.line, last.number))
        if first <= ply < first + len(parent.moves):
            parent.moves[ply - first].variations.append(variation)
        else:
            draft.refuse(number, f"there is no move {ply} for this variation to replace")
        check_depth(len(branches), number)
        branches.append((variation, ply))


def _is_prose(line: str) -> bool:
    """Whether a line among the moves only speaks of a hand or a turn, as a comment may."""
    try:
        check_line(line)
    except InvalidInputError:
        return line[0] not in "|+"
    return False


def _with_start(draft: Draft) -> Draft:
    """A diagram prevails over the name of a handicap."""
    draft.is_kif, handicap = True, draft.tags.pop("Handicap", "")
    if not draft.moves and (hidden := next(filter(_MOVE.search, draft.main.comments), None)):
        draft.notes.append(f"The game has no moves, and {quote(hidden, 40)} is kept as a comment.")
    if any(ROW.fullmatch(line.text) for line in draft.diagram):
        draft.starts = [
            Located("\n".join(line.text for line in draft.diagram), draft.diagram[0].line)
        ]
        return draft
    try:
        starts, without = starts_named(handicap)
    except InvalidInputError as error:
        draft.refuse(draft.line, error)
        return draft
    draft.starts, draft.start_notes = [Located(start, draft.line) for start in starts], starts
    if without:
        draft.tags["Handicap"], draft.top_gives_handicap = without, True
    top_begins = bool(without) or any("/" in start for start in starts)
    for line in draft.diagram:
        if not re.search("なし$|[先下]手番" + "|[後上]手番" * top_begins, line.text):
            draft.refuse(line.line, f"{quote(line.text, 40)} needs a diagram of the board")
    return draft
