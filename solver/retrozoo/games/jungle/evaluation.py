"""What a search makes of a Jungle position: the animals, their freedom, and the race to the dens.

It takes no account of house rules. `weights` lists its terms.
"""

from typing import Any

import numpy as np

from retrozoo.core.scalar import (
    FIRST,
    SECOND,
    TURN,
    State,
    kind_of,
    moved_piece,
    piece_of,
    target_of,
)
from retrozoo.games.jungle import weights
from retrozoo.games.jungle.rules import (
    ALIVE,
    CAPTURED,
    ELEPHANT,
    LION,
    RAT,
    TIGER,
    TRAPS,
    WHERE,
    is_at_den,
)
from retrozoo.games.jungle.terrain import (
    BLOCKED_LEAPS,
    NEVER,
    SPOTS,
    STEPS,
    STRIKES,
    TARGETS,
    TO_DEN,
    TO_HOME,
)
from retrozoo.games.jungle.weights import weight

# Roughly what the terms add up to, from the rat to the elephant.
WORTH = dict(enumerate((210, 80, 100, 120, 190, 360, 480, 630), RAT))

_NEAR, _FAR, _FURTHEST = 3, 9, 12  # moves from a den
_CLEAR_LEAD, _STEPS_TO_DOUBLE = 300, 16

# [piece, square]: its worth, and for each move towards the den a little more than its rank.
_KINDS = kind_of(np.arange(len(TO_DEN)))[:, None]
_BOLD = np.vectorize(WORTH.get)(_KINDS, 0) + (_FURTHEST - TO_DEN) * (2 + _KINDS)
_BOLD[:, CAPTURED] = 0


def evaluate(state: State) -> int:
    """The fitted terms, and a reward for the leader's advance, which grows with the lead."""
    score = judge(state, None, None)
    leader, advance = state[TURN] ^ (score < 0), 0
    for kind in (RAT, TIGER, LION, ELEPHANT):
        advance += max(_FAR - TO_DEN[piece_of(kind, leader), _square(state, kind, leader)], 0)
    reward = min(abs(score), _CLEAR_LEAD) * advance // _STEPS_TO_DOUBLE
    return int(score + reward if score > 0 else score - reward)


def evaluate_boldly(state: State) -> int:
    """The animals, and how far they have come.

    The fitted terms know that an animal is safest at home, and an attack takes more moves than a
    search can see. So by them alone both players would wait for the 30-move rule.
    """
    total = 0
    for kind in range(RAT, ELEPHANT + 1):
        total += _BOLD[piece_of(kind, FIRST), _square(state, kind, FIRST)]
        total -= _BOLD[piece_of(kind, SECOND), _square(state, kind, SECOND)]
    return -total if state[TURN] else total


def judge(state: State, my_tally: Any, their_tally: Any) -> int:
    """The mover's terms less the opponent's."""
    side = state[TURN]
    mine, my_run = _prospects(state, side, my_tally)
    theirs, their_run = _prospects(state, 1 - side, their_tally)
    if my_run <= their_run and my_run < NEVER:
        mine += weight(my_tally, weights.RACE, 0, min(my_run, 12) - 1)
    elif their_run < my_run:
        theirs += weight(their_tally, weights.RACE, 0, min(their_run, 12) - 1)
    for kind in range(RAT, ELEPHANT + 1):
        steps = STEPS[_square(state, kind, FIRST), _square(state, kind, SECOND)]
        if steps <= 6:
            mine += weight(my_tally, weights.RIVALS, _group(kind), steps - 1)
    return mine - theirs


