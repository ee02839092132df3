"""The engine: the tables where they reach, and a search elsewhere."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from random import Random
from typing import TYPE_CHECKING

from retrozoo.core.errors import InvalidInputError, MissingTableError
from retrozoo.core.history import History
from retrozoo.core.move import Move
from retrozoo.core.position import Position, find_move, named_moves
from retrozoo.engine.choice import Choice
from retrozoo.engine.levels import level_named
from retrozoo.engine.limits import MAX_DEPTH, Limits
from retrozoo.engine.perfect import TablePlayer
from retrozoo.games.registry import SOLVED_GAMES, selection_of
from retrozoo.games.tables import file_stem
from retrozoo.storage.folder import table_files
from retrozoo.tablebase.tablebase import Tablebase

if TYPE_CHECKING:
    from retrozoo.engine.searcher import Searcher


class Engine:
    """Chooses moves in any game, at the level "easy", "medium" or "hard".

    With a seed, the same calls give the same moves, unless a clock cuts a search short. An engine
    thinks about one position at a time; engines on several threads may share their tables.
    """

    def __init__(
        self, tables: Tablebase | None = None, *, level: str = "hard", seed: int | None = None
    ) -> None:
        self.level, self._level = level, level_named(level)
        self._tables = tables if self._level.uses_tables else None
        self._random = Random(seed)
        self._salt = self._random.getrandbits(60) if self._level.noise else 0
        self._searchers: dict[str, Searcher] = {}
        self._thinking, self._stop = threading.Lock(), threading.Event()

    def choose(
        self,
        game: Position | History,
        *,
        time: float | None = None,
        depth: int | None = None,
        nodes: int | None = None,
        moves: Iterable[str] | None = None,
        stop: threading.Event | None = None,
        listener: Callable[[Choice], None] | None = None,
    ) -> Choice:
        """A move for the player to move, out of `moves` if they are given.

        `time` in seconds, `depth` in plies and `nodes` limit a search. They replace the usual
        budget of "hard", and never take a lower level beyond its own. Setting `stop` ends the
        search, even before it begins. The listener hears of each depth that is completed.
        """
        history = game.copy() if isinstance(game, History) else History(game)
        if ending := history.ending():
            raise InvalidInputError(f"there is no move to choose; {ending}")
        if history.draw_offer():
            history.decline_draw()
        position = history.position
        allowed = (
            named_moves(position) if moves is None else dict(find_move(position, m) for m in moves)
        )
        if not allowed:
            raise InvalidInputError("there is no move to choose from an empty list")
        if (time, depth, nodes) == (None, None, None):
            nodes = self._level.nodes
        with self._thinking:
            limits = Limits(time, depth, nodes, stop)
            limits.depth = min(limits.depth, self._level.depth or MAX_DEPTH)
            self._stop = limits.stop
            missing = None
            if self._tables and position.game in SOLVED_GAMES:
                try:
                    return TablePlayer(self._tables, history, limits).choose(allowed, self._random)
                except MissingTableError as error:
                    missing = error
            notes = self._on_missing_tables(position, missing)
            return replace(self._search(history, allowed, limits, listener), notes=notes)

    def stop(self) -> None:
        """Make the `choose` that is under way on another thread return its best move so far."""
        self._stop.set()

    def warm_up(self, position: Position) -> None:
        """Get ready for a game, so that no move has to wait for the search to be compiled."""
        with self._thinking:
            if self._tables and position.game in SOLVED_GAMES:
                try:
                    self._tables.probe(position)
                    return
                except MissingTableError:
                    pass
            self._searcher(position)

    def _searcher(self, position: Position) -> "Searcher":
        from retrozoo.engine.searcher import Searcher

        if position.game not in self._searchers:
            self._searchers[position.game] = Searcher(position)
        return self._searchers[position.game]

    def _search(
        self,
        history: History,
        allowed: dict[Move, int],
        limits: Limits,
        listener: Callable[[Choice], None] | None,
    ) -> Choice:
        with limits.paused():
            from retrozoo.engine.deepening import deepen

            searcher = self._searcher(history.position)
        searcher.begin(limits, self._tables, self._level, self._salt)
        codes = self._random.sample(list(allowed.values()), len(allowed))
        return deepen(searcher, history, codes, self._level.selective, listener)

    def _on_missing_tables(
        self, position: Position, error: MissingTableError | None
    ) -> tuple[str, ...]:
        """What the user should know, if tables would have made the move better."""
        if not self._level.uses_tables or position.game not in SOLVED_GAMES:
            return ()
        if error and error.command:
            return (f"Playing by search: {error}",)
        if self._tables is None:
            return ("Playing by search alone, with no tables.",)
        stem, folder = file_stem(position.game, position.rules), self._tables.folder
        if any(path.name.startswith(stem) for path in table_files(folder)):
            return ()
        command = selection_of(position.game, rules=position.rules).command("solve")
        return (f"Playing by search alone, with no tables in {folder}/; run: {command}",)
