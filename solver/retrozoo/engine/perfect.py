"""Choosing a move from the tables, which know nothing of the game's history. It needs no numba."""

from collections.abc import Collection
from functools import cache
from random import Random

from retrozoo.core.history import History, last_chances
from retrozoo.core.move import Move
from retrozoo.core.position import Position, after_move, find_move, game_of
from retrozoo.core.scalar import captured_piece
from retrozoo.core.values import DRAW, LOSS, WIN, Value
from retrozoo.engine.choice import Choice
from retrozoo.engine.limits import Limits
from retrozoo.tablebase.tablebase import Tablebase

_LOOKAHEAD = 5  # plies in which a draw by the history is foreseen
_MOST_RANKED = 1500  # positions to look through for a capture in time


class TablePlayer:
    """Chooses one move. It raises MissingTableError if the tables do not cover the position."""

    def __init__(self, tables: Tablebase, history: History, limits: Limits) -> None:
        self._history, self._limits = history.copy(), limits
        self._probe, self._ranked = cache(tables.probe), cache(tables.rank_moves)
        self._quiet_limit = game_of(history.position).repetition.quiet_plies
        self._forces = cache(self._forces_capture)

    def choose(self, allowed: Collection[Move], random: Random) -> Choice:
        root = self._history.position
        values = {move: value for move, value in self._ranked(root) if move in allowed}
        moves = list(values)
        random.shuffle(moves)
        moves.sort(key=values.__getitem__, reverse=True)
        usual, notes = values[moves[0]], []

        if usual.outcome is WIN and self._runs_out(moves[0]):
            move, note = self._beat_the_count([m for m in moves if values[m].outcome is WIN])
            return self._choice(move, values[move], [note])
        if usual.outcome is WIN:
            for move in (move for move in moves if values[move].outcome is WIN):
                if not self._drawn_after(move, _LOOKAHEAD):
                    if values[move] != usual:
                        notes.append(f"The shortest win would allow a draw by {self._rule()}.")
                    return self._choice(move, values[move], notes)
            notes.append(f"The tables give a win, but the loser can draw by {self._rule()}.")
            return self._choice(moves[0], Value(DRAW), notes)
        if usual.outcome is LOSS:
            for plies in range(1, _LOOKAHEAD + 1, 2):
                for move in (move for move in moves if self._drawn_after(move, plies)):
                    notes.append(f"The tables give a loss, but this move draws by {self._rule()}.")
                    return self._choice(move, Value(DRAW), notes)
        equals = [move for move in moves if values[move] == usual]
        return self._choice(max(equals, key=self._pitfalls), usual, notes)

    def _choice(self, move: Move, value: Value, notes: list[str]) -> Choice:
        spent = self._limits.elapsed
        return Choice(move, "table", value, notes=tuple(notes), line=(move,), seconds=spent)

    def _rule(self) -> str:
        """What a draw that is foreseen comes from."""
        limit = self._quiet_limit
        if limit and self._history.quiet_plies + _LOOKAHEAD >= limit:
            return f"the {limit // 2}-move rule"
        return "repetition"

    def _pitfalls(self, move: Move) -> int:
        """How many of the replies to a move make the opponent's outcome worse."""
        replies = self._ranked(self._history.position.play(move))
        return sum(value.outcome is not replies[0][1].outcome for _, value in replies)

    def _drawn_after(self, move: Move, plies: int) -> bool:
        """Whether the loser can force a draw by the history within some plies, this move first."""
        history = self._history
        history.push(move)
        try:
            return self._drawn(plies - 1)
        finally:
            history.pop()

    def _drawn(self, plies: int) -> bool:
        history = self._history
        if ending := history.ending():
            return ending.winner is None
        if history.draw_offer():
            return True
        value = self._probe(history.position)
        if plies == 0 or self._limits.reached() or not self._draw_is_near(value, plies):
            return False
        ranked = self._ranked(history.position)
        if value.outcome is WIN:
            return all(self._drawn_after(m, plies) for m, found in ranked if found.outcome is WIN)
        return any(self._drawn_after(move, plies) for move, _ in ranked)

    def _draw_is_near(self, value: Value, plies: int) -> bool:
        """The shortest win comes nearer its end at each ply, so only such positions can stop it."""
        history, left = self._history, value.plies or 0
        if self._quiet_limit and history.quiet_plies + min(plies, left) >= self._quiet_limit:
            return True
        return any((self._probe(each).plies or left) < left for each in last_chances(history))

    def _runs_out(self, move: Move) -> bool:
        """Whether perfect play from a winning move on reaches the limit of quiet plies."""
        position, quiet = self._history.position, self._history.quiet_plies
        while self._quiet_limit and quiet + (self._probe(position).plies or 0) > self._quiet_limit:
            code = find_move(position, move)[1]
            position, quiet = after_move(position, code), 0 if captured_piece(code) else quiet + 1
            if position.result():
                break
            if quiet >= self._quiet_limit:
                return True
            move = self._ranked(position)[0][0]
        return False

    def _beat_the_count(self, winning: list[Move]) -> tuple[Move, str]:
        """The winning move that does best against the limit of quiet plies, and what to say."""
        root, limit = self._history.position, self._quiet_limit or 0
        problem = f"The shortest win would run into the {limit // 2}-move rule"
        winning = [move for move in winning if not self._drawn_after(move, 2)] or winning
        for plies in range(1, limit - self._history.quiet_plies + 1):
            for move in winning:
                if self._forces(root, move, plies):
                    when = f"forces one in {plies} plies" if plies > 1 else "is one"
                    return (
                        move,
                        f"{problem}; only a capture resets it, and this winning move {when}.",
                    )
        for move in winning:
            if not self._limits.reached() and not self._runs_out(move):
                return move, f"{problem}; perfect play after this move captures in time."
        return winning[0], f"{problem}, and no winning capture in time was found."

    def _forces_capture(self, position: Position, move: Move, plies: int) -> bool:
        """Whether the winner can force a winning capture or the end within some plies."""
        code = find_move(position, move)[1]
        if captured_piece(code):
            return True
        if (
            plies == 1
            or self._limits.reached()
            or self._ranked.cache_info().currsize > _MOST_RANKED
        ):
            return False
        after = after_move(position, code)
        value, ranked = self._probe(after), self._ranked(after)
        if (value.plies or 0) < plies:
            return True
        if value.outcome is WIN:
            return any(self._forces(after, m, plies - 1) for m, v in ranked if v.outcome is WIN)
        return all(self._forces(after, reply, plies - 1) for reply, _ in ranked)
