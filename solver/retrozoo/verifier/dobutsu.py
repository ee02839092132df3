"""Proving a table of Dōbutsu or of a variant, with only a part of its values in memory.

No move shifts the enemy's lion. So all the positions with that lion on one square, or on its mirror
image, lead into the few pairs in which the mover's lion stands there, and those pairs are
neighbours in the table. They are held as a *window* while the positions that lead there stream by,
and each value is read twice in all.

The successors of Dōbutsu's positions, one position and one move at a time.

The scalar rules list a position's moves. Making each and indexing the state afresh would take
most of the time, so a move is made on the index's line-up instead, where it changes two bytes at
most. The 64 indices of a *word* differ only in their owners. So where a piece's step leaves the
pieces is worked out once for the word, and only the owners are worked out for each position.

Finding a Dōbutsu table's reachable positions again, by a search from the start.

It holds a bit for each index, and another for each stored one. Every sweep takes the positions
that are reached but not yet visited, in order of index, until none is left.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from retrozoo.core import types
from retrozoo.core.errors import ResourceError
from retrozoo.core.metrics import CODES, NO_POSITION, WIN_IN_1, decode_value
from retrozoo.core.text import format_size
from retrozoo.core.types import (
    FIRST,
    HAND,
    MAX_MOVES,
    SECOND,
    Bytes,
    Ints,
    MutableState,
    is_promotion,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.games.dobutsu import index, rules
from retrozoo.games.dobutsu.index import (
    EACH_PIECE,
    LANES,
    PIECES,
    Layout,
    Placements,
    arrange,
    as_seen,
    is_stored,
    lane_of,
    set_up,
    share_out,
    slot_of,
    terminal_code,
    word_of,
)
from retrozoo.games.dobutsu.rules import (
    CHICK,
    HEN,
    LION,
    attacks_lion,
    generate_moves,
    make_move,
    unmake_move,
)
from retrozoo.jit.compile import allow_in_kernels, inline, kernel
from retrozoo.jit.simd import fetch_or
from retrozoo.runtime.jobs import Job
from retrozoo.runtime.resources import usable_memory
from retrozoo.storage.format import REACHABLE, VALUES, Statistics
from retrozoo.storage.reader import TableFile
from retrozoo.tablebase.dobutsu import DobutsuTable
from retrozoo.tablebase.files import TableFiles
from retrozoo.verifier.checks import (
    NO_MOVE,
    SCORE,
    SHOWN,
    Failure,
    Notes,
    Verification,
    add_failures,
    code_due,
    compare,
    describe_index,
    note,
    totals,
)

allow_in_kernels(types, rules, index)

_NOBODY = PIECES  # the byte beyond the line-up, for a lion or an empty square

# _OWNERS[lane] has a line-up's byte set to 1 for each piece of the opponent's.
_OWNERS = (np.arange(LANES)[:, None] >> np.arange(PIECES) & 1) @ 256 ** np.arange(PIECES)


# What a step does to any position of a word, seen by the opponent: [0] as is, and [1] mirrored.
# If only one of those views has an index, both hold that one.
_STEP = np.dtype([("word", "i8"), ("kept", "i8"), ("words", "i8", 2), ("line_ups", "i8", 2)])


class Work(NamedTuple):
    """One task's memory."""

    layout: Layout
    slots: Ints
    state: MutableState
    moves: Ints
    successors: Ints  # their indices
    pieces: Ints  # [square]: the number of the piece there, or _NOBODY
    steps: NDArray[Any]  # [piece, target]; valid for the word that it names

    @classmethod
    def new(cls, table: DobutsuTable, placements: Placements) -> "Work":
        moves, successors, pieces = np.empty((3, MAX_MOVES), np.int64)
        steps = np.full((_NOBODY + 1, table.variant.squares), -1, _STEP)
        return cls(*placements, table.new_state(), moves, successors, pieces, steps)


class Word(NamedTuple):
    """What 64 neighbouring indices share. Its line-ups have 0 for each owner."""

    number: int
    pair: int
    slots: int
    owned: int  # 1 in the byte of each piece that is in the game
    line_up: int
    mirrored: int  # the line-up of its mirror image
    image: int  # that image's word, if it has the same lion pair; or else a higher one


