"""Claims about tactics: mates by checks, chick drops on the far rank, and players' folklore.

Folklore has no published figure to match. Each such claim changes one thing in every reachable
non-terminal position, and counts how often the outcome gets better or worse.
"""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from retrozoo.analysis.published.claim import (
    FOLKLORE,
    INDEPENDENT,
    Claim,
    Context,
    Finding,
    Study,
    cached_per_study,
    concatenated,
    current_code,
    is_non_terminal,
)
from retrozoo.core.metrics import LOSS_IN_2, decode_values, sign_of
from retrozoo.core.types import (
    EMPTY,
    FIRST,
    HAND,
    SECOND,
    Bytes,
    Flags,
    Ints,
    kind_of,
    moved_piece,
    origin_of,
    piece_of,
    side_of,
    target_of,
)
from retrozoo.games.dobutsu.index import IndexScheme, decode_index, index_of
from retrozoo.games.dobutsu.position import Position
from retrozoo.games.dobutsu.rules import (
    CHICK,
    ELEPHANT,
    GIRAFFE,
    HANDS,
    NO_FAR_DROP,
    attacks_lion,
    generate_moves,
    is_far_rank,
    make_move,
    unmake_move,
)
from retrozoo.games.dobutsu.variant import MATERIAL_NAMES, STANDARD_VARIANT, Material
from retrozoo.jit.compile import inline, kernel
from retrozoo.tablebase.dobutsu import table_for

_EDGES_PER_POSITION = 64  # more than any position has moves; unused pages cost nothing
_NO_FAR_DROP_TABLE = table_for(Material(), NO_FAR_DROP)
SQUARES = STANDARD_VARIANT.squares
_HANDICAPS = {name: table_for(Material().without([name]), 0) for name in MATERIAL_NAMES}


class _Edges(NamedTuple):
    """Moves as (index before, index after) pairs, grouped by the position before."""

    checks: Ints
    evasions: Ints


@cached_per_study
def _mate_depths(study: Study) -> Bytes:
    """Solve mate by consecutive checks, as in tsume shogi, by a small retrograde analysis.

    Returns, for each index, 1 + the plies up to the mating check, or 0 if there is no such mate.
    Even values have the attacker to move. The graph has only checks that keep a win, and evasions
    that do not give up the lion. It is closed, since successors of reachable positions are
    reachable.
    """
    depths = np.zeros(study.values.size, np.uint8)

    def list_edges(ctx: Context, indices: Ints) -> _Edges:
        buffers = _Edges(*np.empty((2, indices.size * _EDGES_PER_POSITION, 2), np.uint32))
        checks, evasions = _list_edges(ctx, indices, depths, buffers)
        return _Edges(buffers.checks[:checks].copy(), buffers.evasions[:evasions].copy())

    checks, evasions = zip(*study.map_blocks(list_edges), strict=True)
    for depth in count(2):
        step, edges = (_defend, evasions) if depth % 2 else (_attack, checks)
        if not sum(study.job.run(partial(step, depths, depth), edges)):
            break
    return depths


@kernel
def _list_edges(ctx: Context, indices: Ints, depths: Bytes, edges: _Edges) -> tuple[int, int]:
    """List the checks of won positions and the evasions of lost ones, and return both counts.

    A position that is already mated gets depth 1 instead.
    """
    state, checks, evasions = ctx.state, 0, 0
    for at in indices:
        outcome = sign_of(ctx.values[at])
        if outcome == 0:
            continue
        decode_index(ctx.placements, at, state)
        if outcome < 0 and not attacks_lion(state, SECOND):
            continue
        if ctx.values[at] == LOSS_IN_2:
            depths[at] = 1
            continue
        for move in ctx.moves[: generate_moves(state, ctx.moves)]:
            make_move(state, move)
            if outcome > 0 and attacks_lion(state, FIRST):
                after = index_of(ctx.placements.scheme, state)
                if is_non_terminal(ctx, after) and sign_of(ctx.values[after]) < 0:
                    checks = _append(edges.checks, checks, at, after)
            elif outcome < 0 and not attacks_lion(state, SECOND):
                # A safe try would have won, so this leads to a non-terminal position.
                after = index_of(ctx.placements.scheme, state)
                evasions = _append(edges.evasions, evasions, at, after)
            unmake_move(state, move)
    return checks, evasions


@inline
def _append(edges: Ints, size: int, source: int, target: int) -> int:
    edges[size, 0], edges[size, 1] = source, target
    return size + 1


@kernel
def _attack(depths: Bytes, depth: int, checks: Ints) -> int:
    """Settle the attackers that have a check to the frontier, and return their number."""
    found = 0
    for edge in range(len(checks)):
        if depths[checks[edge, 0]] == 0 and depths[checks[edge, 1]] == depth - 1:
            depths[checks[edge, 0]] = depth
            found += 1
    return found


