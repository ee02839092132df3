"""From a state to its index and back, as scalar functions. `layout` explains the numbering.

On the way, the six pieces are a *line-up*: one integer with a byte for each, in the order of their
kinds. The byte is 4 * square, plus 2 for a hen, plus 1 unless it is the opponent's. A piece off the
board has the square after the last. Sorting two such bytes gives their smallest spelling.
"""

import numpy as np

from retrozoo.core.scalar import (
    EMPTY,
    FIRST,
    PIECE_SLOTS,
    SECOND,
    TIED,
    TURN,
    WON,
    MutableState,
    State,
    kind_of,
    piece_of,
    side_of,
)
from retrozoo.core.value_code import ALREADY_LOST, ALREADY_WON, DRAWN, NO_POSITION, WIN_IN_1
from retrozoo.games.dobutsu.layout import KINDS, LANES, PIECES, SLOT_BITS, Layout, Placements
from retrozoo.games.dobutsu.pieces import CHICK, HEN, LION
from retrozoo.games.dobutsu.rules import (
    HANDS,
    LIONS,
    MOST_SQUARES,
    TAKEN,
    attacks_lion,
    lion_square,
    lowest_square,
    verdict,
)
from retrozoo.games.indexer import NO_INDEX

EACH_PIECE = int.from_bytes(bytes([1] * PIECES))  # a line-up with 1 in every byte
_EACH_KIND = int.from_bytes(bytes([0, 1] * KINDS))
assert MOST_SQUARES < 32  # a square is five bits of a byte

# One integer holds a set of squares for each kind.
assert KINDS * MOST_SQUARES < 64
_SET_OF = np.zeros(PIECE_SLOTS, np.int64)
for _kind, _set in ((HEN, 0), *((CHICK + number, number) for number in range(KINDS))):
    _SET_OF[[piece_of(_kind, FIRST), piece_of(_kind, SECOND)]] = 1 << _set * MOST_SQUARES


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
        squares = sets >> kind * MOST_SQUARES & (1 << MOST_SQUARES) - 1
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
    result = verdict(state)
    if result:
        return ALREADY_WON if result == WON else DRAWN if result == TIED else ALREADY_LOST
    return WIN_IN_1 if attacks_lion(state, state[TURN]) else NO_POSITION
