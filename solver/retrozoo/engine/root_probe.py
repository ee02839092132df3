"""Root probing: choosing a move from the tables, in a game that has a history.

DTM tables know nothing of repetition or the halfmove clock, so their shortest win may be drawn in
the game at hand. `RootProbe` corrects for both:

- The 30-move rule. If the clock could run out, moves are ranked by the DTZ tables.
- Repetition. If one more occurrence of some position would draw, `DrawLookahead` searches a few
  plies over table values, so that the winner avoids that position and the loser heads for it.

Nothing here imports numba.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from random import Random
from typing import Any, NamedTuple

from retrozoo.core.errors import MissingTableError
from retrozoo.core.history import History, repeated_positions
from retrozoo.core.metrics import WDL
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
from retrozoo.engine.types import LIKELY_WIN, Choice, Limits
from retrozoo.tablebase.clocks import ClockProber
from retrozoo.tablebase.tablebase import Tablebase, has_table, rank_by_dtm

Ranked = list[tuple[Move, Value]]  # the best first

REPETITION = "repetition"

_DEPTH = 7  # of a DrawLookahead, in plies
_CLOCK_DEPTH = 5  # without a DTZ table, the clock's limit is foreseen only this near
_SPARE_PLIES = 10  # a loser plays for the clock if the winner has fewer plies than this to spare


class DrawLookahead:
    """A shallow minimax over table values, in which the positions in `drawing` score as draws.

    `rank` gives each move's distance: DTM or DTZ. A winner who plays perfectly lowers the distance
    at every ply and so repeats no new position. Only a drawing position with a lower distance than
    the current one can therefore be in the way, and the search is rarely needed.
    """

    def __init__(
        self, rank: Callable[[Position], Ranked], history: History, limits: Limits
    ) -> None:
        self._rank, self._limits, self._best = cache(rank), limits, cache(self._best_value)
        root = history.position
        self.drawing = {  # each one's distance, except those that a capture has made unreachable
            position: self._rank(position)[0][1].plies or math.inf
            for position in repeated_positions(history)
            if game_of(root).has_hands or len(position.pieces()) == len(root.pieces())
        }

    def value(
        self, position: Position, move: Move, stored: Value, plies_left: float, plies: int = _DEPTH
    ) -> Value:
        """Return a move's value, if the game is also drawn after `plies_left` without a capture.

        The table's value, `stored`, stands unless a draw may lie within `plies`: a drawing position
        that is near enough, or the halfmove clock's limit. Only then are the replies searched.
        """
        if not (self.drawing or plies_left < plies) or stored.plies in (None, 1):
            return stored
        after, rest = position.play(move), (stored.plies or 0) - 1
        plies_left = math.inf if move.target in position.pieces() else plies_left - 1
        if after in self.drawing or plies_left == 0:
            return Value(DRAW)
        nearer = (each for each, length in self.drawing.items() if length < rest)
        may_draw = plies_left < rest and plies_left < plies
        may_draw = may_draw or any(_min_plies_between(after, each) < plies for each in nearer)
        if not may_draw or self._limits.reached():
            return stored
        return self._best(after, plies_left, plies - 1).one_ply_earlier()

    def _best_value(self, position: Position, plies_left: float, plies: int) -> Value:
        """Return the best move's value. A correction only moves a value towards a draw."""
        ranked = self._rank(position)
        best = Value(DRAW) if ranked[0][1].outcome is WIN else ranked[0][1]
        for move, stored in ranked:
            if best >= max(stored, Value(DRAW)):
                break
            best = max(best, self.value(position, move, stored, plies_left, plies))
        return best


def _min_plies_between(start: Position, goal: Position) -> int:
    """Return a lower bound on the plies between two positions: a move changes two squares."""
    squares = game_of(start).board.squares
    changes: int = sum(map(operator.ne, state_of(start)[:squares], state_of(goal)[:squares]))
    plies = (changes + 1) // 2
    return plies + (plies + (start.to_move is not goal.to_move)) % 2


class RootMove(NamedTuple):
    move: Move
    value: Value  # in this game, which repetition and the 30-move rule may draw
    without_rule: Value  # the same, without the 30-move rule
    draws_by: str | None = None  # the rule that turns the DTM table's win or loss into a draw
    rank: Any = None  # a sort key: the higher, the better the move
    dtz: Value | None = None  # the outcome with its DTZ, if the halfmove clock could run out


