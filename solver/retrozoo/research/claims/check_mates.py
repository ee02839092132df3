"""Mates by checks alone, as in a tsume problem: a small retrograde analysis of its own.

Only the moves that can matter are listed: checks that keep a win, and replies that do not give
up the lion. Every successor of a reachable non-terminal position is reachable, so the lists are
closed.
"""

from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.scalar import FIRST, SECOND
from retrozoo.core.value_code import LOSS_IN_2, sign_of
from retrozoo.games.dobutsu.index import index_of, set_up
from retrozoo.games.dobutsu.rules import attacks_lion, generate_moves, make_move, unmake_move
from retrozoo.research.claims.claim import Claim, Finding, once
from retrozoo.research.claims.study import Study, Work, is_counted
from retrozoo.retrograde.jit import inline, kernel

_LINKS_A_POSITION = 64  # more than any position has moves; unused pages cost nothing


class _Links(NamedTuple):
    """Moves as pairs of indices, those of one position together."""

    checks: Ints
    replies: Ints


@once
def _mates(study: Study) -> Bytes:
    """For each index, 1 + the plies up to the mating check, or 0. Even numbers are attackers'."""
    depths = np.zeros(study.values.size, np.uint8)

    def link(work: Work, indices: Ints) -> _Links:
        room = _Links(*np.empty((2, indices.size * _LINKS_A_POSITION, 2), np.uint32))
        checks, replies = _link(work, indices, depths, room)
        return _Links(room.checks[:checks].copy(), room.replies[:replies].copy())

    checks, replies = zip(*study.each_block(link), strict=True)
    for depth in count(2):
        step = partial(_defend if depth % 2 else _attack, depths, depth)
        if not sum(study.job.run(step, replies if depth % 2 else checks)):
            return depths
    raise AssertionError


@kernel
def _link(work: Work, indices: Ints, depths: Bytes, links: _Links) -> tuple[int, int]:
    """List the checks of the won positions, and the replies of the lost ones that are in check.

    A position that is mated already gets its depth instead. Returns the lengths of the two lists.
    """
    state, checks, replies = work.state, 0, 0
    for at in indices:
        outcome = sign_of(work.values[at])
        if outcome == 0:
            continue
        set_up(work.placements, at, state)
        if outcome < 0 and not attacks_lion(state, SECOND):
            continue
        if work.values[at] == LOSS_IN_2:
            depths[at] = 1
            continue
        for move in work.moves[: generate_moves(state, work.moves)]:
            make_move(state, move)
            if outcome > 0 and attacks_lion(state, FIRST):
                after = index_of(work.placements.layout, state)
                if is_counted(work, after) and sign_of(work.values[after]) < 0:
                    checks = _append(links.checks, checks, at, after)
            elif outcome < 0 and not attacks_lion(state, SECOND):
                # A safe try would have won, so this leads to a position that is counted.
                after = index_of(work.placements.layout, state)
                replies = _append(links.replies, replies, at, after)
            unmake_move(state, move)
    return checks, replies


@inline
def _append(links: Ints, size: int, source: int, target: int) -> int:
    links[size, 0], links[size, 1] = source, target
    return size + 1


@kernel
def _attack(depths: Bytes, depth: int, checks: Ints) -> int:
    """Settle the positions with a check that leads to the last depth, and say how many."""
    found = 0
    for link in range(len(checks)):
        if depths[checks[link, 0]] == 0 and depths[checks[link, 1]] == depth - 1:
            depths[checks[link, 0]] = depth
            found += 1
    return found


@kernel
def _defend(depths: Bytes, depth: int, replies: Ints) -> int:
    """Settle those whose every reply leads to a mate, and say how many."""
    found = link = 0
    while link < len(replies):
        at = replies[link, 0]
        hopeless = depths[at] == 0
        while link < len(replies) and replies[link, 0] == at:
            hopeless = hopeless and depths[replies[link, 1]] != 0
            link += 1
        if hopeless:
            depths[at] = depth
            found += 1
    return found


def _attackers(study: Study, least: int) -> Finding:
    """The positions that mate by checks in at least so many plies."""
    depths = _mates(study)

    def find(_: Work, indices: Ints) -> Ints:
        return np.compress((depths[indices] > least) & (depths[indices] % 2 == 0), indices)

    found = list(study.each_block(find))
    return Finding(sum(indices.size for indices in found), found)


def _longest(study: Study) -> Finding:
    plies = int(_mates(study).max()) // 2 * 2 - 1
    return Finding(plies, _attackers(study, plies).positions)


CLAIMS = [
    Claim(
        "mates-by-checks",
        "Reachable non-terminal positions in which the mover can mate by checks alone. Mated "
        "means that the lion is attacked and the position is lost in 2. Every attacking move "
        "attacks the lion. The defender escapes by a safe try, or by any reply that leads to no "
        "such mate. The author's README says that an erratum corrects this count.",
        17_213_997,
        lambda study: _attackers(study, 1),
        effort=45,
    ),
    Claim(
        "longest-mate-by-checks",
        "The most plies that such a mate takes, up to the mating check.",
        23,
        _longest,
    ),
]
