"""The successors of Dōbutsu's positions, one position and one move at a time.

The scalar rules list a position's moves. Making each and indexing the state afresh would take
most of the time, so a move is made on the index's line-up instead, where it changes two bytes at
most. The 64 indices of a *word* differ only in their owners. So where a piece's step leaves the
pieces is worked out once for the word, and only the owners are worked out for each position.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core import scalar
from retrozoo.core.arrays import Ints
from retrozoo.core.scalar import (
    FIRST,
    HAND,
    MAX_MOVES,
    SECOND,
    MutableState,
    is_promotion,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.games.dobutsu import index, rules
from retrozoo.games.dobutsu.index import (
    EACH_PIECE,
    arrange,
    as_seen,
    lane_of,
    share_out,
    slot_of,
    word_of,
)
from retrozoo.games.dobutsu.layout import LANES, PIECES, Layout, Placements
from retrozoo.games.dobutsu.pieces import CHICK, HEN, LION
from retrozoo.games.dobutsu.rules import attacks_lion, generate_moves
from retrozoo.games.dobutsu.tables import DobutsuTable
from retrozoo.retrograde.jit import allow_in_kernels, inline

allow_in_kernels(scalar, rules, index)

_NOBODY = PIECES  # the byte beyond the line-up, for a lion or an empty square

# _OWNERS[lane] has a line-up's byte set to 1 for each piece of the opponent's.
_OWNERS = (np.arange(LANES)[:, None] >> np.arange(PIECES) & 1) @ 256 ** np.arange(PIECES)


# What a step does to any position of a word, seen by the opponent: [0] as is, and [1] mirrored.
# If only one of those views has an index, both hold that one.
_STEP = np.dtype([("word", "i8"), ("kept", "i8"), ("words", "i8", 2), ("line_ups", "i8", 2)])


class Work(NamedTuple):
    """One task's memory."""

    layout: Layout
    slots: Ints
    state: MutableState
    moves: Ints
    successors: Ints  # their indices
    pieces: Ints  # [square]: the number of the piece there, or _NOBODY
    steps: NDArray[Any]  # [piece, target]; valid for the word that it names

    @classmethod
    def new(cls, table: DobutsuTable, placements: Placements) -> "Work":
        moves, successors, pieces = np.empty((3, MAX_MOVES), np.int64)
        steps = np.full((_NOBODY + 1, table.variant.squares), -1, _STEP)
        return cls(*placements, table.new_state(), moves, successors, pieces, steps)


class Word(NamedTuple):
    """What 64 neighbouring indices share. Its line-ups have 0 for each owner."""

    number: int
    pair: int
    slots: int
    owned: int  # 1 in the byte of each piece that is in the game
    line_up: int
    mirrored: int  # the line-up of its mirror image
    image: int  # that image's word, if it has the same lion pair; or else a higher one


@inline
def enter(work: Work, number: int) -> Word:
    """Make ready for the indices from 64 * number."""
    layout = work.layout
    pair, placement = divmod(number, layout.placements)
    slots, line_up, owned = int(work.slots[placement]), 0, 0
    arrange(layout, pair, slots, 0, work.state)
    for square in range(layout.squares):
        work.pieces[square] = _NOBODY
    for piece in range(PIECES):
        slot, square, hen = slot_of(slots, piece), layout.squares, 0
        if slot < layout.in_hand:
            square, hen = int(layout.free[pair, slot // 2]), slot & 1
            work.pieces[square] = piece
        line_up |= 4 * square + 2 * hen << 8 * piece
        owned |= (slot < layout.in_hand + layout.has_drops) << 8 * piece
    mine, theirs = int(layout.lions[pair, 0]), int(layout.lions[pair, 1])
    mirrored, image = 0, number + 1
    if layout.views[FIRST, 1, mine] == mine and layout.views[FIRST, 1, theirs] == theirs:
        mirrored = as_seen(layout, line_up, FIRST, 1)
        image = word_of(layout, mine, theirs, mirrored)
    return Word(number, pair, slots, owned, line_up, mirrored, image)


@inline
def is_position(word: Word, lane: int) -> bool:
    """Whether an index is the smallest spelling of its position."""
    at = word.number * LANES + lane
    return lane_of(word.line_up | _ours(word, lane)) == lane and image_of(word, lane) >= at


@inline
def image_of(word: Word, lane: int) -> int:
    """The spelling of a position's mirror image, if it has the same pair; or else a higher one."""
    return word.image * LANES + lane_of(word.mirrored | _ours(word, lane))


@inline
def _ours(word: Word, lane: int) -> int:
    return EACH_PIECE & ~(int(_OWNERS[lane]) & word.owned)


@inline
def is_terminal(work: Work, word: Word, lane: int) -> bool:
    """Set up a position of a live pair, and say whether its mover can take the lion."""
    share_out(work.layout, word.pair, word.slots, lane, work.state)
    return attacks_lion(work.state, FIRST)


@inline
def list_successors(work: Work, word: Word, lane: int) -> int:
    """List the moves of the position that is set up, and where they lead. Returns how many."""
    count = generate_moves(work.state, work.moves)
    others = int(_OWNERS[lane]) | EACH_PIECE & ~word.owned  # all but the mover's pieces
    held = word.line_up >> 2 & 31 * EACH_PIECE ^ work.layout.squares * EACH_PIECE | others
    for number in range(count):
        move = int(work.moves[number])
        if origin_of(move) == HAND:
            piece = 2 * (moved_piece(move) - CHICK)
            piece += held >> 8 * piece & 255 != 0  # the byte is 0 if the mover holds that one
        else:
            piece = int(work.pieces[origin_of(move)])
        step = work.steps[piece, target_of(move)]
        if step.word != word.number:
            _work_out(work, word, piece, move, step)
        owners = others & step.kept
        work.successors[number] = min(
            step.words[0] * LANES + lane_of(step.line_ups[0] | owners),
            step.words[1] * LANES + lane_of(step.line_ups[1] | owners),
        )
    return count


@inline
def _work_out(work: Work, word: Word, piece: int, move: int, step: Any) -> None:
    layout, target = work.layout, target_of(move)
    taken, hen = int(work.pieces[target]), (moved_piece(move) == HEN) | is_promotion(move)
    step.word, step.kept = word.number, ~(255 << 8 * piece | 255 << 8 * taken)
    after = word.line_up & step.kept | 4 * target + 2 * hen << 8 * piece
    after |= 4 * layout.squares + (not layout.has_drops) << 8 * taken
    lion = target if moved_piece(move) == LION else int(layout.lions[word.pair, 0])
    views = 0
    for mirrored in range(2):
        mine = int(layout.views[SECOND, mirrored, layout.lions[word.pair, 1]])
        theirs = int(layout.views[SECOND, mirrored, lion])
        if layout.pair_of[mine, theirs] >= 0:
            seen = as_seen(layout, after, SECOND, mirrored)
            step.line_ups[views] = step.line_ups[1] = seen
            step.words[views] = step.words[1] = word_of(layout, mine, theirs, seen)
            views += 1
