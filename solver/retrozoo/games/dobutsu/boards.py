"""Packed positions from other programs' arrays."""

import numpy as np
from numpy.typing import ArrayLike

from retrozoo.core.arrays import Packed
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.boards import as_array, pack_boards, wrong_shape
from retrozoo.games.dobutsu.pieces import CHICK, ELEPHANT, GIRAFFE, HEN, LION
from retrozoo.games.dobutsu.position import Position
from retrozoo.games.dobutsu.variant_file import VariantLike

# An observation of pgx is [rank from the top, file, plane], seen by one player from the bottom. The
# first planes show the present: one for each of these kinds, that player's and then the other's.
_SHAPE = (4, 3, 194)
_KINDS = np.array([CHICK, ELEPHANT, GIRAFFE, LION, HEN])
_HELD = (2, 3, 2)  # the next planes: [own or other's, kind, at least one or two]
_PIECES, _HANDS, _COLOUR = slice(0, 10), slice(10, 22), 192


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
    name = "the observation"
    planes = as_array(name, getattr(state, "observation", state))
    if planes.ndim not in (3, 4) or planes.shape[-3:] != _SHAPE:
        raise wrong_shape(name, planes, f"(positions, {str(_SHAPE)[1:]}, as in animal_shogi v2")
    planes = planes.reshape(-1, *_SHAPE)
    pieces, held = planes[:, ::-1, :, _PIECES] != 0, planes[:, 0, 0, _HANDS] != 0
    if (crowded := (pieces.sum(axis=-1) > 1).any(axis=(1, 2))).any():
        raise InvalidInputError(f"observation {np.argmax(crowded)} has two pieces on one square")
    boards = pieces @ np.concatenate([_KINDS, -_KINDS])
    hands = np.zeros((len(planes), 2, HEN + 1), np.uint8)
    hands[:, :, CHICK : GIRAFFE + 1] = held.reshape(-1, *_HELD).sum(axis=-1)
    second = planes[:, 0, 0, _COLOUR] != 0
    boards[second], hands[second] = -boards[second, ::-1, ::-1], hands[second, ::-1]
    return from_boards(boards, hands, second)
