"""Routes that build the tables that a position lacks, if that is quick."""

from dataclasses import replace
from http import HTTPStatus
from typing import Annotated, cast

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from pydantic import BaseModel, Field

from retrozoo.core.errors import ResourceError
from retrozoo.games.registry import selected_tables, selection_of, table_family
from retrozoo.games.selection import Selection
from retrozoo.storage.folder import in_folder
from retrozoo.storage.format import DTM
from retrozoo.tablebase.budget import Budget
from retrozoo.tablebase.plan import Plan, make_plan, obstacle
from retrozoo.tablebase.tablebase import Tablebase, files_of
from retrozoo.web.access import may_build
from retrozoo.web.builder import Builder
from retrozoo.web.limits import BUILD_SECONDS
from retrozoo.web.queries import PositionQuery, Tables

router = APIRouter()


class BuildQuery(PositionQuery):
    pieces: int | None = Field(None, description="For Jungle: instead, every table up to so many")
    dtz: bool = Field(True, description="For Jungle: false leaves out the DTZ tables")


class BuildJob(BaseModel):
    state: str = Field(description="running, done, cancelled or failed")
    percent: int
    error: str | None


class BuildOffer(BaseModel):
    missing: int = Field(description="How many tables there are to build")
    seconds: float = Field(description="An estimate, without the time to compile")
    command: str | None = Field(description="That builds them in a terminal")
    obstacle: str | None = Field(description="Why the page may not build them")
    job: BuildJob | None = Field(description="The latest build, if it had any of them")


def _own_page(request: Request) -> None:
    """A browser sends Origin with every POST and DELETE, and the guard has seen that it is ours."""
    if not (may_build(request.scope) and "origin" in request.headers):
        detail = "only the explorer's page on the server's own computer may build"
        raise HTTPException(HTTPStatus.FORBIDDEN, detail)


@router.get("/build")
def offer(query: Annotated[BuildQuery, Query()], tables: Tables, request: Request) -> BuildOffer:
    """What it would take to build a position's missing tables, and how far that has come."""
    selection = _selection(query)
    plan = _plan(selection, tables)
    build, job = _builder(request).latest, None
    if build and not build.tables.isdisjoint(plan.to_build):
        job = BuildJob(state=build.state, percent=build.percent, error=build.error)
    if not may_build(request.scope):
        why_not: str | None = "tables are built only at the computer that runs the explorer"
    else:
        why_not = None if job and job.state == "running" else _obstacle(tables, plan)
    return BuildOffer(
        missing=len(plan.to_build),
        seconds=plan.seconds,
        command=in_folder(selection.command("solve"), tables.folder) if selection else None,
        obstacle=why_not,
        job=job,
    )


@router.post("/build", dependencies=[Depends(_own_page)])
def start(query: Annotated[BuildQuery, Query()], tables: Tables, request: Request) -> BuildOffer:
    """Start that build. Only the page on this computer may."""
    plan = _plan(_selection(query), tables)
    if plan.to_build:
        if reason := _obstacle(tables, plan):
            raise ResourceError(reason)
        _builder(request).start(plan.to_build)
    return offer(query, tables, request)


@router.delete("/build", dependencies=[Depends(_own_page)])
def cancel(query: Annotated[BuildQuery, Query()], tables: Tables, request: Request) -> BuildOffer:
    """Cancel the build that is running. Its finished tables stay."""
    _builder(request).cancel()
    return offer(query, tables, request)


def _builder(request: Request) -> Builder:
    return cast(Builder, request.app.state.builder)


def _plan(selection: Selection | None, tables: Tablebase) -> Plan:
    wanted = selected_tables(selection.complete()) if selection else []
    return make_plan(files_of(tables), wanted, Budget(), force=False)


def _selection(query: BuildQuery) -> Selection | None:
    """The tables that a query asks for, or None if its game is over or beyond every table."""
    position = query.history().position
    metric = () if query.dtz else (DTM,)
    if query.pieces is not None:
        return selection_of(position.game, rules=position.rules, pieces=query.pieces, metric=metric)
    family = table_family(position.game)
    if position.result() or not (place := family.locate(position)):
        return None
    return replace(place.table.selection, metric=metric)


def _obstacle(tables: Tablebase, plan: Plan) -> str | None:
    if plan.seconds > BUILD_SECONDS:
        return f"it would take {plan.time()}, which is a job for a terminal"
    return obstacle(files_of(tables), plan)
