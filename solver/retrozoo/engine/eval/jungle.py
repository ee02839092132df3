"""Jungle's static evaluation: material, piece-square tables, mobility and the race to the dens.

The evaluation is linear. Each term is a small table of weights, and a position scores the sum of
the cells that describe it, for the player to move minus the opponent. The weights are in
weights.toml. `python -m tuning games` fits them to self-play and to four-piece tables (Texel
tuning), under the standard rules; house rules are ignored here.

Arrays by square have an extra last column, CAPTURED, so a missing animal needs no branch. Sets of
squares are bitboards.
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
    SQUARE_OF,
    SQUARES,
    TIGER,
    TRAPS,
    empty_board_moves,
    is_water,
    threatens_den,
)

WEIGHTS_FILE = Path(__file__).with_name("weights.toml")

# The rows and columns of each term. "Waiting" is 1 for the player who is not to move. The five
# groups are the rat, the cat and dog, the wolf and leopard, the tiger and lion, and the elephant.
# A "stronger" enemy is one of equal or higher rank. A "lead" is how many moves sooner an animal can
# reach the enemy's den than a defender can.
TERM_SHAPES = {
    "material": (1, 8),  # by kind
    "piece_square": (5, 36),  # by group and folded square
    "stronger_enemies": (1, 9),  # by their number
    "mobility": (5, 5),  # by group and number of safe moves
    "attacked": (2, 8),  # by waiting and kind
    "runner": (16, 6),  # by waiting and moves to the den, and lead over stronger enemies
    "rat_to_elephant": (2, 10),  # by waiting and distance to the enemy's elephant
    "same_kind": (5, 6),  # by group and distance between the two animals of one kind
    "leader": (16, 6),  # like "runner", for the foremost animal against any defender
    "den_attack": (4, 4),  # by the attackers and the defenders near the enemy's den
    "unstoppable": (1, 12),  # by the moves of a runner that no stronger enemy stops, if it is first
    "piece_counts": (8, 8),  # by the number of one's own animals and of the opponent's
}
MATERIAL, PIECE_SQUARE, STRONGER_ENEMIES, MOBILITY, ATTACKED, RUNNER = range(6)
RAT_TO_ELEPHANT, SAME_KIND, LEADER, DEN_ATTACK, UNSTOPPABLE, PIECE_COUNTS = range(6, 12)

WEIGHTS = np.zeros((len(TERM_SHAPES), *np.max([*TERM_SHAPES.values()], axis=0)), np.int16)
IS_WEIGHT = np.zeros(WEIGHTS.shape, np.bool_)  # [term, row, column]: False for padding
for _term, (_rows, _columns) in enumerate(TERM_SHAPES.values()):
    IS_WEIGHT[_term, :_rows, :_columns] = True
_stored = tomllib.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
WEIGHTS[IS_WEIGHT] = np.concatenate([np.ravel(_stored[name]) for name in TERM_SHAPES])


def weight(trace: Any, term: int, row: int, column: int) -> int:
    """Return one weight. The tuner passes a `trace`, which counts the weights that are used."""
    if trace is not None:
        trace[term, row, column] += 1
    return int(WEIGHTS[term, row, column])


NEVER = 20  # the distance of a captured animal from anything

_PIECES = [piece_of(kind, side) for side in (FIRST, SECOND) for kind in range(RAT, ELEPHANT + 1)]
_RANK, _FILE = np.divmod(np.arange(SQUARES), FILES)


def _moves_to(goals: tuple[int, int]) -> Ints:
    """Return the moves to each side's goal on an empty board, as [piece, square]."""
    moves = np.full((PIECE_SLOTS, SQUARES + 1), NEVER)
    for piece in _PIECES:
        goal = goals[side_of(piece)]
        entrant = piece_of(kind_of(piece), 1 - DENS.index(goal))
        origins, targets = np.array(empty_board_moves(entrant, 0)).T
        moves[piece, goal] = 0
        for _ in range(NEVER):
            np.minimum.at(moves[piece], origins, moves[piece, targets] + 1)
    return moves


def _targets(same_ground: bool) -> Ints:
    """Return each [piece, square]'s targets; with `same_ground`, not across a river bank."""
    targets = np.zeros((PIECE_SLOTS, SQUARES + 1), np.int64)
    for piece in _PIECES:
        for origin, target in empty_board_moves(piece, 0):
            if not same_ground or is_water(origin) == is_water(target):
                targets[piece, origin] |= 1 << target
    return targets


def _blocked_leaps() -> Ints:
    """Return the leaps that a swimming rat blocks, as [leaper's square, rat's square]."""
    blocked = np.zeros((SQUARES + 1, SQUARES + 1), np.int64)
    for origin, target in empty_board_moves(piece_of(LION, FIRST), 0):
        step = 1 if _RANK[origin] == _RANK[target] else FILES
        blocked[origin, min(origin, target) + step : max(origin, target) : step] |= 1 << target
    return blocked


