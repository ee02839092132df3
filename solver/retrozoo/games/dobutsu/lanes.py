"""One word holds a placement under all 64 ownerships, so a move is a few operations on a word.

Bit i of a lane's number says that piece i is the opponent's. Three things happen in a move:

- It is possible only in the lanes where the mover owns the piece, and not what it takes: a mask.
- A captured piece j changes hands, which changes the lane's number by 2**j: a shift.
- Like pieces may fall out of order, and are exchanged: a `swap_twins`.

Then the other player is to move. Every owner's bit flips, which reverses the word, and the board
is turned, which puts most like pieces out of order. That is the same for all moves of a word, so
it is done once, outside the loops over moves. Words on the near side of a move are therefore
*turned*: like pieces are in the opponent's order, and bit i says that piece i is the mover's.
"""

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.games.dobutsu.old_layout import KINDS, LANES, PIECES
from retrozoo.retrograde.jit import inline
from retrozoo.retrograde.tiles import Tile, load_bytes, reverse_lanes, words_with_lane

NOBODY = PIECES  # in place of a piece's number: a lion moves, or nothing is captured
OPERATION_BITS = 9


def _words(members: np.ndarray) -> Ints:
    return np.packbits(members, axis=-1, bitorder="little").view("<i8").astype(np.int64).ravel()


_LANE = np.arange(LANES)
_BITS = (_LANE >> np.arange(PIECES + 1)[:, None] & 1).astype(bool)

# WITH_BIT[i] has the lanes whose number has bit i set; WITH_BIT[NOBODY] is empty.
WITH_BIT = _words(_BITS)

# The lanes where only the first of two like pieces has its bit set.
_FIRST_ONLY = tuple(int(WITH_BIT[2 * kind] & ~WITH_BIT[2 * kind + 1]) for kind in range(KINDS))


@inline
def swap_twins(lanes: int, kinds: int) -> int:
    """Exchange the owners of two like pieces, for each of a set of kinds, in all lanes at once."""
    if kinds & 1:
        lanes = _delta_swap(lanes, _FIRST_ONLY[0], 1)
    if kinds & 2:
        lanes = _delta_swap(lanes, _FIRST_ONLY[1], 4)
    if kinds & 4:
        lanes = _delta_swap(lanes, _FIRST_ONLY[2], 16)
    return lanes


@inline
def turn_tile(lanes: Tile, twins: Bytes, start: int) -> Tile:
    """Turn 64 words, or turn them back. `twins` has each word's kinds that change their order."""
    lanes, kinds = reverse_lanes(lanes), load_bytes(twins, start)
    for kind in range(KINDS):
        lanes = _delta_swap(lanes, words_with_lane(kinds, kind) & _FIRST_ONLY[kind], 1 << 2 * kind)
    return lanes


@inline
def swap_any_twins(lanes: int, kinds: int) -> int:
    """`swap_twins` without branches, for loops in which `kinds` keeps changing."""
    for kind in range(KINDS):
        lanes = _delta_swap(lanes, _FIRST_ONLY[kind] & -(kinds >> kind & 1), 1 << 2 * kind)
    return lanes


@inline
def _delta_swap(lanes: int, lower: int, distance: int) -> int:
    differing = (lanes ^ lanes >> distance) & lower
    return lanes ^ differing ^ differing << distance


@inline
def encode_operation(piece: int, captured: int, twins: int) -> int:
    """What a move does to lanes, in OPERATION_BITS bits."""
    return piece << 6 | captured << 3 | twins


@inline
def decode_operation(operation: int) -> tuple[int, int, int]:
    """The twins to swap, the shift, and the turned lanes in which the move is possible."""
    piece, captured = operation >> 6 & 7, operation >> 3 & 7
    mask = ~WITH_BIT[captured] & (WITH_BIT[piece] | -int(piece == NOBODY))
    return operation & 7, 1 << captured & LANES - 1, mask


# NOT_ABOVE_TWIN[kinds] has the lanes that `swap_twins` does not send to a lower one.
NOT_ABOVE_TWIN = _words(
    np.array([[swap_twins(1 << n, kinds) >= 1 << n for n in range(LANES)] for kinds in range(8)])
)
