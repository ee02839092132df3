"""From the text of a record, in any format, to its games."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from retrozoo.core.errors import InvalidInputError, insist_on_text
from retrozoo.core.rule_sets import STANDARD
from retrozoo.core.text_files import decode
from retrozoo.games.parse import Reading
from retrozoo.games.records import kif, pgn
from retrozoo.games.records.boundaries import FoundGame, games_of
from retrozoo.games.records.draft import LONGEST_RECORD, Draft
from retrozoo.games.records.foreign import check_kind_of_text
from retrozoo.games.records.move_lists import read_move_lists
from retrozoo.games.records.record import Record
from retrozoo.games.records.replay import replay

_NO_TEXT = re.compile(r"[\ufeff\u200b]|^```\w*$", re.MULTILINE)  # Markdown's fences too


def parse_records(
    text: str | bytes,
    *,
    rules: str = STANDARD,
    without: Iterable[str] = (),
    notation: str | None = None,
    start: str | None = None,
    variant: object = None,
    encoding: str | None = None,
) -> list[Record]:
    """The games of a record in any format. Bytes are in `encoding`, or else in any usual one.

    `start` is a position or a game's name, for the games that give neither. The first game that
    cannot be read raises its error.
    """
    if isinstance(text, bytes | bytearray):
        text = decode(bytes(text), "the record", encoding)
    insist_on_text("the record", text)
    if start is not None:
        insist_on_text("start", start)
    reading, records = Reading.of(rules, without, notation, variant)._replace(start=start), []
    for _, record in read_records(text, reading):
        if isinstance(record, InvalidInputError):
            raise record
        records.append(record)
    return records


def read_records(text: str, reading: Reading) -> Iterator[FoundGame]:
    """Each game, or what is wrong with it, after the number of the line where it begins."""
    if len(text) > LONGEST_RECORD:
        raise InvalidInputError(f"the record is over {LONGEST_RECORD:,} characters, the limit")
    text = _NO_TEXT.sub("", text.replace("\r\n", "\n").replace("\r", "\n")).rstrip("\x1a\0")
    check_kind_of_text(text)
    games = games_of(_drafts(text), partial(replay, reading=reading))
    if not (first := next(games, None)):
        raise InvalidInputError(
            "the record holds no game; give PGN, KIF, CSA, a position command, or a list of moves"
        )
    yield first
    yield from games


def _drafts(text: str) -> Iterator[Draft]:
    tag, kif_sign = pgn.SIGN.search(text), kif.SIGN.search(text)
    if kif_sign and not (tag and tag.start() < kif_sign.start()):
        return kif.read_kif(text)
    return pgn.read_pgn(text) if tag else read_move_lists(text)
