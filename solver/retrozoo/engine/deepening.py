"""Choosing a move by searching one ply deeper at a time."""

from collections.abc import Callable
from dataclasses import replace

from retrozoo.core.history import History
from retrozoo.core.move import name_move
from retrozoo.core.position import game_of
from retrozoo.core.values import WIN, Value
from retrozoo.engine.choice import Choice
from retrozoo.engine.scores import FORCED, MATE, forced_value, score_of
from retrozoo.engine.searcher import Found, Searcher
from retrozoo.engine.workspace import RACE

# In plies. A shorter race shows nothing new, and a longer one would take most of the time.
_RACES = range(4, 11)


class Deepening:
    """The search for the best of some moves. Of equal moves it takes the earlier.

    A selective search can miss a forced win that begins with quiet moves, such as a run to Jungle's
    den. So each depth also runs a *race* for either player: a proof that leaves out no move, and is
    quick because it drops a line as soon as the den is too far to reach in time.
    """

    def __init__(self, searcher: Searcher, history: History, moves: list[int]) -> None:
        self._searcher, self._history = searcher, history
        self._moves = list(moves)  # the best first
        self._lost: dict[int, Found] = {}  # the moves that lose a race
        self._best, self._depth = Found(0, moves[:1], False), 0

    def run(self, listener: Callable[[Choice], None] | None = None) -> Choice:
        """The best move at the limits, or once its value is exact. A second run goes on."""
        while self._depth == 0 or MATE - abs(self._best.score) > self._depth + 1:
            if self._depth == self._searcher.limits.depth or not self._search(self._depth + 1):
                return self._choice(exact=False)
            self._depth += 1
            self._try_to_win_race(self._depth)
            if listener:
                listener(self._choice(exact=False))
        return self._choice(exact=self._shorten())

    def _choice(self, exact: bool) -> Choice:
        (score, codes, _), searcher = self._best, self._searcher
        line = tuple(name_move(game_of(self._history.position), code) for code in codes)
        value, spent = forced_value(score), searcher.limits.elapsed
        if value and not exact:
            value = Value(value.outcome)
        return Choice(line[0], "search", value, score, self._depth, searcher.nodes, (), line, spent)

    def _search(self, depth: int) -> bool:
        """Look for a better move at one depth, and say whether the limits let that be completed.

        Only a move that beats the best so far gets a race and a score of its own. It is preferred
        at once, since the limits may come at any time; but not while it might be the only loser.
        """
        pending = [move for move in self._moves if move not in self._lost]
        top = max(self._lost.values(), default=None)
        while pending:
            if top and top.score > -FORCED:
                beating = self._searcher.search(self._history, pending, depth, top.score + 1)
                if not beating.line:
                    return beating.complete
                del pending[: pending.index(beating.line[0])]
            found = self._score(pending.pop(0), depth)
            if not found.complete:
                return False
            top = found if top is None or found.score > top.score else top
            if top.score > -FORCED:
                self._prefer(top)
            elif pending and self._best.score > -FORCED:
                self._prefer(self._best._replace(line=pending[:1]))
        self._prefer(top or self._best)
        return True

    def _score(self, move: int, depth: int) -> Found:
        """A move's score and line at one depth.

        The opponent's race comes first. A move that loses it is lost for good, and is not searched
        again.
        """
        plies = min(depth, _RACES[-1]) // 2 * 2
        if self._searcher.has_races and plies in _RACES and self._best.score < FORCED:
            race = self._searcher.prove(self._history, [move], plies, plies - MATE + 1, RACE)
            if race.complete and not race.line:
                return self._lost.setdefault(move, Found(plies - MATE, [move], True))
        return self._searcher.search(self._history, [move], depth)

    def _try_to_win_race(self, plies: int) -> None:
        """Run our own race. Only an odd depth has a new one, since the winner moves last."""
        if self._searcher.has_races and plies in _RACES and plies % 2:
            race = self._searcher.prove(self._history, self._moves, plies, MATE - plies, RACE)
            if race.line and race.score > self._best.score:
                self._prefer(race._replace(line=race.line[:1]))

    def _prefer(self, found: Found) -> None:
        """A forced win stays, though a deeper search may miss it."""
        if self._best.score < FORCED or found.score >= self._best.score:
            move = found.line[0]
            self._best, self._moves = found, [move, *(m for m in self._moves if m != move)]

    def _shorten(self) -> bool:
        """Find the exact length of a forced result, and say whether the limits allowed that.

        A selective search finds some win or loss, which need not be the quickest. So it is proved
        again, two plies shorter each time. A win is exact when no move wins that soon. A loss is
        exact when some move holds out that long, and that move is then the one to play.
        """
        while (value := forced_value(self._best.score)) and (plies := value.plies or 0) > 2:
            shorter, line = score_of(replace(value, plies=plies - 2)), self._best.line
            goal = shorter if value.outcome is WIN else shorter + 1
            found = self._searcher.prove(self._history, self._moves, plies - 2, goal)
            if not found.complete:
                return False
            if value.outcome is WIN and not found.line:
                break
            if value.outcome is not WIN and found.line:
                if found.line[0] != line[0]:
                    self._prefer(self._best._replace(line=found.line[:1]))
                break
            self._prefer(Found(shorter, found.line[:1] or line[:1], True))
        return True
