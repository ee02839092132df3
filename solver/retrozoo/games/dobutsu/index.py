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

From a state to its index and back, as scalar functions. `layout` explains the numbering.

On the way, the six pieces are a *line-up*: one integer with a byte for each, in the order of their
kinds. The byte is 4 * square, plus 2 for a hen, plus 1 unless it is the opponent's. A piece off the
board has the square after the last. Sorting two such bytes gives their smallest spelling.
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
def layout_of(variant: Variant, material: Material, rule_flags: int) -> Layout:
    squares = variant.squares
    mirror = np.arange(squares).reshape(-1, variant.files)[:, ::-1].ravel()
    lions, live_pairs = _lion_pairs(variant, mirror.tolist(), tries=not rule_flags & NO_TRY)
    pair_of = np.full((squares, squares), -1, np.int64)
    pair_of[lions[:, 0], lions[:, 1]] = np.arange(len(lions))
    free = np.nonzero((lions[:, :, None] != np.arange(squares)).all(axis=1))[1]
    views = np.full((2, 2, squares + 1), squares, np.uint8)
    views[:, :, :squares] = [[np.arange(squares), mirror], [np.arange(squares)[::-1], mirror[::-1]]]
    offsets, placements = _offsets(squares - 2, material)
    return Layout(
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


EACH_PIECE = int.from_bytes(bytes([1] * PIECES))  # a line-up with 1 in every byte
_EACH_KIND = int.from_bytes(bytes([0, 1] * KINDS))
assert MAX_SQUARES < 32  # a square is five bits of a byte

# One integer holds a set of squares for each kind.
assert KINDS * MAX_SQUARES < 64
_SET_OF = np.zeros(PIECE_SLOTS, np.int64)
for _kind, _set in ((HEN, 0), *((CHICK + number, number) for number in range(KINDS))):
    _SET_OF[[piece_of(_kind, FIRST), piece_of(_kind, SECOND)]] = 1 << _set * MAX_SQUARES


def slot_of(slots: int, piece: int) -> int:
    return slots >> SLOT_BITS * piece & (1 << SLOT_BITS) - 1


def index_of(layout: Layout, state: State) -> int:
    """The index of a state of the layout's material.

    The board is turned so that the mover sits at the bottom. The lions then decide whether it is
    mirrored, since only one of the two images is a listed pair. With both on the middle file each
    is, and the smaller index counts. It is NO_INDEX if a lion has been taken, or if the mover's has
    made a try.
    """
    turn = state[TURN]
    mine, theirs = lion_square(state, turn), lion_square(state, 1 - turn)
    if mine == TAKEN or theirs == TAKEN:
        return NO_INDEX
    line_up, smallest = line_up_of(layout, state), NO_INDEX
    for mirrored in range(2):
        ours = int(layout.views[turn, mirrored, mine])
        others = int(layout.views[turn, mirrored, theirs])
        if layout.pair_of[ours, others] >= 0:
            seen = as_seen(layout, line_up, turn, mirrored)
            spelling = word_of(layout, ours, others, seen) * LANES + lane_of(seen)
            smallest = spelling if smallest == NO_INDEX else min(smallest, spelling)
    return smallest


def line_up_of(layout: Layout, state: State) -> int:
    """The pieces of a state, on the squares where they really are.

    One pass over the board gathers the squares of each kind. The two pieces of a kind then take
    the lowest of them in turn. One that finds none is off the board, and is the opponent's for as
    long as the opponent's hand has one left.
    """
    turn, sets, line_up = state[TURN], 0, 0
    for square in range(layout.squares):
        sets |= int(_SET_OF[state[square]]) << square
    for kind in range(KINDS):
        squares = sets >> kind * MAX_SQUARES & (1 << MAX_SQUARES) - 1
        theirs_held = state[HANDS + piece_of(CHICK + kind, 1 - turn)]
        for piece in range(2 * kind, 2 * kind + 2):
            square = lowest_square(squares | 1 << layout.squares)
            squares &= squares - 1
            found = state[square]  # the slot after the board is EMPTY
            is_theirs = theirs_held > 0 if found == EMPTY else side_of(found) != turn
            theirs_held -= found == EMPTY
            line_up |= (4 * square + 2 * (kind_of(found) == HEN) + (not is_theirs)) << 8 * piece
    return line_up


def as_seen(layout: Layout, line_up: int, turn: int, mirrored: int) -> int:
    """A line-up on the squares where a player sees it."""
    seen = line_up & 3 * EACH_PIECE
    for piece in range(PIECES):
        seen |= int(layout.views[turn, mirrored, line_up >> 8 * piece + 2 & 31]) << 8 * piece + 2
    return seen


def word_of(layout: Layout, mine: int, theirs: int, line_up: int) -> int:
    """An index without its lane, from the lions and the line-up as the mover sees them.

    Each kind is numbered on the squares that the lions and the earlier kinds have left. `skipped`
    has a byte for each piece, which counts the taken squares below that piece's own. So one
    subtraction closes the gaps for all six.
    """
    squares = line_up >> 2 & 31 * EACH_PIECE
    skipped = _beyond(squares, mine) + _beyond(squares, theirs)
    placement = taken = 0
    for kind in range(KINDS):
        two = line_up - 4 * skipped >> 16 * kind  # on the squares that earlier kinds have left
        first, second = two >> 1 & 127, two >> 9 & 127
        placement += int(layout.offsets[kind, taken, min(first, second), max(first, second)])
        for piece in range(2 * kind, 2 * kind + 2):
            square = squares >> 8 * piece & 31
            skipped += _beyond(squares, square)
            taken += square < layout.squares
    return int(layout.pair_of[mine, theirs]) * layout.placements + placement


def lane_of(line_up: int) -> int:
    """Who owns the pieces, once each two like ones are in order.

    The three kinds are sorted at once, in 16 bits each. The second byte less the first borrows
    just if they are out of order, and then their owners are exchanged. The last line gathers the
    three pairs of bits into six.
    """
    first, second = line_up & 255 * _EACH_KIND, line_up >> 8 & 255 * _EACH_KIND
    in_order = (second + 256 * _EACH_KIND - first) >> 8
    exchanged = (first ^ second) & ~in_order
    owners = ~(first ^ exchanged) & _EACH_KIND | (~(second ^ exchanged) & _EACH_KIND) << 1
    return (owners | owners >> 14 | owners >> 28) & LANES - 1


def _beyond(squares: int, square: int) -> int:
    """1 in each byte that holds a higher square."""
    return squares + (31 - square) * EACH_PIECE >> 5 & EACH_PIECE


def set_up(table: Placements, index: int, state: MutableState) -> None:
    """Make a state the position that an index spells, with the first player to move.

    The index belongs to that position only if `index_of` gives it back.
    """
    pair, placement = divmod(index // LANES, table.layout.placements)
    arrange(table.layout, pair, int(table.slots[placement]), index % LANES, state)


def arrange(layout: Layout, pair: int, slots: int, lane: int, state: MutableState) -> None:
    """`set_up`, from the parts of an index."""
    for square in range(layout.squares):
        state[square] = EMPTY
    state[TURN] = FIRST
    for side in range(2):
        state[HANDS + piece_of(LION, side)] = 0
        state[LIONS + piece_of(0, side)] = square = int(layout.lions[pair, side])
        state[square] = piece_of(LION, side)
    share_out(layout, pair, slots, lane, state)


def share_out(layout: Layout, pair: int, slots: int, lane: int, state: MutableState) -> None:
    """Give the six pieces of an arranged state the owners of another lane."""
    for kind in range(CHICK, CHICK + KINDS):
        state[HANDS + piece_of(kind, FIRST)] = state[HANDS + piece_of(kind, SECOND)] = 0
    for piece in range(PIECES):
        slot, kind, side = slot_of(slots, piece), CHICK + piece // 2, lane >> piece & 1
        if slot < layout.in_hand:
            state[layout.free[pair, slot // 2]] = piece_of(HEN if slot & 1 else kind, side)
        elif slot == layout.in_hand and layout.has_drops:
            state[HANDS + piece_of(kind, side)] += 1


def is_stored(layout: Layout, at: int) -> bool:
    return at != NO_INDEX and at < layout.live_pairs * layout.placements * LANES


def terminal_code(state: State) -> int:
    """The value's code if the game is over or the mover can take the lion; else NO_POSITION."""
    result = game_result(state)
    if result:
        return ALREADY_WON if result == WON else DRAWN if result == TIED else ALREADY_LOST
    return WIN_IN_1 if attacks_lion(state, state[TURN]) else NO_POSITION
