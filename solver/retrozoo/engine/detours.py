"""What the tables' values become in a game where some positions may not come up again."""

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

    def values(
        self, position: Position, ranked: Ranked, plies: int = _HORIZON
    ) -> dict[Move, Value]:
        """The values of some moves. A winner's end with the last that can still be the best."""
        values: dict[Move, Value] = {}
        for move, value in ranked:
            best = max(values.values(), default=value)
            if self.barred and best.outcome is WIN and value < best:
                break
            values[move] = self._after(position, move, value, plies) if self.barred else value
        return values

    def _after(self, position: Position, move: Move, value: Value, plies: int) -> Value:
        if (after := position.play(move)) in self.barred:
            return Value(DRAW)
        nearer = (each for each, length in self.barred.items() if length < (value.plies or 0) - 1)
        if self._limits.reached() or all(_plies_apart(after, each) >= plies for each in nearer):
            return value
        return self._best(after, plies - 1).one_ply_earlier()

    def _best_value(self, position: Position, plies: int) -> Value:
        ranked = self._rank(position)
        ranked = [(move, value) for move, value in ranked if value.outcome is WIN] or ranked
        return max(self.values(position, ranked, plies).values())


def _plies_apart(start: Position, goal: Position) -> int:
    """No more than it takes to get from one to the other, since a move changes two squares."""
    squares = game_of(start).board.squares
    changes = sum(map(operator.ne, state_of(start)[:squares], state_of(goal)[:squares]))
    plies = (changes + 1) // 2
    return plies + (plies + (start.to_move is not goal.to_move)) % 2
