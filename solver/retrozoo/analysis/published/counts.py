"""Claims that count positions and moves: the solution's totals, mobility, and zugzwangs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from retrozoo.analysis.published.claim import (
    INDEPENDENT,
    WHOLE_GAME,
    Claim,
    Context,
    Finding,
    Study,
    blocks,
    cached_per_study,
    concatenated,
    is_non_terminal,
    set_bits,
)
from retrozoo.core.metrics import (
    ALL_CODES,
    ALREADY_LOST,
    DRAWN,
    NO_POSITION,
    code_of,
    plies_of,
    sign_of,
)
from retrozoo.core.types import SECOND, TURN, Bytes, Flags, Ints
from retrozoo.games.dobutsu.index import KINDS, PIECES, decode_index, index_of, slot_of
from retrozoo.games.dobutsu.position import Position
from retrozoo.games.dobutsu.rules import generate_moves
from retrozoo.games.perft import perft
from retrozoo.jit.compile import kernel
from retrozoo.verifier.checks import totals

_MAX_MOBILITY = 64  # more moves than any position has

# Reachable non-terminal positions by plies, from 1, in keiichiro-sonoda/dobutsu-shogi-rta.
DEPTHS = (
    9118571, 9343557, 11574858, 5625607, 7758524, 4431632, 5806000, 3553141, 4374554, 3049518,
    3385884, 2471063, 2601564, 2004440, 2050005, 1640784, 1625762, 1339578, 1302365, 1097606,
    1056182, 907570, 879839, 755530, 738685, 629301, 622759, 523600, 532465, 445492, 447388, 368549,
    371249, 297087, 307586, 243038, 251833, 200882, 213800, 172590, 182828, 146435, 152949, 128339,
    129336, 108732, 106630, 92098, 92339, 78398, 77965, 67957, 66385, 59061, 54680, 48814, 44427,
    41216, 41048, 35547, 36390, 32328, 31802, 27666, 27045, 23973, 24053, 22573, 22373, 21037,
    20364, 19439, 20522, 19111, 22325, 18396, 20488, 16274, 18914, 14430, 16409, 11686, 14932,
    10874, 13943, 10461, 14920, 11199, 14980, 11101, 14351, 10985, 13163, 9046, 11666, 8137, 10825,
    7242, 10956, 7163, 10152, 6611, 9704, 7183, 9481, 7678, 10026, 8041, 9485, 7956, 8499, 8098,
    8163, 7513, 6876, 6501, 5906, 5560, 5666, 6656, 6559, 6124, 6454, 5329, 5252, 4508, 3883, 3744,
    3229, 3197, 2579, 2299, 2099, 1674, 1631, 1479, 1656, 1491, 2079, 1693, 1801, 1335, 1164, 1046,
    1068, 868, 509, 361, 283, 300, 295, 266, 336, 164, 289, 133, 195, 111, 110, 94, 64, 65, 16, 9,
    24, 7, 22, 11, 17, 4, 8, 3, 12,
)  # fmt: skip


_ANY, _DRAWS = ALL_CODES != NO_POSITION, ALL_CODES == DRAWN
_WINS, _LOSSES = sign_of(ALL_CODES) > 0, sign_of(ALL_CODES) < 0


def _counter(codes: Flags, terminal: bool | None = None) -> Callable[[Study], Finding]:
    """Return a counter of the reachable positions with these codes, filtered by `terminal`."""

    def listing(study: Study) -> Iterator[Ints]:
        for start in blocks(study.reachable):
            found = set_bits(study.non_terminal if terminal is False else study.reachable, start)
            if terminal:
                found = np.setdiff1d(found, set_bits(study.non_terminal, start), assume_unique=True)
            yield found[codes[study.codes_at(found)]]

    rows = [0, 1] if terminal is None else [int(terminal)]
    return lambda study: Finding(int(study.codes[rows][:, codes].sum()), listing(study))


def _longest_win(study: Study) -> int:
    return int(plies_of(np.flatnonzero(study.codes[0] * _WINS)).max())


def _opening_moves(study: Study) -> Finding:
    ranked = study.tables.rank_moves(Position.start())
    return Finding({str(move): str(value) for move, value in sorted(ranked)})


def _longest_wins(study: Study) -> Finding:
    return _counter(np.equal(ALL_CODES, code_of(_longest_win(study))))(study)


def _longest_example(study: Study) -> Finding:
    position = Position("cgl/2e/2L/c1G[E] w")
    reachable = "reachable" if study.tables.is_reachable(position) else "unreachable"
    value = study.tables.probe(position)
    return Finding(f"{value}, {reachable}", [np.array([WHOLE_GAME.indexer.index(position)])])


SOLUTION_CLAIMS = [
    Claim(
        "reachable",
        "Positions that play from the start can reach, seen by the player to move, with a mirror "
        "image counted once. Terminal positions are counted but not expanded.",
        246_803_167,
        _counter(_ANY),
        effort=10,
    ),
    Claim("wins", "Reachable positions won by the player to move.", 196_773_087, _counter(_WINS)),
    Claim("losses", "Reachable positions lost by that player.", 47_347_380, _counter(_LOSSES)),
    Claim("draws", "Reachable positions that neither can win.", 2_682_700, _counter(_DRAWS)),
    Claim(
        "terminal-wins",
        "Reachable positions in which the mover can capture the lion.",
        140_298_614,
        _counter(_WINS, terminal=True),
    ),
    Claim(
        "terminal-losses",
        "Reachable positions in which the mover cannot, and the enemy lion has arrived.",
        7_018_985,
        _counter(_LOSSES, terminal=True),
    ),
    Claim("non-terminal", "The other reachable positions.", 99_485_568, _counter(_ANY, False)),
    Claim("non-terminal-wins", "The won ones among them.", 56_474_473, _counter(_WINS, False)),
    Claim("non-terminal-losses", "The lost ones among them.", 40_328_395, _counter(_LOSSES, False)),
    Claim("non-terminal-draws", "The drawn ones among them.", 2_682_700, _counter(_DRAWS, False)),
    Claim(
        "start",
        "The start's value for the first player, the capture of the lion included.",
        "loss in 78 plies",
        lambda study: Finding(str(study.tables.probe(Position.start()))),
    ),
    Claim(
        "opening-moves",
        "The value of each first move, the move itself included.",
        {
            "b1a2": "loss in 78 plies",
            "b1c2": "loss in 78 plies",
            "b2b3": "loss in 76 plies",
            "c1c2": "loss in 78 plies",
        },
        _opening_moves,
    ),
    Claim(
        "longest-win",
        "The most plies that a reachable position takes to win.",
        173,
        lambda study: Finding(_longest_win(study), _longest_wins(study).positions),
    ),
    Claim("longest-wins", "Reachable positions that take so long.", 12, _longest_wins),
    Claim(
        "longest-win-example",
        "The position cgl/2e/2L/c1G[E] w.",
        "win in 173 plies, reachable",
        _longest_example,
    ),
    Claim(
        "depths",
        "Reachable non-terminal positions by plies.",
        {str(plies): number for plies, number in enumerate(DEPTHS, 1)},
        lambda study: Finding(totals(study.codes[0])["by_plies"]),
        source="dobutsu-shogi-rta",
    ),
]


def _arrangements() -> list[int]:
    """Count arrangements by the number of pieces in hand.

    A piece on the board has 2 possible owners, and n identical pieces in hand have n + 1 splits.
    """
    scheme, slots = WHOLE_GAME.placements
    held = np.array([slot_of(slots, piece) == scheme.in_hand for piece in range(PIECES)], np.int64)  # type: ignore[arg-type]
    owners = 2 ** (PIECES - held.sum(axis=0)) * (held.reshape(KINDS, 2, -1).sum(axis=1) + 1).prod(0)
    lions = scheme.squares * (scheme.squares - 1)
    return [lions * int(owners[held.sum(axis=0) == n].sum()) for n in range(PIECES + 1)]


class _Mobility(NamedTuple):
    positions: Ints  # [outcome's sign + 1, number of moves]
    busiest: Ints  # the indices of the positions with the most moves


@cached_per_study
def _mobility(study: Study) -> _Mobility:
    def count(ctx: Context, indices: Ints) -> tuple[Ints, int, Ints]:
        positions, moves = np.zeros((3, _MAX_MOBILITY), np.int64), np.empty(indices.size, np.uint8)
        _count_moves(ctx, indices, positions, moves)
        return positions, (most := int(moves.max(initial=0))), indices[moves == most]

    found = list(study.map_blocks(count))
    most = max(most for _, most, _ in found)
    busiest = concatenated(indices for _, number, indices in found if number == most)
    return _Mobility(np.sum([positions for positions, _, _ in found], axis=0), busiest)


@kernel
def _count_moves(ctx: Context, indices: Ints, positions: Ints, moves: Bytes) -> None:
    for row, at in enumerate(indices):
        decode_index(ctx.placements, at, ctx.state)
        moves[row] = generate_moves(ctx.state, ctx.moves)
        positions[sign_of(ctx.values[at]) + 1, moves[row]] += 1


def _mean(positions: Ints, digits: int) -> float:
    return round(float(positions @ np.arange(_MAX_MOBILITY) / positions.sum()), digits)


def _means_by_outcome(study: Study) -> Finding:
    losses, draws, wins = (_mean(row, 2) for row in _mobility(study).positions)
    return Finding({"wins": wins, "draws": draws, "losses": losses})


def _without_moves(study: Study) -> Finding:
    """Find the positions with no move: among the stored ones, exactly those lost in 0 plies."""
    stuck = np.flatnonzero(study.values == ALREADY_LOST)
    positions = [WHOLE_GAME.indexer.position(at) for at in stuck.tolist()]
    confirmed = [position for position in positions if not position.legal_moves()]
    reachable = sum(map(study.tables.is_reachable, confirmed))
    return Finding({"positions": len(confirmed), "reachable": reachable}, [stuck])


def _perft(study: Study) -> Finding:
    nodes = perft(Position.start(), 7, threads=study.job.threads)
    return Finding({str(depth): number for depth, number in enumerate(nodes, 1)})


MOBILITY_CLAIMS = [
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
        lambda study: Finding(int(_mobility(study).positions.sum(0) @ np.arange(_MAX_MOBILITY))),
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


# Grades of zugzwang, by the position after a null move. Each grade implies the lower ones.
_LOST, _LOST_AND_REACHABLE, _SYMMETRIC = 1, 2, 3


@cached_per_study
def _zugzwangs(study: Study) -> dict[int, Ints]:
    def find(ctx: Context, indices: Ints) -> tuple[Ints, Bytes]:
        grades = np.zeros(indices.size, np.uint8)
        _grade_zugzwangs(ctx, indices, grades)
        return indices[grades > 0], grades[grades > 0]

    indices, grades = map(concatenated, zip(*study.map_blocks(find), strict=True))
    return {grade: indices[grades >= grade] for grade in (_LOST, _LOST_AND_REACHABLE, _SYMMETRIC)}


@kernel
def _grade_zugzwangs(ctx: Context, indices: Ints, grades: Bytes) -> None:
    for row, at in enumerate(indices):
        if sign_of(ctx.values[at]) < 0:
            decode_index(ctx.placements, at, ctx.state)
            ctx.state[TURN] = SECOND
            passed = index_of(ctx.placements.scheme, ctx.state)  # stored, like `at`
            if sign_of(ctx.values[passed]) < 0:
                grades[row] = _LOST + is_non_terminal(ctx, passed) + (passed == at)


ZUGZWANG_CLAIMS = [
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
        lambda study: Finding.of(_zugzwangs(study)[_SYMMETRIC]),
    ),
    Claim(
        "opening-zugzwang",
        "The start is one of those.",
        True,
        lambda study: Finding(
            WHOLE_GAME.indexer.index(Position.start()) in _zugzwangs(study)[_SYMMETRIC]
        ),
    ),
]
