"""Claims about tactics: chick drops on the far rank, handicaps, and players' folklore.

Folklore has no published figure to match. Each such claim changes one thing in every reachable
non-terminal position, and counts how often the outcome gets better or worse.
"""

from collections.abc import Callable

import numpy as np

from retrozoo.analysis.published.claim import (
    FOLKLORE,
    INDEPENDENT,
    Block,
    Claim,
    Finding,
    Outcomes,
    Study,
)
from retrozoo.analysis.published.words import (
    IN_HAND,
    KIND_OF_PIECE,
    follow,
    generate_moves,
    has_safe_try,
    is_hen,
    is_live,
    legal_lanes,
    line_up_of,
    link_after,
    link_to,
    owned,
    square_of,
    takes_chick_to_far_rank,
    with_square,
)
from retrozoo.core.types import FIRST, SECOND, Ints, origin_of
from retrozoo.games.dobutsu.index import PIECES, IndexScheme
from retrozoo.games.dobutsu.position import Position
from retrozoo.games.dobutsu.rules import CHICK, NO_FAR_DROP
from retrozoo.games.dobutsu.variant import MATERIAL_NAMES, Material
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import popcount
from retrozoo.tablebase.dobutsu import table_for

_NO_FAR_DROP_TABLE = table_for(Material(), NO_FAR_DROP)
_HANDICAPS = {name: table_for(Material().without([name]), 0) for name in MATERIAL_NAMES}
_CHICKS, _ELEPHANTS, _GIRAFFES = (0, 1), (2, 3), (4, 5)  # the pieces' numbers


@kernel
def _find_needed_drops(block: Block, needed: Ints) -> None:
    won, lost = block.outcomes
    for word in range(block.first, block.stop):
        line_up, not_lost = line_up_of(block.table, word), block.counted[word] & ~lost[word]
        if not not_lost or square_of(line_up, _CHICKS[1]) != IN_HAND:
            continue
        wins = holds = has_safe_try(line_up, FIRST)  # by moves other than that drop
        for move in block.moves[: generate_moves(line_up, block.moves)]:
            if origin_of(move) != IN_HAND or not takes_chick_to_far_rank(move):
                link = link_after(block.table.scheme, line_up, move)
                lanes = legal_lanes(line_up, move) * is_live(won, link)
                wins |= lanes & follow(lost, link)
                holds |= lanes & ~follow(won, link)
        needed[word] = not_lost & (won[word] & ~wins | ~holds)


def _changed_by_ban(study: Study) -> Finding:
    before, after = study.outcomes, study.outcomes_in(_NO_FAR_DROP_TABLE)
    changed = before.won ^ after.won | before.lost ^ after.lost
    return Finding.of(changed & study.census.non_terminal)


FAR_DROP_CLAIMS = [
    Claim(
        "far-drop-needed",
        "Reachable non-terminal positions whose outcome gets worse if chick drops on the far "
        "rank are left out at this one move.",
        68,
        lambda study: Finding.of(*study.find(_find_needed_drops)),
    ),
    Claim(
        "far-drop-ban",
        "Reachable non-terminal positions whose outcome changes when the game is solved again "
        "with no chick drops on the far rank. Reachable means without that ban.",
        4_301,
        _changed_by_ban,
        needs=(_NO_FAR_DROP_TABLE,),
    ),
    Claim(
        "far-drop-ban-start",
        "The start's value when neither side may drop a chick on the far rank.",
        "loss in 78 plies",
        lambda study: Finding(str(study.tables.probe(_NO_FAR_DROP_TABLE.start))),
        needs=(_NO_FAR_DROP_TABLE,),
    ),
]


def _tally(study: Study, shape: tuple[int, ...], task: Callable[..., None], *more: object) -> Ints:
    """Sum a kernel's counts over all blocks. The last axis is (worse, same, better)."""

    def run(block: Block) -> Ints:
        task(block, counts := np.zeros((*shape, 3), np.int64), *more)
        return counts

    return np.sum(study.map_blocks(run), axis=0)  # type: ignore[no-any-return]


def _comparison_fields(counts: Ints) -> dict[str, int]:
    worse, same, better = counts.tolist()
    return {"pairs": worse + same + better, "better": better, "same": same, "worse": worse}


