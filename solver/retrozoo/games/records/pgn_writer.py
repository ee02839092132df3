"""Writing PGN, in the standard's export format."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from retrozoo.core.board import Side
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.records.replay import Record

_ROSTER = {
    "Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?", "White": "?", "Black": "?",
}  # fmt: skip
_FROM_THE_GAME = ("Result", "Variant", "Rules", "SetUp", "Handicap")
_COLUMNS = 79


class Annotation(NamedTuple):
    """What an annotator says of a move."""

    comment: str = ""
    glyph: str = ""  # such as $4
    better: tuple[str, str] | None = None  # a move to show as a variation, and its comment


def format_pgn(record: Record, annotations: Mapping[int, Annotation]) -> str:
    """A game with its tags and comments. `annotations` are by ply, from 1."""
    start = record.start
    kept = {name: value for name, value in record.tags.items() if name not in _FROM_THE_GAME}
    tags = {**_ROSTER, "Result": record.result, **kept, "Variant": start.game.title()}
    if start.rules != STANDARD:
        tags["Rules"] = start.rules
    if start != start.start(start.rules):
        tags |= {"SetUp": "1", "FEN": start.fen()}
    lines = [f'[{name} "{_escaped(value)}"]' for name, value in tags.items()]
    movetext = " ".join([*_movetext(record, annotations), record.result])
    wrapped = textwrap.wrap(movetext, _COLUMNS, break_long_words=False, break_on_hyphens=False)
    # A line that begins with % would be skipped, and with it perhaps a comment's end.
    return "\n".join([*lines, "", *(" " * line.startswith("%") + line for line in wrapped)]) + "\n"


def _movetext(record: Record, annotations: Mapping[int, Annotation]) -> Iterator[str]:
    yield from map(_comment, record.comments.get(0, []))
    position, interrupted = record.start, True
    skipped = position.to_move is Side.SECOND
    for ply, move in enumerate(record.moves, 1):
        full_move, second = divmod(ply + 1 + skipped, 2)
        number = f"{full_move}{'...' if second else '.'}"
        comment, glyph, better = annotations.get(ply, Annotation())
        remarks = [glyph] if glyph else []
        remarks += map(_comment, filter(None, [comment, *record.comments.get(ply, [])]))
        if better:
            remarks.append(f"({number} {better[0]} {_comment(better[1])})")
        if interrupted or not second:
            yield number
        yield from (position.san(move), *remarks)
        position, interrupted = position.play(move), bool(remarks)


def _comment(text: str) -> str:
    """PGN cannot escape a brace in a comment."""
    return "{" + _printable(text).replace("{", "(").replace("}", ")") + "}"


def _escaped(text: str) -> str:
    return _printable(text).replace("\\", "\\\\").replace('"', '\\"')


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
