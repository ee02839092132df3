"""Proving a table of Dōbutsu or of a variant, with only a part of its values in memory.

1. A forward search from the start finds the reachable positions again, and must agree with the
   table bit for bit. It keeps two bitsets, `reached` and `visited`, and sweeps over the positions
   that are in the first but not in the second until none is left.
2. Every stored value is compared with that of the position's best move. No move shifts the enemy's
   lion, so all positions with that lion on one square (or its mirror image) lead into one
   contiguous range of the table. That range is held as a *window* while those positions stream past
   it.
3. The statistics are recomputed from the counts that both steps have collected.

Moves come from the scalar rules. Indexing each successor from scratch would take most of the time,
so a move is made on the index's *line-up* instead (one byte for each piece), where it changes at
most two bytes. The 64 indices of a *word*, its lanes, differ only in who owns each piece. So a
move's effect on the squares is computed once for the word, and only the owners for each lane.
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
from retrozoo.core.metrics import CODE_COUNT, DTM, NO_POSITION, WIN_IN_1, decode_value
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
from retrozoo.games.dobutsu.index import EACH_PIECE, LANES, PIECES, IndexScheme, Placements, lane_of
from retrozoo.games.dobutsu.rules import CHICK, HEN, LION
from retrozoo.jit.compile import allow_in_kernels, inline, kernel
from retrozoo.jit.simd import fetch_or
from retrozoo.runtime.jobs import Job
from retrozoo.runtime.resources import usable_memory
from retrozoo.storage.format import REACHABLE, VALUES, Statistics
from retrozoo.storage.reader import TableFile
from retrozoo.tablebase.dobutsu import DobutsuTable
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.query.stats import totals
from retrozoo.verifier import checks
from retrozoo.verifier.checks import MAX_SHOWN, NO_MOVE, Failure, Findings, Verification

allow_in_kernels(types, rules, index)

_TASK_WORDS = 1 << 13
_BLOCK_BYTES = 1 << 22  # how much one task reads
_SCORE, _, _EXPECTED = checks.scoring(DTM)  # in DTM, captures score like quiet moves
_NO_PIECE = PIECES  # the piece number of a lion or an empty square: the byte beyond the line-up

# _OWNERS[lane] has a line-up's byte set to 1 for each piece of the opponent's.
_OWNERS = (np.arange(LANES)[:, None] >> np.arange(PIECES) & 1) @ 256 ** np.arange(PIECES)

# The cached effect of a move on the positions of `word`. `kept` masks the pieces that it leaves
# alone. `words` and `line_ups` are the successor as the opponent sees it: [0] as is, [1] mirrored.
# If only one of those two views has an index, both entries hold that one.
_STEP = np.dtype([("word", "i8"), ("kept", "i8"), ("words", "i8", 2), ("line_ups", "i8", 2)])


class Workspace(NamedTuple):
    """The buffers of one task."""

    scheme: IndexScheme
    slots: Ints
    state: MutableState
    moves: Ints
    successors: Ints  # [move]: the index that it leads to
    pieces: Ints  # [square]: the number of the piece there, or _NO_PIECE
    steps: NDArray[Any]  # [piece, target square]: a _STEP

    @classmethod
    def new(cls, table: DobutsuTable, placements: Placements) -> "Workspace":
        moves, successors, pieces = np.empty((3, MAX_MOVES), np.int64)
        steps = np.full((_NO_PIECE + 1, table.variant.squares), -1, _STEP)
        return cls(*placements, table.new_state(), moves, successors, pieces, steps)


class Word(NamedTuple):
    """What the 64 indices of a word have in common. Its line-ups have every owner bit clear."""

    number: int
    pair: int  # the lion pair
    slots: int
    owned: int  # 1 in the byte of each piece that is in the game
    line_up: int
    mirrored: int  # the line-up of its mirror image
    image: int  # that image's word, if it has the same lion pair; or else a higher one


class _Slice(NamedTuple):
    """A contiguous range of a dataset."""

    start: int
    data: Bytes


def prove(files: TableFiles, table: DobutsuTable, job: Job, result: Verification) -> None:
    """Check the reachable set, every value and the statistics, adding any failures to `result`."""
    file, describe = files.open(table), partial(checks.describe_index, table)
    _require_memory(table)

    with job.phase("searching", 0.5):
        reached, terminal = _search_reachable(table, file.statistics["reachable"] * 2 // 3, job)
        _check_reachable(file, reached, describe, result, job)
        del reached

    codes = np.zeros((2, CODE_COUNT), np.int64)
    with job.phase("checking", 0.5):
        for findings, captures in _check_values(file, table, job):
            findings.add_to(result, describe)
            codes += findings.code_counts
            terminal[WIN_IN_1] += captures
    result.positions = int(codes[0].sum())

    if not result.failures:
        for name, expected in _statistics(file, table, codes[1], terminal).items():
            checks.compare(result, f"statistics: {name}", file.statistics[name], expected)


def _require_memory(table: DobutsuTable) -> None:
    sizes, windows = table.sizes(), [len(window) for window, _ in _windows(table.scheme)]
    needed = max([sizes[REACHABLE] + sizes[VALUES] // 8, *windows]) + 8 * table.scheme.placements
    if needed > (free := usable_memory()):
        raise ResourceError(
            f"proving {table.label} takes {format_size(needed)} of memory, and only "
            f"{format_size(free)} is available; --quick checks the digest alone"
        )


def _search_reachable(table: DobutsuTable, expected: int, job: Job) -> tuple[Ints, Ints]:
    """Return the reachable bitset, and the counts by code of those beyond the stored values."""
    scheme, placements = table.scheme, table.placements
    reached = np.zeros(len(scheme.lions) * scheme.placements, np.int64)
    visited = np.zeros(scheme.live_pairs * scheme.placements, np.int64)
    word, lane = divmod(table.indexer.index(table.start), LANES)
    reached[word] = np.int64(1) << lane

    def visit(start: int) -> int:
        stop = min(start + _TASK_WORDS, visited.size)
        return _visit(Workspace.new(table, placements), reached, visited, start, stop)

    def count_terminal(start: int) -> Ints:
        codes, stop = np.zeros(CODE_COUNT, np.int64), min(start + _TASK_WORDS, reached.size)
        _count_terminal(Workspace.new(table, placements), reached, start, stop, codes)
        return codes

    total = 0
    for sweep in count(1):
        before = total
        for found in job.stream(visit, range(0, visited.size, _TASK_WORDS), report=False):
            total += found
            job.report(min(total / max(expected, 1), 1), f"sweep {sweep}")
        if total == before:
            break
    tallies = job.stream(
        count_terminal, range(visited.size, reached.size, _TASK_WORDS), report=False
    )
    return reached, sum(tallies, np.zeros(CODE_COUNT, np.int64))


@kernel
def _visit(work: Workspace, reached: Ints, visited: Ints, start: int, stop: int) -> int:
    """Expand the reached but unvisited positions of some words, and return how many there were."""
    found = 0
    for number in range(start, stop):
        if reached[number] == visited[number]:
            continue
        word = load_word(work, number)
        while reached[number] != visited[number]:
            lane = trailing_zeros(reached[number] & ~visited[number])
            visited[number] |= 1 << lane
            found += 1
            if not _captures_lion(work, word, lane):
                for at in work.successors[: _list_successors(work, word, lane)]:
                    if not reached[at >> 6] >> (at & 63) & 1:
                        fetch_or(reached, at >> 6, 1 << (at & 63))  # threads share words
    return found


@kernel
def _count_terminal(work: Workspace, reached: Ints, start: int, stop: int, codes: Ints) -> None:
    """Count by code the reached positions of some words beyond the stored ones, all terminal."""
    for number in range(start, stop):
        pair, placement = divmod(number, work.scheme.placements)
        lanes, slots = reached[number], work.slots[placement]
        if lanes:
            index.set_up_position(work.scheme, pair, slots, 0, work.state)
        while lanes:
            index.assign_owners(work.scheme, pair, slots, trailing_zeros(lanes), work.state)
            codes[index.terminal_code(work.state)] += 1
            lanes &= lanes - 1


def _check_reachable(
    file: TableFile, reached: Ints, describe: Callable[[int], str], result: Verification, job: Job
) -> None:
    expected = reached.astype("<i8", copy=False).view(np.uint8)

    def differences(start: int) -> _Slice:
        stored = file.reachable.read(start, start + _BLOCK_BYTES)
        return _Slice(start, stored ^ expected[start : start + _BLOCK_BYTES])

    names = ("reachable", "unreachable")
    for start, wrong in job.stream(
        differences, range(0, expected.size, _BLOCK_BYTES), report=False
    ):
        if wrong.any():
            indices = 8 * start + np.flatnonzero(np.unpackbits(wrong, bitorder="little"))
            shown = [(at, int(expected[at >> 3]) >> (at & 7) & 1) for at in indices[:MAX_SHOWN]]
            failures = [Failure(describe(int(at)), names[bit], names[1 - bit]) for at, bit in shown]
            checks.add_failures(result, failures, indices.size)


def _windows(scheme: IndexScheme) -> Iterator[tuple[range, Ints]]:
    """Yield each window's range of indices, and the live lion pairs whose moves lead into it."""
    mine, theirs = scheme.lions[: scheme.live_pairs].T
    becomes, size = scheme.views[SECOND][:, theirs].min(axis=0), scheme.placements * LANES
    for square in np.unique(becomes):
        first, last = size * np.searchsorted(mine, [square, int(square) + 1])
        yield range(first, last), np.flatnonzero(becomes == square)


