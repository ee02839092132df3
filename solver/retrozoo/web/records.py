"""A record in a request: how much of it is read, and how long it may be searched.

A game as the page holds it: a `Record` in JSON, and the way back.

The route that reviews game records.

Routes for a whole game, with its tags, comments, side lines and result.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from threading import Event
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import BaseModel, Field

from retrozoo.analysis.review import (
    DEFAULT_SECONDS,
    Review,
    annotated_pgn,
    is_searched,
    review_record,
)
from retrozoo.core.errors import InvalidInputError, MissingTableError, RetrozooError, quote
from retrozoo.core.game import STANDARD
from retrozoo.core.history import History, advance, counters_at_start, write_start
from retrozoo.core.position import Move, Position, after_move, game_of
from retrozoo.core.text import Decoder, format_count
from retrozoo.formats.pgn_writer import format_pgn, with_cause_of_ending
from retrozoo.formats.position import ParseOptions, read_history
from retrozoo.formats.reader import read_records
from retrozoo.formats.record import NO_RESULT, RESULTS, Record, Variation, main_line
from retrozoo.formats.replay import require_reviewable
from retrozoo.formats.unparsed import FoundGame
from retrozoo.games.registry import variant_type
from retrozoo.notation.moves import MoveList, split_moves
from retrozoo.web import schemas
from retrozoo.web.middleware import REVIEW_PLIES, REVIEW_SECONDS, THINKING_SECONDS, Workers
from retrozoo.web.schemas import (
    DrawAnswer,
    NotationQuery,
    RulesQuery,
    Strict,
    Tables,
    VariantText,
    definition_of,
    require_length,
)

workers = Workers(2)  # few, since a review by the tables is plain Python and slows the lookups

TEXT_BODY = {"required": True, "content": {"text/plain": {"schema": {"type": "string"}}}}


def read_games(data: bytes, reading: ParseOptions, encoding: str | None) -> list[FoundGame]:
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
    return min(DEFAULT_SECONDS, most) if asked is None else asked


def readable(record: Record | InvalidInputError) -> Record:
    """A game that could be read. For one that could not, this raises its error."""
    if isinstance(record, InvalidInputError):
        raise record
    return record


class Entry(Strict):
    """A move, and what is said of it."""

    move: str
    san: str = Field(default="", description="Ignored in a request")
    comments: list[str] = Field(default=[], description="After the move")
    glyphs: list[Annotated[int, Field(ge=0)]] = Field(
        default=[], description="PGN's numbers: 2 is ?"
    )
    seconds: float | None = Field(default=None, ge=0, lt=1e12)
    variations: list["Line"] = Field(default=[], description="Each begins instead of this move")


class Line(Strict):
    comments: list[str] = Field(default=[], description="Before the first move")
    moves: list[Entry]


class Sheet(Line):
    """A whole game. Fields that have their defaults are left out."""

    position: str = Field(description="The start, with its counters", examples=["dobutsu"])
    variant: VariantText | None = Field(
        default=None, description="Its definition, unless it is built in"
    )
    rules: str = STANDARD
    tags: dict[Annotated[str, Field(pattern=r'^[^\s"\[\]]+$')], str] = Field(default={})
    result: Literal["1-0", "0-1", "1/2-1/2"] | None = Field(
        default=None, description="The stated one"
    )
    draw: DrawAnswer | None = Field(
        default=None, description="To the rules' offer after the last move"
    )
    notes: list[str] = Field(default=[], description="On how the record was read")


def sheet_of(record: Record) -> Sheet:
    """A record as a sheet.

    A sheet says only as much of the result as its moves do not. `result` is the stated one, or that
    of a foul, which ends a game with no move to show for it. `draw` says that the rules' offer
    after the last move was taken.
    """
    history = record.history
    require_length(len(record.moves))
    line, ending = _line_of(main_line(record), record.start), history.ending()
    by_foul = None if ending or record.result == NO_RESULT else record.result
    is_agreed = (
        ending and not history.position.result() and game_of(record.start).repetition.by_offer
    )
    return Sheet.model_validate(
        {
            **dict(line),
            "position": write_start(history),
            "variant": definition_of(record.start),
            "rules": record.start.rules,
            "tags": with_cause_of_ending(record.tags),
            "result": record.stated_result or by_foul,
            "draw": "accepted" if is_agreed else None,
            "notes": record.notes,
        }
    )


def _line_of(variation: Variation, position: Position) -> Line:
    entries = []
    for ply, move in enumerate(variation.moves, 1):
        entry = Entry(
            move=move,
            san=position.san(move),
            comments=variation.comments.get(ply, []),
            glyphs=variation.glyphs.get(ply, []),
            seconds=variation.seconds.get(ply),
            variations=[_line_of(each, position) for each in variation.variations.get(ply, [])],
        )
        entries.append(entry)
        position = position.play(move)
    return Line(comments=variation.comments.get(0, []), moves=entries)


def salvage(sheet: Sheet, more_moves: str = "") -> tuple[Record, list[str]]:
    """A sheet's game as far as its moves are legal, and a sentence for each part that is left out.

    Any moves that come with the position's text are played first, and `more_moves` last. The result
    and the answer to a draw offer belong to the last move, so a game that is cut short loses both.
    """
    reading = ParseOptions(sheet.rules, whole=True, variant=variant_type(sheet.variant))
    given, losses = read_history(sheet.position, reading), list[str]()
    entries = [
        *(Entry(move=move) for move in given.moves),
        *sheet.moves,
        *(Entry(move=move) for move in split_moves(more_moves)),
    ]
    require_length(len(entries))
    history = History(given.start, *counters_at_start(given))
    line = _legal_part(Line(comments=sheet.comments, moves=entries), given.start, losses, history)
    is_whole = len(line.moves) == len(entries)
    if sheet.draw and is_whole and not history.draw_offer():
        losses.append(f"No draw is on offer at the end, so none is {sheet.draw}.")
    elif sheet.draw == "accepted" and is_whole:
        history.accept_draw()
    stated, ending = sheet.result if is_whole else None, history.ending()
    result = RESULTS[ending.winner] if ending else stated or NO_RESULT
    said = (line.comments, line.glyphs, line.variations, line.seconds)
    return Record(history, result, sheet.tags, *said, stated, sheet.notes), losses


def record_of(sheet: Sheet) -> Record:
    """A sheet's game, of which nothing may be left out."""
    record, losses = salvage(sheet)
    if losses:
        raise InvalidInputError(losses[0])
    return record


