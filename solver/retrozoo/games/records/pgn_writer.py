"""Writing PGN, in the standard's export format and with Fairy-Stockfish's moves."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple
from unicodedata import category

from retrozoo.core.board import Side
from retrozoo.core.counters import NEW_GAME
from retrozoo.core.history import counters_at_start, write_start
from retrozoo.core.position import Position, after_move, find_move, game_of, move_codes, state_of
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.records.customs import customs_of
from retrozoo.games.records.movetext import escape
from retrozoo.games.records.pgn_tags import export_tags
from retrozoo.games.records.record import Record, Variation, main_line
from retrozoo.notation.san import FAIRY_SAN

_FROM_THE_GAME = ("Result", "Variant", "Definition", "Rules", "SetUp", "FEN")
_COLUMNS = 79
_LAST_GLYPH = 255
_TIE = "\0"  # a blank at which no line may break


class Annotation(NamedTuple):
    """What an annotator says of a move. It comes before the record's own remarks."""

    comment: str = ""
    glyph: int | None = None
    better: Variation | None = None


def format_pgn(record: Record, annotations: Mapping[int, Annotation] | None = None) -> str:
    """A game with all that it has, and the empty line that ends it.

    `annotations` are by ply, from 1. The result is the record's own, even where the moves
    contradict it. Notes become comments.
    """
    start, result = record.start, record.stated_result or record.result
    line = _annotated(main_line(record), annotations or {})
    given = {name: value for name, value in record.tags.items() if name not in _FROM_THE_GAME}
    tags, remarks = export_tags(given, _tags_of_the_game(record, result))
    opening = line.comments.get(0, [])
    notes = [text for note in record.notes if (text := f"Note: {note}") not in opening]
    line = replace(line, comments={**line.comments, 0: remarks + opening + notes})
    number = counters_at_start(record.history).move_number(start.to_move)
    movetext = " ".join([*_movetext(line, start, number), result])
    # Other readers skip a line that begins with %, and take one that begins with [ for a tag.
    movetext = re.sub(r" +(?=[%\[])", _TIE, movetext)
    lines = textwrap.wrap(movetext, _COLUMNS, break_long_words=False, break_on_hyphens=False)
    pairs = [f'[{name} "{_escaped(value)}"]' for name, value in tags.items()]
    return "\n".join([*pairs, "", *lines]).replace(_TIE, " ") + "\n\n"


def _tags_of_the_game(record: Record, result: str) -> dict[str, str]:
    start = record.start
    tags = {"Result": result, "Variant": customs_of(start.game).pgn_name or start.game.title()}
    if definition := game_of(start).definition:
        tags["Definition"] = definition
    if start.rules != STANDARD or "Rules" in record.tags:
        tags["Rules"] = start.rules
    is_set = start != start.start(start.rules) or counters_at_start(record.history) != NEW_GAME
    if is_set or definition or record.tags.get("SetUp") == "1":
        tags |= {"SetUp": "1", "FEN": write_start(record.history)}
    return tags


def _annotated(line: Variation, annotations: Mapping[int, Annotation]) -> Variation:
    comments, glyphs, variations = dict(line.comments), dict(line.glyphs), dict(line.variations)
    for ply, (comment, glyph, better) in annotations.items():
        if comment:
            comments[ply] = [comment, *comments.get(ply, [])]
        if glyph is not None and glyph not in glyphs.get(ply, []):
            glyphs[ply] = [glyph, *glyphs.get(ply, [])]
        shown = [line.moves[ply - 1], *(m for v in variations.get(ply, []) for m in v.moves[:1])]
        if better and better.moves[0] not in shown:
            variations[ply] = [better, *variations.get(ply, [])]
    return replace(line, comments=comments, glyphs=glyphs, variations=variations)


def _movetext(line: Variation, position: Position, number: int) -> Iterator[str]:
    yield from map(_comment, line.comments.get(0, []))
    interrupted = True
    for ply, move in enumerate(line.moves, 1):
        code, second = find_move(position, move)[1], position.to_move is Side.SECOND
        prefix = f"{number}{'...' if second else '.'}{_TIE}" if interrupted or not second else ""
        yield prefix + _san(position, code)
        glyphs = dict.fromkeys(line.glyphs.get(ply, []))
        yield from (f"${glyph}" for glyph in glyphs if glyph <= _LAST_GLYPH)
        said = [_time_spent(line.seconds[ply])] if ply in line.seconds else []
        said += map(_comment, line.comments.get(ply, []))
        said += (_comment(f"${glyph}") for glyph in glyphs if glyph > _LAST_GLYPH)
        others = (_movetext(other, position, number) for other in line.variations.get(ply, []))
        said += dict.fromkeys(f"({' '.join(words)})" for words in others)
        yield from said
        position, interrupted = after_move(position, code), bool(glyphs or said)
        number += second


def _san(position: Position, code: int) -> str:
    game, after = game_of(position), after_move(position, code)
    san = FAIRY_SAN.write_move(game, code, move_codes(position))
    if customs_of(game.name).marks_checks and game.scalar.in_check(state_of(after)):
        return san + ("#" if after.result() else "+")
    return san


def _time_spent(seconds: float) -> str:
    minutes, rest = divmod(round(seconds * 1000), 60_000)
    fraction = f".{rest % 1000:03}".rstrip("0").rstrip(".")
    return f"{{[%emt{_TIE}{minutes // 60}:{minutes % 60:02}:{rest // 1000:02}{fraction}]}}"


def _comment(text: str) -> str:
    return "{" + escape(_printable(text)) + "}"


def _escaped(text: str) -> str:
    return _printable(text).replace("\\", "\\\\").replace('"', '\\"')


def _printable(text: str) -> str:
    """Control characters and line breaks become blanks."""
    return "".join(" " if category(each) in ("Cc", "Cs", "Zl", "Zp") else each for each in text)
