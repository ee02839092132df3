"""Between a move and its *action*: its number in a list that is the same in every position."""

import operator
from functools import cache
from typing import Any

import numpy as np

from retrozoo.core import scalar
from retrozoo.core.arrays import Ints
from retrozoo.core.errors import IllegalMoveError, InvalidMoveError
from retrozoo.core.game import Game
from retrozoo.core.move import Move
from retrozoo.core.position import Position, find_move, game_of, insist_on_position, named_moves
from retrozoo.core.scalar import HAND, PIECE_SLOTS
from retrozoo.games.registry import actions_of


def action_of(position: Position, move: str) -> int:
    """The action of a legal move, which may be in any notation."""
    insist_on_position(position)
    game = game_of(position)
    if not isinstance(move, str):
        raise InvalidMoveError(f"a move is text such as b2b3, not {type(move).__name__}")
    return int(actions_of(game.name).number(game.board, np.array(find_move(position, move)[1])))


def move_of(position: Position, action: int) -> Move:
    """The legal move with an action."""
    insist_on_position(position)
    game, moves = game_of(position), named_moves(position)
    try:
        action = operator.index(action)
    except TypeError:
        raise InvalidMoveError(f"an action is one integer, not {type(action).__name__}") from None
    if action not in range(count := action_count(game)):
        raise InvalidMoveError(f"there is no action {action}; they go from 0 to {count - 1}")
    numbers = actions_of(game.name).number(game.board, np.array([*moves.values()], int))
    legal = dict(zip(numbers.tolist(), moves, strict=True))
    if action not in legal:
        others = f"the legal ones are {sorted(legal)}" if legal else "the game is over"
        raise IllegalMoveError(f"action {action} cannot be played in {position.fen()}; {others}")
    return legal[action]


def action_count(game: Game) -> int:
    return actions_of(game.name).count(game.board)


@cache
def action_table(game: Game) -> Ints:
    """[piece, origin, target]: a legal move's action, for kernels. Other entries mean nothing."""
    grid: Any = np.ogrid[:PIECE_SLOTS, : HAND + 1, : game.board.squares]
    moves = np.asarray(scalar.move_of(grid[1], grid[2], grid[0], 0, 0))
    return actions_of(game.name).number(game.board, moves).astype(np.int16)
