"""Claims about mates by consecutive checks, as in tsume shogi, under two definitions of a check.

In the first, a check attacks the lion. In the second, it may threaten a safe try instead. The count
in Tanaka's paper is that of the first, although his program has a test for the second.

The mates are found by a small retrograde analysis. Its graph has only the checks that keep a win,
and the evasions that do not give up the lion. An edge is one move in all the lanes of a word. Every
check of the first kind is one of the second, so one graph serves both.
"""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np

from retrozoo.analysis.published.claim import (
    INDEPENDENT,
    Block,
    Claim,
    Finding,
    Study,
    cached_per_study,
    count_members,
    members,
)
from retrozoo.analysis.published.words import (
    MAX_WORD_MOVES,
    attacks_lion,
    follow,
    generate_moves,
    has_safe_try,
    legal_lanes,
    line_up_of,
    link_after,
)
from retrozoo.core.metrics import ALL_CODES, LOSS_IN_2
from retrozoo.core.types import SECOND, Ints
from retrozoo.jit.compile import kernel

# A link to a live pair of the standard game fits 32 bits.
_EDGE = np.dtype([("lanes", np.int64), ("word", np.uint32), ("link", np.uint32)])


class _Graph(NamedTuple):
    attacked: Ints  # the lost positions in which the mover's lion is attacked
    threatened: Ints  # those, and the lost ones in which a safe try is threatened
    checks: list[Ints]  # edges, by block
    evasions: list[Ints]  # a position that is lost in 2 has none


class _Mates(NamedTuple):
    by_length: dict[str, int]
    attackers: Ints  # the positions in which the mover has such a mate
    longest: Ints  # those in which it takes longest


@cached_per_study
def _graph(study: Study) -> _Graph:
    attacked, threatened = study.find(_find_threats, 2)
    (lost_in_2,) = study.positions_with([ALL_CODES == LOSS_IN_2])

    def edges(sources: Ints, targets: Ints | None) -> list[Ints]:
        def list_edges(block: Block) -> Ints:
            room = np.empty((block.stop - block.first) * MAX_WORD_MOVES, _EDGE)
            ends = block.non_terminal if targets is None else targets
            return room[: _list_edges(block, sources, ends, room)].copy()

        return study.map_blocks(list_edges)

    checks, evasions = edges(study.outcomes.won, threatened), edges(threatened & ~lost_in_2, None)
    return _Graph(attacked, threatened, checks, evasions)


@kernel
def _find_threats(block: Block, attacked: Ints, threatened: Ints) -> None:
    for word in range(block.first, block.stop):
        lost = block.outcomes.lost[word] & block.non_terminal[word]
        if lost:
            line_up = line_up_of(block.table, word)
            attacked[word] = lost & attacks_lion(line_up, SECOND)
            threatened[word] = attacked[word] | lost & has_safe_try(line_up, SECOND)


@kernel
def _list_edges(block: Block, sources: Ints, targets: Ints, edges: Ints) -> int:
    """List the moves from the non-terminal `sources` to `targets`, and return their number."""
    size = 0
    for word in range(block.first, block.stop):
        wanted = sources[word] & block.non_terminal[word]
        if wanted:
            line_up = line_up_of(block.table, word)
            for move in block.moves[: generate_moves(line_up, block.moves)]:
                lanes = wanted & legal_lanes(line_up, move)
                if lanes:
                    link, edge = link_after(block.table.scheme, line_up, move), edges[size]
                    edge.lanes, edge.word, edge.link = lanes & follow(targets, link), word, link
                    size += edge.lanes != 0
    return size


@kernel
def _pull(edges: Ints, sources: Ints, targets: Ints, found: Ints) -> None:
    """Add to `found` those of the `sources` that have an edge to one of the `targets`."""
    for edge in edges:
        lanes = edge.lanes & sources[edge.word] & ~found[edge.word]
        if lanes:
            found[edge.word] |= lanes & follow(targets, np.int64(edge.link))  # type: ignore[arg-type]


def _solve(study: Study, defenders: Ints) -> _Mates:
    """Find the mates in which each of the attacker's moves leads to one of the `defenders`."""
    graph, counted = _graph(study), study.census.non_terminal

    def pull(edges: list[Ints], sources: Ints, targets: Ints) -> Ints:
        found = np.zeros_like(sources)
        study.job.run(lambda block: _pull(block, sources, targets, found), edges)
        return found

    by_length, no_mate, longest = {}, np.full_like(counted, -1), np.zeros_like(counted)
    for plies in count(1, 2):
        escaping = pull(graph.evasions, defenders, no_mate)
        mating = pull(graph.checks, no_mate, defenders ^ escaping)
        if not mating.any():
            break
        no_mate ^= mating
        defenders, longest = escaping, mating & counted
        by_length[str(plies)] = count_members(longest)
    return _Mates(by_length, counted & ~no_mate, longest)


@cached_per_study
def _by_checks(study: Study) -> _Mates:
    return _solve(study, _graph(study).attacked)


@cached_per_study
def _by_threats(study: Study) -> _Mates:
    return _solve(study, _graph(study).threatened)


def _longest(study: Study) -> Finding:
    mates = _by_checks(study)
    return Finding(max(map(int, mates.by_length), default=0), members(mates.longest))


def _by_length(name: str, definition: str, mates: Callable[[Study], _Mates]) -> Claim:
    def compute(study: Study) -> Finding:
        return Finding(mates(study).by_length, members(mates(study).attackers))

    return Claim(name, definition, None, compute, source=None, parts="plies", is_plotted=True)


MATE_CLAIMS = [
    Claim(
        "mates-by-checks",
        "Reachable non-terminal positions in which the mover can mate by checks alone. Every "
        "attacking move attacks the lion. Mated means that the lion is attacked and the position "
        "is lost in 2. The defender escapes by a safe try, or by any reply that leads to no such "
        "mate. Tanaka's README says that an erratum of 2026 corrects his results on mates, after "
        "a bug in his program. We could not read it, so this compares with the paper's count.",
        17_213_997,
        lambda study: Finding.of(_by_checks(study).attackers),
    ),
    Claim(
        "longest-mate-by-checks",
        "The most plies that a mate by checks takes, up to the mating check.",
        23,
        _longest,
    ),
    _by_length(
        "mates-by-length",
        "The mates by checks, by their plies up to the mating check. The attacker takes the "
        "shortest way, and the defender the longest. Tanaka's paper has such a table, but we "
        "could not read it, so there is no figure to compare with.",
        _by_checks,
    ),
    Claim(
        "mates-by-threats",
        "The mates by checks under a second definition, in which the threat of a safe try counts "
        "wherever an attack on the lion does. Tanaka's program has this test, but we could read no "
        "published count. This may or may not be the count of his erratum.",
        20_298_048,
        lambda study: Finding.of(_by_threats(study).attackers),
        source=INDEPENDENT,
    ),
    _by_length(
        "threat-mates-by-length",
        "The mates by checks and threatened tries, by their plies up to the last threat. We know "
        "of no figure to compare with.",
        _by_threats,
    ),
]
