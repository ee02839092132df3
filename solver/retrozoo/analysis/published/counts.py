"""Claims that count positions and moves: the solution's totals, mobility, and zugzwangs."""

from collections.abc import Callable, Iterator
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from retrozoo.analysis.published.claim import (
    INDEPENDENT,
    LOSSES,
    SONODA,
    WHOLE_GAME,
    WINS,
    Block,
    Claim,
    Finding,
    Study,
    cached_per_study,
    members,
)
from retrozoo.analysis.published.words import (
    EVERY_OWNER,
    follow,
    generate_moves,
    legal_lanes,
    line_up_of,
    link_to,
)
from retrozoo.core.metrics import (
    ALL_CODES,
    ALREADY_LOST,
    DRAWN,
    NO_POSITION,
    code_of,
    plies_of,
)
from retrozoo.core.types import SECOND, TURN, Bytes, Flags, Ints, MutableState
from retrozoo.core.values import WIN
from retrozoo.games.dobutsu import rules
from retrozoo.games.dobutsu.index import (
    KINDS,
    LANES,
    PIECES,
    Placements,
    decode_index,
    index_of,
    slot_of,
)
from retrozoo.games.dobutsu.position import Position
from retrozoo.games.perft import perft
from retrozoo.jit.compile import allow_in_kernels, kernel
from retrozoo.jit.simd import add_to_lanes, lsb
from retrozoo.tablebase.query.stats import totals

allow_in_kernels(rules)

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


def _counter(codes: Flags, terminal: bool | None = None) -> Callable[[Study], Finding]:
    """Return a counter of the reachable positions with these codes, filtered by `terminal`."""

    def listing(study: Study) -> Iterator[Ints]:
        chosen, non_terminal = study.reachable.copy(), study.census.non_terminal
        if terminal:
            chosen[: non_terminal.size] ^= non_terminal
        for found in members(non_terminal if terminal is False else chosen):
            yield found[codes[study.codes_at(found)]]

    rows = [0, 1] if terminal is None else [int(terminal)]
    return lambda study: Finding(int(study.census.codes[rows][:, codes].sum()), listing(study))


def _longest_win(study: Study) -> int:
    return int(plies_of(np.flatnonzero(study.census.codes[0] * WINS)).max())


def _opening_moves(study: Study) -> Finding:
    ranked = study.tables.rank_moves(Position.start())
    return Finding({str(move): str(value) for move, value in sorted(ranked)})


def _winning_replies(study: Study) -> Finding:
    start, replies = Position.start(), {}
    for move in sorted(start.legal_moves()):
        for reply, value in sorted(study.tables.rank_moves(start.play(move))):
            if value.outcome is WIN:
                replies[f"{move} {reply}"] = value.one_ply_earlier().plies
    return Finding(replies)


def _fingerprints(study: Study) -> Finding:
    _, codes, sums, xors = study.census
    rows = np.column_stack([codes.sum(axis=0), sums, xors]).view(np.uint64).tolist()
    found = {
        "draw" if code == DRAWN else str(plies_of(code)): " ".join(map(str, row))
        for code, row in enumerate(rows)
        if row[0]
    }
    return Finding(found)


