"""Writing PGN in the standard's export format, with Fairy-Stockfish's spelling of moves."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from unicodedata import category

from retrozoo.core.game import STANDARD
from retrozoo.core.history import counters_at_start, write_start
from retrozoo.core.position import (
    DEFAULT_COUNTERS,
    Position,
    after_move,
    find_move,
    game_of,
    raw_moves,
    state_of,
)
from retrozoo.core.types import Side
from retrozoo.formats.pgn import escape_comment
from retrozoo.formats.record import Record, Variation, dialect_of
from retrozoo.formats.tags import export_tags
from retrozoo.notation.western import FAIRY_SAN

_COMPUTED_TAGS = ("Result", "Variant", "Definition", "Rules", "SetUp", "FEN")
_LINE_WIDTH = 79
_MAX_GLYPH = 255
_NO_BREAK = "\0"  # stands for a space until the lines have been wrapped


def format_pgn(record: Record) -> str:
    """Return a game as PGN, including the empty line that ends it.

    The stated result is written even if the moves contradict it. The notes become comments.
    """
    start, result = record.start, record.stated_result or record.result
    given = {name: value for name, value in record.tags.items() if name not in _COMPUTED_TAGS}
    tags, remarks = export_tags(given, _computed_tags(record, result))
    opening = record.comments.get(0, [])
    notes = [text for note in record.notes if (text := f"Note: {note}") not in opening]
    record = replace(record, comments={**record.comments, 0: remarks + opening + notes})
    number = counters_at_start(record.history).move_number(start.to_move)
    movetext = " ".join([*_movetext(record, start, number), result])
    # Other readers skip a line that begins with %, and take one that begins with [ for a tag.
    movetext = re.sub(r" +(?=[%\[])", _NO_BREAK, movetext)
    movetext = re.sub(r"(\[%\w+) ", rf"\1{_NO_BREAK}", movetext)  # a command's name and operands
    lines = textwrap.wrap(movetext, _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
    pairs = [f'[{name} "{_escape_value(value)}"]' for name, value in tags.items()]
    return "\n".join([*pairs, "", *lines]).replace(_NO_BREAK, " ") + "\n\n"


def _computed_tags(record: Record, result: str) -> dict[str, str]:
    """Return the tags that are computed from the game instead of copied from the record."""
    start = record.start
    tags = {"Result": result, "Variant": dialect_of(start.game).pgn_name or start.game.title()}
    if definition := game_of(start).definition:
        tags["Definition"] = definition
    if start.rules != STANDARD or "Rules" in record.tags:
        tags["Rules"] = start.rules
    is_set_up = (
        start != start.start(start.rules) or counters_at_start(record.history) != DEFAULT_COUNTERS
    )
    if is_set_up or definition or record.tags.get("SetUp") == "1":
        tags |= {"SetUp": "1", "FEN": write_start(record.history)}
    return tags


def _movetext(line: Record | Variation, position: Position, number: int) -> Iterator[str]:
    """Yield a line's tokens. The second player's move is numbered only after an interruption."""
    yield from map(_format_comment, line.comments.get(0, []))
    interrupted = True
    for ply, move in enumerate(line.moves, 1):
        raw_move, second = find_move(position, move)[1], position.to_move is Side.SECOND
        prefix = f"{number}{'...' if second else '.'}{_NO_BREAK}"
        yield (prefix if interrupted or not second else "") + _san(position, raw_move)
        glyphs = dict.fromkeys(line.glyphs.get(ply, []))
        yield from (f"${glyph}" for glyph in glyphs if glyph <= _MAX_GLYPH)
        annotations = [_format_time(line.seconds[ply])] if ply in line.seconds else []
        annotations += map(_format_comment, line.comments.get(ply, []))
        annotations += (_format_comment(f"${glyph}") for glyph in glyphs if glyph > _MAX_GLYPH)
        others = (_movetext(other, position, number) for other in line.variations.get(ply, []))
        annotations += dict.fromkeys(f"({' '.join(words)})" for words in others)
        yield from annotations
        position, interrupted = after_move(position, raw_move), bool(glyphs or annotations)
        number += second


def _san(position: Position, raw_move: int) -> str:
    game, after = game_of(position), after_move(position, raw_move)
    san = FAIRY_SAN.write_move(game, raw_move, raw_moves(position))
    if dialect_of(game.name).marks_checks and game.scalar.in_check(state_of(after)):
        return san + ("#" if after.result() else "+")
    return san


def _format_time(seconds: float) -> str:
    minutes, rest = divmod(round(seconds * 1000), 60_000)
    fraction = f".{rest % 1000:03}".rstrip("0").rstrip(".")
    return f"{{[%emt {minutes // 60}:{minutes % 60:02}:{rest // 1000:02}{fraction}]}}"


def _format_comment(text: str) -> str:
    return "{" + escape_comment(_printable(text)) + "}"


def _escape_value(text: str) -> str:
    return _printable(text).replace("\\", "\\\\").replace('"', '\\"')


def _printable(text: str) -> str:
    """Replace control characters and line breaks by spaces."""
    return "".join(" " if category(each) in ("Cc", "Cs", "Zl", "Zp") else each for each in text)
