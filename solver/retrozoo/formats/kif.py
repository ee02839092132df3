"""Parsing KIF, and KI2, which has the same headers and newspaper moves: `▲２二ひよこ △同ぞう`.

手合割：どうぶつしょうぎ             a header; this one gives the start
1 ２二ひよこ(23) (00:03/00:00:03)    a numbered move, with its origin square and its clock
*a comment
2 投了                               a termination marker
変化：1手                            a variation follows, which replaces move 1
"""

import re
from collections.abc import Iterator

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.text import normalize_text
from retrozoo.formats.pgn import MovetextParser
from retrozoo.formats.raw import GameBuilder, Located, RawGame, RawLine, RawMove, check_depth
from retrozoo.formats.termination import Marker, parse_marker
from retrozoo.games.registry import parse_game_name
from retrozoo.notation.japanese import (
    DIAGRAM_ROW,
    FLIP_BOARD,
    NUMERALS,
    is_diagram_line,
    require_diagram_line,
)
from retrozoo.notation.moves import MARKS, split_moves

# The values of the 手合割 header: an even game, a game's name, or a handicap. The player who gives
# a handicap sits at the top and moves first.
_EVEN = ("", "平手")
_GAMES = {
    "(?:どうぶつ|動物)(?:しょうぎ|将棋)?": "dobutsu",
    "(?:ごろごろ|ゴロゴロ)[^+]*": "gorogoro",
}
_DOBUTSU_HANDICAPS = {
    "ひよこ|歩": "chick", "ぞう|象|角": "elephant", "きりん|飛車?": "giraffe",
    "二枚|飛車角": "giraffe elephant",
}  # fmt: skip
# The giver's two back ranks in SFEN: KIF's handicaps, their mirror images, and lishogi's トンボ.
_SHOGI_HANDICAPS = {
    "左?香車?": "lnsgkgsn1/1r5b1", "右香車?": "1nsgkgsnl/1r5b1", "両香": "1nsgkgsn1/1r5b1",
    "角行?": "lnsgkgsnl/1r7", "飛車?": "lnsgkgsnl/7b1", "飛車?香": "lnsgkgsn1/7b1",
    "二枚|飛車角": "lnsgkgsnl/9", "左三枚": "lnsgkgsn1/9", "右三枚": "1nsgkgsnl/9",
    "四枚": "1nsgkgsn1/9", "右?五枚": "2sgkgsn1/9", "左五枚": "1nsgkgs2/9", "六枚": "2sgkgs2/9",
    "左七枚": "2sgkg3/9", "右七枚": "3gkgs2/9", "八枚": "3gkg3/9",
    "左九枚": "3gk4/9", "右九枚": "4kg3/9", "十枚": "4k4/9",
    "トンボ": "4k4/1r5b1", r"トンボ\+香": "l3k3l/1r5b1", r"トンボ\+桂香": "ln2k2nl/1r5b1",
}  # fmt: skip
# These names do not say on which side the odd piece is removed. The likelier side comes first:
# python-shogi's 三枚落ち lacks the giver's left lance, and other sources' lacks the right one.
_EITHER_SIDE = {"三枚": "左右", "七枚": "右左", "九枚": "右左"}
_BARE_KING = {"裸玉": "-", "歩三兵": "3p"}  # with the giver's hand
_RECEIVER = "9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL"
_TO_KANJI = str.maketrans("23456789", "二三四五六七八九")


