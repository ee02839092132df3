"""The reference solver: textbook retrograde analysis in Python, slow but easy to check."""

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any, Protocol, Self, TypeVar

from retrozoo.core.errors import InvalidInputError, ResourceError
from retrozoo.core.values import DRAW, LOSS, WIN, Value


class GamePosition(Protocol):
    """A position of a game for two players who move in turn. It must be hashable."""

    def legal_moves(self) -> Iterable[Any]:
        """Return the legal moves. A player with none loses, unless `result` says otherwise."""

    def play(self, move: Any, /) -> Self:
        """Return the position after a move."""

    def result(self) -> Value | None:
        """Return the value for the player to move if the game is over, or else None."""


AnyPosition = TypeVar("AnyPosition", bound=GamePosition)


def solve_game(*starts: AnyPosition, limit: int = 5_000_000) -> dict[AnyPosition, Value]:
    """Return the value of every position reachable from `starts`, giving up beyond `limit`."""
    values: dict[AnyPosition, Value] = {}
    parents: dict[AnyPosition, list[AnyPosition]] = defaultdict(list)
    unsettled_moves: dict[AnyPosition, int] = {}

    seen, unexplored = set(starts), deque(dict.fromkeys(starts))
    while unexplored:
        position = unexplored.popleft()
        result = position.result()
        children = [] if result else [position.play(move) for move in position.legal_moves()]
        if not children:
            values[position] = _terminal_value(result)
        unsettled_moves[position] = len(children)
        for child in children:
            parents[child].append(position)
            if child not in seen:
                seen.add(child)
                unexplored.append(child)
        if len(seen) > limit:
            raise ResourceError(f"the game has more than {limit:,} positions; raise the limit")

    # The queue holds positions in order of distance. So a win is settled by its fastest winning
    # move, and a loss by its slowest losing move.
    decided = deque(position for position, value in values.items() if value.outcome is not DRAW)
    while decided:
        child = decided.popleft()
        value = values[child].one_ply_earlier()
        for parent in parents[child]:
            unsettled_moves[parent] -= 1
            if parent not in values and (value.outcome is WIN or unsettled_moves[parent] == 0):
                values[parent] = value
                decided.append(parent)
    return {position: values.get(position, Value(DRAW)) for position in unsettled_moves}


def _terminal_value(result: Value | None) -> Value:
    if result not in (None, Value(WIN, 0), Value(LOSS, 0), Value(DRAW)):
        raise InvalidInputError(
            f"result() gave {result!r}; a finished game is Value(WIN, 0), Value(LOSS, 0) "
            "or Value(DRAW)"
        )
    return result or Value(LOSS, 0)
