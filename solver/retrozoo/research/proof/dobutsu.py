"""Proving a table of Dōbutsu or of a variant, with only a part of its values in memory.

No move shifts the enemy's lion. So all the positions with that lion on one square, or on its mirror
image, lead into the few pairs in which the mover's lion stands there, and those pairs are
neighbours in the table. They are held as a *window* while the positions that lead there stream by,
and each value is read twice in all.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from retrozoo.core import words
from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.errors import ResourceError
from retrozoo.core.scalar import SECOND
from retrozoo.core.value_code import CODES, NO_POSITION, WIN_IN_1, decode_value
from retrozoo.games.dobutsu.index import is_stored, set_up, terminal_code
from retrozoo.games.dobutsu.layout import LANES, Layout
from retrozoo.games.dobutsu.rules import make_move, unmake_move
from retrozoo.games.dobutsu.tables import DobutsuTable
from retrozoo.research.proof.dobutsu_moves import (
    Word,
    Work,
    enter,
    is_position,
    is_terminal,
    list_successors,
)
from retrozoo.research.proof.dobutsu_search import TASK, search
from retrozoo.research.proof.findings import (
    SHOWN,
    Failure,
    Notes,
    Verification,
    add_failures,
    compare,
    describe_index,
    note,
    totals,
)
from retrozoo.research.proof.minimax import NO_MOVE, SCORE, code_due
from retrozoo.retrograde.jit import inline, kernel
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.machine import usable_memory
from retrozoo.storage.format import REACHABLE, VALUES, Statistics
from retrozoo.storage.reader import TableFile
from retrozoo.tablebase.files import TableFiles

_BLOCK = 1 << 22  # bytes that one task reads


class _Part(NamedTuple):
    """Some neighbouring bytes of a dataset."""

    start: int
    data: Bytes


def prove(files: TableFiles, table: DobutsuTable, job: Job, result: Verification) -> None:
    """Search for the reachable positions, check every value, and then add the statistics up."""
    file, describe = files.open(table), partial(describe_index, table)
    _insist_on_memory(table)

    with job.phase("searching", 0.5):
        reached, terminal = search(table, file.statistics["reachable"] * 2 // 3, job)
        _compare_bits(file, reached.astype("<i8", copy=False).view(np.uint8), describe, result, job)
        del reached

    codes = np.zeros((2, CODES), np.int64)
    with job.phase("checking", 0.5):
        for notes, captures in _check_values(file, table, job):
            notes.enter(result, describe)
            codes += notes.codes
            terminal[WIN_IN_1] += captures
    result.positions = int(codes[0].sum())

    if not result.failures:
        for name, due in _statistics(file, table, codes[1], terminal).items():
            compare(result, f"statistics: {name}", file.statistics[name], due)


def _windows(layout: Layout) -> Iterator[tuple[range, Ints]]:
    """The indices of each window, and the live pairs that lead into it."""
    mine, theirs = layout.lions[: layout.live_pairs].T
    becomes, size = layout.views[SECOND][:, theirs].min(axis=0), layout.placements * LANES
    for square in np.unique(becomes):
        first, last = (
            size * int(np.searchsorted(mine, square, side)) for side in ("left", "right")
        )
        yield range(first, last), np.flatnonzero(becomes == square)


def _insist_on_memory(table: DobutsuTable) -> None:
    sizes, windows = table.sizes(), [len(window) for window, _ in _windows(table.layout)]
    needed = max([sizes[REACHABLE] + sizes[VALUES] // 8, *windows]) + 8 * table.layout.placements
    if needed > (room := usable_memory()):
        raise ResourceError(
            f"proving {table.label} takes {words.size(needed)} of memory, and only "
            f"{words.size(room)} is available; --quick checks the digest alone"
        )


def _compare_bits(
    file: TableFile, due: Bytes, describe: Callable[[int], str], result: Verification, job: Job
) -> None:
    def differences(start: int) -> _Part:
        stored = file.datasets[REACHABLE].read(start, start + _BLOCK)
        return _Part(start, stored ^ due[start : start + _BLOCK])

    names = ("reachable", "unreachable")
    for start, wrong in job.stream(differences, range(0, due.size, _BLOCK), quiet=True):
        if wrong.any():
            places = 8 * start + np.flatnonzero(np.unpackbits(wrong, bitorder="little"))
            shown = [(at, int(due[at >> 3]) >> (at & 7) & 1) for at in places[:SHOWN].tolist()]
            failures = [Failure(describe(at), names[bit], names[not bit]) for at, bit in shown]
            add_failures(result, failures, places.size)


def _check_values(file: TableFile, table: DobutsuTable, job: Job) -> Iterator[tuple[Notes, int]]:
    """Fill each window in turn, and give what `_check` finds in each part that leads into it."""
    values, placements, done = file.datasets[VALUES], table.placements, 0
    size, step = table.layout.placements * LANES, TASK * LANES

    def fill(window: _Part, offset: int) -> None:
        piece, start = window.data[offset : offset + _BLOCK], window.start + offset
        values.read(start, start + piece.size, piece)

    def check(window: _Part, task: tuple[int, int]) -> tuple[Notes, int]:
        start, stop = task
        reachable, notes = file.datasets[REACHABLE].read(start // 8, stop // 8), Notes.empty()
        own = _Part(start, values.read(start, stop))
        return notes, _check(Work.new(table, placements), window, own, reachable, notes)

    windows = list(_windows(table.layout))
    room = np.empty(max((len(indices) for indices, _ in windows), default=0), np.uint8)
    for indices, pairs in windows:
        window = _Part(indices.start, room[: len(indices)])
        job.run(partial(fill, window), range(0, len(indices), _BLOCK))
        tasks = [
            (start, min(start + step, (pair + 1) * size))
            for pair in pairs.tolist()
            for start in range(pair * size, (pair + 1) * size, step)
        ]
        found = job.stream(partial(check, window), tasks, quiet=True)
        for (start, stop), each in zip(tasks, found, strict=True):
            done += stop - start
            job.report(done / values.size)
            yield each


def _statistics(file: TableFile, table: DobutsuTable, others: Ints, terminal: Ints) -> Statistics:
    """From how many reachable positions have each code, the terminal ones apart."""
    at, state = table.indexer.index(table.start), table.new_state().tolist()
    set_up(table.placements, at, state)
    stored = is_stored(table.layout, at)
    start = decode_value(
        file.datasets[VALUES].read(at, at + 1)[0] if stored else terminal_code(state)
    )
    every, ended, going = totals(others + terminal), totals(terminal), totals(others)
    outcomes = ("wins", "losses", "draws")
    return {
        "reachable": int(others.sum() + terminal.sum()),
        **{name: every[name] for name in (*outcomes, "longest")},
        "start": {"outcome": str(start.outcome), "plies": start.plies},
        "terminal": {name: ended[name] for name in outcomes[:2]},
        "non_terminal": {"positions": int(others.sum()), **{n: going[n] for n in outcomes}},
        "by_plies": going["by_plies"],
    }


@kernel
def _check(work: Work, window: _Part, own: _Part, reachable: Bytes, notes: Notes) -> int:
    """Check some values. The notes count all positions, then the reachable non-terminal ones.

    Returns how many reachable ones can take the lion.
    """
    captures = 0
    for first in range(0, own.data.size, LANES):
        word = enter(work, (own.start + first) // LANES)
        for lane in range(LANES):
            offset, due = first + lane, NO_POSITION
            stored, counts = own.data[offset], reachable[offset >> 3] >> (offset & 7) & 1
            if is_position(word, lane):
                notes.codes[0, stored] += 1
                if is_terminal(work, word, lane):
                    due, captures = WIN_IN_1, captures + int(counts)
                else:
                    due = _code_of_best_move(work, word, lane, window)
                    notes.codes[1, stored] += counts
            note(notes, own.start + offset, stored, due)
    return captures


@inline
def _code_of_best_move(work: Work, word: Word, lane: int, window: _Part) -> int:
    best = NO_MOVE
    for number in range(list_successors(work, word, lane)):
        if is_stored(work.layout, work.successors[number]):
            best = max(best, SCORE[window.data[work.successors[number] - window.start]])
        else:
            make_move(work.state, work.moves[number])
            best = max(best, SCORE[terminal_code(work.state)])
            unmake_move(work.state, work.moves[number])
    return code_due(best)
