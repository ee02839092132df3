"""Numbers for what players say. Nothing is published, so nothing has to match.

Each comparison takes the reachable non-terminal positions, changes the one point at issue, and
asks how the outcome changes for the player concerned.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.scalar import EMPTY, FIRST, SECOND, kind_of, piece_of, side_of
from retrozoo.core.value_code import sign_of
from retrozoo.games.dobutsu.index import index_of, set_up
from retrozoo.games.dobutsu.layout import Layout
from retrozoo.games.dobutsu.material import NAMES, Material
from retrozoo.games.dobutsu.pieces import CHICK, ELEPHANT, GIRAFFE
from retrozoo.games.dobutsu.position import Position
from retrozoo.games.dobutsu.rules import HANDS
from retrozoo.games.dobutsu.tables import table_for
from retrozoo.games.dobutsu.variant import USUAL
from retrozoo.research.claims.claim import FOLKLORE, INDEPENDENT, Claim, Finding
from retrozoo.research.claims.study import Study, Work, is_counted
from retrozoo.retrograde.jit import inline, kernel

SQUARES = USUAL.squares
_HANDICAPS = {name: table_for(Material().without([name]), 0) for name in NAMES}


def _tally(study: Study, shape: tuple[int, ...], task: Callable[[Work, Ints, Ints], None]) -> Ints:
    """Add up a kernel's counts. The last axis is: worse, the same, better."""

    def run(work: Work, indices: Ints) -> Ints:
        task(work, indices, counts := np.zeros((*shape, 3), np.int64))
        return counts

    return np.sum(list(study.each_block(run)), axis=0)  # type: ignore[no-any-return]


def _verdicts(counts: Ints) -> dict[str, int]:
    worse, same, better = counts.tolist()
    return {"pairs": worse + same + better, "better": better, "same": same, "worse": worse}


@inline
def _compared(first: int, second: int) -> int:
    """0, 1 or 2 as the first outcome is worse than the second, the same, or better."""
    return 1 + (first > second) - (first < second)


@inline
def _has(work: Work, place: int, piece: int) -> bool:
    """Whether a piece is on a square, or with place SQUARES, in hand."""
    return bool(work.state[HANDS + piece] > 0 if place == SQUARES else work.state[place] == piece)


@inline
def _replace(work: Work, place: int, old: int, new: int) -> None:
    """Put one piece, or nothing, where another is."""
    if place < SQUARES:
        work.state[place] = new
    else:
        work.state[HANDS + old] -= old != EMPTY
        work.state[HANDS + new] += new != EMPTY


@kernel
def _exchange_giraffe(work: Work, indices: Ints, counts: Ints) -> None:
    giraffe, elephant = piece_of(GIRAFFE, FIRST), piece_of(ELEPHANT, SECOND)
    weaker, stronger = piece_of(ELEPHANT, FIRST), piece_of(GIRAFFE, SECOND)
    for at in indices:
        set_up(work.placements, at, work.state)
        for ours in range(SQUARES + 1):
            for theirs in range(SQUARES + 1 if _has(work, ours, giraffe) else 0):
                if _has(work, theirs, elephant):
                    _replace(work, ours, giraffe, weaker)
                    _replace(work, theirs, elephant, stronger)
                    other = index_of(work.placements.layout, work.state)
                    _replace(work, ours, weaker, giraffe)
                    _replace(work, theirs, stronger, elephant)
                    if is_counted(work, other):
                        change = _compared(sign_of(work.values[at]), sign_of(work.values[other]))
                        counts[change] += 1