@inline
def enter(work: Work, number: int) -> Word:
    """Make ready for the indices from 64 * number."""
    layout = work.layout
    pair, placement = divmod(number, layout.placements)
    slots, line_up, owned = int(work.slots[placement]), 0, 0
    arrange(layout, pair, slots, 0, work.state)
    for square in range(layout.squares):
        work.pieces[square] = _NOBODY
    for piece in range(PIECES):
        slot, square, hen = slot_of(slots, piece), layout.squares, 0
        if slot < layout.in_hand:
            square, hen = int(layout.free[pair, slot // 2]), slot & 1
            work.pieces[square] = piece
        line_up |= 4 * square + 2 * hen << 8 * piece
        owned |= (slot < layout.in_hand + layout.has_drops) << 8 * piece
    mine, theirs = int(layout.lions[pair, 0]), int(layout.lions[pair, 1])
    mirrored, image = 0, number + 1
    if layout.views[FIRST, 1, mine] == mine and layout.views[FIRST, 1, theirs] == theirs:
        mirrored = as_seen(layout, line_up, FIRST, 1)
        image = word_of(layout, mine, theirs, mirrored)
    return Word(number, pair, slots, owned, line_up, mirrored, image)


@inline
def is_position(word: Word, lane: int) -> bool:
    """Whether an index is the smallest spelling of its position."""
    at = word.number * LANES + lane
    return lane_of(word.line_up | _ours(word, lane)) == lane and image_of(word, lane) >= at


@inline
def image_of(word: Word, lane: int) -> int:
    """The spelling of a position's mirror image, if it has the same pair; or else a higher one."""
    return word.image * LANES + lane_of(word.mirrored | _ours(word, lane))


@inline
def _ours(word: Word, lane: int) -> int:
    return EACH_PIECE & ~(int(_OWNERS[lane]) & word.owned)


@inline
def is_terminal(work: Work, word: Word, lane: int) -> bool:
    """Set up a position of a live pair, and say whether its mover can take the lion."""
    share_out(work.layout, word.pair, word.slots, lane, work.state)
    return attacks_lion(work.state, FIRST)


@inline
def list_successors(work: Work, word: Word, lane: int) -> int:
    """List the moves of the position that is set up, and where they lead. Returns how many."""
    count = generate_moves(work.state, work.moves)
    others = int(_OWNERS[lane]) | EACH_PIECE & ~word.owned  # all but the mover's pieces
    held = word.line_up >> 2 & 31 * EACH_PIECE ^ work.layout.squares * EACH_PIECE | others
    for number in range(count):
        move = int(work.moves[number])
        if origin_of(move) == HAND:
            piece = 2 * (moved_piece(move) - CHICK)
            piece += held >> 8 * piece & 255 != 0  # the byte is 0 if the mover holds that one
        else:
            piece = int(work.pieces[origin_of(move)])
        step = work.steps[piece, target_of(move)]
        if step.word != word.number:
            _work_out(work, word, piece, move, step)
        owners = others & step.kept
        work.successors[number] = min(
            step.words[0] * LANES + lane_of(step.line_ups[0] | owners),
            step.words[1] * LANES + lane_of(step.line_ups[1] | owners),
        )
    return count


@inline
def _work_out(work: Work, word: Word, piece: int, move: int, step: Any) -> None:
    layout, target = work.layout, target_of(move)
    taken, hen = int(work.pieces[target]), (moved_piece(move) == HEN) | is_promotion(move)
    step.word, step.kept = word.number, ~(255 << 8 * piece | 255 << 8 * taken)
    after = word.line_up & step.kept | 4 * target + 2 * hen << 8 * piece
    after |= 4 * layout.squares + (not layout.has_drops) << 8 * taken
    lion = target if moved_piece(move) == LION else int(layout.lions[word.pair, 0])
    views = 0
    for mirrored in range(2):
        mine = int(layout.views[SECOND, mirrored, layout.lions[word.pair, 1]])
        theirs = int(layout.views[SECOND, mirrored, lion])
        if layout.pair_of[mine, theirs] >= 0:
            seen = as_seen(layout, after, SECOND, mirrored)
            step.line_ups[views] = step.line_ups[1] = seen
            step.words[views] = step.words[1] = word_of(layout, mine, theirs, seen)
            views += 1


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
            f"proving {table.label} takes {format_size(needed)} of memory, and only "
            f"{format_size(room)} is available; --quick checks the digest alone"
        )


def _compare_bits(
    file: TableFile, due: Bytes, describe: Callable[[int], str], result: Verification, job: Job
) -> None:
    def differences(start: int) -> _Part:
        stored = file.reachable.read(start, start + _BLOCK)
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
    values, placements, done = file.values, table.placements, 0
    size, step = table.layout.placements * LANES, TASK * LANES

    def fill(window: _Part, offset: int) -> None:
        piece, start = window.data[offset : offset + _BLOCK], window.start + offset
        values.read(start, start + piece.size, piece)

    def check(window: _Part, task: tuple[int, int]) -> tuple[Notes, int]:
        start, stop = task
        reachable, notes = file.reachable.read(start // 8, stop // 8), Notes.empty()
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
    start = decode_value(file.values.read(at, at + 1)[0] if stored else terminal_code(state))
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
