"""A review as annotated PGN, in the standard's export format."""

import textwrap
from collections.abc import Iterator
from typing import Any

from retrozoo.core.board import Side
from retrozoo.core.rule_sets import STANDARD
from retrozoo.core.values import Outcome, Value
from retrozoo.engine.review import BLUNDER, INACCURACY, Review
from retrozoo.games.records.replay import Record

_ROSTER = {
    "Event": "?",
    "Site": "?",
    "Date": "????.??.??",
    "Round": "?",
    "White": "?",
    "Black": "?",
}
_REPLACED = ("Result", "Variant", "Rules", "SetUp", "Handicap", "Annotator")
_GLYPHS = {BLUNDER: "$4", INACCURACY: "$6"}  # ?? and ?!
_COLUMNS = 79


def annotated_pgn(record: Record, review: Review) -> str:
    """The record's tags and comments, each move's value, and a better move where there was one."""
    start = record.history.start
    kept = {name: value for name, value in record.tags.items() if name not in _REPLACED}
    tags = {**_ROSTER, "Result": record.result, **kept, "Variant": start.game.title()}
    if start.rules != STANDARD:
        tags["Rules"] = start.rules
    if start != start.start(start.rules):
        tags |= {"SetUp": "1", "FEN": start.fen()}
    tags["Annotator"] = "retrozoo"
    lines = [f'[{name} "{_escaped(value)}"]' for name, value in tags.items()]
    movetext = " ".join([*_movetext(record, review), record.result])
    wrapped = textwrap.wrap(movetext, _COLUMNS, break_long_words=False, break_on_hyphens=False)
    # A line that begins with % would be skipped, and with it perhaps a comment's end.
    return "\n".join([*lines, "", *(" " * line.startswith("%") + line for line in wrapped)]) + "\n"


def _movetext(record: Record, review: Review) -> Iterator[str]:
    yield from map(_comment, record.comments.get(0, []))
    skipped = record.history.start.to_move is Side.SECOND
    for move in review["moves"]:
        full_move, second = divmod(move["ply"] + 1 + skipped, 2)
        number = f"{full_move}{'...' if second else '.'}"
        yield f"{number} {move['san']}"
        if move["mark"] in _GLYPHS:
            yield _GLYPHS[move["mark"]]
        if move["mark"]:
            yield _value(move["after"], move["plies"])
        yield from map(_comment, record.comments.get(move["ply"], []))
        if move["mark"] in _GLYPHS:
            yield f"({number} {move['best_san'][0]} {_value(move['before'], move['best_plies'])})"


def _value(outcome: Any, plies: int | None) -> str:
    return _comment(str(Value(Outcome(outcome), plies)))


def _comment(text: str) -> str:
    """PGN cannot escape a brace in a comment."""
    return "{" + _printable(text).replace("{", "(").replace("}", ")") + "}"


def _escaped(text: str) -> str:
    return _printable(text).replace("\\", "\\\\").replace('"', '\\"')


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
