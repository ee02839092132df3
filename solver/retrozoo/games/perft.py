"""Counting the move sequences from a position: the usual check of a game's rules."""

from numbers import Integral
from typing import NamedTuple

import numpy as np

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.position import Position, require_position, state_of, successors
from retrozoo.core.types import MAX_MOVES, ONGOING, Ints
from retrozoo.games.dispatch import for_game, game_result, generate_moves, make_move, unmake_move
from retrozoo.runtime.jobs import Job
from retrozoo.runtime.resources import thread_count

MAX_DEPTH = 32
_SLICE = 1 << 18  # positions expanded in one call, so that Ctrl-C is seen


class _Walk(NamedTuple):
    """A depth-first walk that can be left and taken up again."""

    state: Ints
    moves: Ints  # by level
    left: Ints  # by level: the moves not yet finished with
    nodes: Ints  # by level


def perft(position: Position, depth: int, *, threads: int | None = None) -> list[int]:
    """How many sequences of 1, 2, ... `depth` legal moves there are. A finished game has none."""
    require_position(position)
    if not isinstance(depth, Integral) or not 1 <= depth <= MAX_DEPTH:
        raise InvalidInputError(f"the depth is {depth!r}; it must be from 1 to {MAX_DEPTH}")
    advance = for_game(_advance, position)
    children = [child for _, child in successors(position)]
    counts = np.zeros((len(children), depth - 1), np.int64)
    walks = [
        (_Walk(np.array(state_of(child)), np.zeros((depth, MAX_MOVES), np.int64), n.copy(), n), 0)
        for child, n in zip(children, counts, strict=True)
        if depth > 1
    ]
    with Job(thread_count(threads)) as job:
        while walks:
            walks = job.run(lambda each: (each[0], advance(*each)), walks)
            walks = [(walk, level) for walk, level in walks if level >= 0]
    return [len(children), *counts.sum(axis=0).tolist()]


def _advance(game: NamedTuple, walk: _Walk, level: int) -> int:
    """Expand the position at `level` and some more. Returns where to go on, or -1 at the end.

    Each level's moves are played from the last to the first, so `left` also says which one to take
    back. Those of the deepest level are only counted.
    """
    state, moves, left, nodes = walk
    for _ in range(_SLICE):
        over = game_result(game, state) != ONGOING
        found = 0 if over else generate_moves(game, state, moves[level])
        nodes[level] += found
        left[level] = found if level + 1 < nodes.size else 0
        while left[level] == 0:
            level -= 1
            if level < 0:
                return level
            left[level] -= 1
            unmake_move(game, state, moves[level, left[level]])
        make_move(game, state, moves[level, left[level] - 1])
        level += 1
    return level
