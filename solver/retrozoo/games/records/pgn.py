"""Reading PGN, in its lenient "import format"."""

import re
from collections.abc import Iterator

from retrozoo.games.records.draft import Draft, Drafts, Located
from retrozoo.games.records.movetext import Movetext
from retrozoo.notation.pgn_tags import OPENING, TAG, name_and_value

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
