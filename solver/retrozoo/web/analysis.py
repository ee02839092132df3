"""Routes that need no table: what the games are, and how a game stands.

Routes that make the engine think.
"""

from threading import Event
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.history import History, write_start
from retrozoo.core.position import game_of
from retrozoo.core.text import format_count
from retrozoo.core.types import SIDES, Side
from retrozoo.engine.engine import Engine
from retrozoo.engine.mate import DEFAULT_PLIES, Mate, find_mate
from retrozoo.engine.types import LEVELS, Choice, level_named
from retrozoo.formats.position import conversion_report
from retrozoo.games.registry import SOLVED_GAMES, position_type
from retrozoo.notation.moves import write_moves
from retrozoo.web import schemas
from retrozoo.web.middleware import SEARCHES_AT_ONCE, THINKING_SECONDS, Workers
from retrozoo.web.schemas import (
    Board,
    Catalogue,
    Conversion,
    DrawAnswer,
    Ending,
    GameState,
    NamedMove,
    PositionQuery,
    Tables,
    board_choices,
    board_of,
    entry_of,
    guarded_square,
    intruder_in,
)

router = APIRouter()


class GameQuery(PositionQuery):
    ply: int | None = Field(None, ge=0, description="Describe the game after so many of the moves")
    draw: DrawAnswer | None = Field(
        None, description="The answer to a draw offer after the last move. Playing on declines one"
    )


class ConvertQuery(PositionQuery):
    to: str = Field(description="A notation", examples=["sfen"])


@router.get("/convert")
def convert(query: Annotated[ConvertQuery, Query()]) -> Conversion:
    """A position, and any moves from it, in another notation."""
    return Conversion(**conversion_report(query.history(), query.to))


@router.get("/games")
def games(request: Request) -> Catalogue:
    """The games that have tables, every board that the page offers, and the engine's levels."""
    return Catalogue(
        games=[entry_of(game_of(position_type(name))) for name in SOLVED_GAMES],
        levels=list(LEVELS),
        boards=board_choices(request.app.state.variant),
    )


@router.get("/board")
def board(query: Annotated[PositionQuery, Query()]) -> Board:
    """What it takes to draw a position's game, and its rules in a few sentences."""
    return board_of(query.history().start)


@router.get("/game")
def game(query: Annotated[GameQuery, Query()]) -> GameState:
    """How a game stands: its pieces, its legal moves, and any ending or draw offer."""
    history = query.history()
    if query.draw == "accepted":
        history.accept_draw()
    elif query.draw == "declined":
        history.decline_draw()
    sans = write_moves(history.start, history.moves, "san")
    played = [NamedMove(move=move, san=san) for move, san in zip(history.moves, sans, strict=True)]
    if query.ply is not None:
        _rewind(history, query.ply)
    position, ending = history.position, history.ending()
    legal = [] if ending else position.legal_moves()
    return GameState(
        game=position.game,
        variant=game_of(position).title if game_of(position).definition else None,
        rules=position.rules,
        start=write_start(history),
        moves=played,
        position=history.fen(),
        to_move=position.to_move,
        pieces=position.pieces(),
        hands={side: position.hand(side) for side in SIDES},
        legal_moves=[NamedMove(move=move, san=position.san(move)) for move in legal],
        threatened=guarded_square(position) if not ending and history.in_check() else None,
        intruder=None if ending else intruder_in(position),
        quiet_plies=history.quiet_plies,
        ending=Ending(**ending._asdict()) if ending else None,
        draw_offer=history.draw_offer(),
    )


def _rewind(history: History, ply: int) -> None:
    if ply > (length := len(history.moves)):
        raise InvalidInputError(f"ply is {ply}, and the game has {format_count(length, 'move')}")
    for _ in range(length - ply):
        history.pop()


_workers = Workers(SEARCHES_AT_ONCE)


class SearchQuery(PositionQuery):
    time: float | None = Field(None, gt=0, le=THINKING_SECONDS, description="In seconds")

    def seconds(self) -> float:
        return self.time or THINKING_SECONDS


class EngineQuery(SearchQuery):
    level: str = Field("hard", description=", ".join(LEVELS))


class BestMoveQuery(EngineQuery):
    depth: int | None = Field(None, description="The most plies to search")
    nodes: int | None = Field(None, description="The most positions to search")
    seed: int | None = Field(None, description="Makes the choice repeat")


class DrawQuery(EngineQuery):
    side: Side | None = Field(None, description="The engine's; by default, the player to move")


class DrawReply(BaseModel):
    accepted: bool


class MateQuery(SearchQuery):
    plies: int | None = Field(None, description=f"Default: {DEFAULT_PLIES}, or what `time` allows")


@router.get("/bestmove", response_model=schemas.BestMove)
async def bestmove(
    query: Annotated[BestMoveQuery, Query()], tables: Tables, request: Request
) -> JSONResponse:
    """The engine's move. It knows the game's history from `moves`."""
    is_usual = (query.time, query.depth, query.nodes) == (None, None, None)
    # The engine uses its level's usual budget only if it gets no limit, and here it gets a time.
    nodes = level_named(query.level).nodes if is_usual else query.nodes

    def choose(stop: Event) -> Choice:
        engine = Engine(tables, level=query.level, seed=query.seed)
        return engine.choose(
            query.history(), time=query.seconds(), depth=query.depth, nodes=nodes, stop=stop
        )

    return JSONResponse((await _workers.run(request, choose)).report())


@router.get("/draw")
async def draw(query: Annotated[DrawQuery, Query()], tables: Tables, request: Request) -> DrawReply:
    """The engine's answer to the offer of a draw."""
    nodes = None if query.time else level_named(query.level).nodes

    def consider(stop: Event) -> bool:
        return Engine(tables, level=query.level).accepts_draw(
            query.history(), query.side, time=query.seconds(), nodes=nodes, stop=stop
        )

    return DrawReply(accepted=await _workers.run(request, consider))


@router.get("/mate", response_model=schemas.Mate)
async def mate(query: Annotated[MateQuery, Query()], request: Request) -> JSONResponse:
    """The shortest forced win, proved from the rules alone."""
    plies = DEFAULT_PLIES if query.plies is None and query.time is None else query.plies

    def prove(stop: Event) -> Mate:
        game, seconds = query.history(), query.seconds()
        return find_mate(
            game.position, plies, time=seconds, stop=stop, quiet_plies=game.quiet_plies
        )

    return JSONResponse((await _workers.run(request, prove)).report())
