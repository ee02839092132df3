"""Parsing PGN in its lenient import format.

`MovetextParser` also serves move lists, blog posts and KI2, so it accepts their punctuation too.
"""

import re
from collections.abc import Iterator

from retrozoo.core.errors import quote
from retrozoo.core.text import normalize_text
from retrozoo.formats.raw import GameBuilder, Located, RawGame, RawLine, RawMove, check_depth
from retrozoo.formats.tags import TAG_PAIR, TAG_START, parse_tag
from retrozoo.formats.termination import MARKER, parse_marker
from retrozoo.notation.japanese import NUMERALS
from retrozoo.notation.moves import MARKS, MOVE_NUMBER_REGEX, MOVE_REGEX, SEPARATOR_REGEX

SIGNATURE = re.compile(rf"^[ \t]*{TAG_START}", re.MULTILINE)  # shows that a text is PGN

# The numeric annotation glyph (NAG) of each symbol.
_GLYPHS = {
    "!": 1, "?": 2, "!!": 3, "??": 4, "!?": 5, "?!": 6, "□": 7, "=": 10, "∞": 13,
    "+=": 14, "+/=": 14, "⩲": 14, "=+": 15, "=/+": 15, "⩱": 15, "±": 16, "+/-": 16,
    "∓": 17, "-/+": 17, "+-": 18, "-+": 19,
}  # fmt: skip
_SYMBOLS = "|".join(re.escape(sign) for sign in _GLYPHS if sign[0] not in "!?")
_COMMENT = re.compile(r"(\{[^}]*\}?)")
_TOKEN = re.compile(
    "|".join(
        [
            rf"(?P<marker>{MARKER})",
            rf"(?P<skipped>\s+|{SEPARATOR_REGEX}|(?i:moves|result):|and(?= ))",
            rf"(?P<glyph>\$[0-9]{{1,3}}|[!?]+|(?:{_SYMBOLS})(?![^\s()]))",
            r"(?P<open>\()|(?P<close>\))",
            rf"(?P<number>{MOVE_NUMBER_REGEX})",
            rf"(?P<move>{MOVE_REGEX})",
            r"(?P<stray>\S+)",
        ]
    )
)
_BRACKETED_NUMBER = re.compile(r"(?<!\S)([0-9]+)\)")
_TIME_SPENT = re.compile(r"\[%emt ([0-9]{1,4}):([0-5][0-9]):([0-5][0-9](?:\.[0-9]{1,3})?)\]")
# Japanese prose: words with no numeral, player's mark or 同, which are not the tail of a move.
_PROSE = re.compile(
    rf"(?![左右直上引寄打不成生]+$)(?:(?![同仝{NUMERALS}{MARKS}])[ぁ-ヿ一-鿿]){{2,}}[:!?]*"
)
# What interrupts movetext: a tag, a ; comment or an escaped line. The last two alternatives skip a
# comment in braces, inside which none of these counts. One that lacks its } stops at the next tags.
_PART = re.compile(
    rf"(?P<tag>{TAG_PAIR.pattern})|;(?P<comment>.*)|(?P<skipped>^[%#].*)|"
    rf"\{{(?![^{{}}]*+\}})[^{{}}]*?(?=^[ \t]*{TAG_START})|\{{[^}}]*",
    re.MULTILINE,
)
MISSING_BRACE = "is a } missing?"  # the end of a note


def parse_pgn(text: str) -> Iterator[RawGame]:
    builder = GameBuilder()
    movetext, line, end = MovetextParser(builder), 1, 0
    for part in _PART.finditer(text):
        if not part.lastgroup:
            continue
        between, end = text[end : part.start()], part.end()
        movetext.read(between, line)
        yield from builder.take_finished()
        line += between.count("\n")
        if part["tag"]:
            movetext.close()
            _add_tag(builder, *parse_tag(part), line, between.count("\n") > 1)
            line += part["tag"].count("\n")
        elif part["comment"]:
            movetext.add_comment(part["comment"])
        if part["skipped"] or (part["comment"] and between[-1:].strip()):  # as in "Cxb3; Exb3"
            builder.current.note_skipped(part[0], line)
    movetext.read(text[end:], line)
    movetext.close()
    yield from builder.finish()


def _add_tag(builder: GameBuilder, name: str, value: str, line: int, after_gap: bool) -> None:
    """Add a tag. One that is repeated after a blank line ends a game that has no moves."""
    if after_gap and name in builder.current.tags and not builder.current.moves:
        builder.begin(line, is_separate=True)
    raw = builder.header(line)
    raw.add_tag(name, value, line)
    if name in ("FEN", "SFEN") and value.strip() not in ("", "?"):
        start = Located(f"{name.lower()} {value}", line)
        if raw.starts and raw.starts[0].text != start.text:
            raw.notes.append("There is a FEN tag and an SFEN tag; only the FEN is read.")
        raw.starts = raw.starts if raw.starts and name == "SFEN" else [start]


