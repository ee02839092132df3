"""Mate search: proves the shortest forced win from the rules alone, without tables."""

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from retrozoo.core.history import History, decline_any_offer
from retrozoo.core.position import Move, Position, find_move, game_of, move_from_raw, raw_moves
from retrozoo.core.values import WIN
from retrozoo.engine.types import MATE, MAX_DEPTH, Limits

if TYPE_CHECKING:
    from retrozoo.engine.iterative import Searcher

DEFAULT_PLIES = 5


class Mate(NamedTuple):
    """What a search for a forced win has proved.

    `plies` is the length of the shortest win, or None if there is none within `proved_plies`, and
    `line` is that win against the longest defence. `complete` is False if the search was cut short.
    """

    plies: int | None
    line: list[Move]
    proved_plies: int
    nodes: int
    complete: bool = True

    def report(self) -> dict[str, Any]:
        """Return what `retrozoo mate --json` prints."""
        return self._asdict()


def find_mate(
    position: Position,
    plies: int | None = None,
    *,
    time: float | None = None,
    stop: threading.Event | None = None,
    moves: Iterable[str] | None = None,
    quiet_plies: int | None = None,
) -> Mate:
    """Find the shortest forced win within `plies`. Every move is tried, not only checks.

    After `time` seconds, or once `stop` is set, the search ends with fewer plies proved. `plies`
    defaults to as many as `time` allows, or without `time` to 5. If `moves` are given, the win must
    begin with one of them. In Jungle it must also come before the 30-move rule, with the halfmove
    clock at `quiet_plies` (by default the position's own). Repetition is ignored.
    """
    history = History(position, quiet_plies)
    decline_any_offer(history)
    if plies is None:
        plies = DEFAULT_PLIES if time is None else MAX_DEPTH
    limits = Limits(time, plies, stop=stop)
    if result := position.result():
        return Mate(0, [], 0, 0) if result.outcome is WIN else Mate(None, [], plies, 0)

    allowed = raw_moves(position) if moves is None else [find_move(position, m)[1] for m in moves]
    with limits.paused():
        from retrozoo.engine.iterative import Searcher

        searcher = Searcher(position)
    searcher.begin(limits)
    for depth in range(1, plies + 1, 2):  # the winner moves last
        found = searcher.prove(history, allowed, depth, MATE - depth)
        if not found.complete:
            return Mate(None, [], depth - 1, searcher.nodes, complete=False)
        if found.line:
            searcher.limits = Limits()  # the proof is done, and most of its line is in the TT
            line = _mating_line(searcher, history, found.line[0], depth)
            return Mate(depth, line, depth, searcher.nodes)
    return Mate(None, [], plies, searcher.nodes)


def _mating_line(searcher: "Searcher", history: History, move: int, plies: int) -> list[Move]:
    """Return a mate in `plies` that begins with `move`, against the longest defence."""
    line = []
    for plies_left in reversed(range(plies)):
        line.append(history.push(move_from_raw(game_of(history.position), move)))
        history = History(history.position, history.quiet_plies)  # forget repetitions
        if plies_left:
            if plies_left % 2:  # the winner keeps the mate
                depth, goal = plies_left, MATE - plies_left
            else:  # the loser avoids every faster one
                depth, goal = max(plies_left - 2, 1), plies_left - MATE
            move = searcher.prove(history, raw_moves(history.position), depth, goal).line[0]
    return line
