"""Packed positions from other programs' arrays."""

from numpy.typing import ArrayLike

from retrozoo.core.arrays import Packed
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.boards import pack_boards
from retrozoo.games.dobutsu.pgx import read_observations
from retrozoo.games.dobutsu.position import Position
from retrozoo.games.dobutsu.variant_file import VariantLike


def from_boards(
    boards: ArrayLike,
    hands: ArrayLike | None,
    turns: ArrayLike,
    rules: str = STANDARD,
    *,
    variant: VariantLike = None,
) -> Packed:
    """The reverse of `boards`, `hands` and `turns`."""
    return pack_boards(Position.start(rules, variant=variant), boards, hands, turns)


def from_pgx(state: ArrayLike) -> Packed:
    """The positions of a state of pgx's animal_shogi, batched or not, or of its observations."""
    return from_boards(*read_observations(state))
