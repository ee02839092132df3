"""Choosing a move by searching one ply deeper at a time."""

from collections.abc import Callable
from dataclasses import replace

from retrozoo.core.history import History
from retrozoo.core.move import name_move
from retrozoo.core.position import game_of
from retrozoo.core.values import WIN, Value
from retrozoo.engine.choice import Choice
from retrozoo.engine.scores import FORCED, forced_value, score_of
from retrozoo.engine.searcher import Found, Searcher
from retrozoo.engine.workspace import PLAIN, SELECTIVE


def deepen(
    searcher: Searcher,
    history: History,
    moves: list[int],
    selective: bool,
    listener: Callable[[Choice], None] | None,
) -> Choice:
    """The best of `moves` when the limits are reached. Of equal moves it takes the earlier."""

    def choice(found: Found, depth: int, value: Value | None) -> Choice:
        line = tuple(name_move(game_of(history.position), code) for code in found.line)
        spent = searcher.limits.elapsed
        return Choice(line[0], "search", value, found.score, depth, searcher.nodes, (), line, spent)

    searcher.set_root(history, SELECTIVE if selective else PLAIN)
    best, reached, forced = Found(0, moves[:1], False), 0, None
    for depth in range(1, searcher.limits.depth + 1):
        found = searcher.search(moves, depth)
        if _supersedes(found, best):
            best, forced = found, forced_value(found.score)
            moves = _first(best.line[0], moves)
        if not found.complete:
            break
        reached = depth
        if listener:
            listener(choice(best, reached, forced and Value(forced.outcome)))
        if forced and (forced.plies or 0) <= depth + 1:
            best = _shorten(searcher, history, moves, best)
            if best.complete:
                return choice(best, reached, forced_value(best.score))
            break
    return choice(best, reached, forced and Value(forced.outcome))


def _supersedes(found: Found, best: Found) -> bool:
    """Whether a deeper search knows better, though it may be unfinished or miss a forced win."""
    if not found.line or found.score < best.score >= FORCED:
        return False
    return found.complete or found.score > -FORCED


def _first(move: int, moves: list[int]) -> list[int]:
    return [move, *(other for other in moves if other != move)]


def _shorten(searcher: Searcher, history: History, moves: list[int], best: Found) -> Found:
    """A forced result with its exact length. It is not `complete` if the limits came first."""
    while (value := forced_value(best.score)) and (plies := value.plies or 0) > 2:
        shorter = score_of(replace(value, plies=plies - 2))
        goal = shorter if value.outcome is WIN else shorter + 1
        found = searcher.prove(history, _first(best.line[0], moves), plies - 2, goal)
        if not found.complete:
            return best._replace(complete=False)
        if value.outcome is WIN and not found.line:
            break
        if value.outcome is not WIN and found.line:
            return best if found.line[0] == best.line[0] else best._replace(line=found.line[:1])
        best = Found(shorter, found.line[:1] or best.line[:1], True)
    return best
