"""Routes that need no table: what the games are, and how a game stands."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from retrozoo.core.board import SIDES
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.game import Game
from retrozoo.core.history import History, write_start
from retrozoo.core.position import Position, game_of
from retrozoo.core.words import count
from retrozoo.engine.levels import LEVELS
from retrozoo.games.conversion import conversion_report
from retrozoo.games.registry import SOLVED_GAMES, position_type
from retrozoo.notation.base import Notation
from retrozoo.notation.catalog import notations_of
from retrozoo.notation.move_list import write_moves
from retrozoo.web.answers import (
    Catalogue,
    Conversion,
    Ending,
    GameEntry,
    GameState,
    Kind,
    NamedMove,
)
from retrozoo.web.queries import PositionQuery

router = APIRouter()


class GameQuery(PositionQuery):
    ply: int | None = Field(None, ge=0, description="Describe the game after so many of the moves")
    draw: Literal["accepted", "declined"] | None = Field(
        None, description="The answer to a draw offer after the last move. Playing on declines one"
    )


class ConvertQuery(PositionQuery):
    to: str = Field(description="A notation", examples=["sfen"])


@router.get("/convert")
def convert(query: Annotated[ConvertQuery, Query()]) -> Conversion:
    """A position, and any moves from it, in another notation."""
    return Conversion(**conversion_report(query.history(), query.to))


@router.get("/games")
def games() -> Catalogue:
    """The games that have tables, with what it takes to draw them, and the engine's levels."""
    entries = [_entry(game_of(position_type(name))) for name in SOLVED_GAMES]
    return Catalogue(games=entries, levels=list(LEVELS))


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
        threatened=_prize(position) if not ending and history.in_check() else None,
        ending=Ending(**ending._asdict()) if ending else None,
        draw_offer=history.draw_offer(),
    )


def _rewind(history: History, ply: int) -> None:
    if ply > (length := len(history.moves)):
        raise InvalidInputError(f"ply is {ply}, and the game has {count(length, 'move')}")
    for _ in range(length - ply):
        history.pop()


def _prize(position: Position) -> str:
    """The square that the player to move must guard: the den, or where there is none the lion's."""
    board, player = game_of(position).board, SIDES.index(position.to_move)
    if dens := sorted(square for square, ground in board.terrain.items() if ground == "den"):
        return board.name(dens[player])
    return next(
        square
        for square, symbol in position.pieces().items()
        if game_of(position).kind(symbol).name == "lion" and symbol.islower() == bool(player)
    )


def _entry(game: Game) -> GameEntry:
    board, book = game.board, game.rule_book
    return GameEntry(
        name=game.name,
        title=game.title,
        start=game.start,
        files=board.files,
        ranks=board.ranks,
        terrain={board.name(square): ground for square, ground in board.terrain.items()},
        kinds=[Kind.model_validate(kind._asdict()) for kind in game.kinds.values()],
        has_hands=game.has_hands,
        presets={name: book.switch_names(switches) for name, switches in book.presets.items()},
        switches=list(book.switches),
        notations=[name for name, way in notations_of(game).items() if isinstance(way, Notation)],
    )
