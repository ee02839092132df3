"""Positions in which it is a misfortune to have the move."""

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.scalar import SECOND, TURN
from retrozoo.core.value_code import sign_of
from retrozoo.games.dobutsu.index import index_of, set_up
from retrozoo.games.dobutsu.position import Position
from retrozoo.research.claims.claim import INDEPENDENT, Claim, Finding, joined, once
from retrozoo.research.claims.study import WHOLE_GAME, Study, Work, is_counted
from retrozoo.retrograde.jit import kernel

# What a pass leads to, from a lost position. Each grade implies those below it.
_LOST, _LOST_AND_REACHABLE, _ITSELF = 1, 2, 3


@once
def _zugzwangs(study: Study) -> dict[int, Ints]:
    def find(work: Work, indices: Ints) -> tuple[Ints, Bytes]:
        grades = np.zeros(indices.size, np.uint8)
        _grade(work, indices, grades)
        return indices[grades > 0], grades[grades > 0]

    indices, grades = map(joined, zip(*study.each_block(find), strict=True))
    return {grade: indices[grades >= grade] for grade in (_LOST, _LOST_AND_REACHABLE, _ITSELF)}


@kernel
def _grade(work: Work, indices: Ints, grades: Bytes) -> None:
    for row, at in enumerate(indices):
        if sign_of(work.values[at]) < 0:
            set_up(work.placements, at, work.state)
            work.state[TURN] = SECOND
            passed = index_of(work.placements.layout, work.state)  # live, like the position itself
            if sign_of(work.values[passed]) < 0:
                grades[row] = _LOST + is_counted(work, passed) + (passed == at)


CLAIMS = [
    Claim(
        "zugzwangs",
        "Reachable non-terminal positions that are lost, and whose counterpart after a pass is "
        "lost and reachable too.",
        21_839,
        lambda study: Finding.of(_zugzwangs(study)[_LOST_AND_REACHABLE]),
        effort=6,
    ),
    Claim(
        "zugzwangs-any-counterpart",
        "The same, whether or not the counterpart is reachable.",
        21_896,
        lambda study: Finding.of(_zugzwangs(study)[_LOST]),
        source=INDEPENDENT,
    ),
    Claim(
        "symmetric-zugzwangs",
        "Zugzwangs that are their own counterpart, perhaps mirrored.",
        71,
        lambda study: Finding.of(_zugzwangs(study)[_ITSELF]),
    ),
    Claim(
        "opening-zugzwang",
        "The start is one of those.",
        True,
        lambda study: Finding(
            WHOLE_GAME.indexer.index(Position.start()) in _zugzwangs(study)[_ITSELF]
        ),
    ),
]
