"""The `Endings` of a game whose search reads no tables."""

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.scalar import State

GUIDE_SIZE = 0


def guide(state: State) -> Ints:
    return np.zeros(GUIDE_SIZE, np.int64)


def ending_number(state: State) -> int:
    return 0


def ending_index(guide: Ints, state: State) -> int:
    return 0


def is_near_tables(state: State) -> bool:
    return False


def lift(state: State, piece: int) -> int:
    return -1


def put_back(state: State, piece: int, square: int) -> None:
    pass
