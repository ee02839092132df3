"""Which of Jungle's rules stands in the way of a move, for a player who is learning them."""

from retrozoo.core.scalar import (
    SWITCHES,
    State,
    kind_of,
    moved_piece,
    origin_of,
    side_of,
    target_of,
)
from retrozoo.games.jungle import rules
from retrozoo.games.jungle.rules import DENS, DIRECTIONS, NEIGHBOUR, is_water


def obstacle(state: State, move: int) -> str | None:
    """Why the mover's animal cannot make an illegal move, unless the square is out of its reach."""
    piece, origin, target = moved_piece(move), origin_of(move), target_of(move)
    for direction in range(len(DIRECTIONS)):
        landing = first = int(NEIGHBOUR[origin, direction])
        while first >= 0 and not is_water(origin) and is_water(landing):
            landing = int(NEIGHBOUR[landing, direction])
        if target not in (first, landing):
            continue
        if rules.destination(state, piece, origin, direction) == target:
            return _why_no_capture(state, origin, target)
        if target == DENS[side_of(piece)]:
            return "an animal may not enter its own den"
        if target == first:
            return "only a rat goes into the water"
        if rules.can_leap(kind_of(piece), direction, state[SWITCHES]):
            return "a swimming rat blocks the leap"
        if kind_of(piece) == rules.TIGER:
            return "under these rules a tiger leaps only lengthwise"
        return "only a lion or a tiger leaps the river"
    return None


def _why_no_capture(state: State, origin: int, target: int) -> str:
    attacker, victim = kind_of(state[origin]), kind_of(state[target])
    if is_water(origin) != is_water(target):
        return "that capture would cross the river's bank"
    if state[SWITCHES] & rules.TRAPPED_CANNOT_CAPTURE and rules.is_trapped(state[origin], origin):
        return "under these rules a trapped animal cannot capture"
    if (attacker, victim) == (rules.ELEPHANT, rules.RAT):
        return "the elephant cannot capture the rat there"
    return f"an animal of rank {attacker} cannot capture one of rank {victim} outside a trap"