def _check_values(file: TableFile, table: DobutsuTable, job: Job) -> Iterator[tuple[Findings, int]]:
    """Load each window in turn, and yield the findings of each task that leads into it."""
    values, placements, done = file.values, table.placements, 0
    size, step = table.scheme.placements * LANES, _TASK_WORDS * LANES

    def fill(window: _Slice, offset: int) -> None:
        block, start = window.data[offset : offset + _BLOCK_BYTES], window.start + offset
        values.read(start, start + block.size, block)

    def check(window: _Slice, task: tuple[int, int]) -> tuple[Findings, int]:
        start, stop = task
        reachable, findings = file.reachable.read(start // 8, stop // 8), Findings.empty()
        own = _Slice(start, values.read(start, stop))
        return findings, _check_range(
            Workspace.new(table, placements), window, own, reachable, findings
        )

    windows = list(_windows(table.scheme))
    buffer = np.empty(max((len(indices) for indices, _ in windows), default=0), np.uint8)
    for indices, pairs in windows:
        window = _Slice(indices.start, buffer[: len(indices)])
        job.run(partial(fill, window), range(0, len(indices), _BLOCK_BYTES))
        tasks = [
            (start, min(start + step, (pair + 1) * size))
            for pair in pairs.tolist()
            for start in range(pair * size, (pair + 1) * size, step)
        ]
        found = job.stream(partial(check, window), tasks, report=False)
        for (start, stop), each in zip(tasks, found, strict=True):
            done += stop - start
            job.report(done / values.size)
            yield each


@kernel
def _check_range(
    work: Workspace, window: _Slice, own: _Slice, reachable: Bytes, findings: Findings
) -> int:
    """Check a range of values, and return how many of its reachable positions can take the lion.

    Group 0 of the findings counts all positions, and group 1 the reachable non-terminal ones.
    """
    captures = 0
    for first in range(0, own.data.size, LANES):
        word = load_word(work, (own.start + first) // LANES)
        for lane in range(LANES):
            offset, expected = first + lane, NO_POSITION
            stored, is_reachable = own.data[offset], reachable[offset >> 3] >> (offset & 7) & 1
            if _is_canonical(word, lane):
                findings.code_counts[0, stored] += 1
                if _captures_lion(work, word, lane):
                    expected, captures = WIN_IN_1, captures + int(is_reachable)
                else:
                    expected = _code_of_best_move(work, word, lane, window)
                    findings.code_counts[1, stored] += is_reachable
            checks.check_code(findings, own.start + offset, stored, expected)
    return captures


@inline
def _code_of_best_move(work: Workspace, word: Word, lane: int, window: _Slice) -> int:
    best = NO_MOVE
    for number in range(_list_successors(work, word, lane)):
        if index.is_stored(work.scheme, work.successors[number]):
            best = max(best, _SCORE[window.data[work.successors[number] - window.start]])
        else:
            rules.make_move(work.state, work.moves[number])
            best = max(best, _SCORE[index.terminal_code(work.state)])
            rules.unmake_move(work.state, work.moves[number])
    return int(_EXPECTED[best])


def _statistics(
    file: TableFile, table: DobutsuTable, non_terminal: Ints, terminal: Ints
) -> Statistics:
    """Compute the statistics, from the counts by code of the reachable positions."""
    at, state = table.indexer.index(table.start), table.new_state().tolist()
    index.decode_index(table.placements, at, state)
    stored = index.is_stored(table.scheme, at)
    start = decode_value(file.values.read(at, at + 1)[0] if stored else index.terminal_code(state))
    finished, ongoing = totals(terminal), totals(non_terminal)
    overall = totals(non_terminal + terminal)
    outcomes = ("wins", "losses", "draws")
    return {
        "reachable": int(non_terminal.sum() + terminal.sum()),
        **{name: overall[name] for name in (*outcomes, "longest")},
        "start": {"outcome": str(start.outcome), "plies": start.plies},
        "terminal": {name: finished[name] for name in outcomes[:2]},
        "non_terminal": {"positions": int(non_terminal.sum()), **{n: ongoing[n] for n in outcomes}},
        "by_plies": ongoing["by_plies"],
    }


@inline
def load_word(work: Workspace, number: int) -> Word:
    """Decode the word with the indices from 64 * number, and put its pieces on the board."""
    scheme = work.scheme
    pair, placement = divmod(number, scheme.placements)
    slots, line_up, owned = int(work.slots[placement]), 0, 0
    index.set_up_position(scheme, pair, slots, 0, work.state)
    for square in range(scheme.squares):
        work.pieces[square] = _NO_PIECE
    for piece in range(PIECES):
        slot, square, hen = index.slot_of(slots, piece), scheme.squares, 0
        if slot < scheme.in_hand:
            square, hen = int(scheme.free[pair, slot // 2]), slot & 1
            work.pieces[square] = piece
        line_up |= 4 * square + 2 * hen << 8 * piece
        owned |= (slot < scheme.in_hand + scheme.has_drops) << 8 * piece
    mine, theirs = int(scheme.lions[pair, 0]), int(scheme.lions[pair, 1])
    mirrored, image = 0, number + 1
    if scheme.views[FIRST, 1, mine] == mine and scheme.views[FIRST, 1, theirs] == theirs:
        mirrored = index.orient_pieces(scheme, line_up, FIRST, 1)
        image = index.word_index(scheme, mine, theirs, mirrored)
    return Word(number, pair, slots, owned, line_up, mirrored, image)


@inline
def _is_canonical(word: Word, lane: int) -> bool:
    """Return whether an index is canonical: the least of its position's equivalent encodings."""
    at = word.number * LANES + lane
    return (
        lane_of(word.line_up | _owner_bits(word, lane)) == lane and mirror_index(word, lane) >= at
    )


@inline
def mirror_index(word: Word, lane: int) -> int:
    """Return the index of a lane's mirror image, or a higher index if its lion pair differs."""
    return word.image * LANES + lane_of(word.mirrored | _owner_bits(word, lane))


@inline
def _owner_bits(word: Word, lane: int) -> int:
    """Return a line-up's owner bits for a lane: 1 for each piece that is not the opponent's."""
    return EACH_PIECE & ~(int(_OWNERS[lane]) & word.owned)


@inline
def _captures_lion(work: Workspace, word: Word, lane: int) -> bool:
    """Set up one lane's position in `work.state`, and return whether it can capture the lion."""
    index.assign_owners(work.scheme, word.pair, word.slots, lane, work.state)
    return rules.attacks_lion(work.state, FIRST)


@inline
def _list_successors(work: Workspace, word: Word, lane: int) -> int:
    """Fill in the moves and successor indices of `work.state`, and return how many there are."""
    count = rules.generate_moves(work.state, work.moves)
    others = int(_OWNERS[lane]) | EACH_PIECE & ~word.owned  # all but the mover's pieces
    # Each piece's byte of `held` is 0 if the mover has it in hand, so that it can be dropped.
    held = word.line_up >> 2 & 31 * EACH_PIECE ^ work.scheme.squares * EACH_PIECE | others
    for number in range(count):
        move = int(work.moves[number])
        if origin_of(move) == HAND:
            piece = 2 * (moved_piece(move) - CHICK)
            piece += held >> 8 * piece & 255 != 0  # the second of its kind, if not the first
        else:
            piece = int(work.pieces[origin_of(move)])
        step = work.steps[piece, target_of(move)]
        if step.word != word.number:
            _compute_step(work, word, piece, move, step)
        owners = others & step.kept
        work.successors[number] = min(
            step.words[0] * LANES + lane_of(step.line_ups[0] | owners),
            step.words[1] * LANES + lane_of(step.line_ups[1] | owners),
        )
    return count


@inline
def _compute_step(work: Workspace, word: Word, piece: int, move: int, step: Any) -> None:
    """Compute what a move does to every position of a word, and cache it in `step`."""
    scheme, target = work.scheme, target_of(move)
    taken, hen = int(work.pieces[target]), (moved_piece(move) == HEN) | is_promotion(move)
    step.word, step.kept = word.number, ~(255 << 8 * piece | 255 << 8 * taken)
    after = word.line_up & step.kept | 4 * target + 2 * hen << 8 * piece
    after |= 4 * scheme.squares + (not scheme.has_drops) << 8 * taken
    lion = target if moved_piece(move) == LION else int(scheme.lions[word.pair, 0])
    views = 0
    for mirrored in range(2):
        mine = int(scheme.views[SECOND, mirrored, scheme.lions[word.pair, 1]])
        theirs = int(scheme.views[SECOND, mirrored, lion])
        if scheme.pair_of[mine, theirs] >= 0:
            seen = index.orient_pieces(scheme, after, SECOND, mirrored)
            step.line_ups[views] = step.line_ups[1] = seen
            step.words[views] = step.words[1] = index.word_index(scheme, mine, theirs, seen)
            views += 1
