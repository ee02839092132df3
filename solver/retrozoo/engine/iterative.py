"""Choosing a move by searching one ply deeper at a time.

Runs the kernel in slices, between which it minds the limits and loads tables.

Choosing a move when nothing is captured: near the draw offer, and on the way to it.

In both cases a part of the budget finds the best score, a second part the moves that are about as
good, and the rest chooses among those by another measure.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from retrozoo.core.history import History, repeated_positions, unbroken_checks
from retrozoo.core.position import Position, find_move, game_of, name_move, state_of
from retrozoo.core.types import FIRST, RULE_FLAGS, TURN
from retrozoo.core.values import WIN, Value
from retrozoo.engine.interface import Evaluation, support_for
from retrozoo.engine.search import FINISHED, NEEDS_TABLE, advance
from retrozoo.engine.state import LAST_CHANCE, PLAIN, PROOF, RACE, SELECTIVE, key_of, new_workspace
from retrozoo.engine.tb_probe import Loader, Lookup, pages_pinned
from retrozoo.engine.types import (
    FORCED,
    HARD,
    INFINITE,
    MATE,
    Choice,
    Level,
    Limits,
    forced_value,
    score_of,
)
from retrozoo.games.dispatch import for_game
from retrozoo.runtime.jobs import Job
from retrozoo.tablebase.tablebase import Tablebase

_SLICE = 4096  # nodes: a few milliseconds at most
_NO_LIMIT = 1 << 40

Root = History | Position  # no repetition or count of moves matters to a bare position


class Found(NamedTuple):
    """What a search to one depth found. Moves are the scalar rules' integers."""

    score: int
    line: list[int]  # empty unless a move scored more than alpha
    complete: bool


class Searcher:
    """The compiled search of one game, with a memory of its own. It serves one thread."""

    def __init__(self, position: Position) -> None:
        play, self._start = support_for(position.game), type(position).start()
        self.has_races = play.evaluation.moves_to_win(state_of(self._start), FIRST) > 1
        self._advance = for_game(
            advance, position, (Evaluation, play.evaluation), (Lookup, play.lookup)
        )
        self._lookup = play.lookup
        self._space = new_workspace(game_of(position), play)
        with Job() as job:  # the compiler would swallow Ctrl-C on this thread
            job.run(lambda limit: self._advance(self._space, limit), [0])

    @property
    def nodes(self) -> int:
        """The positions visited since `begin`."""
        return int(self._space.control["nodes"][0])

    def begin(
        self, limits: Limits, tables: Tablebase | None = None, level: Level = HARD, salt: int = 0
    ) -> None:
        """Start on a new task. The salt decides how the level's noise falls."""
        self.limits, self._salt = limits, salt
        self._space.control[0]["nodes"] = 0
        self._loader = Loader(self._space.directory, tables, self._start, self._lookup)
        self.judge_as(level)

    def judge_as(self, level: Level) -> None:
        """Go on with the same task and limits, by the judgement of a level."""
        control, self.level = self._space.control[0], level
        control["bold"], control["noise"] = level.bold, level.noise
        control["contempt"] = level.contempt
        self._set_for: tuple[Root, int] | None = None

    def search(
        self, root: Root, moves: Sequence[int], depth: int, goal: int | None = None
    ) -> Found:
        """The best of some moves by the level's judgement, or the first that reaches a goal."""
        return self._run(root, moves, depth, SELECTIVE if self.level.selective else PLAIN, goal)

    def prove(
        self, root: Root, moves: Sequence[int], depth: int, goal: int, style: int = PROOF
    ) -> Found:
        """The first of some moves that reaches a goal, if only wins within `depth` plies count."""
        return self._run(root, moves, depth, style, goal)

    def _run(
        self, root: Root, moves: Sequence[int], depth: int, style: int, goal: int | None
    ) -> Found:
        """Try the moves in order, as far as the limits allow."""
        if self._set_for != (root, style):
            self._set_root(root, style)
        space = self._space
        control, frame = space.control[0], space.frames[0]
        space.state[:], space.moves[0, : len(moves)] = self._state, moves
        control["ply"], control["depth"] = 0, depth
        frame["alpha"], frame["beta"] = (-INFINITE, INFINITE) if goal is None else (goal - 1, goal)
        frame["depth"], frame["best"], frame["count"] = depth, -INFINITE, len(moves)
        frame["next"] = frame["attempt"] = frame["line_length"] = 0
        least = _SLICE if depth == 1 else 0  # so that even a hurried move has had a look
        status = None
        while status != FINISHED and (
            (nodes := self.nodes) < least or not self.limits.reached(nodes)
        ):
            until = min(nodes + _SLICE, max(self.limits.nodes, least))
            with pages_pinned():
                status = self._advance(space, math.ceil(until))
            if status == NEEDS_TABLE:
                self._loader.serve()
        line = space.lines[0, : frame["line_length"]].tolist()
        return Found(int(frame["best"]), line, status == FINISHED)

    def _set_root(self, root: Root, style: int) -> None:
        """Tell the kernel what it needs of the game so far."""
        position = root.position if isinstance(root, History) else root
        self._set_for, self._state = (root, style), state_of(position)
        space, rule = self._space, game_of(position).repetition
        control, frame = space.control[0], space.frames[0]
        control["style"], control["checker_loses"] = style, rule.perpetual_check_loses
        control["quiet_limit"], chances = _NO_LIMIT, {}
        frame["quiet"] = frame["checks"] = frame["enemy_checks"] = 0
        if isinstance(root, History):
            control["quiet_limit"], chances = (
                rule.quiet_plies or _NO_LIMIT,
                repeated_positions(root),
            )
            frame["quiet"] = root.quiet_plies
            frame["checks"], frame["enemy_checks"] = (unbroken_checks(root, ago) for ago in (0, 1))
        rows = [(self._key(each, style), age) for each, age in chances.items()]
        control["last_chances"], frame["key"] = len(rows), self._key(position, style)
        self._space = space._replace(last_chances=np.array(rows, LAST_CHANCE))

    def _key(self, position: Position, style: int) -> int:
        """Entries hold for one rule set, style and judgement, and with contempt for one player."""
        player = self._state[TURN] if self.level.contempt else 0
        setting = hash((self._state[RULE_FLAGS], style, player, self.level.bold, self._salt))
        return (key_of(self._space.keys, game_of(position), state_of(position)) + setting) % 2**64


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


