"""Dōbutsu's index: from a state to its number in a table, and back.

The board is turned so that the player to move is at the bottom, and mirrored if that brings the
lions to the left. The index then has three parts:

    index = (lion pair * placements + placement) * 64 + lane

- The *lion pair* is the squares of the two lions. The *live* pairs come first: 21 in the standard
  game. In the other 33, the *terminal* pairs, the lions touch or the enemy's is on its far rank, so
  the rules give the value directly and the table does not store it. (The word is Tanaka's, and
  includes a position in which the lion can be captured.)
- The *placement* is where the six other pieces are, regardless of owner. Pieces 0 and 1 are the
  chicks, 2 and 3 the elephants, and 4 and 5 the giraffes. Each has a *slot*, and the two of a kind
  are sorted by slot. On the nth square without a lion the slot is 2n, or 2n + 1 for a hen. The next
  even number, `in_hand`, means in hand (or captured, under no-drops), and `in_hand + 1` means that
  the material lacks the piece.
- The *lane* is the owners: bit i is set if piece i is the opponent's.

A position can have several equivalent encodings: two like pieces in hand can be exchanged, a piece
that is out of the game has no owner, and with both lions on the middle file either mirror image
will do. The smallest index is canonical, and the others belong to no position.

Placements are numbered in lexicographic order of their slots. A placement's number is therefore a
sum of three offsets, one per kind, each counting the placements that put that kind earlier. That
count depends only on how many squares the earlier kinds occupy, so the offset tables are small.

While computing an index, the six pieces are held in a *line-up*: an integer with one byte for each
piece. The byte is 4 * square, plus 2 for a hen, plus 1 unless the opponent owns it. A piece off the
board has the square after the last. Sorting a kind's two bytes gives their canonical order.
"""

from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.metrics import ALREADY_LOST, ALREADY_WON, DRAWN, NO_POSITION, WIN_IN_1
from retrozoo.core.types import (
    EMPTY,
    FIRST,
    PIECE_SLOTS,
    SECOND,
    TIED,
    TURN,
    WON,
    Bytes,
    Ints,
    MutableState,
    State,
    kind_of,
    piece_of,
    side_of,
)
from retrozoo.games.dobutsu.rules import (
    CHICK,
    HANDS,
    HEN,
    LION,
    LIONS,
    MAX_SQUARES,
    NO_DROPS,
    NO_TRY,
    TAKEN,
    attacks_lion,
    game_result,
    lion_square,
    lowest_square,
)
from retrozoo.games.dobutsu.variant import Material, Variant
from retrozoo.games.index import NO_INDEX

PIECES, KINDS, LANES = 6, 3, 64
SLOT_BITS = 6  # a placement's six slots are the fields of one integer
assert 2 * (MAX_SQUARES - 2) + 1 < 1 << SLOT_BITS


class IndexScheme(NamedTuple):
    """The lookup tables of one material's index. They are small on every board."""

    squares: int
    in_hand: int  # the slot of a piece in hand
    has_drops: bool
    live_pairs: int
    placements: int
    lions: Ints  # [pair]: the squares of the mover's lion and of the enemy's
    pair_of: Ints  # the inverse of `lions`; -1 for the other mirror image, or if the mover has won
    free: Ints  # [pair, n]: the nth square without a lion
    views: Bytes  # [turn, mirrored, square]: as the mover sees it; square `squares` is the hand
    offsets: NDArray[np.int32]  # [kind, squares occupied, its two slots on the remaining squares]


class Placements(NamedTuple):
    """An index scheme with the list that decodes a placement, which takes 36 MB on a 3x6 board."""

    scheme: IndexScheme
    slots: Ints  # by placement: six fields, piece 0 the lowest


@lru_cache(maxsize=256)
def index_scheme(variant: Variant, material: Material, rule_flags: int) -> IndexScheme:
    squares = variant.squares
    mirror = np.arange(squares).reshape(-1, variant.files)[:, ::-1].ravel()
    lions, live_pairs = _lion_pairs(variant, mirror.tolist(), tries=not rule_flags & NO_TRY)
    pair_of = np.full((squares, squares), -1, np.int64)
    pair_of[lions[:, 0], lions[:, 1]] = np.arange(len(lions))
    free = np.nonzero((lions[:, :, None] != np.arange(squares)).all(axis=1))[1]
    views = np.full((2, 2, squares + 1), squares, np.uint8)
    views[:, :, :squares] = [[np.arange(squares), mirror], [np.arange(squares)[::-1], mirror[::-1]]]
    offsets, placements = _offsets(squares - 2, material)
    return IndexScheme(
        squares,
        2 * (squares - 2),
        not rule_flags & NO_DROPS,
        live_pairs,
        placements,
        lions,
        pair_of,
        free.reshape(len(lions), -1).copy(),
        views,
        offsets,
    )