def _published_fingerprints() -> dict[str, str]:
    lines = (files(__package__) / "fingerprints.tsv").read_text(encoding="utf-8").splitlines()
    _, *rows = (line.split() for line in lines if not line.startswith("#"))
    return {plies: " ".join(numbers) for plies, *numbers in rows}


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
    ),
    Claim("wins", "Reachable positions won by the player to move.", 196_773_087, _counter(WINS)),
    Claim(
        "losses", "Reachable positions lost by the player to move.", 47_347_380, _counter(LOSSES)
    ),
    Claim("draws", "Reachable positions that neither side wins.", 2_682_700, _counter(_DRAWS)),
    Claim(
        "terminal-wins",
        "Reachable positions in which the mover can capture the lion.",
        140_298_614,
        _counter(WINS, terminal=True),
    ),
    Claim(
        "terminal-losses",
        "Reachable positions in which the opponent has made a try, and its lion cannot be taken.",
        7_018_985,
        _counter(LOSSES, terminal=True),
    ),
    Claim(
        "non-terminal",
        "Reachable positions that are not terminal.",
        99_485_568,
        _counter(_ANY, False),
    ),
    Claim("non-terminal-wins", "Reachable non-terminal wins.", 56_474_473, _counter(WINS, False)),
    Claim(
        "non-terminal-losses", "Reachable non-terminal losses.", 40_328_395, _counter(LOSSES, False)
    ),
    Claim(
        "non-terminal-draws", "Reachable non-terminal draws.", 2_682_700, _counter(_DRAWS, False)
    ),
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
        parts="move",
    ),
    Claim(
        "winning-replies",
        "Every reply to each first move that keeps the second player's win, with the plies that "
        "the game then takes from the start.",
        {
            "b1a2 a4a3": 78,
            "b1a2 b3b2": 78,
            "b1a2 b4c3": 82,
            "b1c2 a4a3": 78,
            "b1c2 b3b2": 78,
            "b2b3 c4b3": 76,
            "c1c2 a4a3": 78,
        },
        _winning_replies,
        parts="move and reply",
    ),
    Claim(
        "longest-win",
        "The most plies that a reachable position takes to win.",
        173,
        lambda study: Finding(_longest_win(study), _longest_wins(study).positions),
    ),
    Claim("longest-wins", "Reachable positions whose win is the longest.", 12, _longest_wins),
    Claim(
        "longest-win-example",
        "The value of the position cgl/2e/2L/c1G[E] w, and whether it is reachable.",
        "win in 173 plies, reachable",
        _longest_example,
    ),
    Claim(
        "depths",
        "Reachable non-terminal positions by plies.",
        {str(plies): number for plies, number in enumerate(DEPTHS, 1)},
        lambda study: Finding(totals(study.census.codes[0])["by_plies"]),
        source=SONODA,
        parts="plies",
        is_plotted=True,
    ),
    Claim(
        "fingerprints",
        "The reachable positions of each distance, and the drawn ones: their number, the sum of "
        "their keys modulo 2^64, and the XOR of their keys. Bits 4 (4 file + rank) and up of a key "
        "hold a square, counted from 0 at the mover's side: 1 for a chick, 2 a giraffe, 3 an "
        "elephant, 4 a lion and 5 a hen, plus 8 for the opponent's. From bit 48, two bits each "
        "count the chicks, giraffes and elephants in the mover's hand, and then in the opponent's. "
        "Of two mirror images, the smaller key counts.",
        _published_fingerprints(),
        _fingerprints,
        source=SONODA,
        parts="plies",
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
    def count(block: Block) -> tuple[Ints, int, Ints]:
        positions = np.zeros((3, _MAX_MOBILITY), np.int64)
        moves = np.zeros((block.stop - block.first) * LANES, np.uint8)
        _count_moves(block, positions, moves)
        most = int(moves.max(initial=1))
        return positions, most, block.first * LANES + np.flatnonzero(moves == most)

    found = study.map_blocks(count)
    most = max(most for _, most, _ in found)
    busiest = np.concatenate([indices for _, number, indices in found if number == most])
    return _Mobility(np.sum([positions for positions, _, _ in found], axis=0), busiest)


@kernel
def _count_moves(block: Block, positions: Ints, moves: Bytes) -> None:
    for word in range(block.first, block.stop):
        lanes = block.counted[word]
        if lanes:
            line_up, first = line_up_of(block.table, word), (word - block.first) * LANES
            for move in block.moves[: generate_moves(line_up, block.moves)]:
                add_to_lanes(moves, first, lanes & legal_lanes(line_up, move), 1)
            won, lost = block.outcomes.won[word], block.outcomes.lost[word]
            while lanes:
                lane = lsb(lanes)
                lanes &= lanes - 1
                positions[1 + (won >> lane & 1) - (lost >> lane & 1), moves[first + lane]] += 1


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
        "The arrangements with 0 to 6 pieces in hand.",
        [638_668_800, 638_668_800, 242_161_920, 44_098_560, 4_134_240, 190_080, 3_564],
        lambda _: Finding(_arrangements()),
        parts="in hand",
    ),
    Claim(
        "moves",
        "Legal moves of all reachable non-terminal positions, those that give up the lion "
        "included. A drop counts once for each kind and square.",
        938_671_869,
        lambda study: Finding(int(_mobility(study).positions.sum(0) @ np.arange(_MAX_MOBILITY))),
        source=INDEPENDENT,
    ),
    Claim(
        "mean-moves",
        "The mean number of legal moves in a reachable non-terminal position, to three decimals.",
        9.435,
        lambda study: Finding(_mean(_mobility(study).positions.sum(axis=0), 3)),
    ),
    Claim(
        "mean-moves-by-outcome",
        "The mean number of legal moves by outcome, to two decimals.",
        {"wins": 10.63, "draws": 8.82, "losses": 7.81},
        _means_by_outcome,
        parts="outcome",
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
        "Reachable non-terminal positions with the most legal moves.",
        34,
        lambda study: Finding(_mobility(study).busiest.size, [_mobility(study).busiest]),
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
        parts="plies",
    ),
]


