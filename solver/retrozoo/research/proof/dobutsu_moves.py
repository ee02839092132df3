"""The successors of Dōbutsu's positions, one position and one move at a time.

The scalar rules list a position's moves. Making each and indexing the state afresh would take
four fifths of the time, so a move is made on the index's line-up instead, where it changes two
bytes at most. The 64 positions that share a lion pair and a placement are taken together, since
their line-ups differ only in their owners.
"""

from typing import NamedTuple

import numpy as np

from retrozoo.core import scalar
from retrozoo.core.arrays import Ints
from retrozoo.core.scalar import (
    FIRST,
    HAND,
    MAX_MOVES,
    SECOND,
    State,
    is_promotion,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.games.dobutsu import index, rules
from retrozoo.games.dobutsu.index import EACH_PIECE, as_seen, slot_of, spell
from retrozoo.games.dobutsu.layout import LANES, PIECES, Layout, Placements
from retrozoo.games.dobutsu.pieces import CHICK, HEN, LION
from retrozoo.games.dobutsu.rules import generate_moves
from retrozoo.games.dobutsu.tables import DobutsuTable
from retrozoo.retrograde.jit import allow_in_kernels, inline

allow_in_kernels(scalar, rules, index)

_NOBODY = 8 * PIECES  # a byte beyond the line-up, for a lion or an empty square

# _OWNERS[lane] has a line-up's byte set to 1 for each piece of the opponent's.
_OWNERS = (np.arange(LANES)[:, None] >> np.arange(PIECES) & 1) @ 256 ** np.arange(PIECES)


class Work(NamedTuple):
    """One task's memory."""

    layout: Layout
    slots: Ints
    state: State
    moves: Ints
    successors: Ints  # their indices
    shifts: Ints  # [square]: how far up the line-up its piece's byte is

    @classmethod
    def new(cls, table: DobutsuTable, placements: Placements) -> "Work":
        moves, successors, shifts = np.empty((3, MAX_MOVES), np.int64)
        return cls(*placements, table.new_state(), moves, successors, shifts)


class Word(NamedTuple):
    """What 64 neighbouring indices share. Its line-ups have 0 for each owner."""

    pair: int
    slots: int
    mine: int
    theirs: int
    owned: int  # 1 in the byte of each piece that is in the game
    line_up: int
    turned: int  # as the opponent sees it
    turned_and_mirrored: int


@inline
def enter(work: Work, number: int) -> Word:
    """Make ready for the indices from 64 * number."""
    layout = work.layout
    pair, placement = divmod(number, layout.placements)
    slots, line_up, owned = int(work.slots[placement]), 0, 0
    for square in range(layout.squares):
        work.shifts[square] = _NOBODY
    for piece in range(PIECES):
        slot, square, hen = slot_of(slots, piece), layout.squares, 0
        if slot < layout.in_hand:
            square, hen = int(layout.free[pair, slot // 2]), slot & 1
            work.shifts[square] = 8 * piece
        line_up |= 4 * square + 2 * hen << 8 * piece
        owned |= (slot < layout.in_hand + layout.has_drops) << 8 * piece
    mine, theirs = int(layout.lions[pair, 0]), int(layout.lions[pair, 1])
    turned, mirrored = as_seen(layout, line_up, SECOND, 0), as_seen(layout, line_up, SECOND, 1)
    return Word(pair, slots, mine, theirs, owned, line_up, turned, mirrored)


@inline
def line_up_in(word: Word, lane: int) -> int:
    return word.line_up | EACH_PIECE & ~(int(_OWNERS[lane]) & word.owned)


@inline
def is_position(work: Work, word: Word, at: int) -> bool:
    """Whether an index is the smallest spelling of its position."""
    layout, mine, theirs = work.layout, word.mine, word.theirs
    line_up = line_up_in(word, at % LANES)
    if spell(layout, mine, theirs, line_up) != at:
        return False
    if layout.views[FIRST, 1, mine] != mine or layout.views[FIRST, 1, theirs] != theirs:
        return True
    return spell(layout, mine, theirs, as_seen(layout, line_up, FIRST, 1)) >= at


@inline
def list_successors(work: Work, word: Word, lane: int) -> int:
    """List the state's moves and where they lead, and return how many. None may take the lion."""
    layout, count = work.layout, generate_moves(work.state, work.moves)
    others = _OWNERS[lane] | EACH_PIECE & ~word.owned  # all but the mover's pieces
    held = word.line_up >> 2 & 31 * EACH_PIECE ^ layout.squares * EACH_PIECE | others  # 0 if held
    for number in range(count):
        move = int(work.moves[number])
        piece, origin, target = moved_piece(move), origin_of(move), target_of(move)
        if origin == HAND:
            shift = 16 * (piece - CHICK)
            shift += 8 * (held >> shift & 255 != 0)
        else:
            shift = int(work.shifts[origin])
        taken, hen = int(work.shifts[target]), (piece == HEN) | is_promotion(move)
        lion, smallest = target if piece == LION else word.mine, 1 << 62
        for mirrored in range(2):
            view = layout.views[SECOND, mirrored]
            mine, theirs = int(view[word.theirs]), int(view[lion])
            if layout.pair_of[mine, theirs] >= 0:
                after = (word.turned_and_mirrored if mirrored else word.turned) | others
                after &= ~(255 << shift | 255 << taken)
                after |= 4 * int(view[target]) + 2 * hen << shift
                after |= 4 * layout.squares + (not layout.has_drops) << taken
                smallest = min(smallest, spell(layout, mine, theirs, after))
        work.successors[number] = smallest
    return count
