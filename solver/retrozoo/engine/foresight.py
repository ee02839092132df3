"""The values of moves in a game that is under way, where its history can draw it."""

import math
from typing import Any, NamedTuple

from retrozoo.core.clock import MAX_DTZ, THIRTY_MOVES, Clock, clock_by_dtm
from retrozoo.core.errors import MissingTableError
from retrozoo.core.history import History
from retrozoo.core.move import Move
from retrozoo.core.position import Position, game_of
from retrozoo.core.values import DRAW, WIN, Value
from retrozoo.engine.detours import Detours, Ranked
from retrozoo.engine.limits import Limits
from retrozoo.tablebase.clocks import ClockProber
from retrozoo.tablebase.tablebase import Tablebase

REPETITION = "repetition"

_SLACK = 10  # plies that a winner might waste
_FORESEEN = 5  # plies in which the count's limit is seen without a DTZ table


class Valued(NamedTuple):
    move: Move
    value: Value  # in this game, which repetition and the 30-move rule may draw
    without_rule: Value  # the same if only repetition could
    draws_by: str | None = None  # the rule that draws what the plain tables give as won or lost
    rank: Any = None  # the higher, the better the move
    dtz: Value | None = None  # with the plies to the next capture, if those matter


class Foresight:
    """Corrects the plain tables, which know nothing of repetition or of the count of quiet plies.

    It raises MissingTableError if none of them has the position.
    """

    def __init__(self, tables: Tablebase, history: History, limits: Limits) -> None:
        self._tables, self._history, self._limits = tables, history, limits
        self.plain = dict(tables.rank_moves(history.position))
        self.lacks: MissingTableError | None = None  # a DTZ table that would have been read
        self.clocks, self.has_clock = ClockProber(tables), has_clock(history.position)
        self._by_plies = Detours(tables.rank_moves, history, limits)
        self._dtz: dict[Move, Value] = {}
        self._has_circled = _has_circled(history)
        slack = MAX_DTZ if self._has_circled else _SLACK
        if any(self.is_count_in_sight(value, slack) for value in self.plain.values()):
            try:
                self._by_dtz = Detours(self._rank_by_dtz, history, limits)
                self._dtz = dict(self._rank_by_dtz(history.position))
            except MissingTableError as error:
                self.lacks = error

    def is_count_in_sight(self, value: Value, slack: int = 0) -> bool:
        """Whether the 30-move rule could end a game that has this plain value."""
        return self.has_clock and self._left() < (value.plies + slack if value.plies else 0)

    def clock(self, valued: Valued) -> Clock | None:
        """A move's value under the 30-move rule, or None if it is unknown or there is no rule."""
        if not self.has_clock:
            return None
        count = self._history.quiet_plies
        clock = self.clocks.probe_move(self._history.position, valued.move, count)
        if valued.value == self.plain[valued.move] or (clock and clock.outcome is DRAW):
            return clock
        return clock_by_dtm(valued.value, count)  # the game's history has changed the value

    def rank_moves(self, moves: list[Move]) -> list[Valued]:
        """The best of some moves first. It may leave out those that cannot be as good."""
        usual, found = max(map(self.plain.__getitem__, moves)), list[Valued]()
        for move in sorted(moves, key=self.plain.__getitem__, reverse=True):
            best = max((each.value for each in found), default=usual)
            if not self._dtz and best.outcome is WIN and self.plain[move] < best:
                break
            found.append(self._under_rule(move, usual) if self._dtz else self._by_distance(move))
        return sorted(found, key=lambda each: each.rank, reverse=True)

    def _by_distance(self, move: Move) -> Valued:
        """By the plain tables. If a DTZ table is lacking, it looks ahead to a near limit too."""
        position, plain = self._history.position, self.plain[move]
        value = without_rule = self._by_plies.value(position, move, plain, math.inf)
        if self.lacks and self._left() <= _FORESEEN:
            value = self._by_plies.value(position, move, plain, self._left())
        rule = REPETITION if without_rule.outcome is DRAW else THIRTY_MOVES
        draws_by = None if value.outcome is plain.outcome else rule
        return Valued(move, value, without_rule, draws_by, (value, plain))

    def _under_rule(self, move: Move, usual: Value) -> Valued:
        """A move's value by the DTZ tables.

        The winner takes the shortest of the moves that win in time. That could lead in circles,
        so after a repetition the winner makes straight for the next capture. The loser puts that
        capture off. Of the moves that draw, the best is the one that is best if play goes on.
        """
        plain, stored = self.plain[move], self._dtz[move]
        dtz = self._by_dtz.value(self._history.position, move, stored, math.inf)
        value = plain if dtz.plies and dtz.plies <= self._left() else Value(DRAW)
        if value.outcome is WIN:
            is_tight = self._has_circled and self.is_count_in_sight(usual)
            by_dtz = is_tight or bool(self._by_dtz.barred)
        else:
            by_dtz = self.is_count_in_sight(usual, _SLACK)
        rank = (value.outcome.sign, plain.outcome.sign, *((dtz, plain) if by_dtz else (plain, dtz)))
        rule = THIRTY_MOVES if dtz == stored else REPETITION
        draws_by = None if value == plain else rule
        without_rule = value if draws_by == REPETITION else plain
        urgent = dtz if self.is_count_in_sight(usual) else None
        return Valued(move, value, without_rule, draws_by, rank, urgent)

    def _left(self) -> int:
        return MAX_DTZ - self._history.quiet_plies

    def _rank_by_dtz(self, position: Position) -> Ranked:
        ranked = self._tables.rank_moves_dtz(position, 0)
        return [(move, Value(clock.outcome, clock.dtz)) for move, clock in ranked]


def has_clock(position: Position) -> bool:
    """Whether its game has the 30-move rule."""
    return bool(game_of(position).repetition.quiet_plies)


def _has_circled(history: History) -> bool:
    """Whether a position has come up twice since the count began."""
    earlier, seen = history.copy(), {history.position}
    for _ in range(min(history.quiet_plies, len(history.moves), MAX_DTZ)):
        earlier.pop()
        if earlier.position in seen:
            return True
        seen.add(earlier.position)
    return False
