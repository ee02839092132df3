"""The route that reviews game records."""

from threading import Event
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import Field

from retrozoo.core.errors import InvalidInputError, RetrozooError
from retrozoo.core.text_files import decode
from retrozoo.engine.review import review_record
from retrozoo.engine.review_pgn import annotated_pgn
from retrozoo.games.records.boundaries import Game
from retrozoo.games.records.foreign import beyond_tables
from retrozoo.games.records.reader import read_records
from retrozoo.games.records.record import Record
from retrozoo.games.records.starts import Defaults
from retrozoo.games.registry import SOLVED_GAMES, variant_type
from retrozoo.tablebase.tablebase import Tablebase
from retrozoo.web import answers
from retrozoo.web.limits import REVIEW_PLIES
from retrozoo.web.queries import NotationQuery, Tables
from retrozoo.web.workers import Workers

router = APIRouter()
_workers = Workers(1)  # a review is plain Python, so each one that runs slows the lookups

_BODY = {"required": True, "content": {"text/plain": {"schema": {"type": "string"}}}}


class ReviewQuery(NotationQuery):
    start: str | None = Field(None, description="Where games begin, if the record does not say")
    format: Literal["json", "pgn"] = Field("json", description="pgn gives annotated PGN")


@router.post(
    "/review",
    response_model=list[answers.Review | answers.FailedGame],
    openapi_extra={"requestBody": _BODY},
)
async def review(
    query: Annotated[ReviewQuery, Query()], tables: Tables, request: Request
) -> Response:
    """Each move of each game beside the best one. The body is the record, as it was saved."""
    data = await request.body()

    def answer(_: Event) -> Response:
        games = _read(data, query)
        if query.format == "pgn":
            records = [_legal(record) for _, record in games]
            texts = [annotated_pgn(record, review_record(tables, record)) for record in records]
            return PlainTextResponse("\n".join(texts))
        return JSONResponse(_reviews(tables, games))

    return await _workers.run(request, answer)


def _read(data: bytes, query: ReviewQuery) -> list[Game]:
    text = decode(data, "the record")
    games, plies = [], 0
    variant = variant_type(query.variant)
    defaults = Defaults(query.rules, query.without, query.notation, query.start, variant)
    for line, record in read_records(text, defaults):
        games.append((line, record))
        plies += max(len(record.history.moves), 1) if isinstance(record, Record) else 1
        if plies > REVIEW_PLIES:
            raise InvalidInputError(
                f"the record has over {REVIEW_PLIES:,} moves; use retrozoo review for so long a one"
            )
    return games


def _legal(record: Record | InvalidInputError) -> Record:
    if isinstance(record, InvalidInputError):
        raise record
    return record


def _reviews(tables: Tablebase, games: list[Game]) -> list[dict[str, Any]]:
    """A game that fails does not lose the others. If all do, the request fails with the first."""
    reviews, errors = [], []
    for line, record in games:
        try:
            if (game := _legal(record)).start.game not in SOLVED_GAMES:
                raise beyond_tables(game)
            reviews.append(review_record(tables, game))
        except RetrozooError as error:
            errors.append(error)
            reviews.append({"line_number": line, "error": str(error)})
    if len(errors) == len(games):
        raise errors[0]
    return reviews
