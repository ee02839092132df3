"""What the solver needs to know of one lion pair, in terms of slots. It reads only STEPS."""

from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.games.dobutsu.lanes import WITH_BIT
from retrozoo.games.dobutsu.old_layout import (
    ABSENT,
    CHICK,
    FILES,
    FREE,
    HEN,
    IN_HAND,
    KINDS,
    LION,
    LIONS,
    MIRROR,
    NO_FAR_DROP,
    PAIR_OF,
    PIECES,
    RANKS,
    SLOT_BITS,
    SQUARES,
    STEPS,
    Placements,
)
from retrozoo.retrograde.jit import kernel

SLOTS = ABSENT + 1


class Geometry(NamedTuple):
    """A *route* is what the mover's lion does: route 0 leaves it where it is, and others step."""

    reach: Ints  # [kind, slot]: a bit for each slot that the piece can move or be dropped to
    pairs: Ints  # [route]: the lion pair afterwards, as the opponent sees it
    landings: Ints  # [route]: the free square that the lion steps on
    turned: Ints  # [route, slot]: that slot afterwards, as the opponent sees it


def geometry(pair: int, switches: int) -> Geometry:
    """The moves from a live pair. A piece that can take the lion has none: the game ends there."""
    (mine, theirs), free = LIONS[pair].tolist(), FREE[pair].tolist()
    reach = np.zeros((KINDS, SLOTS), np.int64)
    for kind in range(KINDS):
        for number, square in enumerate(free):
            far = square >= SQUARES - FILES
            if not (kind == 0 and far and switches & NO_FAR_DROP):
                reach[kind, IN_HAND] |= 1 << 2 * number
            for hen in range(2):
                steps = _steps(HEN if hen else CHICK + kind, square)
                for target in set(steps) & set(free) if theirs not in steps else ():
                    promoted = hen or (kind == 0 and target >= SQUARES - FILES)
                    reach[kind, 2 * number + hen] |= 1 << 2 * free.index(target) + promoted
    stops = [mine, *_steps(LION, mine)]
    views = [_opponents_view(stop, theirs) for stop in stops]
    return Geometry(
        reach,
        np.array([after for after, _ in views]),
        np.array([free.index(stop) if stop != mine else 0 for stop in stops]),
        np.array([relabel_slots(pair, after, view) for after, view in views]),
    )


def relabel_slots(pair: int, after: int, view: Ints) -> Ints:
    """Each slot of a pair in terms of another, when square s is seen as `view[s]`.

    A piece whose square now has a lion on it has been captured.
    """
    free, slots = FREE[after].tolist(), np.arange(SLOTS)
    for number, square in enumerate(view[FREE[pair]].tolist()):
        for hen in range(2):
            slots[2 * number + hen] = 2 * free.index(square) + hen if square in free else IN_HAND
    return slots


def lion_captures(table: Placements, pair: int) -> Ints:
    """For each placement, the lanes in which the mover can capture the lion."""
    (mine, theirs), free = LIONS[pair].tolist(), FREE[pair].tolist()
    lanes = np.zeros((PIECES, 1 << SLOT_BITS), np.int64)
    for piece in range(PIECES):
        for slot in range(IN_HAND):
            if theirs in _steps(HEN if slot & 1 else CHICK + piece // 2, free[slot // 2]):
                lanes[piece, slot] = ~WITH_BIT[piece]
    if theirs in _steps(LION, mine):
        return np.full(table.slots.size, -1, np.int64)
    captures = np.empty(table.slots.size, np.int64)
    _unite(lanes, table.slots, captures)
    return captures


@kernel
def _unite(lanes: Ints, slots: Ints, united: Ints) -> None:
    for placement in range(slots.size):
        word = 0
        for piece in range(PIECES):
            word |= lanes[piece, slots[placement] >> SLOT_BITS * piece & (1 << SLOT_BITS) - 1]
        united[placement] = word


def _steps(kind: int, square: int) -> list[int]:
    rank, file = divmod(square, FILES)
    return [
        (rank + forward) * FILES + file + right
        for right, forward in STEPS[kind]
        if 0 <= file + right < FILES and 0 <= rank + forward < RANKS
    ]


def _opponents_view(mine: int, theirs: int) -> tuple[int, Ints]:
    view = np.arange(SQUARES)[::-1]
    if PAIR_OF[view[theirs], view[mine]] < 0:
        view = MIRROR[view]
    return int(PAIR_OF[view[theirs], view[mine]]), view
