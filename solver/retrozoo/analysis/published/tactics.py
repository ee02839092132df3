"""Mates by checks alone, as in a tsume problem: a small retrograde analysis of its own.

Only the moves that can matter are listed: checks that keep a win, and replies that do not give
up the lion. Every successor of a reachable non-terminal position is reachable, so the lists are
closed.

Dropping a chick on the far rank, where it can never move.

Numbers for what players say. Nothing is published, so nothing has to match.

Each comparison takes the reachable non-terminal positions, changes the one point at issue, and
asks how the outcome changes for the player concerned.
"""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from retrozoo.analysis.published.claim import (
    FOLKLORE,
    INDEPENDENT,
    Claim,
    Finding,
    Study,
    Work,
    code_now,
    is_counted,
    joined,
    once,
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
from retrozoo.games.dobutsu.index import Layout, index_of, set_up
from retrozoo.games.dobutsu.position import Position
from retrozoo.games.dobutsu.rules import (
    CHICK,
    ELEPHANT,
    GIRAFFE,
    HANDS,
    NO_FAR_DROP,
    attacks_lion,
    generate_moves,
    is_far,
    make_move,
    unmake_move,
)
from retrozoo.games.dobutsu.variant import MATERIAL_NAMES, STANDARD_VARIANT, Material
from retrozoo.jit.compile import inline, kernel
from retrozoo.tablebase.dobutsu import table_for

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
        _longest,
    ),
]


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


FAR_DROP_CLAIMS = [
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


SQUARES = STANDARD_VARIANT.squares
_HANDICAPS = {name: table_for(Material().without([name]), 0) for name in MATERIAL_NAMES}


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
    counts = _tally(study, (2, len(MATERIAL_NAMES)), _lift_into_hand)
    rows = {
        f"{owner}'s {name}": _verdicts(counts[side, kind])
        for side, owner in enumerate(("mover", "opponent"))
        for kind, name in enumerate(MATERIAL_NAMES)
    }
    return Finding({"all": _verdicts(counts.sum(axis=(0, 1))), **rows})


def _piece_down(study: Study) -> Finding:
    def compare(kind: int) -> dict[str, int]:
        table = _HANDICAPS[MATERIAL_NAMES[kind - CHICK]]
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
