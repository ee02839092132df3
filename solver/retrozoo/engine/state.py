"""All the memory of one search, so that the kernel can be left and taken up again."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.game import Game
from retrozoo.core.types import HAND, MAX_MOVES, TURN, Ints, kind_of, piece_of, side_of, state_size
from retrozoo.engine.interface import GameSupport
from retrozoo.engine.tb_probe import PageTable, new_page_table

Structs: TypeAlias = NDArray[Any]  # with named fields
Frame: TypeAlias = Any  # one element of an array of FRAME

MAX_PLY = 128

# Styles of search.
PLAIN = 0  # every move to the same depth, and a guess there
SELECTIVE = 1  # deeper for checks and captures, less deep for unlikely moves
PROOF = 2  # like PLAIN, but all that is not won or lost scores 0
RACE = 3  # a PROOF that overlooks any win in fewer moves than the game's `moves_to_win`


def _struct(*names: str) -> np.dtype:
    return np.dtype([(name, np.uint64 if name == "key" else np.int64) for name in names])


CONTROL = _struct(
    "style",
    "bold",  # 1 to guess by the game's `evaluate_boldly`
    "noise",  # a guess is off by up to this much
    "contempt",  # a draw by the history is this much worse than even, for the root's mover
    "quiet_limit",  # plies without a capture that draw
    "checker_loses",  # 1 if perpetual check does
    "last_chances",  # how many there are
    "depth",  # of the root
    "ply",  # where to go on
    "nodes",
)
FRAME = _struct(
    "key",
    "depth",
    "alpha",
    "beta",
    "first_alpha",
    "best",
    "best_move",
    "remembered",  # the move that was best when the position was last searched, or 0
    "count",  # of its moves
    "next",  # the number of the move being tried, or -1 for a pass
    "move",
    "attempt",  # how thoroughly that move is being searched
    "killer",  # the latest quiet move to refute a position at this ply
    "old_killer",
    "quiet",  # plies since a capture
    "reversible",  # plies since the root or a pass
    "checks",  # unbroken checks against the mover, this one included
    "enemy_checks",  # likewise against the opponent, one ply ago
    "line_length",
)
LAST_CHANCE = _struct("key", "age")  # a position of the game that draws if it comes up again
ENTRY = np.dtype([("key", "i8"), ("move", "i4"), ("score", "i2"), ("depth", "i1"), ("bound", "i1")])
GUESS = _struct("key", "score")
_ENTRIES, _GUESSES = 1 << 20, 1 << 16


class Keys(NamedTuple):
    """A position's key is the sum of its pieces' keys, so a move changes it by a few terms."""

    placed: Ints  # [piece, square or HAND]
    promoted: Ints  # [piece]
    gained: Ints  # [captured piece]: the key of what it becomes in the captor's hand
    turn: Ints  # [side]


class Workspace(NamedTuple):
    state: Ints
    control: Structs  # one
    frames: Structs  # [ply]
    moves: Ints  # [ply, number]
    promise: Ints  # [ply, number]: the higher, the sooner that move is tried
    lines: Ints  # [ply]: the best moves from there
    successes: Ints  # [piece, target]: how well that quiet move has done
    worth: Ints  # [kind]
    entries: Structs  # the transposition table
    guesses: Structs  # the latest ones, since most positions come up by several orders of moves
    last_chances: Structs
    keys: Keys
    directory: PageTable


def new_workspace(game: Game, play: GameSupport) -> Workspace:
    slots, worth = state_size(game.board.squares), play.evaluation.WORTH
    return Workspace(
        np.zeros(slots, np.int64),
        np.zeros(1, CONTROL),
        np.zeros(MAX_PLY + 1, FRAME),
        np.zeros((MAX_PLY, MAX_MOVES), np.int64),
        np.zeros((MAX_PLY, MAX_MOVES), np.int64),
        np.zeros((MAX_PLY + 1, MAX_PLY + 1), np.int64),
        np.zeros((32, game.board.squares), np.int64),
        np.array([worth.get(kind, 0) for kind in range(16)], np.int64),
        np.zeros(_ENTRIES, ENTRY),
        np.zeros(_GUESSES, GUESS),
        np.zeros(0, LAST_CHANCE),
        _keys(game),
        new_page_table(play.lookup.LAYOUT_SIZE, slots),
    )


def _keys(game: Game) -> Keys:
    random = np.random.PCG64(0).random_raw(32 * (HAND + 1) + 2)
    placed = random[2:].reshape(32, HAND + 1)
    placed[0] = 0  # an empty square
    promoted, gained = np.arange(32, dtype=np.int64), np.zeros(32, np.uint64)
    demotions = {after: before for before, after in game.promotions.items()}
    for piece in game.symbols:
        kind, side = kind_of(piece), side_of(piece)
        promoted[piece] = piece_of(game.promotions.get(kind, kind), side)
        if game.has_hands:
            gained[piece] = placed[piece_of(demotions.get(kind, kind), 1 - side), HAND]
    return Keys(placed, promoted, gained, random[:2])


def key_of(keys: Keys, game: Game, state: tuple[int, ...]) -> int:
    squares = game.board.squares
    terms = [keys.placed[piece, square] for square, piece in enumerate(state[:squares])]
    for piece in game.symbols if game.has_hands else ():
        terms += [keys.placed[piece, HAND]] * state[squares + piece]
    return sum(map(int, [*terms, keys.turn[state[TURN]]])) % 2**64
