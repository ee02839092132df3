"""What the scalar rules allow on an empty board, as lists that the solver turns into masks."""

from functools import cache

from retrozoo.core.scalar import kind_of, side_of
from retrozoo.games.jungle.rules import (
    DENS,
    DIRECTIONS,
    OFF_BOARD,
    RAT,
    SQUARES,
    can_capture,
    destination,
    empty_state,
    is_water,
)


@cache
def standing_room(swims: bool) -> tuple[int, ...]:
    """The squares where an animal can stand while the game goes on."""
    return tuple(s for s in range(SQUARES) if s not in DENS and (swims or not is_water(s)))


def swims(piece: int) -> bool:
    return kind_of(piece) == RAT


@cache
def reach(piece: int, switches: int) -> tuple[tuple[int, int], ...]:
    """Every (origin, target) of an animal."""
    board = empty_state(switches)
    return tuple(
        (origin, target)
        for origin in standing_room(swims(piece))
        for direction in range(len(DIRECTIONS))
        if (target := destination(board, piece, origin, direction)) != OFF_BOARD
    )


@cache
def captures(piece: int, victim: int, switches: int) -> bytes:
    """For each move in `reach`, 1 if it can capture this victim and 0 if not."""
    room = set(standing_room(swims(victim))) if side_of(victim) != side_of(piece) else set()
    return bytes(
        target in room and can_capture(piece, origin, victim, target, switches)
        for origin, target in reach(piece, switches)
    )