_NEAR = 12  # plies to the offer
_LULL = 16  # plies without a capture
_RISK = 40  # what a bolder move may cost, and how far behind the player may be
_FEWEST_PIECES = 8  # with fewer, the search sees far enough to find its own way


def best_move(
    searcher: Searcher,
    history: History,
    moves: list[int],
    listener: Callable[[Choice], None] | None,
    presses: bool,
) -> Choice:
    """The best of some moves, unless a lull calls for another that is about as good.

    The search ends a line at the offer, so all that get there are equal to it. A person may
    decline, so the move is the one of those that is best as if no offer were to come.

    Before that, a player who `presses` and is not behind takes the boldest of the sound moves.
    The careful score alone would keep the pieces at home, and the bold one would open the den.
    """
    deepening, draw = Deepening(searcher, history, moves), -searcher.level.contempt
    plies = _plies_to_offer(history)
    presses = presses and plies < math.inf and not searcher.level.bold and _is_stuck(history)
    if plies > _NEAR and not presses:
        return deepening.run(listener)
    with searcher.limits.cut_to(0.5 if plies > _NEAR else 0.3):
        choice = deepening.run(listener)
    score, depth = choice.score or 0, choice.depth or 1

    if plies <= _NEAR and score == draw:
        drawing = _reaching(searcher, history, moves, choice, int(min(depth, plies + 2)), draw)
        other = Deepening(searcher, History(history.position, 0), drawing).run()
    elif presses and not choice.value and score >= -_RISK:
        sound = _reaching(searcher, history, moves, choice, max(depth - 1, 1), score - _RISK)
        searcher.judge_as(searcher.level._replace(bold=True))
        other = Deepening(searcher, history, sound).run()
    else:
        return deepening.run(listener)
    line = choice.line if other.move == choice.move else (other.move,)
    return replace(choice, move=other.move, line=line, nodes=other.nodes, seconds=other.seconds)


def _reaching(
    searcher: Searcher, history: History, moves: list[int], best: Choice, depth: int, goal: int
) -> list[int]:
    """The best move, and then those of the others that score at least the goal."""
    _, chosen = find_move(history.position, best.move)
    others = (move for move in moves if move != chosen)
    with searcher.limits.cut_to(0.8):
        return [chosen, *(m for m in others if searcher.search(history, [m], depth, goal).line)]


def _is_stuck(history: History) -> bool:
    return history.quiet_plies >= _LULL and len(history.position.pieces()) >= _FEWEST_PIECES


def _plies_to_offer(history: History) -> float:
    """Roughly. A repetition that is due may take a move and its return from each player."""
    rule = game_of(history.position).repetition
    if not rule.by_offer:
        return math.inf
    by_count = (rule.quiet_plies or math.inf) - history.quiet_plies
    return min(by_count, 4) if repeated_positions(history) else by_count
