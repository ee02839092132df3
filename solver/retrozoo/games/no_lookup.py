"""The `Lookup` of a game whose search reads no tables."""

from collections.abc import Iterable

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.scalar import State
from retrozoo.games.directory import NO_TABLE, Directory

LAYOUT_SIZE = 0


def flat_layout(state: State) -> Ints:
    return np.zeros(LAYOUT_SIZE, np.int64)


def most_pieces(names: Iterable[str]) -> int:
    return 0


def table_code(state: State, directory: Directory, metric: int) -> int:
    return NO_TABLE


def informed_guess(state: State, directory: Directory) -> int:
    return NO_TABLE
