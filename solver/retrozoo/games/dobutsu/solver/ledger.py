"""The two sets of positions that a solver keeps, one bit a position, and what a ply settles.

Both halves of retrograde analysis ask the same question: which positions have a move into some
set of the opponent's? At an odd ply the set is `lost`, and those positions win. At an even ply it
is `unwon`, and all the others lose. A ply reads one of the two sets and changes the other, so
threads that share out the words need no locks.
"""

from typing import Any, NamedTuple

from retrozoo.core import value_code
from retrozoo.core.arrays import Ints
from retrozoo.core.value_code import wins_in
from retrozoo.retrograde.jit import allow_in_kernels, inline
from retrozoo.retrograde.quads import Quad, load_quad

allow_in_kernels(value_code)


class Ledger(NamedTuple):
    """What is known so far. A position that is unwon and not lost is *open*."""

    unwon: Ints
    lost: Ints

    def targets(self, ply: int) -> Ints:
        """The set that a ply looks for moves into."""
        return self.lost if wins_in(ply) else self.unwon

    def changed_by(self, ply: int) -> Ints:
        """The set in which a ply's news flips bits: wins leave `unwon`, and losses join `lost`."""
        return self.unwon if wins_in(ply) else self.lost


@inline
def settled_by(ledger: Ledger, quad: Any, can_reach: Quad, ply: int) -> Quad:
    """What a ply settles in a quad, given the positions that have a move into its targets."""
    if wins_in(ply):  # a lost position has no move to a lost one
        return can_reach & load_quad(ledger.unwon, quad)
    return open_lanes(ledger, quad) & ~can_reach


@inline
def open_lanes(ledger: Ledger, quad: Any) -> Quad:
    return load_quad(ledger.unwon, quad) & ~load_quad(ledger.lost, quad)
