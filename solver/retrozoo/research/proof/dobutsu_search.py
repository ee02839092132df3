"""Finding a Dōbutsu table's reachable positions again, by a search from the start.

It holds a bit for each index, and another for each stored one. Every sweep takes the positions
that are reached but not yet visited, in order of index, until none is left.
"""

from itertools import count

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from retrozoo.core.arrays import Ints
from retrozoo.core.value_code import CODES
from retrozoo.games.dobutsu.index import arrange, share_out, terminal_code
from retrozoo.games.dobutsu.layout import LANES
from retrozoo.games.dobutsu.tables import DobutsuTable
from retrozoo.research.proof.dobutsu_moves import Work, enter, is_terminal, list_successors
from retrozoo.retrograde.atomics import fetch_or
from retrozoo.retrograde.jit import kernel
from retrozoo.retrograde.job import Job

TASK = 1 << 13  # words


def search(table: DobutsuTable, expected: int, job: Job) -> tuple[Ints, Ints]:
    """A bit for each reachable index, and how many of those beyond the stored have each code."""
    layout, placements = table.layout, table.placements
    reached = np.zeros(len(layout.lions) * layout.placements, np.int64)
    visited = np.zeros(layout.live_pairs * layout.placements, np.int64)
    word, lane = divmod(table.indexer.index(table.start), LANES)
    reached[word] = np.int64(1) << lane

    def visit(start: int) -> int:
        stop = min(start + TASK, visited.size)
        return _visit(Work.new(table, placements), reached, visited, start, stop)

    def tally(start: int) -> Ints:
        codes, stop = np.zeros(CODES, np.int64), min(start + TASK, reached.size)
        _tally(Work.new(table, placements), reached, start, stop, codes)
        return codes

    total = 0
    for sweep in count(1):
        before = total
        for found in job.stream(visit, range(0, visited.size, TASK), quiet=True):
            total += found
            job.report(min(total / max(expected, 1), 1), f"sweep {sweep}")
        if total == before:
            break
    tallies = job.stream(tally, range(visited.size, reached.size, TASK), quiet=True)
    return reached, sum(tallies, np.zeros(CODES, np.int64))


@kernel
def _visit(work: Work, reached: Ints, visited: Ints, start: int, stop: int) -> int:
    """Mark the successors of the waiting positions in some words. Returns how many waited."""
    found = 0
    for number in range(start, stop):
        if reached[number] == visited[number]:
            continue
        word = enter(work, number)
        while reached[number] != visited[number]:
            lane = trailing_zeros(reached[number] & ~visited[number])
            visited[number] |= 1 << lane
            found += 1
            if not is_terminal(work, word, lane):
                for at in work.successors[: list_successors(work, word, lane)]:
                    if not reached[at >> 6] >> (at & 63) & 1:
                        fetch_or(reached, at >> 6, 1 << (at & 63))  # threads share words
    return found


@kernel
def _tally(work: Work, reached: Ints, start: int, stop: int, codes: Ints) -> None:
    for number in range(start, stop):
        lanes, (pair, placement) = reached[number], divmod(number, work.layout.placements)
        if lanes:
            arrange(work.layout, pair, work.slots[placement], 0, work.state)
        while lanes:
            share_out(work.layout, pair, work.slots[placement], trailing_zeros(lanes), work.state)
            codes[terminal_code(work.state)] += 1
            lanes &= lanes - 1