def _lion_pairs(variant: Variant, mirror: list[int], tries: bool) -> tuple[Ints, int]:
    """List the (mover's, enemy's) lion squares up to mirroring, and count the live pairs."""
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
    """Return a scheme's offsets and its number of placements. An absent piece counts as in hand.

    The kinds are taken from last to first. Each arrangement of a kind's two pieces accounts for as
    many placements as the later kinds then have, and its offset is the total of those before it.
    """
    offsets = np.zeros((KINDS, PIECES - 1, 2 * free + 1, 2 * free + 1), np.int32)
    arrangements = np.ones(PIECES + 1, np.int64)  # of the later kinds, by squares occupied
    for kind in reversed(range(KINDS)):
        later, arrangements = arrangements, np.zeros_like(arrangements)
        for taken in range(2 * kind + 1):
            in_hand = 2 * (free - taken)
            slots = np.minimum(_slot_pairs(kind, material[kind], in_hand), in_hand)
            counts = later[taken + (slots < in_hand).sum(axis=0)]
            offsets[kind, taken, slots[0], slots[1]] = np.cumsum(counts) - counts
            arrangements[taken] = counts.sum()
    assert arrangements[0] <= np.iinfo(offsets.dtype).max
    return offsets, int(arrangements[0])


def placements_of(scheme: IndexScheme, material: Material) -> Placements:
    return Placements(scheme, _slots_by_placement(scheme.squares - 2, material))


@lru_cache(maxsize=4)
def _slots_by_placement(free: int, material: Material) -> Ints:
    """List every placement in order: each arrangement of chicks, with all others that fit it."""
    slots, taken = [], []
    for kind in range(KINDS):
        first, second = _slot_pairs(kind, material[kind], 2 * free)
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


def _slot_pairs(kind: int, number: int, in_hand: int) -> Ints:
    """Return the slots, as [piece, arrangement], of a kind of which `number` are in the game."""
    slots = range(0, in_hand + 1, 1 if kind == 0 else 2)
    arrangements = [
        (*chosen, in_hand + 1, in_hand + 1)[:2]
        for chosen in combinations_with_replacement(slots, number)
        if number < 2 or chosen[0] == in_hand or chosen[0] // 2 != chosen[1] // 2
    ]
    return np.array(arrangements, np.int64).T


EACH_PIECE = int.from_bytes(bytes([1] * PIECES))  # a line-up with 1 in every byte
_EACH_KIND = int.from_bytes(bytes([0, 1] * KINDS))
assert MAX_SQUARES < 32  # a square is five bits of a byte

# One integer holds a bitboard for each kind.
assert KINDS * MAX_SQUARES < 64
_KIND_BIT = np.zeros(PIECE_SLOTS, np.int64)
for _kind, _set in ((HEN, 0), *((CHICK + number, number) for number in range(KINDS))):
    _KIND_BIT[[piece_of(_kind, FIRST), piece_of(_kind, SECOND)]] = 1 << _set * MAX_SQUARES


def slot_of(slots: int, piece: int) -> int:
    return slots >> SLOT_BITS * piece & (1 << SLOT_BITS) - 1


def index_of(scheme: IndexScheme, state: State) -> int:
    """Return the canonical index of a state that has the scheme's material.

    Normally only one of the two mirror images has a listed lion pair. With both lions on the middle
    file both do, and the smaller index is taken. The result is NO_INDEX if a lion has been
    captured, or if the mover's lion has made a try.
    """
    turn = state[TURN]
    mine, theirs = lion_square(state, turn), lion_square(state, 1 - turn)
    if mine == TAKEN or theirs == TAKEN:
        return NO_INDEX
    line_up, smallest = _line_up_of(scheme, state), NO_INDEX
    for mirrored in range(2):
        ours = int(scheme.views[turn, mirrored, mine])
        others = int(scheme.views[turn, mirrored, theirs])
        if scheme.pair_of[ours, others] >= 0:
            seen = orient_pieces(scheme, line_up, turn, mirrored)
            index = word_index(scheme, ours, others, seen) * LANES + lane_of(seen)
            smallest = index if smallest == NO_INDEX else min(smallest, index)
    return smallest


def _line_up_of(scheme: IndexScheme, state: State) -> int:
    """Return the line-up of a state, before the board is turned or mirrored.

    One pass over the board builds a bitboard for each kind, from which the kind's two pieces take
    their squares. A piece that finds none is off the board, and belongs to the opponent as long as
    the opponent's hand has one left.
    """
    turn, bitboards, line_up = state[TURN], 0, 0
    for square in range(scheme.squares):
        bitboards |= int(_KIND_BIT[state[square]]) << square
    for kind in range(KINDS):
        squares = bitboards >> kind * MAX_SQUARES & (1 << MAX_SQUARES) - 1
        theirs_held = state[HANDS + piece_of(CHICK + kind, 1 - turn)]
        for piece in range(2 * kind, 2 * kind + 2):
            square = lowest_square(squares | 1 << scheme.squares)
            squares &= squares - 1
            found = state[square]  # the slot after the board is EMPTY
            is_theirs = theirs_held > 0 if found == EMPTY else side_of(found) != turn
            theirs_held -= found == EMPTY
            line_up |= (4 * square + 2 * (kind_of(found) == HEN) + (not is_theirs)) << 8 * piece
    return line_up


