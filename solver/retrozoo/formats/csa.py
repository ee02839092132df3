"""Parsing CSA records, one line at a time. Tanaka's move lists have the same form.

V2.2         the version                     +7776FU,T3   a move, and the seconds that it took
N+Ann        a player's name                 'a comment
$EVENT:Cup   a header                        %TORYO       a termination marker
PI           a line of the position          /            another game follows
"""

import re

from retrozoo.core.errors import quote
from retrozoo.formats.kif import add_header
from retrozoo.formats.position import MAX_POSITION_LENGTH
from retrozoo.formats.raw import GameBuilder, Located
from retrozoo.formats.termination import parse_marker
from retrozoo.notation.csa import POSITION_LINE, split_statements

_VERSION = re.compile(r"V[0-9](?:\.[0-9]+)?|'CSA encoding=.*")
_HEADER = re.compile(r"(N[-+])(.*)|\$([^\W\d][^\s:]*):(.*)")
_MOVE = re.compile(r"[-+](?:[0-9A-Z][0-9]){2}[A-Z]{2}")
_TIME = re.compile(r"T([0-9]{1,9}(?:\.[0-9]*)?)")
_QUOTED = re.compile("'[^']+'")  # text in a shell's quotes, which is not a comment
_MARKER = re.compile(r"%[-+]?[A-Z_]+")


def parse_line(builder: GameBuilder, text: str, line: int) -> bool:
    """Parse the line and return True if it is CSA. Otherwise change nothing."""
    if text == "/":
        builder.begin(line, is_separate=True)
        return True
    statements = split_statements(text)
    if not statements or (_QUOTED.fullmatch(text) and not builder.current.has_header):
        return False
    if not all(_is_statement(builder, each) for each in statements):
        return False
    for statement in statements:
        _add_statement(builder, statement, line)
    return True


def _is_statement(builder: GameBuilder, text: str) -> bool:
    if text in ("+", "-"):
        return not builder.current.moves
    forms = (_MOVE, _TIME, _MARKER, _VERSION, _HEADER)
    return (
        text[0] == "'" or bool(POSITION_LINE.match(text)) or any(f.fullmatch(text) for f in forms)
    )


def _add_statement(builder: GameBuilder, text: str, line: int) -> None:
    raw = builder.current
    if _VERSION.fullmatch(text):
        builder.header(line)
    elif text.startswith("'"):
        raw.main.add_comment(text[1:].removeprefix("*"))
    elif header := _HEADER.fullmatch(text):
        add_header(builder, header[1] or header[3], header[2] or header[4] or "", line)
    elif _MOVE.fullmatch(text):
        builder.add_move(text, line)
    elif time := _TIME.fullmatch(text):
        if raw.markers:  # the time until a resignation belongs to no move
            return
        if not raw.moves or len(raw.moves) in raw.main.seconds:
            raw.fail(line, f"the time {quote(text)} follows no move; is one missing?")
        else:
            raw.main.seconds[len(raw.moves)] = float(time[1])
    elif _MARKER.fullmatch(text):
        if marker := parse_marker(text, line, raw.tags):
            raw.markers.append(marker)
        else:
            raw.fail(line, f"{quote(text, 40)} is no ending of CSA, as %TORYO and %CHUDAN are")
    elif raw.starts and not raw.moves and not raw.starts[0].text.endswith(("\n+", "\n-")):
        start = raw.starts[0]
        raw.starts = [start._replace(text=f"{start.text}\n{text}"[: MAX_POSITION_LENGTH + 1])]
    elif text not in ("+", "-"):
        if raw.starts:
            builder.begin(line)
        builder.header(line).starts = [Located(text, line)]
