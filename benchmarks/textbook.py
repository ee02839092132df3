"""The baseline for Jungle: retrograde analysis as textbooks give it, compiled, on one thread.

Every position has a counter of the moves not yet known to lose. A queue holds the settled
positions, and taking back each move into one of them updates its predecessors. Moves come from
tables and nothing is allocated in a loop, so this is about what the same program does in C. Like
retrozoo's solver it includes the subtables, but it does not use mirror symmetry.

A position's index is the side to move, then six bits for each animal's square.
"""

from typing import NamedTuple

import numpy as np

from retrozoo.core.types import Bytes, Ints, piece_of
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.rules import (
    CAPTURED,
    DENS,
    allowed_squares,
    can_swim,
    capture_flags,
    empty_board_moves,
)
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import lsb, popcount
from retrozoo.solvers.jungle.layout import BETWEEN, BIT, squares_mask

_IN_PLAY = ~squares_mask((*DENS, CAPTURED))


class Rules(NamedTuple):
    """The rules for one material, as bitboards."""

    sides: Ints  # [animal]
    allowed: Ints  # [side to move, animal]: the squares that it can stand on
    targets: Ints  # [animal, origin]
    origins: Ints  # [animal, target]
    prey: Ints  # [animal, victim, origin]: the targets on which it can take that victim


def rules_of(material: Material) -> Rules:
    sides = [side for side in range(2) for _ in material[side]]
    pieces = [piece_of(kind, side) for side in range(2) for kind in material[side]]
    allowed = np.zeros((2, len(pieces)), np.int64)
    targets, origins = np.zeros((2, len(pieces), 64), np.int64)
    prey = np.zeros((len(pieces), len(pieces), 64), np.int64)
    for animal, (side, piece) in enumerate(zip(sides, pieces, strict=True)):
        allowed[:, animal] = squares_mask((*allowed_squares(can_swim(piece)), CAPTURED))
        allowed[1 - side, animal] |= BIT[DENS[1 - side]]
        for number, (origin, target) in enumerate(empty_board_moves(piece, 0)):
            targets[animal, origin] |= BIT[target]
            origins[animal, target] |= BIT[origin]
            for victim, enemy in enumerate(pieces):
                prey[animal, victim, origin] |= BIT[target] * capture_flags(piece, enemy, 0)[number]
    return Rules(np.array(sides), allowed, targets, origins, prey)


def solve(rules: Rules) -> Ints:
    """Return [side to move, plies]: the number of decided positions with every animal in play."""
    size = 2 << 6 * rules.sides.size
    open_moves, queue = np.zeros(size, np.uint8), np.empty(size, np.int32)
    plies, counts = np.zeros(size, np.uint8), np.zeros((2, 256), np.int64)
    finished = _count_moves(rules, open_moves, queue)
    _work_backwards(rules, open_moves, queue, finished, plies, counts)
    return counts


@inline
def _square(position: int, animal: int) -> int:
    return position >> 6 * animal & CAPTURED


@inline
def _occupied(rules: Rules, position: int) -> int:
    occupied = 0
    for animal in range(rules.sides.size):
        occupied |= 1 << _square(position, animal)
    return occupied & ~(1 << CAPTURED)


@kernel
def _count_moves(rules: Rules, open_moves: Bytes, queue: Ints) -> int:
    """Set the move counters, and queue the positions that are already lost."""
    animals, queued = rules.sides.size, 0
    for position in range(open_moves.size):
        side, occupied, legal = position >> 6 * animals, 0, True
        for animal in range(animals):
            square = 1 << _square(position, animal)
            legal &= rules.allowed[side, animal] & ~occupied & square != 0
            occupied |= square & ~(1 << CAPTURED)
        if not legal:
            continue
        moves = 0
        for animal in range(0 if occupied >> DENS[side] & 1 else animals):
            if rules.sides[animal] == side:
                origin, enterable = _square(position, animal), ~occupied
                for victim in range(animals):
                    enterable |= rules.prey[animal, victim, origin] & 1 << _square(position, victim)
                targets = rules.targets[animal, origin] & enterable
                while targets:
                    moves += BETWEEN[origin, lsb(targets)] & occupied == 0
                    targets &= targets - 1
        open_moves[position] = moves
        if moves == 0:
            queue[queued] = position
            queued += 1
    return queued


@kernel
def _work_backwards(
    rules: Rules, open_moves: Bytes, queue: Ints, queued: int, plies: Bytes, counts: Ints
) -> None:
    animals, done = rules.sides.size, 0
    while done < queued:
        position = np.int64(queue[done])
        done += 1
        side, ply, occupied = position >> 6 * animals, plies[position], _occupied(rules, position)
        counts[side, ply] += popcount(occupied & _IN_PLAY) == animals
        for animal in range(animals):
            target = _square(position, animal)
            origins = rules.origins[animal, target] & ~occupied
            while origins and rules.sides[animal] != side:
                origin = lsb(origins)
                origins &= origins - 1
                if BETWEEN[origin, target] & occupied:
                    continue
                before = position ^ 1 << 6 * animals ^ (origin ^ target) << 6 * animal
                queued = _update(before, ply, open_moves, plies, queue, queued)
                for victim in range(animals):
                    can_take = rules.prey[animal, victim, origin] >> target & 1
                    if can_take and _square(position, victim) == CAPTURED:
                        revived = before ^ (CAPTURED ^ target) << 6 * victim
                        queued = _update(revived, ply, open_moves, plies, queue, queued)


@inline
def _update(
    position: int, ply: int, open_moves: Bytes, plies: Bytes, queue: Ints, queued: int
) -> int:
    """Record that one of a position's moves leads to a position settled at `ply`."""
    at = np.uint64(position)
    if open_moves[at] == 0:
        return queued
    open_moves[at] = open_moves[at] - 1 if ply & 1 else 0
    if open_moves[at]:
        return queued
    plies[at], queue[np.uint64(queued)] = ply + 1, position
    return queued + 1
