"""The parameters that routes share, and what they mean. None of them can name a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, cast

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.history import History
from retrozoo.core.position import Position
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.parse import parse_position
from retrozoo.tablebase.tablebase import Tablebase
from retrozoo.web.limits import GAME_PLIES, POSITION_CHARACTERS


async def _tables(request: Request) -> Tablebase:
    return cast(Tablebase, request.app.state.tables)


Tables = Annotated[Tablebase, Depends(_tables)]


class RulesQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a mistyped name must not pass for the default

    rules: str = Field(STANDARD, description="A rule set, and switches after commas")


class HandicapQuery(RulesQuery):
    without: list[str] = Field([], description="A Dōbutsu handicap piece; may be repeated")


class PositionQuery(HandicapQuery):
    position: str = Field(
        max_length=POSITION_CHARACTERS,
        description="A position in any notation, or a game's name for its start",
        examples=["dobutsu"],
    )
    moves: str = Field("", description="Moves to play first, with blanks between them")

    def start(self) -> Position:
        return parse_position(self.position, rules=self.rules, without=self.without)

    def move_texts(self) -> list[str]:
        if len(texts := self.moves.split()) > GAME_PLIES:
            raise InvalidInputError(
                f"there are {len(texts):,} moves, and the explorer takes {GAME_PLIES:,}"
            )
        return texts

    def reached(self) -> Position:
        """The position after the moves, whatever has come up before it."""
        position = self.start()
        for number, text in enumerate(self.move_texts(), 1):
            with _at_move(number):
                position = position.play(text)
        return position

    def history(self) -> History:
        history = History(self.start())
        for number, text in enumerate(self.move_texts(), 1):
            with _at_move(number):
                history.push(text)
        return history


@contextmanager
def _at_move(number: int) -> Iterator[None]:
    try:
        yield
    except InvalidInputError as error:
        raise type(error)(f"move {number}: {error}") from None
