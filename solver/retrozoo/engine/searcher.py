"""Runs the kernel in slices, between which it minds the limits and loads tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retrozoo.core.history import History, last_chances, unbroken_checks
from retrozoo.core.position import Position, from_state, game_of, state_of
from retrozoo.core.scalar import SWITCHES, TURN
from retrozoo.engine.alphabeta import FINISHED, NEEDS_TABLE, advance
from retrozoo.engine.endings import Loader, new_directory
from retrozoo.engine.levels import HARD, Level
from retrozoo.engine.limits import Limits
from retrozoo.engine.scores import INFINITE
from retrozoo.engine.workspace import ABSENT, LAST_CHANCE, PROOF, key_of, new_workspace
from retrozoo.games.compiled import for_game
from retrozoo.games.registry import play_of
from retrozoo.retrograde.job import Job
from retrozoo.tablebase.tablebase import Tablebase

_SLICE = 4096  # nodes: a few milliseconds at most
_NO_LIMIT = 1 << 40


class Found(NamedTuple):
    """What a search to one depth found. Moves are the scalar rules' integers."""

    score: int
    line: list[int]  # empty unless a move scored more than alpha
    complete: bool


class Searcher:
    """The compiled search of one game, with a memory of its own. It serves one thread."""

    def __init__(self, position: Position) -> None:
        self._advance = for_game(advance, position)
        worth = play_of(position.game).evaluation.WORTH
        self._space = new_workspace(game_of(position), worth, new_directory(position))
        self._loader: Loader | None = None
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
        space, self.limits, self._salt = self._space, limits, salt
        control = space.control[0]
        control["nodes"], control["noise"], control["contempt"] = 0, level.noise, level.contempt
        space.directory.rows[:] = ABSENT
        self._loader = Loader(space.directory, tables) if tables else None

    def set_root(self, game: History | Position, style: int) -> None:
        """Choose what to search. No repetition or count of moves matters to a bare position."""
        self._root = root = game.position if isinstance(game, History) else game
        space, rule = self._space, game_of(root).repetition
        control, frame = space.control[0], space.frames[0]
        control["style"], control["checker_loses"] = style, rule.perpetual_check_loses
        control["quiet_limit"], frame["quiet"], chances = _NO_LIMIT, 0, {}
        frame["checks"] = frame["enemy_checks"] = 0
        if isinstance(game, History):
            control["quiet_limit"], chances = rule.quiet_plies or _NO_LIMIT, last_chances(game)
            frame["quiet"] = game.quiet_plies
            frame["checks"], frame["enemy_checks"] = (
                unbroken_checks(game, 0),
                unbroken_checks(game, 1),
            )
        rows = [(self._key(position, style), age) for position, age in chances.items()]
        control["last_chances"], frame["key"] = len(rows), self._key(root, style)
        self._space = space._replace(last_chances=np.array(rows, LAST_CHANCE))

    def search(
        self, moves: Sequence[int], depth: int, alpha: int = -INFINITE, beta: int = INFINITE
    ) -> Found:
        """Try some of the root's moves in order, as far as the limits allow."""
        space = self._space
        control, frame = space.control[0], space.frames[0]
        space.state[:], space.moves[0, : len(moves)] = state_of(self._root), moves
        control["ply"], control["depth"] = 0, depth
        frame["depth"], frame["alpha"], frame["beta"], frame["best"] = depth, alpha, beta, -INFINITE
        frame["count"], frame["next"], frame["attempt"], frame["line_length"] = len(moves), 0, 0, 0
        status = None
        while status != FINISHED:
            least = _SLICE if depth == 1 else 0  # so that even a hurried move has had a look
            if self.nodes >= least and self.limits.reached(self.nodes):
                break
            status = self._advance(
                space, int(min(self.nodes + _SLICE, max(self.limits.nodes, least)))
            )
            if status == NEEDS_TABLE and self._loader:
                self._loader.load(from_state(type(self._root), space.wanted.tolist()))
        line = space.lines[0, : frame["line_length"]].tolist()
        return Found(int(frame["best"]), line, status == FINISHED)

    def prove(self, game: History | Position, moves: Sequence[int], depth: int, goal: int) -> Found:
        """Look for a move that scores at least `goal`, if only wins within `depth` plies count."""
        self.set_root(game, PROOF)
        return self.search(moves, depth, goal - 1, goal)

    def _key(self, position: Position, style: int) -> int:
        """Entries hold for one rule set and style, and with contempt for one player's search."""
        player = state_of(self._root)[TURN] if self._space.control[0]["contempt"] else 0
        setting = hash((state_of(position)[SWITCHES], style, player, self._salt))
        return (key_of(self._space.keys, game_of(position), state_of(position)) + setting) % 2**64