class MovetextParser:
    """Parses moves, numbers, comments, glyphs and variations, which may arrive in pieces."""

    def __init__(self, builder: GameBuilder) -> None:
        self._builder = builder
        self._stack: list[tuple[RawLine, int]] = []  # open variations, with their first lines
        self._number: int | None = None  # for the next move

    def read(self, text: str, line: int) -> None:
        """Parse a piece that begins on line `line`. A variation may stay open after it."""
        for index, part in enumerate(_COMMENT.split(text)):
            if index % 2 == 0:
                self._read_tokens(part, line)
            elif part.endswith("}"):
                self.add_comment(_unescape_comment(part[1:-1]))
                if "{" in part[1:]:
                    note = f"The comment on line {line} has a second {{ in it; {MISSING_BRACE}"
                    self._builder.current.notes.append(note)
            else:
                self._builder.current.fail(line, "the comment that begins here has no closing }")
                self._builder.begin(line, is_separate=True)  # it has taken the rest of its game
            line += part.count("\n")

    def add_comment(self, text: str) -> None:
        """Add a comment, or the last move's time if the comment is an `[%emt]` command."""
        ply, time = len(self._line.moves), _TIME_SPENT.fullmatch(" ".join(text.split()))
        if time and ply and ply not in self._line.seconds:
            self._line.seconds[ply] = 3600 * int(time[1]) + 60 * int(time[2]) + float(time[3])
        else:
            self._line.add_comment(text)

    def close(self) -> None:
        """End the movetext, before a header or at the end of the text."""
        if self._stack:
            reason = "the variation that begins here has no closing )"
            self._builder.current.fail(self._stack[0][1], reason)
        self._stack, self._number = [], None

    @property
    def _line(self) -> RawLine:
        return self._stack[-1][0] if self._stack else self._builder.current.main

    def _read_tokens(self, text: str, first_line: int) -> None:
        for line, words in enumerate(normalize_text(text).split("\n"), first_line):
            if not self._stack and _BRACKETED_NUMBER.match(words.lstrip()):
                words = _BRACKETED_NUMBER.sub(r"\1.", words)
            for token in _TOKEN.finditer(words):
                self._add_token(token.lastgroup, token[0], line)

    def _add_token(self, kind: str | None, word: str, line: int) -> None:
        match kind:
            case "number" if digits := re.match("[0-9]{1,9}", word):
                self._number = int(digits[0])
            case "marker" if not self._stack and (
                marker := parse_marker(word, line, self._builder.current.tags)
            ):
                self._builder.current.markers.append(marker)
                self._number = None
            case "move" | "marker" if kind == "marker" or _PROSE.fullmatch(word):
                self._line.add_comment(word)
                if not self._stack:
                    note = (
                        f"On line {line}, {quote(word, 40)} is no move, and is kept as a comment."
                    )
                    self._builder.current.notes.append(note)
            case "move":
                self._add_move(word, line)
            case "glyph" if word[0] == "$" or word in _GLYPHS or self._stack:
                self._add_glyph(word)
            case "open":
                self._stack.append((RawLine(), line))
                check_depth(len(self._stack), line)
            case "close" if self._stack:
                self._close_variation()
            case "stray" if self._stack:
                self._line.add_comment(word)
            case "close" | "stray" | "glyph":  # ??? is what a wrong encoding leaves of a move
                self._builder.current.fail(line, f"{quote(word, 40)} is no move, tag or comment")

    def _add_move(self, word: str, line: int) -> None:
        text, number, self._number = word.rstrip("!?"), self._number, None
        if self._stack:
            self._line.moves.append(RawMove(text, line, number))
        else:
            self._builder.add_move(text, line, number)
        if text != word:
            self._add_glyph(word[len(text) :])

    def _add_glyph(self, word: str) -> None:
        glyph = int(word[1:]) if word[0] == "$" else _GLYPHS.get(word)
        if glyph is None or not self._line.moves:
            self._line.add_comment(word)
        else:
            self._line.glyphs.setdefault(len(self._line.moves), []).append(glyph)

    def _close_variation(self) -> None:
        """Parentheses that contain no move, or that follow none, become a comment."""
        (variation, line), self._number = self._stack.pop(), None
        if variation.moves and self._line.moves:
            self._line.variations.setdefault(len(self._line.moves), []).append(variation)
        elif variation.moves or variation.comments:
            self._line.add_comment(str(variation))
            if variation.moves:
                note = f"The parentheses on line {line} follow no move, and are kept as a comment."
                self._builder.current.notes.append(note)


def escape_comment(comment: str) -> str:
    """PGN cannot escape a brace in a comment, so we use HTML's character references."""
    return re.sub("[{}]|&(?=#(?:38|12[35]);)", lambda found: f"&#{ord(found[0])};", comment)


def _unescape_comment(comment: str) -> str:
    return re.sub("&#(38|12[35]);", lambda found: chr(int(found[1])), comment)
