"""The `Lookup` of a game whose search reads no tables."""

from collections.abc import Iterable

import numpy as np

from retrozoo.core.types import Ints, State
from retrozoo.engine.tb_probe import NO_TABLE, PageTable

LAYOUT_SIZE = 0


def flat_layout(state: State) -> Ints:
    return np.zeros(LAYOUT_SIZE, np.int64)


def most_pieces(names: Iterable[str]) -> int:
    return 0


def table_code(state: State, directory: PageTable, metric: int) -> int:
    return NO_TABLE


def informed_guess(state: State, directory: PageTable) -> int:
    return NO_TABLE
