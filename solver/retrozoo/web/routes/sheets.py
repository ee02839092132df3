"""Routes for a whole game, with its tags, comments, side lines and result."""

from collections import OrderedDict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from threading import Event
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import BaseModel, Field

from retrozoo.core.errors import InvalidInputError, MissingTableError
from retrozoo.core.history import counters_at_start
from retrozoo.core.position import game_of
from retrozoo.engine.review import Review, review_record
from retrozoo.engine.review_pgn import annotated_pgn
from retrozoo.games.parse import Reading, read_history
from retrozoo.games.records.boundaries import FoundGame
from retrozoo.games.records.pgn_writer import format_pgn
from retrozoo.games.records.record import Record
from retrozoo.games.registry import variant_type
from retrozoo.web import answers
from retrozoo.web.queries import RulesQuery, Strict, Tables
from retrozoo.web.records import TEXT_BODY, read_games, readable, seconds_a_move, workers
from retrozoo.web.sheets import Sheet, record_of, salvage, sheet_of

router = APIRouter()

_REMEMBERED = 32
# A search never says quite the same twice, and a game should be saved with the marks it showed.
_latest_reviews: OrderedDict[Hashable, Review] = OrderedDict()


class SheetsQuery(RulesQuery):
    encoding: str | None = Field(None, description="Of the record. Default: detected")


class CheckQuery(Strict):
    moves: str = Field("", description="More moves for the main line, in any notation")


class JudgeQuery(Strict):
    search: bool = Field(True, description="Estimate the moves that no table covers")


class CheckedSheet(BaseModel):
    game: Sheet
    ply: int = Field(description="How many of the moves the position's own text shows")
    losses: list[str] = Field(description="A sentence for each part that had to be left out")


@router.post(
    "/sheets", response_model_exclude_defaults=True, openapi_extra={"requestBody": TEXT_BODY}
)
async def sheets(
    query: Annotated[SheetsQuery, Query()], request: Request
) -> list[Sheet | answers.FailedGame]:
    """The games of a record, each under its own rules. The parameters are for those that fail."""
    data = await request.body()

    def read(_: Event) -> list[Sheet | answers.FailedGame]:
        games = read_games(data, Reading(), query.encoding)
        errors = [game for _, game in games if isinstance(game, InvalidInputError)]
        if errors and query.model_dump(exclude_defaults=True, exclude={"encoding"}):
            fallback = Reading.of(query.rules, query.without, None, query.variant)
            games = _with_fallbacks(games, read_games(data, fallback, query.encoding))
        if not any(isinstance(game, Record) for _, game in games):
            raise errors[0]
        return [_sheet_or_failure(*game) for game in games]

    return await workers.run(request, read)


@router.post("/sheet", response_model_exclude_defaults=True)
def sheet(game: Sheet, query: Annotated[CheckQuery, Query()]) -> CheckedSheet:
    """A game as far as its moves are legal, with each in coordinates and in SAN."""
    record, losses = salvage(game, query.moves)
    shown = read_history(game.position, Reading(game.rules, variant=variant_type(game.variant)))
    checked = sheet_of(record)
    if game.draw == "declined" and record.history.draw_offer():
        checked.draw = game.draw
    return CheckedSheet(game=checked, ply=len(shown.moves), losses=losses)


@router.post("/sheet/review", response_model=answers.Review)
async def sheet_review(
    game: Sheet, query: Annotated[JudgeQuery, Query()], tables: Tables, request: Request
) -> Response:
    """The review of a game's main line."""

    def judge(stop: Event) -> Review:
        record = record_of(game)
        time = seconds_a_move([record], None) if query.search else 0
        review = review_record(tables, record, time=time, stop=stop)
        _latest_reviews.pop(key := _review_key(record), None)
        if query.search and not stop.is_set():
            _latest_reviews[key] = review
        if len(_latest_reviews) > _REMEMBERED:
            _latest_reviews.popitem(last=False)
        return review

    return JSONResponse(await workers.run(request, judge))


@router.post("/sheet/pgn", response_class=PlainTextResponse)
async def sheet_pgn(game: Sheet, tables: Tables, request: Request) -> Response:
    """A game as annotated PGN. If its table is missing, it goes without our annotations."""

    def write(stop: Event) -> str:
        record = record_of(game)
        review, time = _latest_reviews.get(_review_key(record)), seconds_a_move([record], None)
        with suppress(MissingTableError):
            review = review or review_record(tables, record, time=time, stop=stop)
        return annotated_pgn(record, review) if review else format_pgn(record)

    return PlainTextResponse(await workers.run(request, write))


def _review_key(record: Record) -> Hashable:
    """All that a review's marks and notes depend on."""
    return record.start, counters_at_start(record.history), (*record.moves,), (*record.notes,)


def _with_fallbacks(games: list[FoundGame], reread: list[FoundGame]) -> list[FoundGame]:
    """Replace each game that failed by the same game as it was `reread` under other rules.

    The two readings are matched by the line where a game begins. A game that names its own rules
    keeps its error.
    """
    fallbacks = {
        line: _with_note_on_rules(game)
        for line, game in reread
        if isinstance(game, Record) and "Rules" not in game.tags
    }
    return [
        (line, game if isinstance(game, Record) else fallbacks.get(line, game))
        for line, game in games
    ]


def _with_note_on_rules(record: Record) -> Record:
    title, rules = game_of(record.start).title, record.start.rules
    note = f"The record does not fit the usual game, so it is read as {title}, {rules} rules."
    return replace(record, notes=(note, *record.notes))


def _sheet_or_failure(line: int, game: Record | InvalidInputError) -> Sheet | answers.FailedGame:
    try:
        return sheet_of(readable(game))
    except InvalidInputError as error:
        return answers.FailedGame(line_number=line, error=str(error))
