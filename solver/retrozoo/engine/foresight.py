"""The values of moves in a game that is under way, where its history can draw it."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from retrozoo.core.history import History, last_chances
from retrozoo.core.move import Move
from retrozoo.core.position import Position, after_move, game_of, named_moves, state_of
from retrozoo.core.scalar import captured_piece
from retrozoo.core.values import DRAW, WIN, Value

REPETITION = "repetition"
_LOOKAHEAD = 4  # plies after a move in which a draw by the history is foreseen


class Valued(NamedTuple):
    move: Move
    value: Value
    draws_by: str | None = None  # the rule that draws what the tables give as won or lost


class Foresight:
    """Corrects the tables, which know nothing of repetition or of the count of quiet plies.

    A history can only turn a win or a loss into a draw, and does so if the loser can force the
    game to one of its limits. That is looked for a few plies ahead; beyond them the tables stand.
    """

    def __init__(
        self, rank_moves: Callable[[Position], list[tuple[Move, Value]]], history: History
    ) -> None:
        self._ranked, self._history = rank_moves, history
        self._limit = game_of(history.position).repetition.quiet_plies
        self._last_chances = [*last_chances(history)]
        self._draws_by = cache(self._find_draw)

    def rank_moves(self) -> list[Valued]:
        """Every legal move with its value for the mover, the best first."""
        position, quiet = self._history.position, self._history.quiet_plies
        codes, moves = named_moves(position), []
        for move, value in self._ranked(position):
            rule = self._after(position, codes[move], value, quiet, _LOOKAHEAD)
            moves.append(Valued(move, Value(DRAW) if rule else value, rule))
        return sorted(moves, key=lambda each: each.value, reverse=True)

    def _after(
        self, position: Position, code: int, value: Value, quiet: int, plies: int
    ) -> str | None:
        """The rule by which the loser can draw within some plies after a move of some value."""
        if value.plies is None or value.plies == 1:
            return None
        quiet = 0 if captured_piece(code) else quiet + 1
        return self._draws_by(after_move(position, code), value.plies - 1, quiet, plies)

    def _find_draw(self, position: Position, to_end: int, quiet: int, plies: int) -> str | None:
        if position in self._last_chances:
            return REPETITION
        if self._limit and quiet >= self._limit:
            return f"the {self._limit // 2}-move rule"
        if not self._is_near(position, to_end, quiet, plies):
            return None
        ranked, codes = self._ranked(position), named_moves(position)
        winning, rule = ranked[0][1].outcome is WIN, None
        for move, value in ranked:
            if winning and value.outcome is not WIN:
                break
            rule = self._after(position, codes[move], value, quiet, plies - 1)
            if bool(rule) != winning:  # the winner needs one way out, and the loser one way in
                break
        return rule

    def _is_near(self, position: Position, to_end: int, quiet: int, plies: int) -> bool:
        """Whether a limit could come up within some plies, and before the quickest win is over."""
        plies = min(plies, to_end - 1)
        if self._limit and quiet + plies >= self._limit:
            return True
        return plies > 0 and any(
            _squares_apart(position, other) <= 2 * plies for other in self._last_chances
        )


def _squares_apart(one: Position, other: Position) -> int:
    """A move changes two squares at most."""
    squares = game_of(one).board.squares
    return sum(a != b for a, b in zip(state_of(one)[:squares], state_of(other), strict=False))
