"""The long tail: over a hundred late plies that each settle very few positions.

Sweeping all edges for those would take most of the time. Instead the edges that are left are
listed by source and by target, and a ply looks only at the words whose successors just changed.
"""

from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.games.dobutsu.edges import BLOCK, BLOCK_BITS, Edges, count_edges
from retrozoo.games.dobutsu.lanes import OPERATION_BITS, decode_operation, swap_any_twins
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.ledger import Ledger, record_word
from retrozoo.retrograde.tiles import count_word, prefetch, reverse_word

_AHEAD = 4  # words between the stages of a fetch


class Tail(NamedTuple):
    """Word w's entries in `moves` and `sources` are from starts[w] to starts[w + 1]."""

    move_starts: Ints
    moves: Ints  # target word << OPERATION_BITS | operation
    source_starts: Ints
    sources: Ints
    twins: Bytes  # [word], as in Edges
    stirred: Bytes  # [ply % 2, word]: must this ply look at it?


def list_tail(edges: list[Edges], stride: int, job: Job) -> Tail:
    """From the live pairs' edges, once none leads to a terminal pair."""
    words = len(edges) * stride
    firsts = np.cumsum([0, *map(count_edges, edges)]).tolist()
    move_starts, source_starts = np.zeros((2, words + 2), np.int32)
    moves, sources = np.empty((2, firsts[-1]), np.int32)
    twins = np.concatenate([each.twins[:stride] for each in edges])
    tail = Tail(move_starts, moves, source_starts, sources, twins, np.zeros((2, words), np.uint8))
    job.run(lambda p: _list_moves(edges[p], p, stride, firsts[p], tail), range(len(edges)))
    job.run(_list_sources, [tail])
    return tail


@kernel
def _list_moves(edges: Edges, pair: int, stride: int, first: int, tail: Tail) -> None:
    """A counting sort, in which each word's cursor ends up as the next word's start."""
    cursors = tail.move_starts[pair * stride + 1 : (pair + 1) * stride + 1]
    for placing in (False, True):
        read = 0
        for block in range(edges.blocks.size - 1):
            for run in edges.runs[edges.blocks[block] : edges.blocks[block + 1]]:
                for ends in edges.ends[read : run.stop]:
                    source = block * BLOCK + (ends & BLOCK - 1)
                    if placing:
                        target = run.pair * stride + (ends >> BLOCK_BITS)
                        tail.moves[cursors[source]] = target << OPERATION_BITS | run.operation
                    cursors[source] += 1
                read = run.stop
        for source in range(0 if placing else stride):
            first, cursors[source] = first + cursors[source], first


@kernel
def _list_sources(tail: Tail) -> None:
    starts = tail.source_starts
    for move in tail.moves:
        starts[(move >> OPERATION_BITS) + 2] += 1
    for word in range(1, starts.size):
        starts[word] += starts[word - 1]
    for word in range(tail.stirred.shape[1]):
        for move in tail.moves[tail.move_starts[word] : tail.move_starts[word + 1]]:
            tail.sources[starts[(move >> OPERATION_BITS) + 1]] = word
            starts[(move >> OPERATION_BITS) + 1] += 1


@kernel
def settle_stirred(
    ledger: Ledger, targets: Ints, tail: Tail, reachable: Ints, words: Ints, ply: int
) -> tuple[bool, int]:
    """Run one ply on some words: was anything settled, and how many reachable positions?"""
    changed, counted = False, 0
    for number, word in enumerate(words):
        if number + 3 * _AHEAD < words.size:
            _fetch_ahead(ledger, targets, tail, words[number:])
        tail.stirred[ply % 2, word] = 0
        if ledger.unwon[word] == ledger.lost[word]:
            continue
        can_reach = 0
        for move in tail.moves[tail.move_starts[word] : tail.move_starts[word + 1]]:
            twins, shift, mask = decode_operation(move)
            can_reach |= swap_any_twins(targets[move >> OPERATION_BITS], twins) >> shift & mask
        can_reach = swap_any_twins(reverse_word(can_reach), int(tail.twins[word]))
        settled = record_word(ledger, word, can_reach, ply)
        if settled:
            changed = True
            counted += count_word(settled & reachable[word])
            for source in tail.sources[tail.source_starts[word] : tail.source_starts[word + 1]]:
                tail.stirred[1 - ply % 2, source] = 1
    return changed, counted


@inline
def _fetch_ahead(ledger: Ledger, targets: Ints, tail: Tail, words: Ints) -> None:
    """A word costs three cache misses in a row. Start each of them for a word further on."""
    far, middle, near = words[3 * _AHEAD], words[2 * _AHEAD], words[_AHEAD]
    prefetch(tail.move_starts, far)
    prefetch(tail.source_starts, far)
    prefetch(tail.twins, far)
    prefetch(ledger.unwon, far)
    prefetch(ledger.lost, far)
    prefetch(tail.moves, tail.move_starts[middle])
    prefetch(tail.sources, tail.source_starts[middle])
    for move in range(tail.move_starts[near], tail.move_starts[near + 1]):
        prefetch(targets, tail.moves[move] >> OPERATION_BITS)
