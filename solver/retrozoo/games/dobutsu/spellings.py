"""The solver works on every spelling of a position. Counts and tables take only the smallest."""

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.games.dobutsu import old_layout
from retrozoo.games.dobutsu.geometry import relabel_slots
from retrozoo.games.dobutsu.lanes import NOT_ABOVE_TWIN, WITH_BIT, swap_twins
from retrozoo.games.dobutsu.old_layout import (
    ABSENT,
    IN_HAND,
    KINDS,
    LIONS,
    MIRROR,
    PIECES,
    SLOT_BITS,
    Placements,
    placement_of,
    slot_of,
)
from retrozoo.retrograde.jit import allow_in_kernels, kernel

allow_in_kernels(old_layout)


def fold_spellings(table: Placements, pair: int, members: Ints) -> Ints:
    """Move the members of a pair's set to their smallest spellings. Returns all such lanes."""
    smallest = np.empty(table.slots.size, np.int64)
    _fold_hands(table.slots, members, smallest)
    if (MIRROR[LIONS[pair]] == LIONS[pair]).all():
        _fold_mirror(table, relabel_slots(pair, pair, MIRROR), members, smallest)
    members[: smallest.size] &= smallest
    return smallest


@kernel
def _fold_hands(slots: Ints, members: Ints, smallest: Ints) -> None:
    for placement in range(slots.size):
        lanes, kept = members[placement], -1
        for kind in range(KINDS):
            if slot_of(slots[placement], 2 * kind + 1) == ABSENT:  # its owner means nothing
                for piece in range(2 * kind, 2 * kind + 2):
                    if slot_of(slots[placement], piece) == ABSENT:
                        lanes |= lanes >> (1 << piece) & ~WITH_BIT[piece]
                        kept &= ~WITH_BIT[piece]
            elif slot_of(slots[placement], 2 * kind) == IN_HAND:
                lanes |= swap_twins(lanes, 1 << kind)
                kept &= NOT_ABOVE_TWIN[1 << kind]
        members[placement], smallest[placement] = lanes, kept


@kernel
def _fold_mirror(table: Placements, mirrored: Ints, members: Ints, smallest: Ints) -> None:
    for placement in range(table.slots.size):
        slots = 0
        for piece in range(PIECES):
            slots |= mirrored[slot_of(table.slots[placement], piece)] << SLOT_BITS * piece
        twin, kinds = placement_of(table, slots)
        if twin >= placement:
            members[placement] |= swap_twins(members[twin], kinds)
        if twin == placement:
            smallest[placement] &= NOT_ABOVE_TWIN[kinds]
        elif twin < placement:
            smallest[placement] = 0
