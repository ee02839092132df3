"""The parameters that routes share, and what they mean. None of them can name a file."""

from collections import Counter
from typing import Annotated, Literal, cast

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field, field_validator

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.history import History
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.parse import Reading, read_history
from retrozoo.games.registry import variant_type
from retrozoo.notation.move_list import split_moves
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
    variant: Literal["3x4", "3x5", "3x6"] | None = Field(None, description="A Dōbutsu variant")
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
            raise ValueError(_too_many(number))
        return moves

    def history(self) -> History:
        reading = Reading(
            self.rules, tuple(self.without), self.notation, variant=variant_type(self.variant)
        )
        history = read_history(self.position, reading, self.moves)
        if len(history.moves) > GAME_PLIES:  # a link or a command may bring its own
            raise InvalidInputError(_too_many(len(history.moves)))
        return history


def _too_many(number: int) -> str:
    return f"there are {number:,} moves, and the explorer takes {GAME_PLIES:,}"