@kernel
def _defend(depths: Bytes, depth: int, evasions: Ints) -> int:
    """Settle the defenders whose every evasion is mated, and return their number."""
    found = edge = 0
    while edge < len(evasions):
        at = evasions[edge, 0]
        is_mated = depths[at] == 0
        while edge < len(evasions) and evasions[edge, 0] == at:
            is_mated = is_mated and depths[evasions[edge, 1]] != 0
            edge += 1
        if is_mated:
            depths[at] = depth
            found += 1
    return found


def _attackers(study: Study, min_plies: int) -> Finding:
    """Find the positions whose mate by checks takes at least `min_plies` plies."""
    depths = _mate_depths(study)

    def find(_: Context, indices: Ints) -> Ints:
        return np.compress((depths[indices] > min_plies) & (depths[indices] % 2 == 0), indices)

    found = list(study.map_blocks(find))
    return Finding(sum(indices.size for indices in found), found)


def _longest_mate(study: Study) -> Finding:
    plies = int(_mate_depths(study).max()) // 2 * 2 - 1
    return Finding(plies, _attackers(study, plies).positions)


MATE_CLAIMS = [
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
        _longest_mate,
    ),
]


def _far_drop_needed(study: Study) -> Finding:
    def find(ctx: Context, indices: Ints) -> Ints:
        needed = np.zeros(indices.size, np.bool_)
        _find_needed(ctx, indices, needed)
        return indices[needed]

    return Finding.of(concatenated(study.map_blocks(find)))


@kernel
def _find_needed(ctx: Context, indices: Ints, needed: Flags) -> None:
    for row, at in enumerate(indices):
        outcome = sign_of(ctx.values[at])
        if outcome >= 0:
            decode_index(ctx.placements, at, ctx.state)
            needed[row] = ctx.state[HANDS + CHICK] > 0 and not _has_alternative(ctx, outcome)


@inline
def _has_alternative(ctx: Context, outcome: int) -> bool:
    """Return whether some move other than a chick drop on the far rank keeps the outcome."""
    for move in ctx.moves[: generate_moves(ctx.state, ctx.moves)]:
        is_chick_drop = origin_of(move) == HAND and moved_piece(move) == CHICK
        if is_chick_drop and is_far_rank(ctx.state, target_of(move), FIRST):
            continue
        make_move(ctx.state, move)
        kept = -sign_of(current_code(ctx)) == outcome
        unmake_move(ctx.state, move)
        if kept:
            return True
    return False


def _changed_by_ban(study: Study) -> Finding:
    banned = study.read(_NO_FAR_DROP_TABLE)

    def compare(ctx: Context, indices: Ints) -> Ints:
        before, after = (decode_values(codes[indices]).outcomes for codes in (ctx.values, banned))
        return np.compress(before != after, indices)

    return Finding.of(concatenated(study.map_blocks(compare)))


FAR_DROP_CLAIMS = [
    Claim(
        "far-drop-needed",
        "Reachable non-terminal positions whose outcome gets worse if chick drops on the far "
        "rank are left out at this one move.",
        68,
        _far_drop_needed,
        effort=6,
    ),
    Claim(
        "far-drop-ban",
        "Reachable non-terminal positions whose outcome changes when the game is solved again "
        "with that drop banned for both sides. Reachable means without the ban.",
        4_301,
        _changed_by_ban,
        needs=(_NO_FAR_DROP_TABLE,),
        effort=2,
    ),
    Claim(
        "far-drop-ban-start",
        "The start's value under the ban.",
        "loss in 78 plies",
        lambda study: Finding(str(study.tables.probe(_NO_FAR_DROP_TABLE.start))),
        needs=(_NO_FAR_DROP_TABLE,),
    ),
]


def _tally(
    study: Study, shape: tuple[int, ...], task: Callable[[Context, Ints, Ints], None]
) -> Ints:
    """Sum a kernel's counts over all blocks. The last axis is (worse, same, better)."""

    def run(ctx: Context, indices: Ints) -> Ints:
        task(ctx, indices, counts := np.zeros((*shape, 3), np.int64))
        return counts

    return np.sum(list(study.map_blocks(run)), axis=0)  # type: ignore[no-any-return]


def _comparison_fields(counts: Ints) -> dict[str, int]:
    worse, same, better = counts.tolist()
    return {"pairs": worse + same + better, "better": better, "same": same, "worse": worse}


@inline
def _compared(first: int, second: int) -> int:
    """Return 0, 1 or 2 if the first outcome is worse than, equal to or better than the second."""
    return 1 + (first > second) - (first < second)


@inline
def _has(ctx: Context, location: int, piece: int) -> bool:
    """Return whether a piece is at a location: a square, or SQUARES for the hand."""
    return bool(
        ctx.state[HANDS + piece] > 0 if location == SQUARES else ctx.state[location] == piece
    )


@inline
def _replace(ctx: Context, location: int, old: int, new: int) -> None:
    """Replace the piece at a location. Either piece may be EMPTY."""
    if location < SQUARES:
        ctx.state[location] = new
    else:
        ctx.state[HANDS + old] -= old != EMPTY
        ctx.state[HANDS + new] += new != EMPTY


