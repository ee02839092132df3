"""Routes that read the tables."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse
from pydantic import Field

from retrozoo.core.history import counters_of
from retrozoo.tablebase.listing import list_tables
from retrozoo.tablebase.report import probe_report
from retrozoo.web import answers
from retrozoo.web.queries import PositionQuery, RulesQuery, Tables

router = APIRouter()


class ProbeQuery(PositionQuery):
    line: bool = Field(False, description="Add a perfect game from here")
    to: str = Field("fen", description="The notation of the answer")


class StatsQuery(RulesQuery):
    game: str = Field(examples=["dobutsu"])
    material: str | None = Field(None, description="For Jungle, such as ERvLT")
    pieces: int | None = Field(None, description="For Jungle: every material of so many pieces")


@router.get("/probe", response_model=answers.Probe)
def probe(query: Annotated[ProbeQuery, Query()], tables: Tables) -> JSONResponse:
    """A position's value, and every move from best to worst."""
    history = query.history()
    return JSONResponse(
        probe_report(
            tables, history.position, counters_of(history), line=query.line, notation=query.to
        )
    )


@router.get("/stats", response_model=dict[str, Any])
def stats(query: Annotated[StatsQuery, Query()], tables: Tables) -> JSONResponse:
    """A table's `wins`, `losses`, `draws` and `longest`, for the player to move."""
    materials = [] if query.material is None else [query.material]
    return JSONResponse(
        tables.stats(
            query.game,
            *materials,
            pieces=query.pieces,
            rules=query.rules,
            without=query.without,
            variant=query.variant,
        )
    )


@router.get("/tables", response_model=answers.TableList, name="tables")
def listing(tables: Tables) -> JSONResponse:
    """The tables that are there, with their sizes and digests."""
    return JSONResponse(list_tables(tables.folder))
