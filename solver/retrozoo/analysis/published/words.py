"""Dōbutsu's rules for the 64 positions of a bitset's word at once.

In the table's index (see `games.dobutsu.index`), the positions of one word have every piece on the
same square, and differ only in who owns the six that are not lions. Bit i of a lane's number is set
if piece i is the opponent's. So a move, a pass or an exchange of pieces leads from one word to one
other word, and only permutes the lanes. The claims therefore compute an index once for each word,
and not for each of its two dozen reachable positions.

Here a *line-up* is the index's, without owners and with two more bytes: piece 6 is the mover's
lion, and piece 7 the opponent's. A *link* says where a changed line-up is in the index: its word,
and how its lanes are permuted. `follow` reads a bitset through a link. It needs a bitset that is
*closed*, in which all the equivalent encodings of a member are set, and not only the canonical one.
"""

import numpy as np

from retrozoo.core import types
from retrozoo.core.types import (
    FIRST,
    SECOND,
    Ints,
    captured_piece,
    move_of,
    moved_piece,
    piece_of,
    target_of,
)
from retrozoo.games.dobutsu import index
from retrozoo.games.dobutsu.index import (
    KINDS,
    LANES,
    PIECES,
    IndexScheme,
    Placements,
    orient_pieces,
    slot_of,
    word_index,
)
from retrozoo.games.dobutsu.rules import ATTACKS, BOARD, CHICK, ELEPHANT, GIRAFFE, HEN, LION, STEPS
from retrozoo.games.dobutsu.variant import STANDARD_VARIANT
from retrozoo.jit.compile import allow_in_kernels, inline, kernel
from retrozoo.jit.simd import ALL, lsb

allow_in_kernels(types, index)

FILES, SQUARES = STANDARD_VARIANT.files, STANDARD_VARIANT.squares
IN_HAND = SQUARES  # the square of a piece in hand

KIND_OF_PIECE = (CHICK, CHICK, ELEPHANT, ELEPHANT, GIRAFFE, GIRAFFE, LION, LION)
OUR_LION, THEIR_LION, NO_PIECE = PIECES, PIECES + 1, PIECES + 2
EVERY_OWNER = LANES - 1  # all six pieces, as a set of those that change owner
MAX_WORD_MOVES = NO_PIECE * SQUARES

_FAR_RANK = ((1 << FILES) - 1 << SQUARES - FILES, (1 << FILES) - 1)  # [side]: a bitboard


def _owners() -> Ints:
    """[side, piece]: the lanes in which that side owns the piece. Both own NO_PIECE."""
    theirs = [sum(1 << n for n in range(LANES) if n >> piece & 1) for piece in range(PIECES)]
    lanes = np.array(theirs, np.uint64).view(np.int64)
    return np.array([[*~lanes, ALL, 0, ALL], [*lanes, 0, ALL, ALL]])


def _attacks() -> Ints:
    """[side, piece, square, is a hen]: the bitboard of the squares that the piece attacks."""
    state = STANDARD_VARIANT.new_state()
    steps = [
        [[state[STEPS + piece_of(each, side)] for each in (kind, HEN)] for kind in KIND_OF_PIECE]
        for side in (FIRST, SECOND)
    ]
    return np.ascontiguousarray(ATTACKS[state[BOARD], steps, : IN_HAND + 1].swapaxes(2, 3))


_OWNS, _TARGETS = _owners(), _attacks()


@inline
def line_up_of(table: Placements, word: int) -> int:
    """Return the line-up of a word. A piece that the table's material lacks is in hand."""
    scheme = table.scheme
    pair, placement = divmod(word, scheme.placements)
    line_up = 4 * (scheme.lions[pair, 0] << 8 * OUR_LION | scheme.lions[pair, 1] << 8 * THEIR_LION)
    for piece in range(PIECES):
        slot = slot_of(table.slots[placement], piece)
        if slot < scheme.in_hand:
            line_up = with_square(line_up, piece, scheme.free[pair, slot >> 1], slot & 1)
        else:
            line_up = with_square(line_up, piece, IN_HAND, 0)
    return int(line_up)


@inline
def square_of(line_up: int, piece: int) -> int:
    return line_up >> 8 * piece + 2 & 31


@inline
def is_hen(line_up: int, piece: int) -> int:
    return line_up >> 8 * piece + 1 & 1


@inline
def with_square(line_up: int, piece: int, square: int, hen: int) -> int:
    return line_up & ~(255 << 8 * piece) | 4 * square + 2 * hen << 8 * piece


@inline
def owned(line_up: int, piece: int, side: int) -> int:
    """Return the lanes in which a side owns a piece. Of two alike in one hand, the first counts."""
    lanes = int(_OWNS[side, piece])
    if piece & 1 and square_of(line_up, piece - 1) == IN_HAND:
        lanes &= ~_OWNS[side, piece - 1]
    return lanes


@inline
def _targets(line_up: int, piece: int, side: int) -> int:
    return int(_TARGETS[side, piece, square_of(line_up, piece), is_hen(line_up, piece)])


@inline
def _attacked(line_up: int, square: int, side: int) -> int:
    """Return the lanes in which a side attacks a square."""
    lanes = 0
    for piece in range(NO_PIECE):
        lanes |= _OWNS[side, piece] * (_targets(line_up, piece, side) >> square & 1)
    return lanes


@inline
def attacks_lion(line_up: int, side: int) -> int:
    """Return the lanes in which a side attacks the other's lion."""
    return _attacked(line_up, square_of(line_up, THEIR_LION - side), side)


