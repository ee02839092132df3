"""The shapes of the answers, for the OpenAPI description.

The parameters that routes share, and what they mean. None of them can name a file.

What the page needs to draw a game, since it knows no rules itself.
"""

from collections import Counter
from typing import Annotated, Literal, cast
from urllib.parse import urlencode

from fastapi import Depends, Request
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.game import STANDARD, Game
from retrozoo.core.history import History
from retrozoo.core.position import Position, game_of, state_of
from retrozoo.core.types import SIDES, Side
from retrozoo.core.values import Outcome
from retrozoo.formats.position import ParseOptions, read_history
from retrozoo.games.dobutsu.rules import has_arrived
from retrozoo.games.dobutsu.variant import BUILT_IN
from retrozoo.games.registry import (
    GAME_NAMES,
    GAME_WITH_VARIANTS,
    SOLVED_GAMES,
    built_in_types,
    rules_summary,
)
from retrozoo.notation.base import Notation
from retrozoo.notation.catalog import notations_of
from retrozoo.notation.moves import split_moves
from retrozoo.tablebase.tablebase import Tablebase
from retrozoo.web.middleware import GAME_PLIES


class Refusal(BaseModel):
    error: str = Field(description="What is wrong, and what to do")
    kind: str = Field(examples=["invalid_position", "missing_table"])
    command: str | None = Field(description="The command that builds a missing table")


class NamedMove(BaseModel):
    move: str = Field(examples=["b2b3", "b3b4+", "C@b2"])
    san: str


class Clock(BaseModel):
    """The value under Jungle's 30-move rule."""

    count: int = Field(description="The position's plies since the last capture")
    outcome: Outcome = Field(description="For the player to move, at that count")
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
    best: bool
    clock: MoveClock | None = Field(None, description=_CLOCK)


class Probe(BaseModel):
    game: str
    position: str
    to_move: Side
    outcome: Outcome = Field(description="For the player to move")
    plies: int | None = Field(description="To the end; null in a draw")
    reachable: bool | None = Field(None, description="For Dōbutsu only")
    clock: PositionClock | None = Field(None, description=_CLOCK)
    moves: list[ValuedMove] = Field(description="Best first")
    line: list[str] = Field([], description="A perfect game from here, if it was asked for")


class BestMove(BaseModel):
    move: str
    source: Literal["table", "search"]
    outcome: Outcome | None = Field(description="For the mover, without the 30-move rule, if known")
    plies: int | None
    clock: Clock | None = Field(None, description=_CLOCK)
    score: int | None = Field(None, description="From a search; the least piece is about 100")
    depth: int | None = None
    nodes: int | None = None
    line: list[str] = Field(description="The play that is expected, from `move` on")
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
    depth: int


class ReviewedMove(NamedMove):
    """The values are the mover's, and null where no table covers the move."""

    ply: int
    player: Side
    before: Outcome | None
    after: Outcome | None
    plies: int | None
    best_plies: int | None
    mark: Literal["best", "inaccuracy", "blunder"] | None
    draws_by: str | None = Field(description="The rule that draws what the tables give as decided")
    best_draws_by: str | None = Field(description="The same for the best move")
    clock: Clock | None = Field(None, description=_CLOCK)
    best_clock: Clock | None = Field(None, description="The same for the best move")
    best: list[str]
    best_san: list[str]
    engine: SearchedMove | None = Field(
        description="The search's judgement, where no table has one"
    )
    position: str = Field(description="After the move")


class Marks(BaseModel):
    moves: int
    best: int
    inaccuracies: int
    blunders: int


class Tally(Marks):
    name: str | None
    plies_lost: int


class Review(BaseModel):
    game: str
    rules: str
    start: str
    result: str = Field(description="What the moves decide, or else the stated result")
    stated_result: str | None = Field(description="The record's own")
    ending: str | None
    notes: list[str]
    covered_from: int | None = Field(description="The first ply that a table covers")
    to_cover_more: str | None = Field(description="The command that builds the table before it")
    last_blunder: int | None
    players: dict[Side, Tally]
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
    rules: str
    start: str
    moves: list[NamedMove] = Field(description="The whole game; the fields below are at `ply`")
    position: str
    to_move: Side
    pieces: dict[str, str] = Field(description="The FEN symbol on each occupied square")
    hands: dict[Side, str]
    legal_moves: list[NamedMove]
    threatened: str | None = Field(description="The mover's lion or den, if it can be taken next")
    intruder: str | None = Field(description="The other's lion, if it is on the far rank")
    quiet_plies: int = Field(description="Since the last capture or declined offer")
    ending: Ending | None
    draw_offer: str | None = Field(description="The reason for an offer that awaits an answer")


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
    presets: dict[str, list[str]] = Field(description="The switches of each named rule set")
    switches: list[str]
    notations: list[str]


class Board(GameEntry):
    position: str = Field(description="What names its start")
    has_tables: bool
    quiet_limit: int | None = Field(description="The plies without a capture that bring an offer")
    primer: list[str] = Field(description="The rules in force, in a few sentences")


class BoardChoice(BaseModel):
    title: str
    position: str = Field(description="What names its start")
    variant: str | None = Field(description="Its definition, unless it is built in")


class Catalogue(BaseModel):
    games: list[GameEntry]
    levels: list[str]
    boards: list[BoardChoice]


