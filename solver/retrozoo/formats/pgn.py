"""Reading PGN, in its lenient "import format".

Reading moves with their numbers, comments, glyphs and variations: PGN's "movetext".

Move lists, blogs and KI2 are read as PGN is, with their own punctuation.
"""

import re
from collections.abc import Iterator

from retrozoo.core.errors import quote
from retrozoo.core.text import normalized
from retrozoo.formats.unparsed import (
    CLOSING,
    Draft,
    Drafts,
    Located,
    WrittenLine,
    WrittenMove,
    check_depth,
    read_closing,
)
from retrozoo.notation.japanese import NUMERALS
from retrozoo.notation.moves import MARKS, MOVE, NUMBER, SEPARATOR
from retrozoo.notation.western import OPENING, TAG, name_and_value

# PGN's numbers for the signs that judge a move or a position.
_GLYPHS = {
    "!": 1, "?": 2, "!!": 3, "??": 4, "!?": 5, "?!": 6, "□": 7, "=": 10, "∞": 13,
    "+=": 14, "+/=": 14, "⩲": 14, "=+": 15, "=/+": 15, "⩱": 15, "±": 16, "+/-": 16,
    "∓": 17, "-/+": 17, "+-": 18, "-+": 19,
}  # fmt: skip
_SIGNS = "|".join(re.escape(sign) for sign in _GLYPHS if sign[0] not in "!?")
_COMMENT = re.compile(r"(\{[^}]*\}?)")
_TOKEN = re.compile(
    "|".join(
        [
            rf"(?P<closing>{CLOSING})",
            rf"(?P<skipped>\s+|{SEPARATOR}|(?i:moves|result):|and(?= ))",
            rf"(?P<glyph>\$[0-9]{{1,3}}|[!?]+|(?:{_SIGNS})(?![^\s()]))",
            r"(?P<open>\()|(?P<close>\))",
            rf"(?P<number>{NUMBER})",
            rf"(?P<move>{MOVE})",
            r"(?P<stray>\S+)",
        ]
    )
)
_BRACKETED_NUMBER = re.compile(r"(?<!\S)([0-9]+)\)")
_TIME_SPENT = re.compile(r"\[%emt ([0-9]{1,4}):([0-5][0-9]):([0-5][0-9](?:\.[0-9]{1,3})?)\]")
# Japanese words with no numeral, no mark and no 同 in them, and not the lost end of a move.
_PROSE = re.compile(
    rf"(?![左右直上引寄打不成生]+$)(?:(?![同仝{NUMERALS}{MARKS}])[ぁ-ヿ一-鿿]){{2,}}[:!?]*"
)


