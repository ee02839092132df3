"""A move, as users see it."""

from retrozoo.core.game import Game
from retrozoo.core.scalar import HAND, is_promotion, kind_of, moved_piece, origin_of, target_of


class Move(str):
    """A move is its coordinate text: "b2b3", "b3b4+" for a promotion, "C@b2" for a drop."""

    __slots__ = ()

    @property
    def drop(self) -> str | None:
        """The letter of the piece that is dropped."""
        return self[0] if self[1] == "@" else None

    @property
    def origin(self) -> str | None:
        """The square that the piece leaves, or None for a drop."""
        return None if self.drop else self[:2]

    @property
    def target(self) -> str:
        """The square that the piece goes to."""
        return self[2:4]

    @property
    def promotes(self) -> bool:
        return self.endswith("+")


def name_move(game: Game, code: int) -> Move:
    """The Move for one of the scalar rules' integers."""
    target = game.board.name(target_of(code))
    if origin_of(code) == HAND:
        return Move(f"{game.kinds[kind_of(moved_piece(code))].symbol}@{target}")
    return Move(game.board.name(origin_of(code)) + target + "+" * is_promotion(code))
