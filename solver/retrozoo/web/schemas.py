"""The models of the API's responses, and the query parameters that several routes share.

Routes that return the JSON of a command use their model only for the OpenAPI description. No
parameter can name a file on the server.
"""

from collections import Counter
from typing import Annotated, Literal, cast
from urllib.parse import urlencode

from fastapi import Depends, Request
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.game import STANDARD
from retrozoo.core.history import History
from retrozoo.core.position import Position, game_of
from retrozoo.core.types import Side
from retrozoo.core.values import Outcome
from retrozoo.formats.position import ParseOptions, read_history
from retrozoo.games.dobutsu.variant import BUILT_IN
from retrozoo.games.registry import GAME_NAMES, built_in_types
from retrozoo.notation.moves import split_moves
from retrozoo.tablebase.query.filters import REPEATABLE
from retrozoo.tablebase.tablebase import Tablebase
from retrozoo.web.middleware import MAX_GAME_PLIES

# Responses


class ErrorResponse(BaseModel):
    error: str = Field(description="What is wrong, and what to do")
    kind: str = Field(examples=["invalid_position", "missing_table"])
    command: str | None = Field(description="The command that builds a missing table")


class NamedMove(BaseModel):
    move: str = Field(examples=["b2b3", "b3b4+", "C@b2"])
    san: str


class Clock(BaseModel):
    """The value under Jungle's 30-move rule."""

    count: int = Field(description="The halfmove clock: plies since the last capture")
    outcome: Outcome = Field(description="For the player to move, at that clock")
    dtz: int | None = Field(
        description="Plies to a capture or the end; null if drawn at count 0, or with no DTZ table"
    )


class MoveClock(Clock):
    best: bool


class PositionClock(Clock):
    line: list[str] = Field([], description="A perfect game under the rule, if it was asked for")


_CLOCK = "For Jungle only; null if the tables cannot tell"


class ValuedMove(NamedMove):
    outcome: Outcome = Field(description="For the mover")
    plies: int | None = Field(description="To the end, this move included; null in a draw")
    best: bool | None = Field(description="Null if that depends on plies that a WDL table lacks")
    clock: MoveClock | None = Field(None, description=_CLOCK)


class ShownValue(BaseModel):
    outcome: Outcome = Field(description="For the mover")
    plies: int | None = Field(description="Null in a draw, or if the tables have no distances")


class ShownMove(NamedMove, ShownValue):
    """A move with its value under the 30-move rule."""

    best: bool = Field(description="Whether `retrozoo probe` gives it a star")
    without_rule: ShownValue | None = Field(description="The value that the rule draws, if it does")
    is_unknown: bool = Field(description="Whether the tables cannot tell if the rule draws it")


class Summary(BaseModel):
    """What `retrozoo probe` tells a person."""

    headline: list[str]
    moves: list[ShownMove] = Field(description="Best first")


class Probe(BaseModel):
    game: str
    position: str
    to_move: Side
    outcome: Outcome = Field(description="For the player to move")
    plies: int | None = Field(description="To the end; null in a draw, or from a WDL table")
    reachable: bool | None = Field(None, description="For Dōbutsu only")
    clock: PositionClock | None = Field(None, description=_CLOCK)
    wdl: int | None = Field(None, description=f"From 2, a win at count 0, to -2. {_CLOCK}")
    moves: list[ValuedMove] = Field(description="Best first")
    line: list[str] = Field([], description="A perfect game from here, if it was asked for")
    summary: Summary | None = Field(None, description="If it was asked for")


class BestMove(BaseModel):
    move: str
    source: Literal["table", "search"]
    outcome: Outcome | None = Field(description="For the mover, without the 30-move rule, if known")
    plies: int | None
    clock: Clock | None = Field(None, description=_CLOCK)
    score: int | None = Field(None, description="From a search; the least piece is about 100")
    depth: int | None = None
    nodes: int | None = None
    line: list[str] = Field(description="The principal variation, from `move` on")
    notes: list[str] = Field(description="Sentences for the user")


class Mate(BaseModel):
    plies: int | None = Field(description="Null if no win was found")
    line: list[str]
    proved_plies: int = Field(description="How far the search is complete")
    nodes: int
    complete: bool = Field(description="False if the time ran out")


