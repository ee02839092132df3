"""Routes that read, check, review and save whole games.

The server keeps no games. The page holds each as a `JsonRecord`, which the routes' paths call a
sheet, and sends it back with every request.
"""

from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from threading import Event
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import BaseModel, Field

from retrozoo.analysis.annotations import Estimate
from retrozoo.analysis.review import (
    DEFAULT_SECONDS,
    Review,
    annotated_pgn,
    is_searched,
    review_with_cache,
)
from retrozoo.core.errors import InvalidInputError, MissingTableError, RetrozooError, quote
from retrozoo.core.game import STANDARD
from retrozoo.core.history import History, counters_at_start, push_raw, write_start
from retrozoo.core.position import Position, after_move, game_of
from retrozoo.core.text import Decoder, format_count
from retrozoo.formats.pgn_writer import format_pgn
from retrozoo.formats.position import ParseOptions, read_history
from retrozoo.formats.raw import ParsedGame
from retrozoo.formats.reader import read_records
from retrozoo.formats.record import NO_RESULT, RESULTS, Record, Variation
from retrozoo.formats.replay import require_reviewable
from retrozoo.formats.tags import restore_termination
from retrozoo.games.registry import variant_type
from retrozoo.notation.moves import MoveReader, split_moves
from retrozoo.tablebase.tablebase import Tablebase
from retrozoo.web import schemas
from retrozoo.web.middleware import (
    MAX_RECORD_PLIES,
    MAX_REVIEW_SECONDS,
    MAX_SEARCH_SECONDS,
    Workers,
)
from retrozoo.web.schemas import (
    DrawAnswer,
    NotationQuery,
    RulesQuery,
    StrictModel,
    Tables,
    VariantText,
    definition_of,
    require_length,
)

router = APIRouter()
_workers = Workers(2)  # few, since a review by the tables holds the GIL and slows the probes

_TEXT_BODY = {"required": True, "content": {"text/plain": {"schema": {"type": "string"}}}}

# Timed searches are not repeatable, so the page's estimates are kept, by their moves' keys. A game
# then has the same marks when it is shown again, and is saved with the marks that it showed.
_estimates: OrderedDict[str, Estimate] = OrderedDict()


class JsonMove(StrictModel):
    """A move with its annotations."""

    move: str
    san: str = Field(default="", description="Ignored in a request")
    comments: list[str] = Field(default=[], description="After the move")
    glyphs: list[Annotated[int, Field(ge=0)]] = Field(default=[], description="PGN's NAGs: 2 is ?")
    seconds: float | None = Field(default=None, ge=0, lt=1e12)
    variations: list["JsonLine"] = Field(default=[], description="Alternatives to this move")


class JsonLine(StrictModel):
    comments: list[str] = Field(default=[], description="Before the first move")
    moves: list[JsonMove]


class JsonRecord(JsonLine):
    """A whole game. Responses omit the fields that have their default values."""

    position: str = Field(description="The start, with its counters", examples=["dobutsu"])
    variant: VariantText | None = Field(
        default=None, description="Its definition, unless it is built in"
    )
    rules: str = STANDARD
    tags: dict[Annotated[str, Field(pattern=r'^[^\s"\[\]]+$')], str] = Field(default={})
    result: Literal["1-0", "0-1", "1/2-1/2"] | None = Field(
        default=None, description="The stated result"
    )
    draw: DrawAnswer | None = Field(
        default=None, description="The answer to a draw offer after the last move"
    )
    notes: list[str] = Field(default=[], description="Warnings from reading the record")

    def options(self) -> ParseOptions:
        return ParseOptions(self.rules, variant=variant_type(self.variant))


def record_to_json(record: Record) -> JsonRecord:
    """Convert a record to JSON.

    The JSON holds only what the moves do not show of the result. `result` is the stated result, or
    that of a foul, which is not among the moves. `draw` says that a final offer was accepted.
    """
    history = record.history
    require_length(len(record.moves))
    line, ending = _line_to_json(record, record.start), history.ending()
    by_foul = None if ending or record.result == NO_RESULT else record.result
    is_agreed = (
        ending and not history.position.result() and game_of(record.start).repetition.by_offer
    )
    return JsonRecord.model_validate(
        {
            **dict(line),
            "position": write_start(history),
            "variant": definition_of(record.start),
            "rules": record.start.rules,
            "tags": restore_termination(record.tags),
            "result": record.stated_result or by_foul,
            "draw": "accepted" if is_agreed else None,
            "notes": record.notes,
        }
    )


def _line_to_json(line: Record | Variation, position: Position) -> JsonLine:
    entries = []
    for ply, move in enumerate(line.moves, 1):
        entry = JsonMove(
            move=move,
            san=position.san(move),
            comments=line.comments.get(ply, []),
            glyphs=line.glyphs.get(ply, []),
            seconds=line.seconds.get(ply),
            variations=[_line_to_json(each, position) for each in line.variations.get(ply, [])],
        )
        entries.append(entry)
        position = position.play(move)
    return JsonLine(comments=line.comments.get(0, []), moves=entries)