@kernel
def _exchange_giraffe(ctx: Context, indices: Ints, counts: Ints) -> None:
    giraffe, elephant = piece_of(GIRAFFE, FIRST), piece_of(ELEPHANT, SECOND)
    weaker, stronger = piece_of(ELEPHANT, FIRST), piece_of(GIRAFFE, SECOND)
    for at in indices:
        decode_index(ctx.placements, at, ctx.state)
        for ours in range(SQUARES + 1):
            for theirs in range(SQUARES + 1 if _has(ctx, ours, giraffe) else 0):
                if _has(ctx, theirs, elephant):
                    _replace(ctx, ours, giraffe, weaker)
                    _replace(ctx, theirs, elephant, stronger)
                    other = index_of(ctx.placements.scheme, ctx.state)
                    _replace(ctx, ours, weaker, giraffe)
                    _replace(ctx, theirs, stronger, elephant)
                    if is_non_terminal(ctx, other):
                        change = _compared(sign_of(ctx.values[at]), sign_of(ctx.values[other]))
                        counts[change] += 1


@kernel
def _lift_into_hand(ctx: Context, indices: Ints, counts: Ints) -> None:
    for at in indices:
        decode_index(ctx.placements, at, ctx.state)
        for square in range(SQUARES):
            piece = ctx.state[square]
            if CHICK <= kind_of(piece) <= GIRAFFE:
                ctx.state[square] = EMPTY
                ctx.state[HANDS + piece] += 1
                other = index_of(ctx.placements.scheme, ctx.state)
                ctx.state[HANDS + piece] -= 1
                ctx.state[square] = piece
                if is_non_terminal(ctx, other):
                    owner = -1 if side_of(piece) else 1
                    in_hand, on_board = sign_of(ctx.values[other]), sign_of(ctx.values[at])
                    change = _compared(owner * in_hand, owner * on_board)
                    counts[side_of(piece), kind_of(piece) - CHICK, change] += 1


@kernel
def _remove_piece(
    ctx: Context, indices: Ints, piece: int, smaller: IndexScheme, values: Bytes, counts: Ints
) -> None:
    for at in indices:
        decode_index(ctx.placements, at, ctx.state)
        for location in range(SQUARES + 1):
            if _has(ctx, location, piece):
                _replace(ctx, location, piece, EMPTY)
                other = index_of(smaller, ctx.state)
                _replace(ctx, location, EMPTY, piece)
                counts[_compared(sign_of(values[other]), sign_of(ctx.values[at]))] += 1


def _hand_or_board(study: Study) -> Finding:
    counts = _tally(study, (2, len(MATERIAL_NAMES)), _lift_into_hand)
    rows = {
        f"{owner}'s {name}": _comparison_fields(counts[side, kind])
        for side, owner in enumerate(("mover", "opponent"))
        for kind, name in enumerate(MATERIAL_NAMES)
    }
    return Finding({"all": _comparison_fields(counts.sum(axis=(0, 1))), **rows})


def _piece_down(study: Study) -> Finding:
    def compare(kind: int) -> dict[str, int]:
        table = _HANDICAPS[MATERIAL_NAMES[kind - CHICK]]
        smaller = (piece_of(kind, FIRST), table.scheme, study.read(table))
        counts = _tally(study, (), lambda ctx, at, out: _remove_piece(ctx, at, *smaller, out))
        return _comparison_fields(counts)

    return Finding({"elephant": compare(ELEPHANT), "giraffe": compare(GIRAFFE)})


def _handicap(name: str, giver_moves: str, taker_moves: str) -> Claim:
    def compute(study: Study) -> Finding:
        start = _HANDICAPS[name].start
        starts = {"giver": start, "taker": Position(start.fen().replace(" w ", " b "))}
        return Finding({who: str(study.tables.probe(position)) for who, position in starts.items()})

    return Claim(
        f"handicap-{name}",
        f"The value of the start for whoever moves first, when the giver has no {name}.",
        {"giver": giver_moves, "taker": taker_moves},
        compute,
        source=INDEPENDENT,
        needs=(_HANDICAPS[name],),
    )


FOLKLORE_CLAIMS = [
    _handicap("elephant", "loss in 32 plies", "win in 25 plies"),
    _handicap("giraffe", "loss in 28 plies", "win in 23 plies"),
    _handicap("chick", "draw", "draw"),
    Claim(
        "giraffe-or-elephant",
        "The giraffe is stronger than the elephant. Exchange the kinds of a giraffe of the "
        "mover's and an elephant of the opponent's, each staying in its place; both positions "
        "must be reachable and non-terminal. Is the mover's outcome better with the giraffe?",
        None,
        lambda study: Finding(
            {"giraffe": _comparison_fields(_tally(study, (), _exchange_giraffe))}
        ),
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