@kernel
def _lift_into_hand(work: Work, indices: Ints, counts: Ints) -> None:
    for at in indices:
        set_up(work.placements, at, work.state)
        for square in range(SQUARES):
            piece = work.state[square]
            if CHICK <= kind_of(piece) <= GIRAFFE:
                work.state[square] = EMPTY
                work.state[HANDS + piece] += 1
                other = index_of(work.placements.layout, work.state)
                work.state[HANDS + piece] -= 1
                work.state[square] = piece
                if is_counted(work, other):
                    owner = -1 if side_of(piece) else 1
                    change = _compared(
                        owner * sign_of(work.values[other]), owner * sign_of(work.values[at])
                    )
                    counts[side_of(piece), kind_of(piece) - CHICK, change] += 1


@kernel
def _take_away(
    work: Work, indices: Ints, piece: int, smaller: Layout, values: Bytes, counts: Ints
) -> None:
    for at in indices:
        set_up(work.placements, at, work.state)
        for place in range(SQUARES + 1):
            if _has(work, place, piece):
                _replace(work, place, piece, EMPTY)
                other = index_of(smaller, work.state)
                _replace(work, place, EMPTY, piece)
                counts[_compared(sign_of(values[other]), sign_of(work.values[at]))] += 1


def _hand_or_board(study: Study) -> Finding:
    counts = _tally(study, (2, len(NAMES)), _lift_into_hand)
    rows = {
        f"{owner}'s {name}": _verdicts(counts[side, kind])
        for side, owner in enumerate(("mover", "opponent"))
        for kind, name in enumerate(NAMES)
    }
    return Finding({"all": _verdicts(counts.sum(axis=(0, 1))), **rows})


def _piece_down(study: Study) -> Finding:
    def compare(kind: int) -> dict[str, int]:
        table = _HANDICAPS[NAMES[kind - CHICK]]
        smaller = (piece_of(kind, FIRST), table.layout, study.read(table))
        return _verdicts(
            _tally(study, (), lambda work, at, out: _take_away(work, at, *smaller, out))
        )

    return Finding({"elephant": compare(ELEPHANT), "giraffe": compare(GIRAFFE)})


def _handicap(name: str, giver_moves: str, taker_moves: str) -> Claim:
    def compute(study: Study) -> Finding:
        start = _HANDICAPS[name].start
        starts: dict[str, Any] = {
            "giver": start,
            "taker": Position(start.fen().replace(" w ", " b ")),
        }
        return Finding({who: str(study.tables.probe(position)) for who, position in starts.items()})

    return Claim(
        f"handicap-{name}",
        f"The value of the start for whoever moves first, when the giver has no {name}.",
        {"giver": giver_moves, "taker": taker_moves},
        compute,
        source=INDEPENDENT,
        needs=(_HANDICAPS[name],),
    )


CLAIMS = [
    _handicap("elephant", "loss in 32 plies", "win in 25 plies"),
    _handicap("giraffe", "loss in 28 plies", "win in 23 plies"),
    _handicap("chick", "draw", "draw"),
    Claim(
        "giraffe-or-elephant",
        "The giraffe is stronger than the elephant. Exchange the kinds of a giraffe of the "
        "mover's and an elephant of the opponent's, each staying in its place; both positions "
        "must be reachable and non-terminal. Is the mover's outcome better with the giraffe?",
        None,
        lambda study: Finding({"giraffe": _verdicts(_tally(study, (), _exchange_giraffe))}),
        source=FOLKLORE,
        effort=15,
    ),
    Claim(
        "hand-or-board",
        "A piece is better in hand than on the board. Lift a chick, elephant or giraffe into "
        "its owner's hand; both positions must be reachable and non-terminal. Is the owner's "
        "outcome better with it in hand?",
        None,
        _hand_or_board,
        source=FOLKLORE,
        effort=45,
    ),
    Claim(
        "piece-down",
        "An elephant or giraffe handicap is a forced loss; the handicap claims settle that for "
        "the start. Elsewhere, take such a piece of the mover's out of a reachable non-terminal "
        "position. Is the mover's outcome better without it?",
        None,
        _piece_down,
        source=FOLKLORE,
        needs=(_HANDICAPS["elephant"], _HANDICAPS["giraffe"]),
        effort=25,
    ),
]
