"""From the text of a record, in any format, to its games."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.rule_sets import STANDARD
from retrozoo.core.text_files import decode
from retrozoo.games.records import kif, pgn
from retrozoo.games.records.draft import LONGEST_RECORD, Draft
from retrozoo.games.records.move_lists import read_move_lists
from retrozoo.games.records.replay import Defaults, Record, replay


def parse_records(
    text: str | bytes,
    *,
    rules: str = STANDARD,
    without: Iterable[str] = (),
    notation: str | None = None,
    start: str | None = None,
) -> list[Record]:
    """The games of a record in any format. Bytes may be in any usual encoding.

    `start` is a position or a game's name, for the games that give neither.
    """
    text = text if isinstance(text, str) else decode(text, "the record")
    handicap = (without,) if isinstance(without, str) else tuple(without)
    records = []
    for _, record in read_records(text, Defaults(rules, handicap, notation, start)):
        if isinstance(record, InvalidInputError):
            raise record
        records.append(record)
    return records


def read_records(text: str, defaults: Defaults) -> Iterator[tuple[int, Record | InvalidInputError]]:
    """Each game, or what is wrong with it, after the number of the line where it begins."""
    if len(text) > LONGEST_RECORD:
        raise InvalidInputError(f"the record is over {LONGEST_RECORD:,} characters, the limit")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").rstrip("\x1a\0")
    found = False
    for draft in _drafts(text):
        found = True
        try:
            yield draft.line, replay(draft, defaults)
        except InvalidInputError as error:
            yield from (several := _as_several(draft, defaults))
            if not several:
                yield draft.line, error
    if not found:
        raise InvalidInputError(
            "the record holds no game; give PGN, KIF, a position command, or a list of moves"
        )


def _drafts(text: str) -> Iterator[Draft]:
    tag, kif_sign = pgn.TAG_LINE.search(text), kif.SIGN.search(text)
    if kif_sign and not (tag and tag.start() < kif_sign.start()):
        return kif.read_kif(text)
    return pgn.read_pgn(text) if tag else read_move_lists(text)


def _as_several(draft: Draft, defaults: Defaults) -> list[tuple[int, Record]]:
    """Bare moves that are not one game may be a game a paragraph, or else a game a line."""
    if draft.tags or draft.position or draft.numbered or draft.problem:
        return []
    lines = [list(moves) for _, moves in groupby(draft.moves, lambda move: move.line)]
    paragraphs = [list(moves) for moves in lines[:1]]
    for above, moves in pairwise(lines):
        if moves[0].line > above[0].line + 1:
            paragraphs.append([])
        paragraphs[-1] += moves
    for games in (paragraphs, lines):
        if len(games) > 1 and all(len(moves) > 1 for moves in games):
            parts = [replace(draft, moves=moves, comments={}, result="*") for moves in games]
            try:
                return [(part.moves[0].line, replay(part, defaults)) for part in parts]
            except InvalidInputError:
                continue
    return []
