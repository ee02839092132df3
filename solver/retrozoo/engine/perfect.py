"""Choosing a move from the tables, with the game's history in mind. It imports no numba."""

from collections.abc import Callable, Collection
from dataclasses import replace
from random import Random
from typing import Any

from retrozoo.core.clock import MAX_DTZ
from retrozoo.core.errors import MissingTableError
from retrozoo.core.history import History
from retrozoo.core.move import Move
from retrozoo.core.position import Position, game_of
from retrozoo.core.values import DRAW, WIN, Value
from retrozoo.engine.choice import Choice
from retrozoo.engine.detours import Detours, Ranked
from retrozoo.engine.limits import Limits
from retrozoo.tablebase.tablebase import Tablebase

THIRTY_MOVES = f"the {MAX_DTZ // 2}-move rule"

_SLACK = 10  # plies that a winner might waste

# The values of some moves, what to choose among them by, and the rule that has changed any.
_Judgement = tuple[dict[Move, Value], dict[Move, Any], str]


def is_count_in_sight(history: History, value: Value, slack: int = _SLACK) -> bool:
    """Whether the 30-move rule might end a game that has this value by the plain tables."""
    has_rule = game_of(history.position).repetition.quiet_plies
    return bool(has_rule and value.plies and history.quiet_plies + value.plies + slack > MAX_DTZ)


class TablePlayer:
    """Chooses one of some moves. It raises MissingTableError if no plain table has the position."""

    def __init__(
        self, tables: Tablebase, history: History, allowed: Collection[Move], limits: Limits
    ) -> None:
        self._tables, self._history, self._limits = tables, history, limits
        self._root = history.position
        self._plain = {m: value for m, value in tables.rank_moves(self._root) if m in allowed}
        self._usual = max(self._plain.values())
        self._lacks: MissingTableError | None = None  # if the choice needed a DTZ table

    def choose(self, random: Random, search: Callable[[list[Move]], Choice]) -> Choice:
        """Of equal moves that do not win, the one that leaves the opponent most to get wrong."""
        values, ranks, rule = self._by_the_count() or self._by_plies()
        top = max(ranks.values())
        equals = sorted(move for move, rank in ranks.items() if rank == top)
        random.shuffle(equals)
        wins = values[equals[0]].outcome is WIN
        move = equals[0] if wins else max(equals, key=self._pitfalls)
        notes, spent = self._explain(values[move], rule), self._limits.elapsed
        choice = Choice(move, "table", values[move], notes=notes, line=(move,), seconds=spent)
        return self._without_dtz(choice, search) if self._lacks and not notes else choice

    def _without_dtz(self, choice: Choice, search: Callable[[list[Move]], Choice]) -> Choice:
        """A search may still prove a win in time, or see the loser safely to the limit."""
        outcome = self._usual.outcome
        found = search([move for move, value in self._plain.items() if value.outcome is outcome])
        if outcome is WIN:
            is_better = found.value is not None and found.value.outcome is WIN
        else:
            is_better = (
                not found.value and self._history.quiet_plies + (found.depth or 0) >= MAX_DTZ
            )
        note = f"The game may be drawn by {THIRTY_MOVES}, and there is {self._lacks}"
        return replace(found if is_better else choice, notes=(note,))

    def _by_plies(self) -> _Judgement:
        detours = Detours(self._tables.rank_moves, self._history, self._limits)
        values = detours.values(self._root, [*self._plain.items()])
        ranks = {move: (value, self._plain[move]) for move, value in values.items()}
        return values, ranks, "repetition"

    def _by_the_count(self) -> _Judgement | None:
        """The judgement of the DTZ tables, unless the 30-move rule is far off or they are missing.

        The winner takes the shortest of the moves that win in time. That could lead in circles,
        so after a repetition the winner makes straight for the next capture. The loser puts that
        capture off. Of the moves that draw, the best is the one that is best if play goes on.
        """
        history, count = self._history, self._history.quiet_plies
        has_circled = _has_circled(history)
        if not is_count_in_sight(history, self._usual, MAX_DTZ if has_circled else _SLACK):
            return None
        try:
            stored = [
                (move, dtz) for move, dtz in self._rank_by_dtz(self._root) if move in self._plain
            ]
            detours = Detours(self._rank_by_dtz, history, self._limits)
            found = detours.values(self._root, stored)
        except MissingTableError as error:
            self._lacks = error if is_count_in_sight(history, self._usual, 0) else None
            return None
        hurries = detours.barred or (has_circled and is_count_in_sight(history, self._usual, 0))
        values, ranks = {}, {}
        for move, dtz in found.items():
            plain = self._plain[move]
            stands = dtz.plies is not None and count + dtz.plies <= MAX_DTZ
            values[move] = value = plain if stands else Value(DRAW)
            lengths = (plain, dtz) if value.outcome is WIN and not hurries else (dtz, plain)
            ranks[move] = (value.outcome.sign, plain.outcome.sign, *lengths)
        is_by_count = found.items() <= dict(stored).items()
        return values, ranks, THIRTY_MOVES if is_by_count else "repetition"

    def _rank_by_dtz(self, position: Position) -> Ranked:
        ranked = self._tables.rank_moves_dtz(position)
        return [(move, Value(clock.outcome, clock.dtz)) for move, clock in ranked]

    def _pitfalls(self, move: Move) -> int:
        """How many of the replies to a move make the opponent's outcome worse."""
        replies = self._tables.rank_moves(self._root.play(move))
        return sum(value.outcome is not replies[0][1].outcome for _, value in replies)

    def _explain(self, value: Value, rule: str) -> tuple[str, ...]:
        if value.outcome is self._usual.outcome:
            is_longer = value.outcome is WIN and value != self._usual
            return (f"The shortest win would allow a draw by {rule}.",) * is_longer
        if self._usual.outcome is WIN:
            return (f"The tables give a win, but the loser can draw by {rule}.",)
        return (f"The tables give a loss, but this move draws by {rule}.",)


def _has_circled(history: History) -> bool:
    """Whether a position has come up twice since the count began."""
    earlier, seen = history.copy(), {history.position}
    for _ in range(min(history.quiet_plies, len(history.moves))):
        earlier.pop()
        if earlier.position in seen:
            return True
        seen.add(earlier.position)
    return False
