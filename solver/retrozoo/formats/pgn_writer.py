"""Writing PGN, in the standard's export format and with Fairy-Stockfish's moves.

A record's tags as PGN's export format wants them (sections 7, 8.1 and 9 of the standard).
"""

import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from unicodedata import category

from retrozoo.core.game import STANDARD
from retrozoo.core.history import counters_at_start, write_start
from retrozoo.core.position import (
    NEW_GAME,
    Position,
    after_move,
    find_move,
    game_of,
    raw_moves,
    state_of,
)
from retrozoo.core.text import normalized
from retrozoo.core.types import Side
from retrozoo.formats.pgn import escape
from retrozoo.formats.record import Record, Variation, dialect_of, main_line
from retrozoo.notation.western import FAIRY_SAN

_ROSTER = {
    "Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?", "White": "?", "Black": "?",
    "Result": "*",
}  # fmt: skip
_LONGEST_VALUE = 255
_DATE_TAGS = ("Date", "EventDate", "UTCDate", "EndDate")
_TIME_TAGS = ("Time", "UTCTime", "EndTime")
_YEAR_FIRST = re.compile(
    r"([0-9?]{4})(?:[-/.年] ?([0-9?]{1,2})(?:[-/.月] ?([0-9?]{1,2}))?)?[年月日]?(?![0-9])"
)
_OTHER_DATES = ("%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_TERMINATIONS = (
    "abandoned", "adjudication", "death", "emergency", "normal", "rules infraction",
    "time forfeit", "unterminated",
)  # fmt: skip
_NORMAL_ENDINGS = ("agreement", "checkmate", "impasse", "repetition", "resignation")
_DETAILS = "TerminationDetails"


def export_tags(
    given: Mapping[str, str], exact: Mapping[str, str]
) -> tuple[dict[str, str], list[str]]:
    """The roster and then the other tags in ASCII order, and comments for what no tag can hold.

    The `exact` tags describe the game itself. They are written as they are, in place of any given.
    """
    tags, comments = dict(_ROSTER), []
    for name, value in given.items():
        symbol, is_whole = re.sub("[^A-Za-z0-9_]", "_", name), True
        is_taken = symbol != name and (symbol in given or symbol in tags)
        if is_taken or not (name.isascii() and name[:1].isalnum()) or len(value) > _LONGEST_VALUE:
            is_whole = False
        elif name in _DATE_TAGS:
            tags[name], is_whole = _date(value)
        elif name in _TIME_TAGS and re.fullmatch("[0-9]{1,2}(:[0-9]{2}){1,2}", value):
            tags[name] = f"{value.zfill(2 + 3 * value.count(':'))}:00"[:8]
        elif name == "Termination":
            said = _termination(value)
            tags, is_whole = said | tags, not (_DETAILS in said and _DETAILS in given)
        elif value.strip() or name not in _ROSTER:
            tags[symbol] = value
        if not is_whole:
            comments.append(f"{name}: {value}")
    tags |= exact
    return {name: tags[name] for name in [*_ROSTER, *sorted(tags.keys() - _ROSTER)]}, comments


def with_cause_of_ending(tags: Mapping[str, str]) -> dict[str, str]:
    """Tags whose Termination says again what `export_tags` has moved out of it."""
    if tags.get("Termination") != "normal" or tags.get(_DETAILS) not in _NORMAL_ENDINGS:
        return dict(tags)
    return {**{k: v for k, v in tags.items() if k != _DETAILS}, "Termination": tags[_DETAILS]}


def _termination(value: str) -> dict[str, str]:
    """The standard has eight values. Any other goes into the tag that match runners use for it."""
    word = value.strip().lower()
    if word in _TERMINATIONS:
        return {"Termination": word}
    if word in _NORMAL_ENDINGS:
        return {"Termination": "normal", _DETAILS: value}
    return {_DETAILS: value} if word.strip("?") else {}


def _date(value: str) -> tuple[str, bool]:
    """YYYY.MM.DD with ? for what is not certain, and whether that says all that the value does."""
    text = normalized(value).strip()
    if not re.search(r"\w", text):
        return _ROSTER["Date"], True
    if found := _YEAR_FIRST.match(text):
        month, day = (part.zfill(2) if part and part != "?" else "??" for part in found.group(2, 3))
        if re.fullmatch(r"(0[1-9]|1[0-2]|\?\?)(0[1-9]|[12][0-9]|3[01]|\?\?)", month + day):
            return f"{found[1]}.{month}.{day}", found.end() == len(text)
    readings = set()
    for pattern in _OTHER_DATES:
        with suppress(ValueError):
            readings.add(datetime.strptime(re.sub("[-/., ]+", " ", text), pattern))
    if len(readings) == 1:  # 01/02/2024 has two
        return f"{readings.pop():%Y.%m.%d}", True
    year = re.search("(?<![0-9])[12][0-9]{3}(?![0-9])", text)
    return f"{year[0] if year else '????'}.??.??", False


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
    tags = {"Result": result, "Variant": dialect_of(start.game).pgn_name or start.game.title()}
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
    san = FAIRY_SAN.write_move(game, code, raw_moves(position))
    if dialect_of(game.name).marks_checks and game.scalar.in_check(state_of(after)):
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
