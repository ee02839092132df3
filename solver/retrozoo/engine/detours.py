"""What the tables' values become in a game that its history is about to draw."""

import math
import operator
from collections.abc import Callable
from functools import cache

from retrozoo.core.history import History, last_chances
from retrozoo.core.move import Move
from retrozoo.core.position import Position, game_of, state_of
from retrozoo.core.values import DRAW, WIN, Value
from retrozoo.engine.limits import Limits

Ranked = list[tuple[Move, Value]]  # the best first

_HORIZON = 7  # plies


class Detours:
    """Minimax over the tables, in which a position that is on its last chance is a draw.

    A winner who takes the shortest way comes nearer the end at each ply. So no new position is
    repeated, and only those that are nearer the end than the present one can stand in the way.
    The end may be that of the game or the next capture, as `rank` measures it.
    """

    def __init__(
        self, rank: Callable[[Position], Ranked], history: History, limits: Limits
    ) -> None:
        self._rank, self._limits, self._best = cache(rank), limits, cache(self._best_value)
        root = history.position
        self.barred = {  # with their plies to the end; none from before a piece left the game
            position: self._rank(position)[0][1].plies or math.inf
            for position in last_chances(history)
            if game_of(root).has_hands or len(position.pieces()) == len(root.pieces())
        }

    def value(
        self, position: Position, move: Move, stored: Value, left: float, plies: int = _HORIZON
    ) -> Value:
        """A move's value, if the game is also drawn after `left` more plies without a capture.

        The `stored` value stands unless a draw lies within `plies`: a barred position that is
        nearer the end and few enough moves away, or the limit of the count. Only then are the
        replies searched, which is seldom.
        """
        if not (self.barred or left < plies) or stored.plies in (None, 1):
            return stored
        after, rest = position.play(move), (stored.plies or 0) - 1
        left = math.inf if move.target in position.pieces() else left - 1
        if after in self.barred or left == 0:
            return Value(DRAW)
        nearer = (each for each, length in self.barred.items() if length < rest)
        may_draw = left < rest and left < plies
        may_draw = may_draw or any(_plies_apart(after, each) < plies for each in nearer)
        if not may_draw or self._limits.reached():
            return stored
        return self._best(after, left, plies - 1).one_ply_earlier()

    def _best_value(self, position: Position, left: float, plies: int) -> Value:
        """A draw only makes a win worse and a loss better, which says when to stop looking."""
        ranked = self._rank(position)
        best = Value(DRAW) if ranked[0][1].outcome is WIN else ranked[0][1]
        for move, stored in ranked:
            if best >= max(stored, Value(DRAW)):
                break
            best = max(best, self.value(position, move, stored, left, plies))
        return best


def _plies_apart(start: Position, goal: Position) -> int:
    """No more than it takes to get from one to the other, since a move changes two squares."""
    squares = game_of(start).board.squares
    changes: int = sum(map(operator.ne, state_of(start)[:squares], state_of(goal)[:squares]))
    plies = (changes + 1) // 2
    return plies + (plies + (start.to_move is not goal.to_move)) % 2
