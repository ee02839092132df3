"""A record in a request: how much of it is read, and how long it may be searched."""

from dataclasses import replace

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.text_files import Decoder
from retrozoo.engine.review import USUAL_SECONDS, is_searched
from retrozoo.games.parse import Reading
from retrozoo.games.records.boundaries import FoundGame
from retrozoo.games.records.reader import read_records
from retrozoo.games.records.record import Record
from retrozoo.web.limits import REVIEW_PLIES, REVIEW_SECONDS
from retrozoo.web.workers import Workers

workers = Workers(2)  # few, since a review by the tables is plain Python and slows the lookups

TEXT_BODY = {"required": True, "content": {"text/plain": {"schema": {"type": "string"}}}}


def read_games(data: bytes, reading: Reading, encoding: str | None) -> list[FoundGame]:
    """A record's games, unless they are too many for one request.

    A doubt about the encoding goes into each game's notes or error, since the log is not seen.
    """
    games, plies, doubts = list[FoundGame](), 0, list[str]()
    text = Decoder("the record", encoding, doubts.append).decode(data)
    for line, record in read_records(text, reading):
        if isinstance(record, Record):
            record = replace(record, notes=[*doubts, *record.notes])
        elif doubts:
            record = InvalidInputError("; ".join([str(record), *doubts]))
        games.append((line, record))
        plies += max(len(record.moves), 1) if isinstance(record, Record) else 1
        if plies > REVIEW_PLIES:
            raise InvalidInputError(
                f"the record has over {REVIEW_PLIES:,} moves; use retrozoo review for so long a one"
            )
    return games


def seconds_a_move(records: list[Record | InvalidInputError], asked: float | None) -> float:
    """The search's time, such that it fits in one request even if no table covers any move."""
    plies = sum(
        len(each.moves) for each in records if isinstance(each, Record) and is_searched(each)
    )
    most = REVIEW_SECONDS / max(plies, 1)
    if asked is not None and asked > most:
        raise InvalidInputError(
            f"{plies:,} moves at {asked:g} seconds each would take over {REVIEW_SECONDS} seconds; "
            "ask for less time, or use retrozoo review"
        )
    return min(USUAL_SECONDS, most) if asked is None else asked


def readable(record: Record | InvalidInputError) -> Record:
    """A game that could be read. For one that could not, this raises its error."""
    if isinstance(record, InvalidInputError):
        raise record
    return record
