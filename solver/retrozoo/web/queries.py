"""The parameters that routes share, and what they mean. None of them can name a file."""

from collections import Counter
from typing import Annotated, cast

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field, field_validator

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.history import History, advance
from retrozoo.core.position import Position
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.parse import parse_position
from retrozoo.notation.move_list import play_moves, read_moves, split_moves
from retrozoo.tablebase.tablebase import Tablebase
from retrozoo.web.limits import GAME_PLIES


async def _tables(request: Request) -> Tablebase:
    return cast(Tablebase, request.app.state.tables)


Tables = Annotated[Tablebase, Depends(_tables)]


async def refuse_repeats(request: Request) -> None:
    """FastAPI would take a parameter's last value, and pass over the others in silence."""
    for name, times in Counter(name for name, _ in request.query_params.multi_items()).items():
        if times > 1 and name != "without":
            raise InvalidInputError(f"parameter {quote(name)}: it is given {times} times")


class RulesQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a mistyped name must not pass for the default

    rules: str = Field(STANDARD, description="A rule set, and switches after commas")
    without: list[str] = Field([], description="A Dōbutsu handicap piece; may be repeated")


class NotationQuery(RulesQuery):
    notation: str | None = Field(None, alias="from", description="Overrides the guess")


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
            raise ValueError(f"there are {number:,} moves, and the explorer takes {GAME_PLIES:,}")
        return moves

    def reached(self) -> Position:
        return play_moves(self._start(), self.moves)

    def history(self) -> History:
        """As in a record, the moves may go on after a draw by repetition."""
        history = History(self._start())
        read_moves(history.start, self.moves, lambda move, code: advance(history, move, code))
        return history

    def _start(self) -> Position:
        return parse_position(
            self.position, rules=self.rules, without=self.without, notation=self.notation
        )