def _parse_handicap(name: str) -> tuple[dict[str, str], str]:
    """Return the start positions that a 手合割 can mean, and the pieces to remove in Dōbutsu.

    Each start maps to a note for the user, which may be empty. An even game gives no starts, since
    it may be of any game.
    """
    if name in _EVEN:
        return {}, ""
    if game := parse_game_name(name) or _look_up(_GAMES, name):
        return {game: ""}, ""
    if name in _BARE_KING:
        return {f"4k4/9/9/{_RECEIVER} w {_BARE_KING[name]} 1": ""}, ""
    given = re.sub("落ち?$|得$", "", name).replace("10", "十").translate(_TO_KANJI)
    hands_over = name.endswith("得")  # the receiver holds the pieces
    without = "" if hands_over else _look_up(_DOBUTSU_HANDICAPS, given)
    starts = {"dobutsu": ""} if without else {}
    for side in _EITHER_SIDE.get(given, [""]):
        if ranks := _look_up(_SHOGI_HANDICAPS, side + given):
            note = (
                f"{name} names no side. The moves fit {side}{given}落ち, with {ranks} at the top."
            )
            hand = _removed_pieces(ranks) if hands_over else "-"
            starts[f"{ranks}/ppppppppp/{_RECEIVER} w {hand} 1"] = note if side else ""
    if not starts:
        raise InvalidInputError(
            f"{quote(name, 40)} is no Dōbutsu handicap, and no game that retrozoo plays; "
            "for another start, add a diagram"
        )
    return starts, without


def _look_up(table: dict[str, str], name: str) -> str:
    return next((value for names, value in table.items() if re.fullmatch(names, name)), "")


def _removed_pieces(ranks: str) -> str:
    """Return the pieces that the giver's ranks lack, as the receiver's hand in SFEN."""
    return "".join(p.upper() * ("rbggssnnll".count(p) - ranks.count(p)) for p in "rbgsnl")


# The KIF and CSA headers that correspond to each PGN tag.
_HEADERS_BY_TAG = {
    "White": "先手 下手 N+", "Black": "後手 上手 N-",
    "WhiteTeam": "先手のチーム", "BlackTeam": "後手のチーム",
    "WhiteShortName": "先手省略名", "BlackShortName": "後手省略名",
    "Event": "棋戦 EVENT", "Site": "場所 SITE", "Title": "表題 作品名",
    "Date": "開始日時 対局日 START_TIME", "EndDate": "終了日時 END_TIME",
    "TimeLimit": "持ち時間 TIME_LIMIT TIME", "Byoyomi": "秒読み", "TimeSpent": "消費時間",
    "Opening": "戦型 OPENING", "Author": "作者", "Source": "出典 掲載", "Remark": "備考 NOTE",
    "Result": "結果 勝敗 勝者",
}  # fmt: skip
_TAGS = {key: tag for tag, keys in _HEADERS_BY_TAG.items() for key in keys.split()}

_DATE = re.compile(
    r"([0-9]{4})[-/.年]([0-9]{1,2})[-/.月]([0-9]{1,2})日?(?: ?\(.\))? *([0-9]{1,2}:[0-9:]+)?"
)


def add_header(builder: GameBuilder, key: str, value: str, line: int) -> None:
    """Add a KIF or CSA header as a PGN tag, or as a comment if it has no tag or that is taken.

    Live broadcasts append the end time after the moves, so that header begins no new game.
    """
    is_late = _TAGS.get(key) == "EndDate" and builder.current.moves
    raw = builder.current if is_late else builder.header(line)
    if not (value := value.strip()):
        return
    if key == "勝者" and not value.endswith("勝ち"):
        value += "の勝ち"
    tags = {_TAGS[key]: value} if key in _TAGS else {}
    if "Date" in _TAGS.get(key, "") and (date := _DATE.fullmatch(normalize_text(value))):
        tags = {_TAGS[key]: f"{date[1]}.{date[2]:0>2}.{date[3]:0>2}"}
        if date[4]:
            tags[_TAGS[key].replace("Date", "Time")] = date[4]
    if tags and all(raw.tags.get(name, text) == text for name, text in tags.items()):
        raw.tags |= tags
    else:
        raw.main.add_comment(f"{key}: {value}")