@cached_per_study
def _zugzwangs(study: Study) -> list[Ints]:
    """Return the zugzwangs whose counterpart is reachable, and those with any counterpart."""
    return study.find(_find_zugzwangs, 2)


@kernel
def _find_zugzwangs(block: Block, with_reachable: Ints, with_any: Ints) -> None:
    for word in range(block.first, block.stop):
        lost = block.counted[word] & block.outcomes.lost[word]
        if lost:
            line_up = line_up_of(block.table, word)
            passed = link_to(block.table.scheme, line_up, EVERY_OWNER, SECOND, 0)
            with_any[word] = lost & follow(block.outcomes.lost, passed)
            with_reachable[word] = with_any[word] & follow(block.non_terminal, passed)


@cached_per_study
def _symmetric_zugzwangs(study: Study) -> Ints:
    indices = np.concatenate(list(members(_zugzwangs(study)[0])))
    passed = np.empty_like(indices)
    _index_after_pass(WHOLE_GAME.placements, indices, WHOLE_GAME.new_state(), passed)
    return np.compress(indices == passed, indices)


@kernel
def _index_after_pass(table: Placements, indices: Ints, state: MutableState, passed: Ints) -> None:
    for row, at in enumerate(indices):
        decode_index(table, at, state)
        state[TURN] = SECOND
        passed[row] = index_of(table.scheme, state)


ZUGZWANG_CLAIMS = [
    Claim(
        "zugzwangs",
        "Reachable non-terminal positions that are lost, and whose counterpart after a pass is "
        "lost and reachable too.",
        21_839,
        lambda study: Finding.of(_zugzwangs(study)[0]),
    ),
    Claim(
        "zugzwangs-any-counterpart",
        "The zugzwangs, whether or not the counterpart is reachable.",
        21_896,
        lambda study: Finding.of(_zugzwangs(study)[1]),
        source=INDEPENDENT,
    ),
    Claim(
        "symmetric-zugzwangs",
        "Zugzwangs that are their own counterpart, perhaps mirrored.",
        71,
        lambda study: Finding(_symmetric_zugzwangs(study).size, [_symmetric_zugzwangs(study)]),
    ),
    Claim(
        "opening-zugzwang",
        "Whether the start is a zugzwang that is its own counterpart.",
        True,
        lambda study: Finding(
            WHOLE_GAME.indexer.index(Position.start()) in _symmetric_zugzwangs(study)
        ),
    ),
]