def _legal_record(game: JsonRecord, more_moves: str = "") -> tuple[Record, list[str]]:
    """Return the game up to its first illegal move, and a sentence for each part left out.

    Moves in the position's own text are played first, and `more_moves` last. The result and the
    answer to a draw offer belong to the last move, so a game that is cut short loses both.
    """
    given = read_history(game.position, game.options()._replace(all_moves=True))
    losses: list[str] = []
    entries = [
        *(JsonMove(move=move) for move in given.moves),
        *game.moves,
        *(JsonMove(move=move) for move in split_moves(more_moves)),
    ]
    require_length(len(entries))
    history = History(given.start, *counters_at_start(given))
    main = JsonLine(comments=game.comments, moves=entries)
    line = _legal_part(main, given.start, losses, history)
    is_complete = len(line.moves) == len(entries)
    if game.draw and is_complete and not history.draw_offer():
        losses.append(f"No draw is on offer at the end, so none is {game.draw}.")
    elif game.draw == "accepted" and is_complete:
        history.accept_draw()
    stated, ending = game.result if is_complete else None, history.ending()
    result = RESULTS[ending.winner] if ending else stated or NO_RESULT
    annotations = (line.comments, line.glyphs, line.variations, line.seconds)
    return Record(history, result, game.tags, *annotations, stated, game.notes), losses


def record_from_json(game: JsonRecord) -> Record:
    """Convert JSON to a record, raising an error if any of it is illegal."""
    record, losses = _legal_record(game)
    if losses:
        raise InvalidInputError(losses[0])
    return record


def _legal_part(
    line: JsonLine, position: Position, losses: list[str], history: History | None = None
) -> Variation:
    """Return a line up to its first bad move. The main line is also played into `history`."""
    reader, legal = MoveReader(), Variation()
    legal.add_comments(line.comments)
    for ply, entry in enumerate(line.moves, 1):
        try:
            move, raw_move = reader.read(position, entry.move)
        except InvalidInputError as error:
            where = "Move" if history else f"In the side line {quote(line.moves[0].move)}, move"
            lost = format_count(len(line.moves) - len(legal.moves), "move")
            losses.append(f"{where} {ply}: {error}. That leaves out {lost}.")
            break
        others = (_legal_part(each, position, losses) for each in entry.variations)
        variations = [each for each in others if each.moves]
        legal.append(move, entry.comments, entry.glyphs, variations, entry.seconds)
        position = after_move(position, raw_move)
        if history:
            push_raw(history, move, raw_move)
    return legal


def _read_games(data: bytes, options: ParseOptions, encoding: str | None) -> list[ParsedGame]:
    """Return the games of a record, unless they have too many moves for one request.

    Warnings about the encoding go into each game's notes or error, since the user sees no log.
    """
    games, plies, warnings = list[ParsedGame](), 0, list[str]()
    text = Decoder("the record", encoding, warnings.append).decode(data)
    for line, record in read_records(text, options):
        if isinstance(record, Record):
            record = replace(record, notes=[*warnings, *record.notes])
        elif warnings:
            record = InvalidInputError("; ".join([str(record), *warnings]))
        games.append((line, record))
        plies += max(len(record.moves), 1) if isinstance(record, Record) else 1
        if plies > MAX_RECORD_PLIES:
            raise InvalidInputError(
                f"the record has over {MAX_RECORD_PLIES:,} moves; "
                "split it into several files (or use retrozoo review)"
            )
    return games


def _seconds_per_move(records: list[Record | InvalidInputError], asked: float | None) -> float:
    """Return a search time per move that fits in one request even if no table covers any move."""
    plies = sum(
        len(each.moves) for each in records if isinstance(each, Record) and is_searched(each)
    )
    limit = MAX_REVIEW_SECONDS / max(plies, 1)
    if asked is not None and asked > limit:
        raise InvalidInputError(
            f"{plies:,} moves at {asked:g} seconds each would take over {MAX_REVIEW_SECONDS} "
            "seconds; ask for less time, or use retrozoo review"
        )
    return min(DEFAULT_SECONDS, limit) if asked is None else asked


def _record_or_raise(record: Record | InvalidInputError) -> Record:
    if isinstance(record, InvalidInputError):
        raise record
    return record


class ReviewQuery(NotationQuery):
    start: str | None = Field(None, description="Where games begin, if the record does not say")
    encoding: str | None = Field(None, description="Of the record. Default: detected")
    format: Literal["json", "pgn"] = Field("json", description="pgn gives annotated PGN")
    time: float | None = Field(
        None,
        ge=0,
        le=MAX_SEARCH_SECONDS,
        description=f"Seconds for each move that no table covers; 0 for no search. Default: "
        f"{DEFAULT_SECONDS}, or less if the moves would take over {MAX_REVIEW_SECONDS} in all",
    )


