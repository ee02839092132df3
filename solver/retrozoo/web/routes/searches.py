"""Routes that make the engine think."""

from threading import Event
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from retrozoo.core.board import Side
from retrozoo.engine.choice import Choice
from retrozoo.engine.engine import Engine
from retrozoo.engine.levels import LEVELS, level_named
from retrozoo.engine.mate import USUAL_PLIES, Mate, find_mate
from retrozoo.web import answers
from retrozoo.web.limits import SEARCHES_AT_ONCE, THINKING_SECONDS
from retrozoo.web.queries import PositionQuery, Tables
from retrozoo.web.workers import Workers

router = APIRouter()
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
    plies: int | None = Field(None, description=f"Default: {USUAL_PLIES}, or what `time` allows")


@router.get("/bestmove", response_model=answers.BestMove)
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


@router.get("/mate", response_model=answers.Mate)
async def mate(query: Annotated[MateQuery, Query()], request: Request) -> JSONResponse:
    """The shortest forced win, proved from the rules alone."""
    plies = USUAL_PLIES if query.plies is None and query.time is None else query.plies

    def prove(stop: Event) -> Mate:
        game, seconds = query.history(), query.seconds()
        return find_mate(
            game.position, plies, time=seconds, stop=stop, quiet_plies=game.quiet_plies
        )

    return JSONResponse((await _workers.run(request, prove)).report())
