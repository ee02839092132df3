"""What a search makes of a Jungle position: the animals, their freedom, and the race to the dens.

It takes no account of house rules. `weights` lists its terms.

Distances and moves on an empty Jungle board, as arrays for the evaluation.

Each has a last column for an animal that is off the board. A set of squares is a bit for each.

The terms of Jungle's evaluation. `python -m tuning games` fits their weights, in weights.toml.

A term is a table, and a position scores the sum of the cells that describe it.
"""

import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from retrozoo.core.types import (
    FIRST,
    PIECE_SLOTS,
    SECOND,
    TURN,
    Ints,
    State,
    kind_of,
    moved_piece,
    piece_of,
    side_of,
    target_of,
)
from retrozoo.games.jungle.rules import (
    ALIVE,
    CAPTURED,
    DENS,
    ELEPHANT,
    FILES,
    LION,
    RANKS,
    RAT,
    SQUARES,
    TIGER,
    TRAPS,
    WHERE,
    is_at_den,
    is_water,
    reach,
)

FILE = Path(__file__).with_name("weights.toml")

# The rows and columns of each term. "Waiting" is 1 for the player who is not to move. The groups
# are the rat, the cat and dog, the wolf and leopard, the two leapers, and the elephant.
SHAPES = {
    "worth": (1, 8),  # an animal's kind
    "place": (5, 36),  # its group, and its square
    "superiors": (1, 9),  # the enemies of its rank or higher
    "freedom": (5, 5),  # its group, and the moves that would not lose it
    "attacked": (2, 8),  # waiting, and its kind
    "run": (16, 6),  # waiting and its moves to the den, and its lead over those superiors
    "hunt": (2, 10),  # waiting, and the steps from the rat to the enemy elephant
    "rivals": (5, 6),  # a group, and the steps between two animals of one kind
    "open": (16, 6),  # as "run", for the foremost animal and any defender
    "siege": (4, 4),  # the attackers and the defenders that are near a den
    "race": (1, 12),  # the moves of the animal that no superior can stop, if it is first
    "armies": (8, 8),  # a player's number of animals, and the opponent's
}
PIECE_WEIGHTS, PLACE, SUPERIORS, FREEDOM, ATTACKED, RUN, HUNT, RIVALS, OPEN, SIEGE, RACE, ARMIES = (
    range(12)
)

WEIGHTS = np.zeros((len(SHAPES), *np.max([*SHAPES.values()], axis=0)), np.int16)
CELLS = np.zeros(WEIGHTS.shape, np.bool_)  # [term, row, column]: those that the term has
for _term, (_rows, _columns) in enumerate(SHAPES.values()):
    CELLS[_term, :_rows, :_columns] = True
_stored = tomllib.loads(FILE.read_text(encoding="utf-8"))
WEIGHTS[CELLS] = np.concatenate([np.ravel(_stored[name]) for name in SHAPES])


def weight(tally: Any, term: int, row: int, column: int) -> int:
    """One cell. The tuner passes a tally, to learn which cells a position uses."""
    if tally is not None:
        tally[term, row, column] += 1
    return int(WEIGHTS[term, row, column])


NEVER = 20  # moves, for an animal that is off the board

_PIECES = [piece_of(kind, side) for side in (FIRST, SECOND) for kind in range(RAT, ELEPHANT + 1)]
_RANK, _FILE = np.divmod(np.arange(SQUARES), FILES)


def _moves_to(goals: tuple[int, int]) -> Ints:
    """[piece, square]: the moves that it needs to get to its side's goal, which is a den."""
    moves = np.full((PIECE_SLOTS, SQUARES + 1), NEVER)
    for piece in _PIECES:
        goal = goals[side_of(piece)]
        entrant = piece_of(kind_of(piece), 1 - DENS.index(goal))
        origins, targets = np.array(reach(entrant, 0)).T
        moves[piece, goal] = 0
        for _ in range(NEVER):
            np.minimum.at(moves[piece], origins, moves[piece, targets] + 1)
    return moves


def _targets(same_ground: bool) -> Ints:
    """[piece, square]: where it could go, perhaps only without crossing a bank."""
    targets = np.zeros((PIECE_SLOTS, SQUARES + 1), np.int64)
    for piece in _PIECES:
        for origin, target in reach(piece, 0):
            if not same_ground or is_water(origin) == is_water(target):
                targets[piece, origin] |= 1 << target
    return targets


def _blocked_leaps() -> Ints:
    """[square, a rat's square]: where that rat keeps an animal from leaping to."""
    blocked = np.zeros((SQUARES + 1, SQUARES + 1), np.int64)
    for origin, target in reach(piece_of(LION, FIRST), 0):
        step = 1 if _RANK[origin] == _RANK[target] else FILES
        blocked[origin, min(origin, target) + step : max(origin, target) : step] |= 1 << target
    return blocked


TO_DEN, TO_HOME = _moves_to((DENS[SECOND], DENS[FIRST])), _moves_to(DENS)
TARGETS, STRIKES = _targets(same_ground=False), _targets(same_ground=True)
BLOCKED_LEAPS = _blocked_leaps()

# [square, square], in steps over land and water alike.
STEPS = np.full((SQUARES + 1, SQUARES + 1), NEVER, np.int8)
STEPS[:SQUARES, :SQUARES] = abs(_RANK[:, None] - _RANK) + abs(_FILE[:, None] - _FILE)

# [side, square]: its number among the squares of files a to d, counted from that side's own end.
_FOLDED = np.minimum(_FILE, FILES - 1 - _FILE)
SPOTS = np.array([rank * (FILES // 2 + 1) + _FOLDED for rank in (_RANK, RANKS - 1 - _RANK)])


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
        mine += weight(my_tally, RACE, 0, min(my_run, 12) - 1)
    elif their_run < my_run:
        theirs += weight(their_tally, RACE, 0, min(their_run, 12) - 1)
    for kind in range(RAT, ELEPHANT + 1):
        steps = STEPS[_square(state, kind, FIRST), _square(state, kind, SECOND)]
        if steps <= 6:
            mine += weight(my_tally, RIVALS, _group(kind), steps - 1)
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
        total += weight(tally, PIECE_WEIGHTS, 0, kind - 1)
        total += weight(tally, PLACE, _group(kind), SPOTS[side, square])
        total += weight(tally, SUPERIORS, 0, superiors)
        total += weight(tally, FREEDOM, _group(kind), _count(free))
        total += _head_start(tally, RUN, waiting, moves, guard)
        if feared >> square & 1:
            total += weight(tally, ATTACKED, waiting, kind - 1)
        run = min(run, moves if moves + waiting < guard else NEVER)
        foremost, attackers = min(foremost, moves), attackers + (moves <= _NEAR)

    steps = STEPS[_square(state, RAT, side), _square(state, ELEPHANT, enemy)]
    if steps < NEVER:
        total += weight(tally, HUNT, waiting, min(steps, 10) - 1)
    total += _head_start(tally, OPEN, waiting, foremost, defence)
    total += weight(tally, SIEGE, min(attackers, 3), min(defenders, 3))
    total += weight(tally, ARMIES, _animals(state, side) - 1, superiors - 1)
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