# [piece, square]: the moves to the enemy's den, and to the piece's own.
TO_DEN, TO_HOME = _moves_to((DENS[SECOND], DENS[FIRST])), _moves_to(DENS)
TARGETS, ATTACKS = _targets(same_ground=False), _targets(same_ground=True)
BLOCKED_LEAPS = _blocked_leaps()

# [square, square]: the Manhattan distance.
DISTANCE = np.full((SQUARES + 1, SQUARES + 1), NEVER, np.int8)
DISTANCE[:SQUARES, :SQUARES] = abs(_RANK[:, None] - _RANK) + abs(_FILE[:, None] - _FILE)

# [side, square]: the square as that side sees it, mirrored onto files a to d.
_FOLDED_FILE = np.minimum(_FILE, FILES - 1 - _FILE)
FOLDED_SQUARES = np.array([_RANK, RANKS - 1 - _RANK]) * (FILES // 2 + 1) + _FOLDED_FILE


# Roughly what the terms add up to for each animal, from the rat to the elephant.
PIECE_VALUES = dict(enumerate((210, 80, 100, 120, 190, 360, 480, 630), RAT))

_NEAR, _FAR, _FURTHEST = 3, 9, 12  # moves from a den
_MAX_REWARDED_LEAD = 300
_STEPS_TO_DOUBLE = 16  # an advance of so many steps in all doubles a lead

# [piece, square]: its value, plus a bonus for each move towards the den that grows with its rank.
_KINDS = kind_of(np.arange(len(TO_DEN)))[:, None]
_AGGRESSIVE_VALUES = np.vectorize(PIECE_VALUES.get)(_KINDS, 0) + (_FURTHEST - TO_DEN) * (2 + _KINDS)
_AGGRESSIVE_VALUES[:, CAPTURED] = 0


def evaluate(state: State) -> int:
    """Return the fitted terms, plus a bonus for advancing to the player who is ahead."""
    score = sum_terms(state, None, None)
    ahead, advance = state[TURN] ^ (score < 0), 0
    for kind in (RAT, TIGER, LION, ELEPHANT):
        advance += max(_FAR - TO_DEN[piece_of(kind, ahead), _square(state, kind, ahead)], 0)
    reward = min(abs(score), _MAX_REWARDED_LEAD) * advance // _STEPS_TO_DOUBLE
    return int(score + reward if score > 0 else score - reward)


def evaluate_aggressively(state: State) -> int:
    """Score only the material and how far each animal has advanced.

    The fitted terms say that an animal is safest at home, and an attack takes more moves than a
    search can see. By those terms alone, both players would wait for the 30-move rule.
    """
    total = 0
    for kind in range(RAT, ELEPHANT + 1):
        total += _AGGRESSIVE_VALUES[piece_of(kind, FIRST), _square(state, kind, FIRST)]
        total -= _AGGRESSIVE_VALUES[piece_of(kind, SECOND), _square(state, kind, SECOND)]
    return -total if state[TURN] else total


def sum_terms(state: State, my_trace: Any, their_trace: Any) -> int:
    """Return the fitted terms of the player to move minus those of the opponent."""
    side = state[TURN]
    mine, my_run = _side_terms(state, side, my_trace)
    theirs, their_run = _side_terms(state, 1 - side, their_trace)
    if my_run <= their_run and my_run < NEVER:
        mine += weight(my_trace, UNSTOPPABLE, 0, min(my_run, 12) - 1)
    elif their_run < my_run:
        theirs += weight(their_trace, UNSTOPPABLE, 0, min(their_run, 12) - 1)
    for kind in range(RAT, ELEPHANT + 1):
        steps = DISTANCE[_square(state, kind, FIRST), _square(state, kind, SECOND)]
        if steps <= 6:
            mine += weight(my_trace, SAME_KIND, _group(kind), steps - 1)
    return mine - theirs


def _side_terms(state: State, side: int, trace: Any) -> tuple[int, int]:
    """Return the sum of one side's terms, and the moves that its fastest unstoppable runner needs.

    The animals are visited from the elephant down, so the facts about stronger enemies accumulate
    on the way: their number, the squares that they attack, and how soon one can be home.
    """
    enemy, waiting = 1 - side, side ^ state[TURN]
    friends = attacked = defenders = 0
    any_home = NEVER  # the moves in which the first enemy can be back at its den
    for kind in range(RAT, ELEPHANT + 1):
        friends |= 1 << _square(state, kind, side)
        attacked |= _attacks(state, kind, enemy)
        home = TO_HOME[piece_of(kind, enemy), _square(state, kind, enemy)]
        any_home, defenders = min(any_home, home), defenders + (home <= _NEAR)

    total = stronger = attackers = attacked_by_stronger = 0
    stronger_home = run = leader = NEVER
    for kind in range(ELEPHANT, 0, -1):
        piece, square = piece_of(kind, side), _square(state, kind, side)
        home = TO_HOME[piece_of(kind, enemy), _square(state, kind, enemy)]
        stronger_home, stronger = min(stronger_home, home), stronger + (home < NEVER)
        unsafe = attacked_by_stronger = attacked_by_stronger | _attacks(state, kind, enemy)
        if kind == ELEPHANT:
            unsafe |= _attacks(state, RAT, enemy)
        elif kind == RAT:
            unsafe &= ~_attacks(state, ELEPHANT, enemy)
        if square == CAPTURED:
            continue
        unsafe |= attacked & TRAPS[enemy]  # any enemy can capture an animal in its trap
        safe_moves = _unblocked(state, kind, square, TARGETS[piece, square]) & ~friends & ~unsafe
        moves = TO_DEN[piece, square]
        total += weight(trace, MATERIAL, 0, kind - 1)
        total += weight(trace, PIECE_SQUARE, _group(kind), FOLDED_SQUARES[side, square])
        total += weight(trace, STRONGER_ENEMIES, 0, stronger)
        total += weight(trace, MOBILITY, _group(kind), _popcount(safe_moves))
        total += _race_weight(trace, RUNNER, waiting, moves, stronger_home)
        if unsafe >> square & 1:
            total += weight(trace, ATTACKED, waiting, kind - 1)
        run = min(run, moves if moves + waiting < stronger_home else NEVER)
        leader, attackers = min(leader, moves), attackers + (moves <= _NEAR)

    steps = DISTANCE[_square(state, RAT, side), _square(state, ELEPHANT, enemy)]
    if steps < NEVER:
        total += weight(trace, RAT_TO_ELEPHANT, waiting, min(steps, 10) - 1)
    total += _race_weight(trace, LEADER, waiting, leader, any_home)
    total += weight(trace, DEN_ATTACK, min(attackers, 3), min(defenders, 3))
    total += weight(trace, PIECE_COUNTS, count_animals(state, side) - 1, stronger - 1)
    return total, run


def _race_weight(trace: Any, term: int, waiting: int, moves: int, defence: int) -> int:
    """Return the weight for being `moves` from the den, when a defender needs `defence` moves."""
    lead = min(max(defence - moves, -3), 2)
    return weight(trace, term, 8 * waiting + min(moves, 8) - 1, lead + 3)


def _group(kind: int) -> int:
    return kind // 2


def _square(state: State, kind: int, side: int) -> int:
    """Return an animal's square. The masks only spare numba its checks for negative indices."""
    return int(state[SQUARE_OF + piece_of(kind, side & 1)] & 63)


def _attacks(state: State, kind: int, side: int) -> int:
    square = _square(state, kind, side)
    return _unblocked(state, kind, square, ATTACKS[piece_of(kind, side), square])


def _unblocked(state: State, kind: int, square: int, targets: int) -> int:
    """Remove from `targets` the leaps that a swimming rat blocks."""
    if TIGER <= kind <= LION:
        for side in range(2):
            targets &= ~BLOCKED_LEAPS[square, _square(state, RAT, side)]
    return int(targets)


def count_animals(state: State, side: int) -> int:
    return _popcount(state[ALIVE + piece_of(0, side)])


def _popcount(bits: int) -> int:
    """Count the set bits. LLVM compiles this loop to one instruction."""
    count = 0
    while bits:
        bits, count = bits & bits - 1, count + 1
    return count


def wins_in_one(state: State) -> bool:
    return threatens_den(state, state[TURN])


def min_moves_to_win(state: State, side: int) -> int:
    fewest = NEVER
    for kind in range(RAT, ELEPHANT + 1):
        fewest = min(fewest, TO_DEN[piece_of(kind, side), _square(state, kind, side)])
    return fewest


def is_threat(move: int) -> bool:
    return bool(TO_DEN[moved_piece(move), target_of(move)] < _NEAR)


def may_capture(state: State) -> bool:
    side, reached, enemies = state[TURN], 0, 0
    for kind in range(RAT, ELEPHANT + 1):
        reached |= int(TARGETS[piece_of(kind, side), _square(state, kind, side)])
        enemies |= 1 << _square(state, kind, 1 - side)
    return bool(reached & enemies)


def allows_null_move(state: State) -> bool:
    return count_animals(state, state[TURN]) >= 4


def surely_has_move(state: State) -> bool:
    return False
