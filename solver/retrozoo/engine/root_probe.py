"""Choosing a move from the tables. It imports no numba.

The values of moves in a game that is under way, where its history can draw it.

What the tables' values become in a game that its history is about to draw.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any, NamedTuple

from retrozoo.core.errors import MissingTableError
from retrozoo.core.history import History, repeated_positions
from retrozoo.core.position import Move, Position, game_of, state_of
from retrozoo.core.values import (
    DRAW,
    LOSS,
    MAX_DTZ,
    THIRTY_MOVES,
    WIN,
    Clock,
    Value,
    clock_from_dtm,
)
from retrozoo.engine.types import Choice, Limits
from retrozoo.tablebase.clocks import ClockProber
from retrozoo.tablebase.tablebase import Tablebase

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
            for position in repeated_positions(history)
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


REPETITION = "repetition"

_SLACK = 10  # plies that a winner might waste
_FORESEEN = 5  # plies in which the count's limit is seen without a DTZ table


class RootMove(NamedTuple):
    move: Move
    value: Value  # in this game, which repetition and the 30-move rule may draw
    without_rule: Value  # the same if only repetition could
    draws_by: str | None = None  # the rule that draws what the plain tables give as won or lost
    rank: Any = None  # the higher, the better the move
    dtz: Value | None = None  # with the plies to the next capture, if those matter


class RootProbe:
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

    def clock(self, valued: RootMove) -> Clock | None:
        """A move's value under the 30-move rule, or None if it is unknown or there is no rule."""
        if not self.has_clock:
            return None
        count = self._history.quiet_plies
        clock = self.clocks.probe_move(self._history.position, valued.move, count)
        if valued.value == self.plain[valued.move] or (clock and clock.outcome is DRAW):
            return clock
        return clock_from_dtm(valued.value, count)  # the game's history has changed the value

    def rank_moves(self, moves: list[Move]) -> list[RootMove]:
        """The best of some moves first. It may leave out those that cannot be as good."""
        usual, found = max(map(self.plain.__getitem__, moves)), list[RootMove]()
        for move in sorted(moves, key=self.plain.__getitem__, reverse=True):
            best = max((each.value for each in found), default=usual)
            if not self._dtz and best.outcome is WIN and self.plain[move] < best:
                break
            found.append(self._under_rule(move, usual) if self._dtz else self._by_distance(move))
        return sorted(found, key=lambda each: each.rank, reverse=True)

    def _by_distance(self, move: Move) -> RootMove:
        """By the plain tables. If a DTZ table is lacking, it looks ahead to a near limit too."""
        position, plain = self._history.position, self.plain[move]
        value = without_rule = self._by_plies.value(position, move, plain, math.inf)
        if self.lacks and self._left() <= _FORESEEN:
            value = self._by_plies.value(position, move, plain, self._left())
        rule = REPETITION if without_rule.outcome is DRAW else THIRTY_MOVES
        draws_by = None if value.outcome is plain.outcome else rule
        return RootMove(move, value, without_rule, draws_by, (value, plain))

    def _under_rule(self, move: Move, usual: Value) -> RootMove:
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
        return RootMove(move, value, without_rule, draws_by, rank, urgent)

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


_LIKELY = 2000  # the score of a win that the 30-move rule may draw, less its plies


def table_choice(
    tables: Tablebase,
    history: History,
    moves: list[Move],
    limits: Limits,
    random: Random,
    search: Callable[[list[Move]], Choice],
) -> Choice:
    """The best of some moves, or MissingTableError.

    Of equal moves that do not win, it is the one that leaves the opponent most to get wrong. If
    a DTZ table is lacking, a search may still prove a win in time, or see the loser to the limit.
    """
    foresight = RootProbe(tables, history, limits)
    ranked, usual = foresight.rank_moves(moves), max(foresight.plain[move] for move in moves)
    equals = [each for each in ranked if each.rank == ranked[0].rank]
    random.shuffle(equals)
    if ranked[0].value.outcome is not WIN:
        equals.sort(key=lambda each: -_pitfalls(tables, history.position.play(each.move)))
    move, value, without_rule, *_ = equals[0]
    notes, clock = _explain(equals[0], usual, ranked), foresight.clock(equals[0])
    choice = Choice(move, "table", without_rule, notes=notes, line=(move,), seconds=limits.elapsed)
    if foresight.has_clock:
        choice = replace(choice, score=_score(without_rule, clock), clock=clock, has_clock=True)
    if not (foresight.lacks and foresight.is_count_in_sight(usual)):
        return choice

    if value.outcome is LOSS or clock is None:  # a shorter loss may yet run the count out
        found = search([each for each in moves if foresight.plain[each].outcome is value.outcome])
        if value.outcome is WIN:
            is_better = bool(found.value and found.value.outcome is WIN)
        else:
            is_better = not found.value and history.quiet_plies + (found.depth or 0) >= MAX_DTZ
        if is_better:
            choice = replace(found, value=foresight.plain[found.move])
    warning = f"The tables' {usual} may be drawn by {THIRTY_MOVES}, and there is {foresight.lacks}"
    return replace(choice, notes=(*choice.notes, warning))


def _score(value: Value, clock: Clock | None) -> int | None:
    """The score of a value that the rule draws or may draw, which must not pass for a mate."""
    if clock is None:
        return value.outcome.sign * (_LIKELY - (value.plies or 0))
    return None if clock.outcome is value.outcome else 0


def _pitfalls(tables: Tablebase, position: Position) -> int:
    """How many of the moves make the outcome worse for the player who makes them."""
    replies = tables.rank_moves(position)
    return sum(value.outcome is not replies[0][1].outcome for _, value in replies)


def _explain(chosen: RootMove, usual: Value, ranked: list[RootMove]) -> tuple[str, ...]:
    """What the game's history has changed, if anything."""
    rules = (each.draws_by for each in ranked if each.draws_by)
    if chosen.value.outcome is usual.outcome:
        is_longer = usual.outcome is WIN and chosen.value != usual
        return (f"The shortest win would allow a draw by {next(rules, REPETITION)}.",) * is_longer
    if usual.outcome is WIN:
        return (f"The tables give a win, but the loser can draw by {next(rules)}.",)
    return (f"The tables give a loss, but this move draws by {chosen.draws_by}.",)