_KEYS = "|".join(key for key, tag in _TAGS.items() if not key.isascii() and tag != "Result")
# A line that shows that a text is KIF.
SIGNATURE = re.compile(
    rf"^[ \t　]*(?:[{MARKS}]?(?:手合割|{_KEYS})[ 　]*[:：]|手数-|#KIF|{FLIP_BOARD}|\*[ぁ-鿿]|"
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
# Blogs put these before the moves, with a colon, so they look like headers.
_MOVE_LABELS = ("棋譜", "本譜", "手順", "正解", "正解手順", "解答", "作意")
_COLUMN_TITLES = re.compile(r"手数[- ]+指し?手[- ]*(?:消費時間[- ]*)?|手数[=-].*")


def parse_kif(text: str) -> Iterator[RawGame]:
    parser = _Parser()
    for number, line in enumerate(text.split("\n"), 1):
        yield from map(_with_start, parser.read(line.strip(), number))
    yield from map(_with_start, parser.builder.finish())


class _Parser:
    """Parses one line at a time. `written` is the line as it stands, and `line` is normalized."""

    def __init__(self) -> None:
        self.builder = GameBuilder()
        self._branches: list[tuple[RawLine, int]] = []  # open lines, with their first plies
        self._after_comment = False

    def read(self, written: str, number: int) -> Iterator[RawGame]:
        line, was_comment = " ".join(normalize_text(written).split()), self._after_comment
        self._after_comment = line.startswith("*")
        if line.startswith(("*", "&")):  # a comment, or a bookmark
            self._line.add_comment(written[1:])
        elif line.startswith("#") or re.fullmatch(FLIP_BOARD, line):
            self.builder.current.note_skipped(line, number)
        elif line and not self._read_known(line, written, number):
            self._read_unknown(line, written, number, was_comment)
        return self.builder.take_finished()

    @property
    def _line(self) -> RawLine:
        return self._branches[-1][0] if self._branches else self.builder.current.main

    def _header(self, number: int) -> RawGame:
        self._branches = []
        return self.builder.header(number)

    def _add_header(self, key: str, written: str, number: int) -> None:
        self._branches = []
        add_header(self.builder, key, re.split("[:：]", written, maxsplit=1)[-1], number)

    def _read_known(self, line: str, written: str, number: int) -> bool:
        header = _HEADER.match(line)
        if variation := _VARIATION.fullmatch(line):
            self._begin_variation(int(variation[1]), number)
        elif _COLUMN_TITLES.fullmatch(line):
            self._header(number)
        elif header and header[1] == "手合割":
            self._header(number).add_tag("Handicap", line[header.end() :].strip(), number)
        elif header and header[1] in _TAGS:
            self._add_header(header[1], written, number)
        elif is_diagram_line(line) and not (self._line.moves and _is_prose(line)):
            self._add_to_diagram(line, number)
        elif numbered := _NUMBERED.fullmatch(line):
            self._add_moves(numbered[2], written, number, int(numbered[1]))
        elif _BARE_MOVE.match(line) or parse_marker(line, number, self.builder.current.tags):
            self._add_moves(line, written, number, None)
        else:
            return False
        return True

    def _read_unknown(self, line: str, written: str, number: int, was_comment: bool) -> None:
        """Parse a line of no fixed form: KI2 moves, an unknown header, or a wrapped comment.

        A player's mark suggests moves and a colon suggests a header. But a header's value may
        contain a mark, and a comment may contain both, so they count for less below a comment.
        """
        raw, header = self.builder.current, _HEADER.match(line)
        is_header = (
            header and not re.search(f"[{MARKS}]", header[0]) and header[1] not in _MOVE_LABELS
        )
        in_game = self._branches or (raw.moves and not raw.markers)
        is_ki2 = (not raw.moves or raw.moves[-1].number is None) and (in_game or not is_header)
        if is_ki2 and re.search(f"[{MARKS}]", line) and (line[0] in MARKS or not was_comment):
            self._add_moves(line, written, number, None)
        elif header and not (was_comment and raw.moves):
            self._add_header(header[1], written, number)
        elif was_comment:
            self._line.add_comment(written)
            self._after_comment = True
            raw.notes.append(f"Line {number} is read as the rest of the comment above it.")
        else:
            raw.fail(number, f"{quote(line, 40)} is no KIF header, move or comment")

    def _add_to_diagram(self, line: str, number: int) -> None:
        raw = self._header(number)
        try:
            require_diagram_line(line)
        except InvalidInputError as error:
            raw.fail(number, error)
        raw.diagram.append(Located(line, number))

    def _add_moves(self, line: str, written: str, number: int, ply: int | None) -> None:
        """Add one move with its clock and comment, or several KI2 moves."""
        line, starred, _ = line.partition("*")
        clock = _CLOCK.search(line)
        text = re.sub(r"\( */ *\)|\+? *(?:[#&].*)?$", "", _CLOCK.sub("", line)).strip()
        if marker := parse_marker(text, number, self.builder.current.tags):
            self._add_marker(marker._replace(number=ply))
        elif ply is None and not clock:
            self._add_ki2(text, number)
        else:
            self._add_move(text, number, ply)
            if clock:
                seconds = 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
                self._line.seconds[len(self._line.moves)] = seconds
        if starred:
            self._line.add_comment(re.split("[*＊]", written, maxsplit=1)[-1])

    def _add_ki2(self, text: str, number: int) -> None:
        if self._branches:
            for word in split_moves(text):
                self._add_move(word, number, None)
        else:
            movetext = MovetextParser(self.builder)
            movetext.read(text, number)
            movetext.close()

    def _add_move(self, text: str, number: int, ply: int | None) -> None:
        if ply == 1 and self._line.moves:
            self._branches = []
        if self._branches:
            self._line.moves.append(RawMove(text, number, ply))
        else:
            self.builder.add_move(text, number, ply)

    def _add_marker(self, marker: Marker) -> None:
        if self._branches:
            self._line.add_comment(marker.words)
        else:
            self.builder.current.markers.append(marker)

    def _begin_variation(self, ply: int, number: int) -> None:
        """Begin a variation of the latest line that began before `ply`, or of the main line."""
        raw, branches = self.builder.current, self._branches
        if not branches:
            branches.append((raw.main, (raw.moves[0].number if raw.moves else None) or 1))
        while len(branches) > 1 and branches[-1][1] >= ply:
            branches.pop()
        (parent, first), variation = branches[-1], RawLine()
        if parent.moves and ply == first + len(parent.moves):  # it replaces a resignation
            variation.moves.append(parent.moves[-1])
            ply -= 1
        if first <= ply < first + len(parent.moves):
            parent.variations.setdefault(ply - first + 1, []).append(variation)
        else:
            raw.fail(number, f"there is no move {ply} for this variation to replace")
        check_depth(len(branches), number)
        branches.append((variation, ply))


def _is_prose(line: str) -> bool:
    """Return whether a line merely mentions a hand or a turn, and is no part of a diagram."""
    try:
        require_diagram_line(line)
    except InvalidInputError:
        return line[0] not in "|+"
    return False


def _with_start(raw: RawGame) -> RawGame:
    """Set the game's possible starts, from its diagram or else from its 手合割."""
    raw.is_kif, handicap = True, raw.tags.pop("Handicap", "")
    comments = raw.main.comments.get(0, ())
    if not raw.moves and (hidden := next(filter(_MOVE.search, comments), None)):
        raw.notes.append(f"The game has no moves, and {quote(hidden, 40)} is kept as a comment.")
    if any(DIAGRAM_ROW.fullmatch(line.text) for line in raw.diagram):
        raw.starts = [Located("\n".join(line.text for line in raw.diagram), raw.diagram[0].line)]
        return raw
    try:
        starts, without = _parse_handicap(handicap)
    except InvalidInputError as error:
        raw.fail(raw.line, error)
        return raw
    raw.starts, raw.start_notes = [Located(start, raw.line) for start in starts], starts
    if without:
        raw.tags["Handicap"], raw.top_gives_handicap = without, True
    top_begins = bool(without) or any("/" in start for start in starts)
    for line in raw.diagram:
        if not re.search("なし$|[先下]手番" + "|[後上]手番" * top_begins, line.text):
            raw.fail(line.line, f"{quote(line.text, 40)} needs a diagram of the board")
    return raw
