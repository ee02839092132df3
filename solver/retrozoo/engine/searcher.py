"""Runs the kernel in slices, between which it minds the limits and loads tables."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retrozoo.core.history import History, last_chances, unbroken_checks
from retrozoo.core.position import Position, game_of, state_of
from retrozoo.core.scalar import FIRST, SWITCHES, TURN
from retrozoo.engine.alphabeta import FINISHED, NEEDS_TABLE, advance
from retrozoo.engine.levels import HARD, Level
from retrozoo.engine.limits import Limits
from retrozoo.engine.loader import Loader, pages_pinned
from retrozoo.engine.scores import INFINITE
from retrozoo.engine.workspace import LAST_CHANCE, PLAIN, PROOF, SELECTIVE, key_of, new_workspace
from retrozoo.games.compiled import for_game
from retrozoo.games.registry import play_of
from retrozoo.retrograde.job import Job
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
        play, self._start = play_of(position.game), type(position).start()
        self.has_races = play.evaluation.moves_to_win(state_of(self._start), FIRST) > 1
        self._advance = for_game(advance, position)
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
        self._loader = Loader(self._space.directory, tables, self._start)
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
            control["quiet_limit"], chances = rule.quiet_plies or _NO_LIMIT, last_chances(root)
            frame["quiet"] = root.quiet_plies
            frame["checks"], frame["enemy_checks"] = (unbroken_checks(root, ago) for ago in (0, 1))
        rows = [(self._key(each, style), age) for each, age in chances.items()]
        control["last_chances"], frame["key"] = len(rows), self._key(position, style)
        self._space = space._replace(last_chances=np.array(rows, LAST_CHANCE))

    def _key(self, position: Position, style: int) -> int:
        """Entries hold for one rule set, style and judgement, and with contempt for one player."""
        player = self._state[TURN] if self.level.contempt else 0
        setting = hash((self._state[SWITCHES], style, player, self.level.bold, self._salt))
        return (key_of(self._space.keys, game_of(position), state_of(position)) + setting) % 2**64