@inline
def _compare(block: Block, word: int, other: Outcomes, link: int) -> tuple[int, int]:
    """Return the lanes in which the mover's outcome is worse through a link, and those better."""
    won, lost = block.outcomes.won[word], block.outcomes.lost[word]
    then_won, then_lost = follow(other.won, link), follow(other.lost, link)
    return won & ~then_won | then_lost & ~lost, then_won & ~won | lost & ~then_lost


@inline
def _add(counts: Ints, lanes: int, worse: int, better: int) -> None:
    counts[0] += popcount(lanes & worse)
    counts[1] += popcount(lanes & ~(worse | better))
    counts[2] += popcount(lanes & better)


@kernel
def _exchange_giraffe(block: Block, counts: Ints) -> None:
    for word in range(block.first, block.stop):
        line_up = line_up_of(block.table, word)
        for giraffe in _GIRAFFES:
            for elephant in _ELEPHANTS:
                after = with_square(line_up, giraffe, square_of(line_up, elephant), 0)
                after = with_square(after, elephant, square_of(line_up, giraffe), 0)
                link = link_to(block.table.scheme, after, 1 << giraffe | 1 << elephant, FIRST, 0)
                lanes = owned(line_up, giraffe, FIRST) & owned(line_up, elephant, SECOND)
                lanes &= block.counted[word] & follow(block.non_terminal, link)
                better, worse = _compare(block, word, block.outcomes, link)  # with the giraffe
                _add(counts, lanes, worse, better)


@kernel
def _lift_into_hand(block: Block, counts: Ints) -> None:
    for word in range(block.first, block.stop):
        line_up = line_up_of(block.table, word)
        for piece in range(PIECES):
            if square_of(line_up, piece) != IN_HAND and not is_hen(line_up, piece):
                after, kind = with_square(line_up, piece, IN_HAND, 0), KIND_OF_PIECE[piece] - CHICK
                link = link_to(block.table.scheme, after, 0, FIRST, 0)
                lanes = block.counted[word] & follow(block.non_terminal, link)
                worse, better = _compare(block, word, block.outcomes, link)
                _add(counts[FIRST, kind], lanes & owned(line_up, piece, FIRST), worse, better)
                _add(counts[SECOND, kind], lanes & owned(line_up, piece, SECOND), better, worse)


@kernel
def _remove_piece(
    block: Block, counts: Ints, pieces: tuple[int, int], smaller: IndexScheme, outcomes: Outcomes
) -> None:
    """A smaller table's index takes the piece that it lacks to be in the mover's hand."""
    for word in range(block.first, block.stop):
        line_up = line_up_of(block.table, word)
        for piece in pieces:
            link = link_to(smaller, with_square(line_up, piece, IN_HAND, 0), 0, FIRST, 0)
            worse, better = _compare(block, word, outcomes, link)
            _add(counts, block.counted[word] & owned(line_up, piece, FIRST), worse, better)


def _hand_or_board(study: Study) -> Finding:
    counts = _tally(study, (2, len(MATERIAL_NAMES)), _lift_into_hand)
    rows = {
        f"{owner}'s {name}": _comparison_fields(counts[side, kind])
        for side, owner in enumerate(("mover", "opponent"))
        for kind, name in enumerate(MATERIAL_NAMES)
    }
    return Finding({"all": _comparison_fields(counts.sum(axis=(0, 1))), **rows})


def _piece_down(study: Study) -> Finding:
    def compare(name: str, pieces: tuple[int, int]) -> dict[str, int]:
        smaller = _HANDICAPS[name].scheme, study.outcomes_in(_HANDICAPS[name])
        return _comparison_fields(_tally(study, (), _remove_piece, pieces, *smaller))

    removed = {"elephant": _ELEPHANTS, "giraffe": _GIRAFFES}
    return Finding({name: compare(name, pieces) for name, pieces in removed.items()})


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
        parts="to move",
    )


HANDICAP_CLAIMS = [
    _handicap("elephant", "loss in 32 plies", "win in 25 plies"),
    _handicap("giraffe", "loss in 28 plies", "win in 23 plies"),
    _handicap("chick", "draw", "draw"),
]

FOLKLORE_CLAIMS = [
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
    ),
    Claim(
        "hand-or-board",
        "A piece is better in hand than on the board. Lift a chick, elephant or giraffe into "
        "its owner's hand; both positions must be reachable and non-terminal. Is the owner's "
        "outcome better with it in hand?",
        None,
        _hand_or_board,
        source=FOLKLORE,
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
    ),
]