class Movetext:
    """Takes a game's text piece by piece. Variations may stay open from one piece to the next."""

    def __init__(self, drafts: Drafts) -> None:
        self._drafts = drafts
        self._open: list[tuple[WrittenLine, int]] = []  # with the lines where they began
        self._number: int | None = None  # for the next move

    def read(self, text: str, line: int) -> None:
        """Read some text that begins on a line."""
        for index, part in enumerate(_COMMENT.split(text)):
            if index % 2 == 0:
                self._read_words(part, line)
            elif part.endswith("}"):
                self.add_comment(unescape(part[1:-1]))
                if "{" in part[1:]:
                    note = f"The comment on line {line} has a second {{ in it; is a }} missing?"
                    self._drafts.current.notes.append(note)
            else:
                self._drafts.current.refuse(line, "the comment that begins here has no closing }")
            line += part.count("\n")

    def add_comment(self, text: str) -> None:
        moves, time = self._line.moves, _TIME_SPENT.fullmatch(" ".join(text.split()))
        if time and moves and moves[-1].seconds is None:
            moves[-1].seconds = 3600 * int(time[1]) + 60 * int(time[2]) + float(time[3])
        else:
            self._line.add_comment(text)

    def close(self) -> None:
        """The moves are over, since a header follows or nothing does."""
        if self._open:
            reason = "the variation that begins here has no closing )"
            self._drafts.current.refuse(self._open[0][1], reason)
        self._open, self._number = [], None

    @property
    def _line(self) -> WrittenLine:
        return self._open[-1][0] if self._open else self._drafts.current.main

    def _read_words(self, text: str, first_line: int) -> None:
        for line, words in enumerate(normalized(text).split("\n"), first_line):
            if not self._open and _BRACKETED_NUMBER.match(words.lstrip()):
                words = _BRACKETED_NUMBER.sub(r"\1.", words)
            for token in _TOKEN.finditer(words):
                self._add(token.lastgroup, token[0], line)

    def _add(self, kind: str | None, word: str, line: int) -> None:
        match kind:
            case "number" if digits := re.match("[0-9]{1,9}", word):
                self._number = int(digits[0])
            case "closing" if not self._open and (
                closing := read_closing(word, line, self._drafts.current.tags)
            ):
                self._drafts.current.closings.append(closing)
                self._number = None
            case "move" | "closing" if kind == "closing" or _PROSE.fullmatch(word):
                self._line.add_comment(word)
                if not self._open:
                    note = (
                        f"On line {line}, {quote(word, 40)} is no move, and is kept as a comment."
                    )
                    self._drafts.current.notes.append(note)
            case "move":
                self._add_move(word, line)
            case "glyph" if word[0] == "$" or word in _GLYPHS or self._open:
                self._add_glyph(word)
            case "open":
                self._open.append((WrittenLine(), line))
                check_depth(len(self._open), line)
            case "close" if self._open:
                self._close_variation()
            case "stray" if self._open:
                self._line.add_comment(word)
            case "close" | "stray" | "glyph":  # ??? is what a wrong encoding leaves of a move
                self._drafts.current.refuse(line, f"{quote(word, 40)} is no move, tag or comment")

    def _add_move(self, word: str, line: int) -> None:
        text, number, self._number = word.rstrip("!?"), self._number, None
        if self._open:
            self._line.moves.append(WrittenMove(text, line, number))
        else:
            self._drafts.add_move(text, line, number)
        if text != word:
            self._add_glyph(word[len(text) :])

    def _add_glyph(self, word: str) -> None:
        glyph = int(word[1:]) if word[0] == "$" else _GLYPHS.get(word)
        if glyph is None or not self._line.moves:
            self._line.add_comment(word)
        else:
            self._line.moves[-1].glyphs.append(glyph)

    def _close_variation(self) -> None:
        """Parentheses that hold no move, or that follow none, hold a remark."""
        (variation, line), self._number = self._open.pop(), None
        if variation.moves and self._line.moves:
            self._line.moves[-1].variations.append(variation)
        elif variation.moves or variation.comments:
            self._line.add_comment(str(variation))
            if variation.moves:
                note = f"The parentheses on line {line} follow no move, and are kept as a comment."
                self._drafts.current.notes.append(note)


def escape(comment: str) -> str:
    """PGN has no way to put a brace in a comment, so we borrow HTML's."""
    return re.sub("[{}]|&(?=#(?:38|12[35]);)", lambda found: f"&#{ord(found[0])};", comment)


def unescape(comment: str) -> str:
    return re.sub("&#(38|12[35]);", lambda found: chr(int(found[1])), comment)


SIGN = re.compile(rf"^[ \t]*{OPENING}", re.MULTILINE)

# What is not movetext. A comment in braces is, but these mean nothing within it.
_PART = re.compile(
    rf"(?P<tag>{TAG.pattern})|;(?P<comment>.*)|(?P<skipped>^[%#].*)|\{{[^}}]*", re.MULTILINE
)


def read_pgn(text: str) -> Iterator[Draft]:
    drafts = Drafts()
    movetext, line, end = Movetext(drafts), 1, 0
    for part in _PART.finditer(text):
        if not part.lastgroup:
            continue
        between, end = text[end : part.start()], part.end()
        movetext.read(between, line)
        yield from drafts.finished()
        line += between.count("\n")
        if part["tag"]:
            movetext.close()
            _add_tag(drafts, *name_and_value(part), line, between.count("\n") > 1)
            line += part["tag"].count("\n")
        elif part["comment"]:
            movetext.add_comment(part["comment"])
        if part["skipped"] or (part["comment"] and between[-1:].strip()):  # as in "Cxb3; Exb3"
            drafts.current.note_remark(part[0], line)
    movetext.read(text[end:], line)
    movetext.close()
    yield from drafts.all_left()


def _add_tag(drafts: Drafts, name: str, value: str, line: int, after_gap: bool) -> None:
    """A tag that comes again after a blank line ends a game that has no moves."""
    if after_gap and name in drafts.current.tags and not drafts.current.moves:
        drafts.begin(line, apart=True)
    draft = drafts.header(line)
    draft.add_tag(name, value, line)
    if name in ("FEN", "SFEN") and value.strip() not in ("", "?"):
        start = Located(f"{name.lower()} {value}", line)
        if draft.starts and draft.starts[0].text != start.text:
            draft.notes.append("There is a FEN tag and an SFEN tag; only the FEN is read.")
        draft.starts = draft.starts if draft.starts and name == "SFEN" else [start]
