"""The smaller tables that a Jungle table's captures lead to, in the order that its check needs.

A smaller table may have its animals in another order, or the players exchanged. Renumbered once, it
has rows that match those of the larger table.
"""

from typing import NamedTuple

from retrozoo.core import scalar
from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.scalar import EMPTY, MutableState
from retrozoo.games.jungle import index, rules
from retrozoo.games.jungle.index import half_size, index_of, set_up
from retrozoo.games.jungle.layout import Layout
from retrozoo.games.jungle.rules import place, remove
from retrozoo.retrograde.jit import allow_in_kernels, kernel

allow_in_kernels(scalar, rules, index)

LAST_ENEMY = -1  # in place of an ending


class Endings(NamedTuple):
    """What a capture leads to, with the victim's side to move and the animals in the same order."""

    of_victim: Ints  # [piece]: a place in the next two, or LAST_ENEMY
    layouts: tuple[Layout, ...]
    values: tuple[Bytes, ...]


@kernel
def reorder(
    theirs: Layout,
    codes: Bytes,
    ours: Layout,
    turn: int,
    state: MutableState,
    out: Bytes,
    rows: tuple[int, int],
) -> None:
    """Copy some rows of one player's half of a table into another order of the same animals."""
    last, length = ours.pieces[-1], ours.radices[-1]
    first = (turn ^ theirs.swapped) * half_size(theirs)
    for row in range(*rows):
        at = row * length
        set_up(ours, turn * half_size(ours) + at, state)
        remove(state, last)
        for square in ours.squares[-1]:
            if square >= 0 and state[square] == EMPTY:
                place(state, last, square)
                out[at] = codes[index_of(theirs, state) - first]
                remove(state, last)
                at += 1