async def _tables(request: Request) -> Tablebase:
    return cast(Tablebase, request.app.state.tables)


Tables = Annotated[Tablebase, Depends(_tables)]


async def refuse_repeats(request: Request) -> None:
    """FastAPI would take a parameter's last value, and pass over the others in silence."""
    for name, times in Counter(name for name, _ in request.query_params.multi_items()).items():
        if times > 1 and name != "without":
            raise InvalidInputError(f"parameter {quote(name)}: it is given {times} times")


def _no_file(variant: str) -> str:
    if variant not in BUILT_IN and not variant.startswith('{"'):
        raise ValueError(f"give one of {', '.join(BUILT_IN)}, or a definition in JSON")
    return variant


VariantText = Annotated[str, AfterValidator(_no_file)]
DrawAnswer = Literal["accepted", "declined"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a mistyped name must not pass for the default


class RulesQuery(Strict):
    rules: str = Field(STANDARD, description="A rule set, and switches after commas")
    variant: VariantText | None = Field(None, description="A Dōbutsu variant's name or definition")
    without: list[str] = Field([], description="A Dōbutsu handicap piece; may be repeated")


class NotationQuery(RulesQuery):
    notation: str | None = Field(None, alias="from", description="Overrides the guess")

    def reading(self) -> ParseOptions:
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
        if (number := len(split_moves(moves))) > GAME_PLIES:
            raise ValueError(_too_many(number))
        return moves

    def history(self) -> History:
        history = read_history(self.position, self.reading(), self.moves)
        require_length(len(history.moves))  # a link or a command may bring moves of its own
        return history


def require_length(plies: int) -> None:
    if plies > GAME_PLIES:
        raise InvalidInputError(_too_many(plies))


def _too_many(number: int) -> str:
    return f"there are {number:,} moves, and the explorer takes {GAME_PLIES:,}"


def entry_of(game: Game) -> GameEntry:
    board, book = game.board, game.rule_book
    return GameEntry(
        name=game.name,
        title=game.title,
        start=game.start,
        files=board.files,
        ranks=board.ranks,
        terrain={board.name(square): ground for square, ground in board.terrain.items()},
        kinds=[Kind.model_validate(kind._asdict()) for kind in game.kinds.values()],
        has_hands=game.has_hands,
        presets={name: book.flag_names(rule_flags) for name, rule_flags in book.presets.items()},
        switches=list(book.rule_flags),
        notations=[name for name, way in notations_of(game).items() if isinstance(way, Notation)],
    )


def board_of(position: Position) -> Board:
    game = game_of(position)
    return Board(
        **dict(entry_of(game)),
        position=_choice(type(position)).position,
        has_tables=game.name in SOLVED_GAMES,
        quiet_limit=game.repetition.quiet_plies,
        primer=[*rules_summary(position), _on_repetition(game)],
    )


def board_choices(served: type[Position] | None) -> list[BoardChoice]:
    """Every built-in board, and then a user's own variant."""
    classes = [cls for name in GAME_NAMES for cls in built_in_types(name)]
    if served and served not in classes:
        classes.append(served)
    return [_choice(cls) for cls in classes]


def fragment_for(variant: type[Position] | None) -> str:
    """The end of a link that opens the page at a variant's start."""
    if variant is None:
        return ""
    choice = _choice(variant)
    own = {"definition": choice.variant} if choice.variant else {}
    return f"#{urlencode({'position': choice.position} | own, safe='/')}"


def definition_of(position: Position | type[Position]) -> str | None:
    """What must be said beside a position's text, if its board does not tell the variant."""
    game = game_of(position)
    is_built_in = any(game is game_of(cls) for cls in built_in_types(game.name))
    return None if is_built_in else game.definition


def guarded_square(position: Position) -> str:
    """The square that the player to move must guard: the den, or where there is none the lion's."""
    board, player = game_of(position).board, SIDES.index(position.to_move)
    if dens := sorted(square for square, ground in board.terrain.items() if ground == "den"):
        return board.name(dens[player])
    return _lion_square(position, player)


def intruder_in(position: Position) -> str | None:
    """The square of the other player's lion, if it has reached the far rank and is about to win."""
    other = SIDES.index(position.to_move.opponent)
    if position.game == GAME_WITH_VARIANTS and has_arrived(state_of(position), other):
        return _lion_square(position, other)
    return None


def _lion_square(position: Position, player: int) -> str:
    return next(
        square
        for square, symbol in position.pieces().items()
        if game_of(position).kind(symbol).name == "lion" and symbol.islower() == bool(player)
    )


def _choice(cls: type[Position]) -> BoardChoice:
    game = game_of(cls)
    position = game.start if game.definition else game.name
    return BoardChoice(title=game.title, position=position, variant=definition_of(cls))


def _on_repetition(game: Game) -> str:
    rule = game.repetition
    clauses = [f"When a position has come up {rule.occurrences} times"]
    if rule.quiet_plies:
        clauses.append(f"or after {rule.quiet_plies // 2} moves each without a capture")
    clauses.append("a draw is offered" if rule.by_offer else "the game is drawn")
    if rule.perpetual_check_loses:
        clauses.append("unless a player has checked with every move, and so loses")
    return f"{', '.join(clauses)}."