def orient_pieces(scheme: IndexScheme, line_up: int, turn: int, mirrored: int) -> int:
    """Turn a line-up so that the player `turn` is at the bottom, and mirror it if asked."""
    seen = line_up & 3 * EACH_PIECE
    for piece in range(PIECES):
        seen |= int(scheme.views[turn, mirrored, line_up >> 8 * piece + 2 & 31]) << 8 * piece + 2
    return seen


def word_index(scheme: IndexScheme, mine: int, theirs: int, line_up: int) -> int:
    """Return `index // LANES`, given the lions' squares and the line-up as the mover sees them.

    Each kind is numbered on the squares that the lions and the earlier kinds leave free. `skipped`
    has a byte for each piece, which counts the occupied squares below that piece's own, so one
    subtraction closes the gaps for all six.
    """
    squares = line_up >> 2 & 31 * EACH_PIECE
    skipped = _bytes_above(squares, mine) + _bytes_above(squares, theirs)
    placement = taken = 0
    for kind in range(KINDS):
        two = line_up - 4 * skipped >> 16 * kind  # on the squares that earlier kinds have left
        first, second = two >> 1 & 127, two >> 9 & 127
        placement += int(scheme.offsets[kind, taken, min(first, second), max(first, second)])
        for piece in range(2 * kind, 2 * kind + 2):
            square = squares >> 8 * piece & 31
            skipped += _bytes_above(squares, square)
            taken += square < scheme.squares
    return int(scheme.pair_of[mine, theirs]) * scheme.placements + placement


def lane_of(line_up: int) -> int:
    """Return the lane of a line-up: the owners' bits, after sorting the two pieces of each kind.

    The three kinds are sorted in parallel, in 16 bits each. Subtracting the first byte from the
    second borrows exactly when they are out of order, and then their owners are exchanged. The last
    line gathers the three pairs of bits into six.
    """
    first, second = line_up & 255 * _EACH_KIND, line_up >> 8 & 255 * _EACH_KIND
    in_order = (second + 256 * _EACH_KIND - first) >> 8
    exchanged = (first ^ second) & ~in_order
    owners = ~(first ^ exchanged) & _EACH_KIND | (~(second ^ exchanged) & _EACH_KIND) << 1
    return (owners | owners >> 14 | owners >> 28) & LANES - 1


def _bytes_above(squares: int, square: int) -> int:
    """Return 1 in each byte of `squares` that is greater than `square`, and 0 in the others."""
    return squares + (31 - square) * EACH_PIECE >> 5 & EACH_PIECE


def decode_index(table: Placements, index: int, state: MutableState) -> None:
    """Set `state` to the position at an index, with the first player to move.

    The index is canonical only if `index_of` returns it again.
    """
    pair, placement = divmod(index // LANES, table.scheme.placements)
    set_up_position(table.scheme, pair, int(table.slots[placement]), index % LANES, state)


def set_up_position(
    scheme: IndexScheme, pair: int, slots: int, lane: int, state: MutableState
) -> None:
    """Like `decode_index`, given the lion pair, the placement's slots and the lane."""
    for square in range(scheme.squares):
        state[square] = EMPTY
    state[TURN] = FIRST
    for side in range(2):
        state[HANDS + piece_of(LION, side)] = 0
        state[LIONS + piece_of(0, side)] = square = int(scheme.lions[pair, side])
        state[square] = piece_of(LION, side)
    assign_owners(scheme, pair, slots, lane, state)


def assign_owners(
    scheme: IndexScheme, pair: int, slots: int, lane: int, state: MutableState
) -> None:
    """Change the owners in a state from `set_up_position` to those of another lane."""
    for kind in range(CHICK, CHICK + KINDS):
        state[HANDS + piece_of(kind, FIRST)] = state[HANDS + piece_of(kind, SECOND)] = 0
    for piece in range(PIECES):
        slot, kind, side = slot_of(slots, piece), CHICK + piece // 2, lane >> piece & 1
        if slot < scheme.in_hand:
            state[scheme.free[pair, slot // 2]] = piece_of(HEN if slot & 1 else kind, side)
        elif slot == scheme.in_hand and scheme.has_drops:
            state[HANDS + piece_of(kind, side)] += 1


def is_stored(scheme: IndexScheme, index: int) -> bool:
    return index != NO_INDEX and index < scheme.live_pairs * scheme.placements * LANES


def terminal_code(state: State) -> int:
    """Return the code if the game is over or the mover can capture the lion, else NO_POSITION."""
    result = game_result(state)
    if result:
        return ALREADY_WON if result == WON else DRAWN if result == TIED else ALREADY_LOST
    return WIN_IN_1 if attacks_lion(state, state[TURN]) else NO_POSITION