def _legal_part(
    line: Line, position: Position, losses: list[str], history: History | None = None
) -> Variation:
    """A line up to its first bad move. The main line is also played into the `history`."""
    reader, moves = MoveList(), list[Move]()
    comments, glyphs, variations, seconds = {0: line.comments}, {}, {}, {}
    for ply, entry in enumerate(line.moves, 1):
        try:
            move, code = reader.read(position, entry.move)
        except InvalidInputError as error:
            place = "Move" if history else f"In the side line {quote(line.moves[0].move)}, move"
            lost = format_count(len(line.moves) - len(moves), "move")
            losses.append(f"{place} {ply}: {error}. That leaves out {lost}.")
            break
        moves.append(move)
        others = (_legal_part(each, position, losses) for each in entry.variations)
        comments[ply], glyphs[ply] = entry.comments, entry.glyphs
        variations[ply] = [each for each in others if each.moves]
        if entry.seconds is not None:
            seconds[ply] = entry.seconds
        position = after_move(position, code)
        if history:
            advance(history, move, code)
    return Variation(
        moves,
        {ply: texts for ply, texts in comments.items() if texts},
        {ply: numbers for ply, numbers in glyphs.items() if numbers},
        {ply: lines for ply, lines in variations.items() if lines},
        seconds,
    )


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
        f"{DEFAULT_SECONDS}, or less if the moves would take over {REVIEW_SECONDS} in all",
    )


@router.post(
    "/review",
    response_model=list[schemas.Review | schemas.FailedGame],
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
                require_reviewable(record, seconds)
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
) -> list[Sheet | schemas.FailedGame]:
    """The games of a record, each under its own rules. The parameters are for those that fail."""
    data = await request.body()

    def read(_: Event) -> list[Sheet | schemas.FailedGame]:
        games = read_games(data, ParseOptions(), query.encoding)
        errors = [game for _, game in games if isinstance(game, InvalidInputError)]
        if errors and query.model_dump(exclude_defaults=True, exclude={"encoding"}):
            fallback = ParseOptions.of(query.rules, query.without, None, query.variant)
            games = _with_fallbacks(games, read_games(data, fallback, query.encoding))
        if not any(isinstance(game, Record) for _, game in games):
            raise errors[0]
        return [_sheet_or_failure(*game) for game in games]

    return await workers.run(request, read)


@router.post("/sheet", response_model_exclude_defaults=True)
def sheet(game: Sheet, query: Annotated[CheckQuery, Query()]) -> CheckedSheet:
    """A game as far as its moves are legal, with each in coordinates and in SAN."""
    record, losses = salvage(game, query.moves)
    shown = read_history(
        game.position, ParseOptions(game.rules, variant=variant_type(game.variant))
    )
    checked = sheet_of(record)
    if game.draw == "declined" and record.history.draw_offer():
        checked.draw = game.draw
    return CheckedSheet(game=checked, ply=len(shown.moves), losses=losses)


@router.post("/sheet/review", response_model=schemas.Review)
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


def _sheet_or_failure(line: int, game: Record | InvalidInputError) -> Sheet | schemas.FailedGame:
    try:
        return sheet_of(readable(game))
    except InvalidInputError as error:
        return schemas.FailedGame(line_number=line, error=str(error))
