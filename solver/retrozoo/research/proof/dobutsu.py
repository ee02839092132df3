"""Proving a Dōbutsu table, and finding its reachable positions again.

Both need every position's successors, so one search from the start does both for the reachable
positions. A last pass takes the others, and reports.
"""

from itertools import count
from typing import NamedTuple

import numpy as np

from retrozoo.core import scalar
from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.scalar import FIRST, MAX_MOVES, State
from retrozoo.core.value_code import NO_POSITION, WIN_IN_1
from retrozoo.games.dobutsu import index, rules
from retrozoo.games.dobutsu.array_kernels import new_state
from retrozoo.games.dobutsu.index import index_of, set_up, terminal_code
from retrozoo.games.dobutsu.layout import Placements
from retrozoo.games.dobutsu.rules import attacks_lion, generate_moves, make_move, unmake_move
from retrozoo.games.dobutsu.tables import DobutsuTable
from retrozoo.games.indexer import position_or_none
from retrozoo.research.proof.findings import (
    SHOWN,
    Failure,
    Log,
    Verification,
    add_failures,
    compare,
    note,
    totals,
)
from retrozoo.research.proof.minimax import NO_MOVE, SCORE, code_due
from retrozoo.retrograde.jit import allow_in_kernels, inline, kernel
from retrozoo.retrograde.job import Job
from retrozoo.storage.format import REACHABLE, VALUES
from retrozoo.tablebase.files import TableFiles

allow_in_kernels(scalar, rules, index)

# What the search knows of an index. Threads write whole bytes, so the worst that a race can do is
# to have a position looked at twice.
_UNSEEN, _WAITING, _PROVED, _PROVED_TERMINAL, _SUSPECT = 0, 1, 2, 4, 8
_ANY_WAITING = 0x0101010101010101 * _WAITING
_SLICE = 1 << 19


class _Work(NamedTuple):
    placements: Placements
    values: Bytes
    marks: Bytes
    state: State
    successors: Ints
    moves: Ints


def prove(files: TableFiles, table: DobutsuTable, job: Job, result: Verification) -> None:
    file = files.open(table)
    values = file.datasets[VALUES].read(0, file.datasets[VALUES].size)
    marks = np.zeros(table.indexer.size, np.uint8)
    starts = range(0, values.size, _SLICE)

    def work() -> _Work:
        lists = np.empty((2, MAX_MOVES), np.int64)
        return _Work(table.placements, values, marks, new_state(table.switches), *lists)

    def expand(start: int) -> int:
        return _expand(work(), marks.view(np.int64), start, min(start + _SLICE, values.size))

    def check(start: int) -> Log:
        _check(work(), log := Log.empty(), start, min(start + _SLICE, values.size))
        return log

    def describe(at: int) -> str:
        position = position_or_none(table.indexer, at)
        return position.fen() if position else f"index {at}"

    with job.phase("searching", 0.8):
        marks[table.indexer.index(table.start)] = _WAITING
        expanded = 0
        for sweep in count(1):
            before = expanded
            for found in job.stream(expand, starts, quiet=True):
                expanded += found
                job.report(min(1.5 * expanded / values.size, 1), f"sweep {sweep}")
            if expanded == before:
                break

    with job.phase("checking", 0.2):
        logs = list(job.stream(check, starts))
    for log in logs:
        log.enter(result, describe)
    result.positions = sum(int(log.codes[0].sum()) for log in logs)

    reachable = 0
    for start in range(0, marks.size, 64 * _SLICE):
        due = np.packbits(marks[start : start + 64 * _SLICE], bitorder="little")
        wrong = due ^ file.datasets[REACHABLE].read(start // 8, start // 8 + due.size)
        reachable += int(np.bitwise_count(due).sum())
        if wrong.any():
            places = start + np.flatnonzero(np.unpackbits(wrong, bitorder="little"))
            names = ("reachable", "unreachable")
            shown = [(at, bool(marks[at])) for at in places[:SHOWN].tolist()]
            add_failures(
                result,
                [Failure(describe(at), names[s], names[not s]) for at, s in shown],
                places.size,
            )

    if not result.failures:
        counted = totals(np.sum([log.codes[1] for log in logs], axis=0))
        compare(result, "statistics: reachable", file.statistics["reachable"], reachable)
        compare(result, "statistics: by_plies", file.statistics["by_plies"], counted["by_plies"])
        for name in ("wins", "losses", "draws"):
            compare(
                result, f"statistics: {name}", file.statistics["non_terminal"][name], counted[name]
            )


@kernel
def _expand(work: _Work, eights: Ints, start: int, stop: int) -> int:
    """Check the waiting positions of a range, and mark their successors. Returns how many."""
    marks, expanded = work.marks, 0
    for eight in range(start // 8, stop // 8):
        if not eights[eight] & _ANY_WAITING:
            continue
        for at in range(8 * eight, 8 * eight + 8):
            if marks[at] == _WAITING:
                expanded += 1
                set_up(work.placements, at, work.state)
                due, successors = _evaluate(work)
                proved = _PROVED_TERMINAL if successors < 0 else _PROVED
                marks[at] = proved if due == work.values[at] else _SUSPECT
                for number in range(successors):
                    if marks[work.successors[number]] == _UNSEEN:
                        marks[work.successors[number]] = _WAITING
    return expanded


@kernel
def _check(work: _Work, log: Log, start: int, stop: int) -> None:
    """Check what the search has not proved. The log counts all, then reachable non-terminal."""
    for at in range(start, stop):
        stored = due = work.values[at]
        if work.marks[at] != _PROVED and work.marks[at] != _PROVED_TERMINAL:
            set_up(work.placements, at, work.state)
            is_position = index_of(work.placements, work.state) == at
            due = _evaluate(work)[0] if is_position else NO_POSITION
            note(log, at, stored, due)
        log.codes[0, stored] += due != NO_POSITION
        log.codes[1, stored] += work.marks[at] == _PROVED


@inline
def _evaluate(work: _Work) -> tuple[int, int]:
    """The code due to the state, and how many successors it listed: -1 if it is terminal."""
    state, best = work.state, NO_MOVE
    if attacks_lion(state, FIRST):
        return WIN_IN_1, -1
    moves = generate_moves(state, work.moves)
    for number in range(moves):
        make_move(state, work.moves[number])
        work.successors[number] = at = index_of(work.placements, state)
        if at >= work.values.size:
            best = max(best, SCORE[terminal_code(state)])
        unmake_move(state, work.moves[number])
    for number in range(moves):  # in a loop of their own, the cache misses overlap
        if work.successors[number] < work.values.size:
            best = max(best, SCORE[work.values[work.successors[number]]])
    return code_due(best), moves
