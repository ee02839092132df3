"""Routes that need no table: what the games are, and how a game stands."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field

from retrozoo.core.board import SIDES
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.history import History, write_start
from retrozoo.core.position import game_of
from retrozoo.core.words import count
from retrozoo.engine.levels import LEVELS
from retrozoo.games.conversion import conversion_report
from retrozoo.games.registry import SOLVED_GAMES, position_type
from retrozoo.notation.move_list import write_moves
from retrozoo.web.answers import Board, Catalogue, Conversion, Ending, GameState, NamedMove
from retrozoo.web.boards import board_choices, board_of, entry_of, guarded_square, intruder_in
from retrozoo.web.queries import DrawAnswer, PositionQuery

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
        raise InvalidInputError(f"ply is {ply}, and the game has {count(length, 'move')}")
    for _ in range(length - ply):
        history.pop()
