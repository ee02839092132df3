"""What the page needs to draw a game, since it knows no rules itself."""

from urllib.parse import urlencode

from retrozoo.core.board import SIDES
from retrozoo.core.game import Game
from retrozoo.core.position import Position, game_of, state_of
from retrozoo.games.dobutsu.rules import has_arrived
from retrozoo.games.registry import (
    GAME_NAMES,
    GAME_WITH_VARIANTS,
    SOLVED_GAMES,
    built_in_types,
    play_of,
)
from retrozoo.notation.base import Notation
from retrozoo.notation.catalog import notations_of
from retrozoo.web.answers import Board, BoardChoice, GameEntry, Kind


def entry_of(game: Game) -> GameEntry:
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


def board_of(position: Position) -> Board:
    game = game_of(position)
    return Board(
        **dict(entry_of(game)),
        position=_choice(type(position)).position,
        has_tables=game.name in SOLVED_GAMES,
        quiet_limit=game.repetition.quiet_plies,
        primer=[*play_of(game.name).primer(state_of(position)), _on_repetition(game)],
    )


def board_choices(served: type[Position] | None) -> list[BoardChoice]:
    """Every built-in board, and then a user's own variant."""
    classes = [cls for name in GAME_NAMES for cls in built_in_types(name)]
    if served and served not in classes:
        classes.append(served)
    return [_choice(cls) for cls in classes]


def fragment_for(variant: type[Position] | None) -> str:
    """The end of a link that opens the page at a variant's start."""
    if variant is None:
        return ""
    choice = _choice(variant)
    own = {"definition": choice.variant} if choice.variant else {}
    return f"#{urlencode({'position': choice.position} | own, safe='/')}"


def definition_of(position: Position | type[Position]) -> str | None:
    """What must be said beside a position's text, if its board does not tell the variant."""
    game = game_of(position)
    is_built_in = any(game is game_of(cls) for cls in built_in_types(game.name))
    return None if is_built_in else game.definition


def guarded_square(position: Position) -> str:
    """The square that the player to move must guard: the den, or where there is none the lion's."""
    board, player = game_of(position).board, SIDES.index(position.to_move)
    if dens := sorted(square for square, ground in board.terrain.items() if ground == "den"):
        return board.name(dens[player])
    return _lion_square(position, player)


def intruder_in(position: Position) -> str | None:
    """The square of the other player's lion, if it has reached the far rank and is about to win."""
    other = SIDES.index(position.to_move.opponent)
    if position.game == GAME_WITH_VARIANTS and has_arrived(state_of(position), other):
        return _lion_square(position, other)
    return None


def _lion_square(position: Position, player: int) -> str:
    return next(
        square
        for square, symbol in position.pieces().items()
        if game_of(position).kind(symbol).name == "lion" and symbol.islower() == bool(player)
    )


def _choice(cls: type[Position]) -> BoardChoice:
    game = game_of(cls)
    position = game.start if game.definition else game.name
    return BoardChoice(title=game.title, position=position, variant=definition_of(cls))


def _on_repetition(game: Game) -> str:
    rule = game.repetition
    clauses = [f"When a position has come up {rule.occurrences} times"]
    if rule.quiet_plies:
        clauses.append(f"or after {rule.quiet_plies // 2} moves each without a capture")
    clauses.append("a draw is offered" if rule.by_offer else "the game is drawn")
    if rule.perpetual_check_loses:
        clauses.append("unless a player has checked with every move, and so loses")
    return f"{', '.join(clauses)}."
