"""Reading the lines of CSA, whose form Tanaka's move lists have too.

V2.2         the version                     +7776FU,T3   a move, and the seconds that it took
N+Ann        a player's name                 'a comment
$EVENT:Cup   a header                        %TORYO       an ending
PI           a line of the position          /            another game follows
"""

import re

from retrozoo.core.errors import quote
from retrozoo.formats.kif import add_header
from retrozoo.formats.position import LONGEST_POSITION
from retrozoo.formats.unparsed import Drafts, Located, read_closing
from retrozoo.notation.csa import POSITION_LINE, split_statements

_VERSION = re.compile(r"V[0-9](?:\.[0-9]+)?|'CSA encoding=.*")
_HEADER = re.compile(r"(N[-+])(.*)|\$([^\W\d][^\s:]*):(.*)")
_MOVE = re.compile(r"[-+](?:[0-9A-Z][0-9]){2}[A-Z]{2}")
_TIME = re.compile(r"T([0-9]{1,9}(?:\.[0-9]*)?)")
_QUOTED = re.compile("'[^']+'")  # as a shell has it, and no comment
_CLOSING = re.compile(r"%[-+]?[A-Z_]+")


def read_line(drafts: Drafts, text: str, line: int) -> bool:
    """Take a line in if it is CSA's, and say whether it is."""
    if text == "/":
        drafts.begin(line, apart=True)
        return True
    statements = split_statements(text)
    if not statements or (_QUOTED.fullmatch(text) and not drafts.current.headed):
        return False
    if not all(_is_statement(drafts, each) for each in statements):
        return False
    for statement in statements:
        _add_statement(drafts, statement, line)
    return True


def _is_statement(drafts: Drafts, text: str) -> bool:
    if text in ("+", "-"):
        return not drafts.current.moves
    forms = (_MOVE, _TIME, _CLOSING, _VERSION, _HEADER)
    return (
        text[0] == "'" or bool(POSITION_LINE.match(text)) or any(f.fullmatch(text) for f in forms)
    )


def _add_statement(drafts: Drafts, text: str, line: int) -> None:
    draft = drafts.current
    if _VERSION.fullmatch(text):
        drafts.header(line)
    elif text.startswith("'"):
        draft.main.add_comment(text[1:].removeprefix("*"))
    elif header := _HEADER.fullmatch(text):
        add_header(drafts, header[1] or header[3], header[2] or header[4] or "", line)
    elif _MOVE.fullmatch(text):
        drafts.add_move(text, line)
    elif time := _TIME.fullmatch(text):
        if draft.closings:  # the time until a resignation belongs to no move
            return
        if not draft.moves or draft.moves[-1].seconds is not None:
            draft.refuse(line, f"the time {quote(text)} follows no move; is one missing?")
        else:
            draft.moves[-1].seconds = float(time[1])
    elif _CLOSING.fullmatch(text):
        if closing := read_closing(text, line, draft.tags):
            draft.closings.append(closing)
        else:
            draft.refuse(line, f"{quote(text, 40)} is no ending of CSA, as %TORYO and %CHUDAN are")
    elif draft.starts and not draft.moves and not draft.starts[0].text.endswith(("\n+", "\n-")):
        start = draft.starts[0]
        draft.starts = [start._replace(text=f"{start.text}\n{text}"[: LONGEST_POSITION + 1])]
    elif text not in ("+", "-"):
        if draft.starts:
            drafts.begin(line)
        drafts.header(line).starts = [Located(text, line)]
