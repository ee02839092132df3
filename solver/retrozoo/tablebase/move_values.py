"""The value of every move of many positions. It imports numba."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core import scalar, value_code
from retrozoo.core.arrays import Bytes, Flags, Ints, Packed
from retrozoo.core.scalar import moved_piece, origin_of, target_of
from retrozoo.core.value_code import NO_PLIES, plies_of, preference_of, sign_of
from retrozoo.games.actions import action_count, action_table
from retrozoo.games.registry import game_in, packing_of
from retrozoo.retrograde.jit import allow_in_kernels, kernel
from retrozoo.retrograde.job import Job
from retrozoo.tablebase.arrays import codes_of
from retrozoo.tablebase.files import TableFiles

allow_in_kernels(scalar, value_code)

ILLEGAL = -2  # the outcome of an action that is no move: below a loss, so that argmax skips it
_SLICE = 1 << 23  # actions at a time


class MoveValues(NamedTuple):
    """What each move is worth to the player who makes it. Every array is [position, action]."""

    legal: Flags
    best: Flags  # the quickest wins, the draws, or the slowest losses
    outcomes: NDArray[np.int8]  # 1 for a win, 0 for a draw, -1 for a loss, -2 if not legal
    plies: NDArray[np.int16]  # the move included; -1 in a draw and if not legal


def move_values(files: TableFiles, packed: Packed, threads: int = 1) -> MoveValues:
    """The positions must be legal, since the kernels trust them."""
    game, parts = game_in(packed), slices_of(packed)
    shape = (len(packed), action_count(game))
    legal, best = np.zeros(shape, np.bool_), np.zeros(shape, np.bool_)
    values = MoveValues(legal, best, np.empty(shape, np.int8), np.empty(shape, np.int16))

    def fill(part: slice) -> None:
        values.outcomes[part], values.plies[part] = ILLEGAL, NO_PLIES
        rows, moves, after = packing_of(game.name).successors(packed[part])
        _enter(values, action_table(game), part.start + rows, moves, codes_of(files, after))

    if len(parts) == 1:
        fill(parts[0])
    else:
        with Job(threads) as job:
            job.run(fill, parts)
    return values


def slices_of(packed: Packed) -> list[slice]:
    """Parts of an array, each small enough to have all its moves listed at once."""
    size = _SLICE // action_count(game_in(packed))
    return [slice(start, start + size) for start in range(0, len(packed), size)]


@kernel
def _enter(values: MoveValues, actions: Ints, rows: Ints, moves: Ints, codes: Bytes) -> None:
    """Enter moves, given the codes after them. The best leave the opponent the least."""
    stop = 0
    while stop < rows.size:
        start, row, least = stop, rows[stop], preference_of(codes[stop])
        while stop < rows.size and rows[stop] == row:
            least = min(least, preference_of(codes[stop]))
            stop += 1
        for number in range(start, stop):
            move, code = moves[number], codes[number]
            action = actions[moved_piece(move), origin_of(move), target_of(move)]
            values.legal[row, action] = True
            values.best[row, action] = preference_of(code) == least
            values.outcomes[row, action] = -sign_of(code)
            values.plies[row, action] = plies_of(code) + (plies_of(code) != NO_PLIES)
