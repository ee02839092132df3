"""The route that finds a puzzle."""

from threading import Event
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.position import game_of
from retrozoo.core.words import count
from retrozoo.web.queries import PositionQuery, Tables
from retrozoo.web.workers import Workers

router = APIRouter()
_workers = Workers(1)


class PuzzleQuery(PositionQuery):
    plies: int = Field(description="In which the puzzle is won: an odd number")
    seed: int = Field(0, description="Each gives a puzzle of its own")


class Puzzle(BaseModel):
    position: str
    move: str = Field(description="The one that wins")
    plies: int
    line: list[str] = Field(description="A perfect game from the position")


@router.get("/puzzle")
async def puzzle(
    query: Annotated[PuzzleQuery, Query()], tables: Tables, request: Request
) -> Puzzle:
    """A puzzle of the position's game, variant and rules."""

    def find(_: Event) -> Puzzle:
        from retrozoo.research.puzzles.finder import find_puzzles  # it loads numba

        start = query.history().start
        found = find_puzzles(
            tables,
            start.game,
            plies=query.plies,
            count=1,
            seed=query.seed,
            rules=start.rules,
            without=query.without,
            variant=game_of(start).definition or None,
        )
        if not found:
            length = count(query.plies, "ply")
            raise InvalidInputError(f"the tables have no puzzle that is won in {length}")
        (only,) = found
        fen = only.position.fen()
        return Puzzle(position=fen, move=only.move, plies=only.plies, line=list(only.line))

    return await _workers.run(request, find)