class RootProbe:
    """Ranks the moves of a game's current position, or raises MissingTableError without DTM."""

    def __init__(self, tables: Tablebase, history: History, limits: Limits) -> None:
        self._tables, self._history, self._limits = tables, history, limits
        self.dtm_values = dict(rank_by_dtm(tables, history.position))
        self.missing_dtz: MissingTableError | None = None  # set if a needed DTZ table is not built
        self.clocks, self.has_clock = ClockProber(tables), has_clock(history.position)
        self._dtm_lookahead = DrawLookahead(partial(rank_by_dtm, tables), history, limits)
        self._dtz_values: dict[Move, Value] = {}
        self._has_repeated = _has_repeated(history)
        spare_plies = MAX_DTZ if self._has_repeated else _SPARE_PLIES
        if any(self.is_clock_relevant(value, spare_plies) for value in self.dtm_values.values()):
            try:
                self._dtz_lookahead = DrawLookahead(self._probe_dtz_moves, history, limits)
                self._dtz_values = dict(self._probe_dtz_moves(history.position))
            except MissingTableError as error:
                self.missing_dtz = error

    def is_clock_relevant(self, value: Value, spare_plies: int = 0) -> bool:
        """Return whether the halfmove clock could run out before a DTM value's mate."""
        plies = value.plies + spare_plies if value.plies else 0
        return self.has_clock and self._plies_left() < plies

    def clock(self, root_move: RootMove) -> Clock | None:
        """Return a move's value under the 30-move rule; None if unknown or there is no rule."""
        if not self.has_clock:
            return None
        halfmove_clock = self._history.quiet_plies
        clock = self.clocks.probe_move(self._history.position, root_move.move, halfmove_clock)
        if root_move.value == self.dtm_values[root_move.move] or (clock and clock.outcome is DRAW):
            return clock
        return clock_from_dtm(root_move.value, halfmove_clock)  # the history changed the value

    def rank_moves(self, moves: list[Move]) -> list[RootMove]:
        """Return `moves` with their values, the best first. Worse moves may be left out."""
        best_dtm, found = max(map(self.dtm_values.__getitem__, moves)), list[RootMove]()
        for move in sorted(moves, key=self.dtm_values.__getitem__, reverse=True):
            best = max((each.value for each in found), default=best_dtm)
            if not self._dtz_values and best.outcome is WIN and self.dtm_values[move] < best:
                break
            found.append(self._by_dtz(move, best_dtm) if self._dtz_values else self._by_dtm(move))
        return sorted(found, key=lambda each: each.rank, reverse=True)

    def _by_dtm(self, move: Move) -> RootMove:
        """Value a move by DTM. Without a DTZ table, also look ahead to the clock's limit."""
        position, dtm = self._history.position, self.dtm_values[move]
        value = without_rule = self._dtm_lookahead.value(position, move, dtm, math.inf)
        if self.missing_dtz and self._plies_left() <= _CLOCK_DEPTH:
            value = self._dtm_lookahead.value(position, move, dtm, self._plies_left())
        rule = REPETITION if without_rule.outcome is DRAW else THIRTY_MOVES
        draws_by = None if value.outcome is dtm.outcome else rule
        return RootMove(move, value, without_rule, draws_by, (value, dtm))

    def _by_dtz(self, move: Move, best_dtm: Value) -> RootMove:
        """Value a move under the 30-move rule.

        The winner takes the shortest mate among the moves that win in time. That could go in
        circles, so after a repetition the winner minimises DTZ instead. The loser maximises DTZ,
        unless the clock is out of reach. Drawing moves rank by their outcome if play goes on.
        """
        dtm, stored = self.dtm_values[move], self._dtz_values[move]
        dtz = self._dtz_lookahead.value(self._history.position, move, stored, math.inf)
        value = dtm if dtz.plies and dtz.plies <= self._plies_left() else Value(DRAW)
        if value.outcome is WIN:
            is_tight = self._has_repeated and self.is_clock_relevant(best_dtm)
            by_dtz = is_tight or bool(self._dtz_lookahead.drawing)
        else:
            by_dtz = self.is_clock_relevant(best_dtm, _SPARE_PLIES)
        rank = (value.outcome.sign, dtm.outcome.sign, *((dtz, dtm) if by_dtz else (dtm, dtz)))
        rule = THIRTY_MOVES if dtz == stored else REPETITION
        draws_by = None if value == dtm else rule
        without_rule = value if draws_by == REPETITION else dtm
        relevant_dtz = dtz if self.is_clock_relevant(best_dtm) else None
        return RootMove(move, value, without_rule, draws_by, rank, relevant_dtz)

    def _plies_left(self) -> int:
        return MAX_DTZ - self._history.quiet_plies

    def _probe_dtz_moves(self, position: Position) -> Ranked:
        ranked = self._tables.rank_moves_dtz(position, 0)
        return [(move, Value(clock.outcome, clock.dtz)) for move, clock in ranked]


