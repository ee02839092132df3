"""The sets of positions that a solver keeps, one bit a position, and how a ply changes them.

Both halves of retrograde analysis ask the same question: which positions have a move into some
set of the opponent's? At an odd ply the set is `lost`, and those positions win. At an even ply it
is `unwon`, and all the others lose. A ply reads one of the two sets and writes the other, so
threads that share out the words need no locks.
"""

from typing import NamedTuple

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.retrograde.jit import inline
from retrozoo.retrograde.tiles import Tile, is_empty, load, store, store_transposed, zeroed

_PLANES = 7


class Ledger(NamedTuple):
    """What is known so far. A position that is unwon and not lost is open."""

    unwon: Ints
    lost: Ints  # also bit 0 of the value's code, since losses take an even number of plies
    planes: Ints  # [k] is bit k + 1 of the code

    @classmethod
    def empty(cls, words: int) -> "Ledger":
        return cls(zeroed(words), zeroed(words), zeroed(_PLANES, words))

    def targets(self, ply: int) -> Ints:
        """The set that a ply looks for moves into."""
        return self.lost if ply & 1 else self.unwon


@inline
def open_lanes(ledger: Ledger, start: int) -> Tile:
    return load(ledger.unwon, start) & ~load(ledger.lost, start)


@inline
def newly_settled(ledger: Ledger, start: int, can_reach: Tile, ply: int) -> Tile:
    """The positions of a tile that this ply settles, given those with a move into the targets."""
    if ply & 1:  # a lost position has no move to a lost one
        return can_reach & load(ledger.unwon, start)
    return open_lanes(ledger, start) & ~can_reach


@inline
def record(ledger: Ledger, start: int, settled: Tile, ply: int) -> bool:
    """Enter what a ply settled in a tile, and say whether that was anything."""
    if is_empty(settled):
        return False
    if ply & 1:
        store(ledger.unwon, start, load(ledger.unwon, start) & ~settled)
    else:
        store(ledger.lost, start, load(ledger.lost, start) | settled)
    for plane in range(_PLANES):
        if (ply + 1) >> (plane + 1) & 1:
            offset = plane * ledger.lost.size + start
            store(ledger.planes, offset, load(ledger.planes, offset) | settled)
    return True


@inline
def record_word(ledger: Ledger, word: int, can_reach: int, ply: int) -> int:
    """`newly_settled` and `record` for a single word. Returns the lanes settled."""
    settled = ledger.unwon[word] & (can_reach if ply & 1 else ~ledger.lost[word] & ~can_reach)
    if settled:
        if ply & 1:
            ledger.unwon[word] &= ~settled
        else:
            ledger.lost[word] |= settled
        for plane in range(_PLANES):
            if (ply + 1) >> (plane + 1) & 1:
                ledger.planes[plane, word] |= settled
    return int(settled)


@inline
def write_codes(ledger: Ledger, word: int, wanted: int, out: Bytes, start: int) -> None:
    """Write the value codes of one word's `wanted` lanes as 64 bytes, and zeros for the rest."""
    planes = ledger.planes
    drawn = ledger.unwon[word] & ~ledger.lost[word]
    store_transposed(
        out,
        start,
        (ledger.lost[word] | drawn) & wanted,
        (planes[0, word] | drawn) & wanted,
        (planes[1, word] | drawn) & wanted,
        (planes[2, word] | drawn) & wanted,
        (planes[3, word] | drawn) & wanted,
        (planes[4, word] | drawn) & wanted,
        (planes[5, word] | drawn) & wanted,
        (planes[6, word] | drawn) & wanted,
    )