@router.post(
    "/review",
    response_model=list[schemas.Review | schemas.FailedGame],
    openapi_extra={"requestBody": _TEXT_BODY},
)
async def review(
    query: Annotated[ReviewQuery, Query()], tables: Tables, request: Request
) -> Response:
    """Compare each move of each game with the best one. The body is the record's file."""
    data = await request.body()

    def answer(stop: Event) -> Response:
        games = _read_games(data, query.options()._replace(start=query.start), query.encoding)
        seconds = _seconds_per_move([record for _, record in games], query.time)

        def judge(record: Record) -> Review:
            if query.format == "json":
                require_reviewable(record, seconds)
            return review_with_cache(tables, record, {}, seconds, stop)

        if query.format == "pgn":
            records = [_record_or_raise(record) for _, record in games]
            return PlainTextResponse("".join(annotated_pgn(each, judge(each)) for each in records))
        return JSONResponse(_reviews(games, judge))

    return await _workers.run(request, answer)


def _reviews(games: list[ParsedGame], judge: Callable[[Record], Review]) -> list[dict[str, Any]]:
    """Review each game, with an error entry for one that fails. Raise an error only if all fail."""
    reviews, errors = [], []
    for line, record in games:
        try:
            reviews.append(judge(_record_or_raise(record)))
        except RetrozooError as error:
            errors.append(error)
            reviews.append({"line_number": line, "error": str(error)})
    if len(errors) == len(games):
        raise errors[0]
    return reviews


class ReadQuery(RulesQuery):
    encoding: str | None = Field(None, description="Of the record. Default: detected")


class CheckQuery(StrictModel):
    moves: str = Field("", description="More moves for the main line, in any notation")


class JsonReviewQuery(StrictModel):
    search: bool = Field(True, description="Search the moves that have no value or estimate yet")


class CheckedRecord(BaseModel):
    game: JsonRecord
    ply: int = Field(description="The ply that a link in `position` shows")
    losses: list[str] = Field(description="A sentence for each part that had to be left out")


@router.post(
    "/sheets", response_model_exclude_defaults=True, openapi_extra={"requestBody": _TEXT_BODY}
)
async def sheets(
    query: Annotated[ReadQuery, Query()], request: Request
) -> list[JsonRecord | schemas.FailedGame]:
    """Read a record's games. The rule parameters apply only to games that fail without them."""
    data = await request.body()

    def read(_: Event) -> list[JsonRecord | schemas.FailedGame]:
        games = _read_games(data, ParseOptions(by_move_number=True), query.encoding)
        errors = [game for _, game in games if isinstance(game, InvalidInputError)]
        if errors and query.model_dump(exclude_defaults=True, exclude={"encoding"}):
            fallback = ParseOptions.of(query.rules, query.without, None, query.variant)
            games = _with_fallbacks(games, _read_games(data, fallback, query.encoding))
        if not any(isinstance(game, Record) for _, game in games):
            raise errors[0]
        return [_json_or_error(*game) for game in games]

    return await _workers.run(request, read)


@router.post("/sheet", response_model_exclude_defaults=True)
def sheet(game: JsonRecord, query: Annotated[CheckQuery, Query()]) -> CheckedRecord:
    """Return a game up to its first illegal move, with each move in coordinates and in SAN."""
    record, losses = _legal_record(game, query.moves)
    shown = read_history(game.position, game.options())
    checked = record_to_json(record)
    if game.draw == "declined" and record.history.draw_offer():
        checked.draw = game.draw
    return CheckedRecord(game=checked, ply=len(shown.moves), losses=losses)


@router.post("/sheet/review", response_model=schemas.Review)
async def sheet_review(
    game: JsonRecord, query: Annotated[JsonReviewQuery, Query()], tables: Tables, request: Request
) -> Response:
    """Review a game's main line."""

    def judge(stop: Event) -> Review:
        return _review_for_page(tables, record_from_json(game), query.search, stop)

    return JSONResponse(await _workers.run(request, judge))


@router.post("/sheet/pgn", response_class=PlainTextResponse)
async def sheet_pgn(game: JsonRecord, tables: Tables, request: Request) -> Response:
    """Return a game as annotated PGN, or without our annotations if its table is missing."""

    def write(stop: Event) -> str:
        record = record_from_json(game)
        with suppress(MissingTableError):
            return annotated_pgn(record, _review_for_page(tables, record, True, stop))
        return format_pgn(record)

    return PlainTextResponse(await _workers.run(request, write))


def _review_for_page(tables: Tablebase, record: Record, search: bool, stop: Event) -> Review:
    while len(_estimates) > 2 * MAX_RECORD_PLIES:
        _estimates.popitem(last=False)
    time = _seconds_per_move([record], None) if search else 0
    return review_with_cache(tables, record, _estimates, time, stop)


def _with_fallbacks(games: list[ParsedGame], reread: list[ParsedGame]) -> list[ParsedGame]:
    """Replace each game that failed by the same game as `reread` under other rules.

    Games are matched by their first line. One that names its own rules keeps its error.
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


def _json_or_error(line: int, game: Record | InvalidInputError) -> JsonRecord | schemas.FailedGame:
    try:
        return record_to_json(_record_or_raise(game))
    except InvalidInputError as error:
        return schemas.FailedGame(line_number=line, error=str(error))
