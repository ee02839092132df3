"""How the positions of a variant are numbered.

A position is seen by the player to move, from the bottom, and mirrored if that brings the lions
to the left. Its index then has three parts:

    index = (lion pair * placements + placement) * 64 + lane

- The *lion pair* is where the two lions stand. The *live* pairs come first: 21 in the usual game.
  In its other 33 the lions touch or the enemy's has arrived, and the rules give the value at once.
- The *placement* is where the six other pieces are, whoever owns them. Each has a *slot*: twice
  the number of one of the free squares, plus one for a hen; or `in_hand`, which is twice the number
  of free squares; or one more than that, if the material lacks the piece. Pieces 0 and 1 are the
  chicks, 2 and 3 the elephants, 4 and 5 the giraffes, and each two are in order of slot. Under
  no-drops, `in_hand` is the slot of a captured piece.
- The *lane* is who owns them: bit i is set if piece i is the opponent's.

A position can have several such spellings: two like pieces in hand can be exchanged, a piece that
is out of the game has no owner, and with both lions on the middle file the mirror is still open.
The smallest index is the one that counts.

Placements are in order of their slots. So a placement's number is a sum of three offsets, each of
which counts the ways to put one kind earlier, with the later kinds anywhere. That count depends
only on how many squares the earlier kinds have left, and so the offsets are a few small tables.
"""

from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.games.dobutsu.material import Material
from retrozoo.games.dobutsu.pieces import LION
from retrozoo.games.dobutsu.rules import MOST_SQUARES, NO_DROPS, NO_TRY
from retrozoo.games.dobutsu.variant import Variant

PIECES, KINDS, LANES = 6, 3, 64
SLOT_BITS = 6  # a placement's six slots are the fields of one integer
assert 2 * (MOST_SQUARES - 2) + 1 < 1 << SLOT_BITS


class Layout(NamedTuple):
    """The numbering of one table. It is small on every board, and kernels can take it."""

    squares: int
    in_hand: int  # that slot
    has_drops: bool
    live_pairs: int
    placements: int
    lions: Ints  # [pair]: the squares of the mover's lion and of the enemy's
    pair_of: Ints  # [mover's, enemy's]: -1 if the mirror is needed first, or the mover has won
    free: Ints  # [pair, number]: the squares without a lion
    views: Bytes  # [turn, mirrored, square]: where the mover sees it. `squares` is the hand
    offsets: NDArray[np.int32]  # [kind, squares taken, two slots among the squares that are left]


class Placements(NamedTuple):
    """A layout, with the way back from an index. That takes 36 MB on a board of 3x6."""

    layout: Layout
    slots: Ints  # by placement: six fields, piece 0 the lowest


@lru_cache(maxsize=256)
def layout_of(variant: Variant, material: Material, switches: int) -> Layout:
    squares = variant.squares
    mirror = np.arange(squares).reshape(-1, variant.files)[:, ::-1].ravel()
    lions, live_pairs = _lion_pairs(variant, mirror.tolist(), tries=not switches & NO_TRY)
    pair_of = np.full((squares, squares), -1, np.int64)
    pair_of[lions[:, 0], lions[:, 1]] = np.arange(len(lions))
    free = np.nonzero((lions[:, :, None] != np.arange(squares)).all(axis=1))[1]
    views = np.full((2, 2, squares + 1), squares, np.uint8)
    views[:, :, :squares] = [[np.arange(squares), mirror], [np.arange(squares)[::-1], mirror[::-1]]]
    offsets, placements = _offsets(squares - 2, material)
    return Layout(
        squares,
        2 * (squares - 2),
        not switches & NO_DROPS,
        live_pairs,
        placements,
        lions,
        pair_of,
        free.reshape(len(lions), -1).copy(),
        views,
        offsets,
    )


def _lion_pairs(variant: Variant, mirror: list[int], tries: bool) -> tuple[Ints, int]:
    """The (mover's, enemy's) squares, one of each two mirror images, and how many are live."""
    files, squares = variant.files, variant.squares

    def is_terminal(pair: tuple[int, int]) -> bool:
        (rank, file), (their_rank, their_file) = (divmod(square, files) for square in pair)
        touches = (their_file - file, their_rank - rank) in variant.steps[LION]
        return touches or (tries and their_rank == 0)

    pairs = [
        (mine, theirs)
        for mine in range(squares - files * tries)  # on the far rank, the mover has already won
        for theirs in range(squares)
        if mine != theirs and (mine, theirs) <= (mirror[mine], mirror[theirs])
    ]
    return np.array(sorted(pairs, key=is_terminal)), sum(not is_terminal(pair) for pair in pairs)


@lru_cache(maxsize=64)
def _offsets(free: int, material: Material) -> tuple[NDArray[np.int32], int]:
    """A layout's offsets, in which an absent piece counts as in hand, and its placements.

    It goes from the last kind to the first. Each way to put a kind's two pieces stands for as many
    placements as the later kinds then have, and its offset is the sum of those before it.
    """
    offsets = np.zeros((KINDS, PIECES - 1, 2 * free + 1, 2 * free + 1), np.int32)
    ways = np.ones(PIECES + 1, np.int64)  # to place the later kinds, by squares taken
    for kind in reversed(range(KINDS)):
        later, ways = ways, np.zeros_like(ways)
        for taken in range(2 * kind + 1):
            in_hand = 2 * (free - taken)
            slots = np.minimum(_like_pieces(kind, material[kind], in_hand), in_hand)
            counts = later[taken + (slots < in_hand).sum(axis=0)]
            offsets[kind, taken, slots[0], slots[1]] = np.cumsum(counts) - counts
            ways[taken] = counts.sum()
    assert ways[0] <= np.iinfo(offsets.dtype).max
    return offsets, int(ways[0])


def placements_of(layout: Layout, material: Material) -> Placements:
    return Placements(layout, _slots_by_placement(layout.squares - 2, material))


@lru_cache(maxsize=4)
def _slots_by_placement(free: int, material: Material) -> Ints:
    """Every placement in order: each way for the chicks, with those for the rest that avoid it."""
    slots, taken = [], []
    for kind in range(KINDS):
        first, second = _like_pieces(kind, material[kind], 2 * free)
        slots.append((first | second << SLOT_BITS) << 2 * SLOT_BITS * kind)
        taken.append((1 << first // 2 | 1 << second // 2) & (1 << free) - 1)
    fit = taken[1][:, None] & taken[2] == 0
    others, others_take = (slots[1][:, None] | slots[2])[fit], (taken[1][:, None] | taken[2])[fit]
    placed, done = np.empty(_offsets(free, material)[1], np.int64), 0
    for chicks, chicks_take in zip(slots[0], taken[0], strict=True):
        fitting = others[others_take & chicks_take == 0]
        placed[done : done + fitting.size] = fitting | chicks
        done += fitting.size
    return placed


def _like_pieces(kind: int, number: int, in_hand: int) -> Ints:
    """[piece, way]: the slots of the two pieces of a kind, of which `number` are in the game."""
    slots = range(0, in_hand + 1, 1 if kind == 0 else 2)
    ways = [
        (*chosen, in_hand + 1, in_hand + 1)[:2]
        for chosen in combinations_with_replacement(slots, number)
        if number < 2 or chosen[0] == in_hand or chosen[0] // 2 != chosen[1] // 2
    ]
    return np.array(ways, np.int64).T
