"""The parameters that routes share, and what they mean. None of them can name a file."""

from collections import Counter
from typing import Annotated, Literal, cast

from fastapi import Depends, Request
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.history import History
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.dobutsu.variant import BUILT_IN
from retrozoo.games.parse import Reading, read_history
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

    def reading(self) -> Reading:
        return Reading.of(self.rules, self.without, self.notation, self.variant)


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
        insist_on_length(len(history.moves))  # a link or a command may bring moves of its own
        return history


def insist_on_length(plies: int) -> None:
    if plies > GAME_PLIES:
        raise InvalidInputError(_too_many(plies))


def _too_many(number: int) -> str:
    return f"there are {number:,} moves, and the explorer takes {GAME_PLIES:,}"