class Conversion(BaseModel):
    game: str
    notation: str
    position: str = Field(description="After the moves")
    start: str
    moves: list[str]


class SearchedMove(BaseModel):
    """Scores are the mover's. A forced win within n plies is 30,000 - n."""

    score: int
    best: str
    best_san: str
    best_score: int
    mark: Literal["best", "inaccuracy", "blunder"]
    proved: bool = Field(description="Whether the search found a forced end")
    depth: int | None


class ReviewedMove(NamedMove):
    """The values are the mover's, and null where no table covers the move."""

    ply: int
    player: Side
    before: Outcome | None
    after: Outcome | None
    plies: int | None
    best_plies: int | None
    mark: Literal["best", "sound", "inaccuracy", "blunder"] | None
    draws_by: str | None = Field(description="The rule that draws a game that tables say is won")
    best_draws_by: str | None = Field(description="The same for the best move")
    clock: Clock | None = Field(None, description=_CLOCK)
    best_clock: Clock | None = Field(None, description="The same for the best move")
    best: list[str]
    best_san: list[str]
    engine: SearchedMove | None = Field(
        description="The search's evaluation, where no table applies"
    )
    position: str = Field(description="After the move")


class Marks(BaseModel):
    moves: int
    best: int
    inaccuracies: int
    blunders: int


class PlayerSummary(Marks):
    name: str | None
    plies_lost: int


class Review(BaseModel):
    game: str
    rules: str
    start: str
    result: str = Field(description="What the moves decide, or else the stated result")
    stated_result: str | None = Field(description="The result that the record states")
    ending: str | None
    notes: list[str]
    covered_from: int | None = Field(description="The first ply that a table covers")
    to_cover_more: str | None = Field(description="The command that builds the next table needed")
    last_blunder: int | None
    players: dict[Side, PlayerSummary]
    searched: dict[Side, Marks] | None = Field(description="The marks that a search has given")
    moves: list[ReviewedMove]


class FailedGame(BaseModel):
    line_number: int
    error: str


class TableEntry(BaseModel):
    name: str
    game: str
    rules: str
    material: str
    metric: str
    variant: str
    path: str
    bytes: int
    digest: str


class DamagedEntry(BaseModel):
    path: str
    error: str


class SkippedEntry(BaseModel):
    path: str
    reason: str


class TableList(BaseModel):
    folder: str
    tables: list[TableEntry]
    damaged: list[DamagedEntry]
    unreadable: list[DamagedEntry]
    skipped: list[SkippedEntry]


class Ending(BaseModel):
    winner: Side | None
    reason: str


class GameState(BaseModel):
    game: str
    variant: str | None = Field(description="Its title, if this is not the usual game")
    definition: str | None = Field(description="The variant's, unless it is built in")
    rules: str
    start: str
    moves: list[NamedMove] = Field(description="The whole game; the fields below are at `ply`")
    position: str
    to_move: Side
    pieces: dict[str, str] = Field(description="The FEN symbol on each occupied square")
    hands: dict[Side, str]
    legal_moves: list[NamedMove]
    threatened: str | None = Field(description="The mover's lion or den, if it is attacked")
    intruder: str | None = Field(description="The opponent's lion, if it is on the far rank")
    quiet_plies: int = Field(description="The halfmove clock; a declined offer resets it")
    ending: Ending | None
    draw_offer: str | None = Field(description="The reason for an offer that awaits an answer")
    unclaimed_draws: list[int] = Field(description="The plies after which play went on past a draw")


class Kind(BaseModel):
    symbol: str
    name: str
    steps: list[tuple[int, int]] = Field(description="Each is (right, forward)")
    rank: int | None
    letter: str = Field(description="In short algebraic moves")
    slides: list[tuple[int, int]] = Field(description="The steps that it may repeat")


class GameEntry(BaseModel):
    name: str
    title: str
    start: str
    files: int
    ranks: int
    terrain: dict[str, str]
    kinds: list[Kind]
    has_hands: bool
    presets: dict[str, list[str]] = Field(description="The flags of each named rule set")
    switches: list[str]
    notations: list[str]


