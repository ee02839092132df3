"""The solver's own numbering of positions.

A *cell* is a placement with its promotions left open: it says only where the six pieces are. Each
has a *place*: the number of a free square, or the hand, or, one more, absent. Cells are in order of
their places, and each has a quad of 256 positions. A set of positions is an array of quads,
[live pair, cell].

The table orders placements by the first chick's square before anything else, as cells are ordered.
So the cells that share that square are a range in both numberings. A *span*, the work of one task,
is one or more such ranges of one lion pair.

A quad holds a cell under all ownerships and promotions, so a move is a few operations on it.

Bit i of a lane's number says that piece i is the opponent's. Bit i of a word's number, in the quad,
says that chick i is a hen. A chick that is off the board is never a hen, so there the words that
differ in its bit are copies. Four things happen in a move:

- It is possible only where the mover owns the piece, and not what it takes: a mask.
- A captured piece j changes hands, which changes the lane's number by 2**j: a shift.
- A chick that promotes, or is dropped from the copy that calls it a hen, changes words.
- Two like pieces may fall out of order, and are exchanged: `swap_twins`.

Then the other player is to move. Every owner's bit flips, which reverses the words, and the board
is turned, which puts most like pieces out of order. That is the same for all moves of a cell, so it
is done once, outside the loops over moves. Quads on the near side of a move are therefore *turned*:
like pieces are in the opponent's order, and bit i of a lane says that piece i is the mover's.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.types import Ints
from retrozoo.games.dobutsu.index import KINDS, LANES, PIECES, SLOT_BITS, Placements
from retrozoo.games.dobutsu.rules import MAX_SQUARES
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import ALL, QUAD, Quad, load_quad, quad_shuffle, reverse_quad
from retrozoo.solvers.dobutsu.cost import SPAN_CELLS

PLACE_BITS = 5  # a cell's six places are the fields of one integer
PLACES = 1 << PLACE_BITS
assert MAX_SQUARES <= PLACES and PIECES * PLACE_BITS < 32

COPY = np.iinfo(np.int32).max  # in place of a placement, for a word that only repeats another


class Cells(NamedTuple):
    hand: int  # that place
    places: NDArray[np.int32]  # [cell]
    placements: NDArray[np.int32]  # [cell, word of its quad]
    offsets: NDArray[np.int32]  # [kind, its two places in either order]: see `cell_of`
    numbers: NDArray[np.int32]  # by the sum of three offsets


class Span(NamedTuple):
    number: int
    pair: int
    cells: slice
    placements: slice

    @property
    def size(self) -> int:
        return int(self.cells.stop - self.cells.start)


@inline
def place_of(places: int, piece: int) -> int:
    return places >> PLACE_BITS * piece & PLACES - 1


@inline
def with_place(places: int, piece: int, place: int) -> int:
    return places & ~(PLACES - 1 << PLACE_BITS * piece) | place << PLACE_BITS * piece


@inline
def relabel(places: int, labels: Ints) -> int:
    """The same pieces, with each place called by another number."""
    result = 0
    for piece in range(PIECES):
        result |= labels[np.uint64(place_of(places, piece))] << PLACE_BITS * piece
    return result


@inline
def cell_of(cells: Cells, places: int) -> tuple[int, int]:
    """The cell with these places, and a bit for each kind whose two are out of order."""
    total = _sum_of_offsets(cells.offsets, places)
    return int(cells.numbers[np.uint64(total >> KINDS)]), total & (1 << KINDS) - 1


@inline
def _sum_of_offsets(offsets: Ints, places: int) -> int:
    total = 0
    for kind in range(KINDS):
        total += offsets[kind, np.uint64(places >> 2 * PLACE_BITS * kind & PLACES * PLACES - 1)]
    return total


def find_cells(table: Placements) -> Cells:
    hand = table.layout.in_hand // 2
    lower, higher = np.triu_indices(hand + 2)
    offsets = np.zeros((KINDS, PLACES * PLACES), np.int32)
    for kind in range(KINDS):
        shifted = np.arange(lower.size) * lower.size ** (KINDS - 1 - kind) << KINDS
        offsets[kind, higher | lower << PLACE_BITS] = shifted | 1 << kind
        offsets[kind, lower | higher << PLACE_BITS] = shifted
    most = table.slots.size  # the pages that stay unused are never touched
    places, placements = np.empty(most, np.int32), np.empty((most, 4), np.int32)
    cells = Cells(hand, places, placements, offsets, np.zeros(lower.size**KINDS, np.int32))
    size = _number_cells(table.slots, cells)
    return cells._replace(places=places[:size], placements=placements[:size])


@kernel
def _number_cells(slots: Ints, cells: Cells) -> int:
    """A cell is numbered at its first placement, which is the one without hens."""
    size = 0
    for placement in range(slots.size):
        places = hens = 0
        for piece in range(PIECES):
            slot = slots[placement] >> SLOT_BITS * piece & (1 << SLOT_BITS) - 1
            is_absent = slot > 2 * cells.hand
            places = with_place(places, piece, slot // 2 + is_absent)
            hens |= (slot & 1 and not is_absent) << piece
        at = _sum_of_offsets(cells.offsets, places) >> KINDS
        if not hens:
            cells.numbers[at], cells.places[size] = size, places
            for word in range(4):
                cells.placements[size, word] = COPY
            size += 1
        cells.placements[cells.numbers[at], hens] = placement
    return size


def find_spans(table: Placements, cells: Cells) -> list[list[Span]]:
    """The spans of each lion pair, live or not."""
    cuts = [0]
    changes = (np.flatnonzero(np.diff(cells.places % PLACES)) + 1).tolist()
    for cut, following in pairwise([*changes, cells.places.size]):
        if following - cuts[-1] > SPAN_CELLS:
            cuts.append(cut)
    firsts = [*cells.placements[cuts, 0].tolist(), table.slots.size]
    ranges = list(zip(pairwise([*cuts, cells.places.size]), pairwise(firsts), strict=True))
    return [
        [
            Span(pair * len(ranges) + number, pair, slice(*own_cells), slice(*placements))
            for number, (own_cells, placements) in enumerate(ranges)
        ]
        for pair in range(len(table.layout.lions))
    ]


NOBODY = PIECES  # in place of a piece's number: a lion moves, or nothing is captured
CHICKS = 2  # they are the first pieces

# What a move can do to a chick, a bit each. The moves of other pieces have the first two.
STAYS_CHICK, STAYS_HEN, PROMOTES, UNPROMOTES = 1, 2, 4, 8
UNCHANGED, DROPPED = STAYS_CHICK | STAYS_HEN, STAYS_CHICK | UNPROMOTES
EFFECTS = DROPPED + 1  # no move has a greater number


def _words(members: np.ndarray) -> Ints:
    return np.packbits(members, axis=-1, bitorder="little").view("<i8").astype(np.int64).ravel()


# WITH_BIT[i] has the lanes whose number has bit i set; WITH_BIT[NOBODY] is empty.
WITH_BIT = _words((np.arange(LANES) >> np.arange(PIECES + 1)[:, None] & 1).astype(bool))

# AS_HEN[i] is the quad whose words are full where chick i is a hen.
AS_HEN = -(np.arange(4) >> np.arange(CHICKS)[:, None] & 1)

# The lanes where only the first of two like pieces has its bit set.
_FIRST_ONLY = tuple(int(WITH_BIT[2 * kind] & ~WITH_BIT[2 * kind + 1]) for kind in range(KINDS))

# [kinds]: a quad for each kind, with those lanes if it is among them, and then one for the hens.
_TWIN_MASKS = -(np.arange(8)[:, None] >> [0, 1, 2, 0] & 1) & [*_FIRST_ONLY, ALL]
_TWIN_MASKS = _TWIN_MASKS.repeat(QUAD)

_other_first, _other_second = quad_shuffle([1, 0, 3, 2]), quad_shuffle([2, 3, 0, 1])
_swap_hens = quad_shuffle([0, 2, 1, 3])


@inline
def other_promotion(quad: Quad, chick: int) -> Quad:
    """Make one chick a hen where it is not, and a chick again where it is."""
    return _other_second(quad) if chick else _other_first(quad)


@inline
def swap_owners(lanes: Quad, kinds: int) -> Quad:
    """Exchange the owners of two like pieces, for each of a set of kinds, in all lanes at once."""
    if kinds & 1:
        lanes = _delta_swap(lanes, _FIRST_ONLY[0], 1)
    if kinds & 2:
        lanes = _delta_swap(lanes, _FIRST_ONLY[1], 4)
    if kinds & 4:
        lanes = _delta_swap(lanes, _FIRST_ONLY[2], 16)
    return lanes


@inline
def swap_twins(quad: Quad, kinds: int) -> Quad:
    """Exchange two like pieces, for each of a set of kinds. Chicks take their promotions along."""
    return swap_owners(_swap_hens(quad) if kinds & 1 else quad, kinds)


@inline
def turn(quad: Quad, kinds: int) -> Quad:
    """Turn a quad, or turn it back. `kinds` are those whose two pieces change their order."""
    return _swap_twins_unbranched(reverse_quad(quad), kinds)


@inline
def _swap_twins_unbranched(quad: Quad, kinds: int) -> Quad:
    """For loops in which `kinds` changes each time, so that a branch would be mispredicted."""
    quad ^= (quad ^ _swap_hens(quad)) & load_quad(_TWIN_MASKS, (KINDS + 1) * kinds + KINDS)
    for kind in range(KINDS):
        quad = _delta_swap(quad, load_quad(_TWIN_MASKS, (KINDS + 1) * kinds + kind), 1 << 2 * kind)
    return quad


@inline
def _delta_swap(lanes: Quad, lower: int, distance: int) -> Quad:
    """Exchange each of the `lower` lanes with the one that is `distance` above it."""
    differing = (lanes ^ lanes >> distance) & lower
    return lanes ^ differing ^ differing << distance


# NOT_ABOVE_TWIN[kinds] has the lanes that `swap_owners` does not send to a lower one.
NOT_ABOVE_TWIN = _words(
    np.array([[swap_owners(1 << n, kinds) >= 1 << n for n in range(LANES)] for kinds in range(8)])
)


class Operation(NamedTuple):
    """What a move does to a turned quad."""

    stays: Quad  # the positions in which it is possible, and leaves the promotions as they are
    changes: Quad  # those in which it is possible, and changes the promotion of `piece`
    piece: int
    shift: int
    twins: int  # the kinds to swap afterwards
    changes_words: bool


OPERATION_BITS = 13


@inline
def encode_operation(piece: int, promotions: int, captured: int, twins: int) -> int:
    return promotions << 9 | piece << 6 | captured << 3 | twins


def _masks(promotions: Ints, piece: Ints, captured: Ints) -> Ints:
    """The `stays` and `changes` of each operation. Twins make no difference to them."""
    owners = ~WITH_BIT[captured] & np.where(piece == NOBODY, ALL, WITH_BIT[piece])
    hens = AS_HEN[piece & 1]
    masks = np.empty((*piece.shape, 2, QUAD), np.int64)
    for row, effects in enumerate([(STAYS_CHICK, STAYS_HEN), (PROMOTES, UNPROMOTES)]):
        of_chicks, of_hens = (owners * (promotions & effect != 0) for effect in effects)
        masks[..., row, :] = ~hens & of_chicks[..., None] | hens & of_hens[..., None]
    return masks.ravel()


# [operation >> 3]. No operation has a piece's number above NOBODY.
_MASKS = _masks(*np.meshgrid(range(EFFECTS), *[np.minimum(range(8), NOBODY)] * 2, indexing="ij"))


@inline
def decode_operation(code: int) -> Operation:
    stays, changes = load_quad(_MASKS, 2 * (code >> 3)), load_quad(_MASKS, 2 * (code >> 3) + 1)
    shift, changes_words = 1 << (code >> 3 & 7) & LANES - 1, code >> 9 & (PROMOTES | UNPROMOTES)
    return Operation(stays, changes, code >> 6 & 7, shift, code & 7, changes_words != 0)


@inline
def is_simple(move: Operation) -> bool:
    """Whether a mask and a shift are all. Most moves are so, and get a loop of their own."""
    return not move.twins and not move.changes_words


@inline
def forwards(move: Operation, before: Quad) -> Quad:
    """The positions that a move leads to from some turned ones."""
    after = before & move.stays
    if move.changes_words:
        after |= other_promotion(before & move.changes, move.piece)
    return swap_twins(after << move.shift, move.twins)


@inline
def backwards(move: Operation, after: Quad) -> Quad:
    """The turned positions from which a move leads to some others."""
    after = swap_twins(after, move.twins) >> move.shift
    before = after & move.stays
    if move.changes_words:
        before |= other_promotion(after, move.piece) & move.changes
    return before


@inline
def backwards_unbranched(code: int, after: Quad) -> Quad:
    """`backwards` for a loop in which each move has an operation of its own."""
    move = decode_operation(code)
    after = _swap_twins_unbranched(after, move.twins) >> move.shift
    other = _other_first(after)
    other ^= (other ^ _other_second(after)) & -(move.piece & 1)
    return after & move.stays | other & move.changes
