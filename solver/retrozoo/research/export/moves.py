"""The legal moves of some positions as one list, which is how text and Parquet hold them."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from retrozoo.core.arrays import Bytes, Flags, Ints, Packed
from retrozoo.core.game import Game
from retrozoo.core.move import name_move
from retrozoo.core.scalar import (
    HAND,
    is_promotion,
    kind_of,
    move_of,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.core.value_code import CODES, preference_of, sign_of
from retrozoo.games.actions import action_count, action_table
from retrozoo.games.registry import game_in, packing_of
from retrozoo.tablebase.arrays import codes_of
from retrozoo.tablebase.clocks import ClockProber, effects_of
from retrozoo.tablebase.files import TableFiles


class MoveList(NamedTuple):
    """Position by position, the best move first. Equal moves are in order of action."""

    starts: Ints  # [position]: where its moves begin; and at the end, how many there are in all
    names: Ints  # into `move_names`
    actions: Ints
    codes: Bytes  # of the position after it
    best: Flags
    effects: Bytes  # of the 30-move rule, as indices of EFFECTS


def list_moves(files: TableFiles, clocks: ClockProber | None, packed: Packed) -> MoveList:
    """The positions must be legal.

    One sort puts the moves in order: by position, then by what they leave the opponent, the least
    first, and then by action.
    """
    game = game_in(packed)
    moves: Any
    rows, moves, after = packing_of(game.name).successors(packed)
    codes, squares = codes_of(files, after), game.board.squares
    pieces, origins, targets = moved_piece(moves), origin_of(moves), target_of(moves)
    actions = action_table(game)[pieces, origins, targets]
    sources = np.where(origins == HAND, squares + kind_of(pieces), origins)
    names = (sources * squares + targets) * 2 + is_promotion(moves)
    signs = -sign_of(codes)
    effects = effects_of(signs, clocks.signs_of_moves(moves, after, codes) if clocks else signs)

    order = np.argsort(
        (rows * 4 * CODES + preference_of(codes)) * action_count(game) + actions, kind="stable"
    )
    codes, starts = codes[order], np.searchsorted(rows, np.arange(len(packed) + 1))
    best = codes == codes[starts[rows]]
    return MoveList(starts, names[order], actions[order], codes, best, effects[order])


@cache
def move_names(game: Game) -> list[str]:
    """By the square that a move leaves or else the kind that it drops, its target and promotion."""
    squares = game.board.squares
    kinds = range(max(game.kinds) + 1 if game.has_hands else 0)
    sources = [(origin, 0) for origin in range(squares)] + [(HAND, kind) for kind in kinds]
    return [
        name_move(game, move_of(origin, target, kind, 0, promotes))
        if origin != HAND or kind in game.kinds
        else ""
        for origin, kind in sources
        for target in range(squares)
        for promotes in (0, 1)
    ]