class Board(GameEntry):
    position: str = Field(description="Its start, as a name or a FEN")
    has_tables: bool
    promotion_ranks: int = Field(description="How many far ranks allow promotion")
    quiet_limit: int | None = Field(description="The plies without a capture that bring an offer")
    primer: list[str] = Field(description="The rules in force, in a few sentences")


class BoardChoice(BaseModel):
    title: str
    position: str = Field(description="Its start, as a name or a FEN")
    variant: str | None = Field(description="Its definition, unless it is built in")


class Catalogue(BaseModel):
    games: list[GameEntry]
    levels: list[str]
    boards: list[BoardChoice]
    max_bytes: int = Field(description="Of a record")
    max_plies: int = Field(description="Over all the games of a record")
    token: str | None = Field(description="What a link to this server needs, if anything")


# Parameters


async def _app_tables(request: Request) -> Tablebase:
    return cast(Tablebase, request.app.state.tables)


Tables = Annotated[Tablebase, Depends(_app_tables)]


async def reject_repeats(request: Request) -> None:
    """Reject a repeated parameter, of which FastAPI would silently take the last value."""
    lists = {"without", "material", *REPEATABLE}
    for name, times in Counter(name for name, _ in request.query_params.multi_items()).items():
        if times > 1 and name not in lists:
            raise InvalidInputError(f"parameter {quote(name)}: it is given {times} times")


def _require_no_path(variant: str) -> str:
    if variant not in BUILT_IN and not variant.startswith('{"'):
        raise ValueError(f"give one of {', '.join(BUILT_IN)}, or a definition in JSON")
    return variant


VariantText = Annotated[str, AfterValidator(_require_no_path)]
DrawAnswer = Literal["accepted", "declined"]


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid")  # or a mistyped name would be ignored


class RulesQuery(StrictModel):
    rules: str = Field(STANDARD, description="A rule set, and rule flags after commas")
    variant: VariantText | None = Field(None, description="A Dōbutsu variant's name or definition")
    without: list[str] = Field([], description="A Dōbutsu handicap piece; may be repeated")


class NotationQuery(RulesQuery):
    notation: str | None = Field(None, alias="from", description="The notation. Default: detected")

    def options(self) -> ParseOptions:
        return ParseOptions.of(self.rules, self.without, self.notation, self.variant)


class PositionQuery(NotationQuery):
    position: str = Field(
        description="A position in any notation, or a game's name for its start",
        examples=["dobutsu"],
    )
    moves: str = Field("", description="Moves to play first, in any notation")

    @field_validator("moves")
    @classmethod
    def _not_too_many(cls, moves: str) -> str:
        if (number := len(split_moves(moves))) > MAX_GAME_PLIES:
            raise ValueError(_too_many(number))
        return moves

    def history(self) -> History:
        history = read_history(self.position, self.options(), self.moves)
        require_length(len(history.moves))  # a link or a command may bring moves of its own
        return history


def require_length(plies: int) -> None:
    if plies > MAX_GAME_PLIES:
        raise InvalidInputError(_too_many(plies))


def _too_many(number: int) -> str:
    return f"there are {number:,} moves, and the explorer takes {MAX_GAME_PLIES:,}"


# How the page names a board


def board_choices(served: type[Position] | None) -> list[BoardChoice]:
    """Return every built-in board, and then the variant given to `serve`."""
    classes = [cls for name in GAME_NAMES for cls in built_in_types(name)]
    if served and served not in classes:
        classes.append(served)
    return [board_choice(cls) for cls in classes]


def url_fragment_for(variant: type[Position] | None) -> str:
    """Return the URL fragment that opens the page at a variant's start."""
    if variant is None:
        return ""
    choice = board_choice(variant)
    own = {"definition": choice.variant} if choice.variant else {}
    return f"#{urlencode({'position': choice.position} | own, safe='/')}"


def definition_of(position: Position | type[Position]) -> str | None:
    """Return the variant's definition, or None if the board's shape implies it."""
    game = game_of(position)
    is_built_in = any(game is game_of(cls) for cls in built_in_types(game.name))
    return None if is_built_in else game.definition


def board_choice(cls: type[Position]) -> BoardChoice:
    game = game_of(cls)
    position = game.start if game.definition else game.name
    return BoardChoice(title=game.title, position=position, variant=definition_of(cls))
