"""Claims about the rules alone: arrangements, numbers of moves, and perft."""

from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.value_code import ALREADY_LOST, sign_of
from retrozoo.games.dobutsu.index import set_up, slot_of
from retrozoo.games.dobutsu.layout import KINDS, PIECES
from retrozoo.games.dobutsu.position import Position
from retrozoo.games.dobutsu.rules import generate_moves
from retrozoo.games.perft import perft
from retrozoo.research.claims.claim import INDEPENDENT, Claim, Finding, joined, once
from retrozoo.research.claims.study import WHOLE_GAME, Study, Work
from retrozoo.retrograde.jit import kernel

_MOST_MOVES = 64


def _arrangements() -> list[int]:
    """By pieces in hand. Each piece on the board has two owners; n like ones in hand, n + 1."""
    layout, slots = WHOLE_GAME.placements
    held = np.array([slot_of(slots, piece) == layout.in_hand for piece in range(PIECES)], np.int64)  # type: ignore[arg-type]
    owners = 2 ** (PIECES - held.sum(axis=0)) * (held.reshape(KINDS, 2, -1).sum(axis=1) + 1).prod(0)
    lions = layout.squares * (layout.squares - 1)
    return [lions * int(owners[held.sum(axis=0) == n].sum()) for n in range(PIECES + 1)]


class _Mobility(NamedTuple):
    positions: Ints  # [outcome's sign + 1, number of moves]
    busiest: Ints  # indices


@once
def _mobility(study: Study) -> _Mobility:
    def count(work: Work, indices: Ints) -> tuple[Ints, int, Ints]:
        positions, moves = np.zeros((3, _MOST_MOVES), np.int64), np.empty(indices.size, np.uint8)
        _count_moves(work, indices, positions, moves)
        return positions, (most := int(moves.max(initial=0))), indices[moves == most]

    found = list(study.each_block(count))
    most = max(most for _, most, _ in found)
    busiest = joined(indices for _, number, indices in found if number == most)
    return _Mobility(np.sum([positions for positions, _, _ in found], axis=0), busiest)


@kernel
def _count_moves(work: Work, indices: Ints, positions: Ints, moves: Bytes) -> None:
    for row, at in enumerate(indices):
        set_up(work.placements, at, work.state)
        moves[row] = generate_moves(work.state, work.moves)
        positions[sign_of(work.values[at]) + 1, moves[row]] += 1


def _mean(positions: Ints, digits: int) -> float:
    return round(float(positions @ np.arange(_MOST_MOVES) / positions.sum()), digits)


def _means_by_outcome(study: Study) -> Finding:
    losses, draws, wins = (_mean(row, 2) for row in _mobility(study).positions)
    return Finding({"wins": wins, "draws": draws, "losses": losses})


def _without_moves(study: Study) -> Finding:
    """A position with no move is lost in 0 plies, and only live lion pairs are stored."""
    stuck = np.flatnonzero(study.values == ALREADY_LOST)
    positions = [WHOLE_GAME.indexer.position(at) for at in stuck.tolist()]
    confirmed = [position for position in positions if not position.legal_moves()]
    reachable = sum(map(study.tables.is_reachable, confirmed))
    return Finding({"positions": len(confirmed), "reachable": reachable}, [stuck])


def _perft(study: Study) -> Finding:
    nodes = perft(Position.start(), 7, threads=study.job.threads)
    return Finding({str(depth): number for depth, number in enumerate(nodes, 1)})


CLAIMS = [
    Claim(
        "arrangements",
        "Ways to arrange the pieces with one side to move, with no mirror and no test of "
        "legality. Like pieces are interchangeable, and a chick or hen may stand anywhere.",
        1_567_925_964,
        lambda _: Finding(sum(_arrangements())),
    ),
    Claim(
        "arrangements-by-hand",
        "The same, with 0 to 6 pieces in hand.",
        [638_668_800, 638_668_800, 242_161_920, 44_098_560, 4_134_240, 190_080, 3_564],
        lambda _: Finding(_arrangements()),
    ),
    Claim(
        "moves",
        "Legal moves of all reachable non-terminal positions, those that give up the lion "
        "included. A drop counts once for each kind and square.",
        938_671_869,
        lambda study: Finding(int(_mobility(study).positions.sum(0) @ np.arange(_MOST_MOVES))),
        source=INDEPENDENT,
        effort=10,
    ),
    Claim(
        "mean-moves",
        "Their mean number in a position, to three decimals.",
        9.435,
        lambda study: Finding(_mean(_mobility(study).positions.sum(axis=0), 3)),
    ),
    Claim(
        "mean-moves-by-outcome",
        "The same by outcome, to two decimals.",
        {"wins": 10.63, "draws": 8.82, "losses": 7.81},
        _means_by_outcome,
    ),
    Claim(
        "most-moves",
        "The most legal moves in a reachable non-terminal position.",
        38,
        lambda study: Finding(
            int(np.flatnonzero(_mobility(study).positions.sum(axis=0))[-1]),
            [_mobility(study).busiest],
        ),
    ),
    Claim(
        "most-moves-positions",
        "The positions that have so many.",
        34,
        lambda study: Finding.of(_mobility(study).busiest),
    ),
    Claim(
        "no-moves",
        "Positions, reachable or not, whose game goes on but whose mover has no move.",
        {"positions": 2, "reachable": 0},
        _without_moves,
        source=INDEPENDENT,
    ),
    Claim(
        "perft",
        "Sequences of 1 to 7 legal moves from the start.",
        {"1": 4, "2": 17, "3": 123, "4": 976, "5": 8122, "6": 71677, "7": 635117},
        _perft,
        source=INDEPENDENT,
    ),
]