@inline
def _occupant(line_up: int, square: int) -> int:
    found = NO_PIECE
    for piece in range(NO_PIECE):
        found = piece if square_of(line_up, piece) == square else found
    return found


@inline
def has_safe_try(line_up: int, side: int) -> int:
    """Return the lanes in which a side's lion can step to an unattacked square of its far rank."""
    lanes, targets = 0, _targets(line_up, OUR_LION + side, side) & _FAR_RANK[side]
    while targets:
        target = lsb(targets)
        targets &= targets - 1
        lanes |= _OWNS[1 - side, _occupant(line_up, target)] & ~_attacked(line_up, target, 1 - side)
    return lanes


@inline
def generate_moves(line_up: int, moves: Ints) -> int:
    """List the moves that are legal in some lane, but for captures of the lion, and count them.

    A move is as in `core.types`, with pieces' numbers in place of their kinds.
    """
    count, empty = 0, (1 << SQUARES) - 1
    for piece in range(NO_PIECE):
        empty &= ~(1 << square_of(line_up, piece))
    lions = 1 << square_of(line_up, OUR_LION) | 1 << square_of(line_up, THEIR_LION)
    for piece in range(THEIR_LION):
        origin = square_of(line_up, piece)
        targets = empty if origin == IN_HAND else _targets(line_up, piece, FIRST) & ~lions
        while targets:
            target = lsb(targets)
            targets &= targets - 1
            moves[count] = move_of(origin, target, piece, _occupant(line_up, target), 0)
            count += 1
    return count


@inline
def legal_lanes(line_up: int, move: int) -> int:
    return owned(line_up, moved_piece(move), FIRST) & int(_OWNS[SECOND, captured_piece(move)])


@inline
def takes_chick_to_far_rank(move: int) -> bool:
    return KIND_OF_PIECE[moved_piece(move)] == CHICK and _FAR_RANK[FIRST] >> target_of(move) & 1 > 0


@inline
def link_after(scheme: IndexScheme, line_up: int, move: int) -> int:
    """Return the link to the positions after a move."""
    piece, captured, new_owners = moved_piece(move), captured_piece(move), EVERY_OWNER
    promotes = takes_chick_to_far_rank(move) and square_of(line_up, piece) != IN_HAND
    after = with_square(line_up, piece, target_of(move), is_hen(line_up, piece) | promotes)
    if captured != NO_PIECE:
        after, new_owners = with_square(after, captured, IN_HAND, 0), new_owners ^ 1 << captured
    return link_to(scheme, after, new_owners, SECOND, 0)


# A link's bits, from the lowest: the pieces that change owner, the kinds whose two pieces exchange
# numbers, and the word.
_WORD_SHIFT = PIECES + KINDS


@inline
def link_to(scheme: IndexScheme, line_up: int, new_owners: int, turn: int, mirrored: int) -> int:
    """Return the link to a line-up with `turn` to move, where the set `new_owners` changes owner.

    Owners are relative to the mover, so with SECOND to move the set is of the pieces that are not
    captured. `mirrored` matters only where the index has both mirror images.
    """
    mine, theirs = square_of(line_up, OUR_LION + turn), square_of(line_up, THEIR_LION - turn)
    views = scheme.views
    mirrored ^= scheme.pair_of[views[turn, mirrored, mine], views[turn, mirrored, theirs]] < 0
    mine, theirs = int(views[turn, mirrored, mine]), int(views[turn, mirrored, theirs])
    seen = orient_pieces(scheme, line_up, turn, mirrored)
    link = word_index(scheme, mine, theirs, seen) << _WORD_SHIFT | new_owners
    for kind in range(KINDS):
        link |= (square_of(seen, 2 * kind) > square_of(seen, 2 * kind + 1)) << PIECES + kind
    return link


@inline
def is_live(bitset: Ints, link: int) -> bool:
    """Whether a link leads to a live pair of lions. A closed bitset has no words for the others."""
    return link >> _WORD_SHIFT < bitset.size


@inline
def follow(bitset: Ints, link: int) -> int:
    """Return the lanes that a link leads into a closed bitset."""
    lanes = int(bitset[link >> _WORD_SHIFT]) if is_live(bitset, link) else 0
    if lanes:
        for kind in range(KINDS):
            lanes = _swap_twins(lanes, kind, link >> PIECES + kind & 1)
        for piece in range(PIECES):
            lanes = _delta_swap(lanes, _OWNS[FIRST, piece] * (link >> piece & 1), 1 << piece)
    return lanes


@inline
def _swap_twins(lanes: int, kind: int, wanted: int) -> int:
    """Exchange the owners of the two pieces of a kind, if `wanted` is 1."""
    lower = _OWNS[SECOND, 2 * kind] & _OWNS[FIRST, 2 * kind + 1]
    return _delta_swap(lanes, lower * wanted, 1 << 2 * kind)


@inline
def _delta_swap(lanes: int, lower: int, distance: int) -> int:
    """Exchange each of the `lower` lanes with the one that is `distance` above it."""
    differing = (lanes ^ lanes >> distance) & lower
    return lanes ^ differing ^ differing << distance


@kernel
def close(table: Placements, canonical: Ints, closed: Ints, first: int, stop: int) -> None:
    """Fill in some words of the closed form of a bitset that has only canonical encodings."""
    for word in range(first, stop):
        line_up = line_up_of(table, word)
        lanes = canonical[word] | follow(canonical, link_to(table.scheme, line_up, 0, FIRST, 1))
        for kind in range(KINDS):
            lanes |= _swap_twins(lanes, kind, square_of(line_up, 2 * kind) == IN_HAND)
        closed[word] = lanes
