"""Perft: counts the move sequences from a position, the usual test of a move generator."""

from numbers import Integral
from typing import NamedTuple

import numpy as np

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.position import Position, require_position, state_of, successors
from retrozoo.core.types import MAX_MOVES, ONGOING, Ints
from retrozoo.games.dispatch import (
    compile_for_game,
    game_result,
    generate_moves,
    make_move,
    unmake_move,
)
from retrozoo.runtime.jobs import Job
from retrozoo.runtime.resources import thread_count

MAX_DEPTH = 32
_NODES_PER_CALL = 1 << 18  # Python sees Ctrl-C only between calls


class _Walk(NamedTuple):
    """The explicit stack of a depth-first walk, so that a kernel can pause and resume it."""

    state: Ints
    moves: Ints  # by level
    remaining: Ints  # by level: how many moves are not yet fully explored
    nodes: Ints  # by level


def perft(position: Position, depth: int, *, threads: int | None = None) -> list[int]:
    """How many sequences of 1, 2, ... `depth` legal moves there are. A finished game has none."""
    require_position(position)
    if not isinstance(depth, Integral) or not 1 <= depth <= MAX_DEPTH:
        raise InvalidInputError(f"the depth is {depth!r}; it must be from 1 to {MAX_DEPTH}")
    advance = compile_for_game(_advance, position)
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
    """Resume a walk at `level` for a while. Return the level to resume at, or -1 when done.

    Each level's moves are played from last to first, so `remaining` also identifies the move to
    unmake. The moves of the deepest level are counted but not played.
    """
    state, moves, remaining, nodes = walk
    for _ in range(_NODES_PER_CALL):
        over = game_result(game, state) != ONGOING
        found = 0 if over else generate_moves(game, state, moves[level])
        nodes[level] += found
        remaining[level] = found if level + 1 < nodes.size else 0
        while remaining[level] == 0:
            level -= 1
            if level < 0:
                return level
            remaining[level] -= 1
            unmake_move(game, state, moves[level, remaining[level]])
        make_move(game, state, moves[level, remaining[level] - 1])
        level += 1
    return level
