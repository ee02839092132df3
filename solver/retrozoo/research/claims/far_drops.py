"""Dropping a chick on the far rank, where it can never move."""

import numpy as np

from retrozoo.core.arrays import Flags, Ints
from retrozoo.core.scalar import FIRST, HAND, moved_piece, origin_of, target_of
from retrozoo.core.value_code import decode_values, sign_of
from retrozoo.games.dobutsu.index import set_up
from retrozoo.games.dobutsu.material import Material
from retrozoo.games.dobutsu.pieces import CHICK
from retrozoo.games.dobutsu.rules import (
    HANDS,
    NO_FAR_DROP,
    generate_moves,
    is_far,
    make_move,
    unmake_move,
)
from retrozoo.games.dobutsu.tables import table_for
from retrozoo.research.claims.claim import Claim, Finding, joined
from retrozoo.research.claims.study import Study, Work, code_now
from retrozoo.retrograde.jit import inline, kernel

_BANNED = table_for(Material(), NO_FAR_DROP)


def _needed(study: Study) -> Finding:
    def find(work: Work, indices: Ints) -> Ints:
        needed = np.zeros(indices.size, np.bool_)
        _find_needed(work, indices, needed)
        return indices[needed]

    return Finding.of(joined(study.each_block(find)))


@kernel
def _find_needed(work: Work, indices: Ints, needed: Flags) -> None:
    for row, at in enumerate(indices):
        outcome = sign_of(work.values[at])
        if outcome >= 0:
            set_up(work.placements, at, work.state)
            needed[row] = work.state[HANDS + CHICK] > 0 and not _kept_without(work, outcome)


@inline
def _kept_without(work: Work, outcome: int) -> bool:
    """Whether a move that is no far drop of a chick keeps the outcome."""
    for move in work.moves[: generate_moves(work.state, work.moves)]:
        if (
            origin_of(move) == HAND
            and moved_piece(move) == CHICK
            and is_far(work.state, target_of(move), FIRST)
        ):
            continue
        make_move(work.state, move)
        kept = -sign_of(code_now(work)) == outcome
        unmake_move(work.state, move)
        if kept:
            return True
    return False


def _changed_by_ban(study: Study) -> Finding:
    banned = study.read(_BANNED)

    def compare(work: Work, indices: Ints) -> Ints:
        before, after = (decode_values(codes[indices]).outcomes for codes in (work.values, banned))
        return np.compress(before != after, indices)

    return Finding.of(joined(study.each_block(compare)))


CLAIMS = [
    Claim(
        "far-drop-needed",
        "Reachable non-terminal positions whose outcome gets worse if chick drops on the far "
        "rank are left out at this one move.",
        68,
        _needed,
        effort=6,
    ),
    Claim(
        "far-drop-ban",
        "Reachable non-terminal positions whose outcome changes when the game is solved again "
        "with that drop banned for both sides. Reachable means without the ban.",
        4_301,
        _changed_by_ban,
        needs=(_BANNED,),
        effort=2,
    ),
    Claim(
        "far-drop-ban-start",
        "The start's value under the ban.",
        "loss in 78 plies",
        lambda study: Finding(str(study.tables.probe(_BANNED.start))),
        needs=(_BANNED,),
    ),
]
