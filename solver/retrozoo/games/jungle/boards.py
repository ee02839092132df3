"""Packed positions from other programs' arrays."""

from numpy.typing import ArrayLike

from retrozoo.core.arrays import Packed
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.boards import pack_boards
from retrozoo.games.jungle.position import Position


def from_boards(
    boards: ArrayLike, hands: ArrayLike | None, turns: ArrayLike, rules: str = STANDARD
) -> Packed:
    """The reverse of `boards`, `hands` and `turns`. Jungle has no hands, so they may be None."""
    return pack_boards(Position.start(rules), boards, hands, turns)