def _prospects(state: State, side: int, tally: Any) -> tuple[int, int]:
    """The sum of one player's terms, and the moves of its quickest runner that nothing can stop.

    The animals are taken from the elephant down, so that each finds the enemies of its own rank or
    higher already gathered: how many they are, what they attack, and how soon one is home.
    """
    enemy, waiting = 1 - side, side ^ state[TURN]
    friends = covered = defenders = 0
    defence = NEVER
    for kind in range(RAT, ELEPHANT + 1):
        friends |= 1 << _square(state, kind, side)
        covered |= _strikes(state, kind, enemy)
        home = TO_HOME[piece_of(kind, enemy), _square(state, kind, enemy)]
        defence, defenders = min(defence, home), defenders + (home <= _NEAR)

    total = superiors = attackers = danger = 0
    guard = run = foremost = NEVER
    for kind in range(ELEPHANT, 0, -1):
        piece, square = piece_of(kind, side), _square(state, kind, side)
        home = TO_HOME[piece_of(kind, enemy), _square(state, kind, enemy)]
        guard, superiors = min(guard, home), superiors + (home < NEVER)
        feared = danger = danger | _strikes(state, kind, enemy)
        if kind == ELEPHANT:
            feared |= _strikes(state, RAT, enemy)
        elif kind == RAT:
            feared &= ~_strikes(state, ELEPHANT, enemy)
        if square == CAPTURED:
            continue
        feared |= covered & TRAPS[enemy]
        free = _unblocked(state, kind, square, TARGETS[piece, square]) & ~friends & ~feared
        moves = TO_DEN[piece, square]
        total += weight(tally, weights.WORTH, 0, kind - 1)
        total += weight(tally, weights.PLACE, _group(kind), SPOTS[side, square])
        total += weight(tally, weights.SUPERIORS, 0, superiors)
        total += weight(tally, weights.FREEDOM, _group(kind), _count(free))
        total += _head_start(tally, weights.RUN, waiting, moves, guard)
        if feared >> square & 1:
            total += weight(tally, weights.ATTACKED, waiting, kind - 1)
        run = min(run, moves if moves + waiting < guard else NEVER)
        foremost, attackers = min(foremost, moves), attackers + (moves <= _NEAR)

    steps = STEPS[_square(state, RAT, side), _square(state, ELEPHANT, enemy)]
    if steps < NEVER:
        total += weight(tally, weights.HUNT, waiting, min(steps, 10) - 1)
    total += _head_start(tally, weights.OPEN, waiting, foremost, defence)
    total += weight(tally, weights.SIEGE, min(attackers, 3), min(defenders, 3))
    total += weight(tally, weights.ARMIES, _animals(state, side) - 1, superiors - 1)
    return total, run


def _head_start(tally: Any, term: int, waiting: int, moves: int, defence: int) -> int:
    """The weight of being some moves from the den, when its defence needs so many to get there."""
    lead = min(max(defence - moves, -3), 2)
    return weight(tally, term, 8 * waiting + min(moves, 8) - 1, lead + 3)


def _group(kind: int) -> int:
    return kind // 2


def _square(state: State, kind: int, side: int) -> int:
    """The masks change nothing, but spare the compiled code its tests for negative indices."""
    return int(state[WHERE + piece_of(kind, side & 1)] & 63)


def _strikes(state: State, kind: int, side: int) -> int:
    square = _square(state, kind, side)
    return _unblocked(state, kind, square, STRIKES[piece_of(kind, side), square])


def _unblocked(state: State, kind: int, square: int, targets: int) -> int:
    """Some squares of an animal, less those that a swimming rat keeps it from."""
    if TIGER <= kind <= LION:
        for side in range(2):
            targets &= ~BLOCKED_LEAPS[square, _square(state, RAT, side)]
    return int(targets)


def _animals(state: State, side: int) -> int:
    return _count(state[ALIVE + piece_of(0, side)])


def _count(bits: int) -> int:
    """The compiler makes one instruction of this loop."""
    count = 0
    while bits:
        bits, count = bits & bits - 1, count + 1
    return count


def wins_next(state: State) -> bool:
    return is_at_den(state, state[TURN])


def moves_to_win(state: State, side: int) -> int:
    least = NEVER
    for kind in range(RAT, ELEPHANT + 1):
        least = min(least, TO_DEN[piece_of(kind, side), _square(state, kind, side)])
    return least


def is_urgent(move: int) -> bool:
    return bool(TO_DEN[moved_piece(move), target_of(move)] < _NEAR)


def may_capture(state: State) -> bool:
    side, reached, enemies = state[TURN], 0, 0
    for kind in range(RAT, ELEPHANT + 1):
        reached |= int(TARGETS[piece_of(kind, side), _square(state, kind, side)])
        enemies |= 1 << _square(state, kind, 1 - side)
    return bool(reached & enemies)


def moving_helps(state: State) -> bool:
    return _animals(state, state[TURN]) >= 4


def surely_has_move(state: State) -> bool:
    return False