def has_clock(position: Position) -> bool:
    """Return whether the position's game has the 30-move rule."""
    return bool(game_of(position).repetition.halfmove_limit)


def _has_repeated(history: History) -> bool:
    """Return whether any position has occurred twice since the halfmove clock was reset."""
    earlier, seen = history.copy(), {history.position}
    for _ in range(min(history.quiet_plies, len(history.moves), MAX_DTZ)):
        earlier.pop()
        if earlier.position in seen:
            return True
        seen.add(earlier.position)
    return False


def choose_from_tables(
    tables: Tablebase,
    history: History,
    moves: list[Move],
    limits: Limits,
    random: Random,
    search: Callable[[list[Move]], Choice],
) -> Choice:
    """Choose the best of `moves` from the tables, or raise MissingTableError.

    If a DTZ table is missing, `search` may still prove a win in time or a draw by the clock.
    """
    probe = RootProbe(tables, history, limits)
    if probe.missing_dtz and has_table(tables, history.position, WDL):  # it knows the cursed wins
        wdl = {move: -tables.probe_wdl(history.position.play(move)) for move in moves}
        moves = [move for move in moves if wdl[move] == max(wdl.values())]
    ranked, best_dtm = probe.rank_moves(moves), max(probe.dtm_values[move] for move in moves)
    tied = [each for each in ranked if each.rank == ranked[0].rank]
    move, value, without_rule, *_ = chosen = pick_tied(tables, history, tied, random)
    notes, clock = _explain(chosen, best_dtm, ranked), probe.clock(chosen)
    choice = Choice(move, "table", without_rule, notes=notes, line=(move,), seconds=limits.elapsed)
    if probe.has_clock:
        score = table_score(without_rule, clock)
        choice = replace(choice, score=score, clock=clock, has_clock=True)
    if not ((missing := probe.missing_dtz) and probe.is_clock_relevant(best_dtm)):
        return choice

    if value.outcome is LOSS or clock is None:  # a shorter loss may still run the clock out
        found = search([m for m in moves if probe.dtm_values[m].outcome is value.outcome])
        if value.outcome is WIN:
            is_better = bool(found.value and found.value.outcome is WIN)
        else:
            is_better = not found.value and history.quiet_plies + (found.depth or 0) >= MAX_DTZ
        if is_better:
            choice = replace(found, value=probe.dtm_values[found.move])
    note = f"The tables' {best_dtm} may be drawn by {THIRTY_MOVES}, and there is {missing}"
    return replace(choice, notes=(*choice.notes, note))


def pick_tied(
    tables: Tablebase, history: History, tied: list[RootMove], random: Random
) -> RootMove:
    """Pick one of equal moves. Unless they win, it leaves the opponent the most blunders."""
    random.shuffle(tied)
    if tied[0].value.outcome is WIN:
        return tied[0]
    return max(tied, key=lambda each: _count_blunders(tables, history.position.play(each.move)))


def table_score(value: Value, clock: Clock | None) -> int | None:
    """Return a score if the 30-move rule draws a value or may, so that it is not shown as mate."""
    if clock is None:
        return value.outcome.sign * (LIKELY_WIN - (value.plies or 0))
    return None if clock.outcome is value.outcome else 0


def _count_blunders(tables: Tablebase, position: Position) -> int:
    """Count the moves that worsen the outcome for the player to move."""
    replies = tables.rank_moves(position)
    return sum(value.outcome is not replies[0][1].outcome for _, value in replies)


def _explain(chosen: RootMove, best_dtm: Value, ranked: list[RootMove]) -> tuple[str, ...]:
    """Return a note if repetition or the 30-move rule has changed the move or its outcome."""
    rules = (each.draws_by for each in ranked if each.draws_by)
    if chosen.value.outcome is best_dtm.outcome:
        is_longer = best_dtm.outcome is WIN and chosen.value != best_dtm
        return (f"The shortest win would allow a draw by {next(rules, REPETITION)}.",) * is_longer
    if best_dtm.outcome is WIN:
        return (f"The tables give a win, but the loser can draw by {next(rules)}.",)
    return (f"The tables give a loss, but this move draws by {chosen.draws_by}.",)
