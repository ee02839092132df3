"""The route that reviews game records."""

from collections.abc import Callable
from threading import Event
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import Field

from retrozoo.core.errors import RetrozooError
from retrozoo.engine.review import USUAL_SECONDS, Review, review_record
from retrozoo.engine.review_pgn import annotated_pgn
from retrozoo.games.records.boundaries import FoundGame
from retrozoo.games.records.foreign import insist_on_reviewable
from retrozoo.games.records.record import Record
from retrozoo.web import answers
from retrozoo.web.limits import REVIEW_SECONDS, THINKING_SECONDS
from retrozoo.web.queries import NotationQuery, Tables
from retrozoo.web.records import TEXT_BODY, read_games, readable, seconds_a_move, workers

router = APIRouter()


class ReviewQuery(NotationQuery):
    start: str | None = Field(None, description="Where games begin, if the record does not say")
    encoding: str | None = Field(None, description="Of the record. Default: detected")
    format: Literal["json", "pgn"] = Field("json", description="pgn gives annotated PGN")
    time: float | None = Field(
        None,
        ge=0,
        le=THINKING_SECONDS,
        description=f"Seconds for each move that no table covers; 0 for no search. Default: "
        f"{USUAL_SECONDS}, or less if the moves would take over {REVIEW_SECONDS} in all",
    )


@router.post(
    "/review",
    response_model=list[answers.Review | answers.FailedGame],
    openapi_extra={"requestBody": TEXT_BODY},
)
async def review(
    query: Annotated[ReviewQuery, Query()], tables: Tables, request: Request
) -> Response:
    """Each move of each game beside the best one. The body is the record, as it was saved."""
    data = await request.body()

    def answer(stop: Event) -> Response:
        games = read_games(data, query.reading()._replace(start=query.start), query.encoding)
        seconds = seconds_a_move([record for _, record in games], query.time)

        def judge(record: Record) -> Review:
            if query.format == "json":
                insist_on_reviewable(record, seconds)
            return review_record(tables, record, time=seconds, stop=stop)

        if query.format == "pgn":
            records = [readable(record) for _, record in games]
            return PlainTextResponse("".join(annotated_pgn(each, judge(each)) for each in records))
        return JSONResponse(_reviews(games, judge))

    return await workers.run(request, answer)


def _reviews(games: list[FoundGame], judge: Callable[[Record], Review]) -> list[dict[str, Any]]:
    """A game that fails does not lose the others. If all do, the request fails with the first."""
    reviews, errors = [], []
    for line, record in games:
        try:
            reviews.append(judge(readable(record)))
        except RetrozooError as error:
            errors.append(error)
            reviews.append({"line_number": line, "error": str(error)})
    if len(errors) == len(games):
        raise errors[0]
    return reviews
