"""Moves in short algebraic form, as Fairy-Stockfish writes it: `Cxb3`, `E3b2`, `Cb4=H`, `C@b2`."""

from collections.abc import Iterable

from retrozoo.core.game import Game
from retrozoo.core.move import name_move
from retrozoo.core.scalar import (
    HAND,
    captured_piece,
    is_promotion,
    kind_of,
    moved_piece,
    origin_of,
    target_of,
)


def write_san(game: Game, code: int, legal: Iterable[int]) -> str:
    """The SAN of one of the `legal` moves."""
    if origin_of(code) == HAND:
        return str(name_move(game, code))
    kind = kind_of(moved_piece(code))
    rivals = [
        game.board.name(origin_of(other))
        for other in legal
        if (moved_piece(other), target_of(other)) == (moved_piece(code), target_of(code))
        and origin_of(other) not in (HAND, origin_of(code))
    ]
    return (
        game.kinds[kind].letter
        + _shortest_hint(game.board.name(origin_of(code)), rivals)
        + ("x" if captured_piece(code) else "")
        + game.board.name(target_of(code))
        + (f"={game.kinds[game.promotions[kind]].letter}" if is_promotion(code) else "")
    )


def _shortest_hint(origin: str, rivals: list[str]) -> str:
    """As little of `origin` as tells it from the like pieces that could go to the same square."""
    hints = ("", origin[0], origin[1], origin)
    return next(hint for hint in hints if not any(hint in rival for rival in rivals))
