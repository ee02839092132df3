"""The shapes of the answers, for the OpenAPI description."""

from typing import Literal

from pydantic import BaseModel, Field

from retrozoo.core.board import Side
from retrozoo.core.values import Outcome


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
