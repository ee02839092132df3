"""Proving a Jungle table, given the smaller ones that its captures lead to."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from retrozoo.core import scalar
from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.board import SIDES
from retrozoo.core.position import from_state
from retrozoo.core.scalar import (
    EMPTY,
    MAX_MOVES,
    PIECE_SLOTS,
    TURN,
    UNDECIDED,
    State,
    captured_piece,
    kind_of,
    side_of,
)
from retrozoo.core.value_code import ALREADY_LOST, NO_POSITION
from retrozoo.games.indexer import position_or_none
from retrozoo.games.jungle import index, rules
from retrozoo.games.jungle.array_kernels import new_state
from retrozoo.games.jungle.index import index_of, set_up, side_at
from retrozoo.games.jungle.layout import MIDDLE, Layout, layout
from retrozoo.games.jungle.material import Material, materials
from retrozoo.games.jungle.moves import standing_room, swims
from retrozoo.games.jungle.position import Position
from retrozoo.games.jungle.rules import (
    FILES,
    WHERE,
    clear,
    generate_moves,
    make_move,
    place,
    remove,
    unmake_move,
    verdict,
)
from retrozoo.games.jungle.tables import MOST_PIECES, JungleTable, table_for
from retrozoo.research.proof.findings import Log, Verification, compare, note, totals
from retrozoo.research.proof.minimax import NO_MOVE, SCORE, code_due
from retrozoo.retrograde.jit import allow_in_kernels, inline, kernel
from retrozoo.retrograde.job import Job
from retrozoo.storage.format import VALUES, TableKey
from retrozoo.tablebase.files import TableFiles

allow_in_kernels(scalar, rules, index)

SAMPLES = 500  # of each material in a table's class
_ROWS = 1 << 12  # a task: runs of indices that differ in the last digit alone


class _Work(NamedTuple):
    layout: Layout
    values: Bytes
    ending_of: Ints  # [captured piece]: its place in the next two
    ending_layouts: tuple[Layout, ...]
    ending_values: tuple[Bytes, ...]
    state: State
    moves: Ints


def prove(files: TableFiles, table: JungleTable, job: Job, result: Verification) -> None:
    @cache
    def read(table: JungleTable) -> Bytes:
        stored = files.open(table).datasets[VALUES]
        return stored.read(0, stored.size)

    def prepare(material: Material) -> _Work:
        own = table_for(material, table.switches)
        pieces = layout(material, table.switches).pieces
        smaller = [_without(material, piece) for piece in pieces.tolist()]
        endings = [table_for(each, table.switches) if all(each) else own for each in smaller]
        endings += [own] * (MOST_PIECES - len(endings))  # one length, so one compilation
        ending_of = np.zeros(PIECE_SLOTS, np.int64)
        ending_of[pieces] = range(pieces.size)
        return _Work(
            layout(material, table.switches),
            read(own),
            ending_of,
            tuple(layout(ending.material, table.switches) for ending in endings),
            tuple(map(read, endings)),
            new_state(table.switches),
            np.empty(MAX_MOVES, np.int64),
        )

    model, whole = table_for(table.model, table.switches), prepare(table.model)
    step = _ROWS * int(whole.layout.radices[-1])

    def check(start: int) -> Log:
        work = whole._replace(state=whole.state.copy(), moves=whole.moves.copy())
        _check_range(work, log := Log.empty(), start, min(start + step, whole.values.size))
        return log

    def describe(at: int) -> str:
        position = position_or_none(model.indexer, at)
        return position.fen() if position else f"index {at}"

    with job.phase("checking", 0.97):
        logs = list(job.stream(check, range(0, whole.values.size, step)))
    for log in logs:
        log.enter(result, describe)
    codes = np.sum([log.codes for log in logs], axis=0)
    result.positions = int(codes.sum())
    if result.failures:
        return
    for side, counts in zip(SIDES, codes, strict=True):
        for name, due in {"positions": counts.sum(), **totals(counts)}.items():
            compare(result, f"statistics: {side} {name}", files.statistics(table)[side][name], due)
    with job.phase("sampling", 0.03):
        members = _classes(table.model.size, table.switches)[table.key]
        for log, describe_sample in job.run(_sample, map(prepare, members)):
            log.enter(result, describe_sample)


def _without(material: Material, piece: int) -> Material:
    sides = [set(kinds) for kinds in material]
    sides[side_of(piece)].remove(kind_of(piece))
    return Material(*(tuple(sorted(kinds, reverse=True)) for kinds in sides))


@cache
def _classes(size: int, switches: int) -> dict[TableKey, list[Material]]:
    classes: dict[TableKey, list[Material]] = {}
    for material in materials(size):
        classes.setdefault(table_for(material, switches).key, []).append(material)
    return classes


def _sample(work: _Work) -> tuple[Log, Callable[[int], str]]:
    """Check positions from all over the board, with a material's own animals and colours."""
    pieces = work.layout.pieces.tolist()
    random = np.random.default_rng(pieces)
    squares = [random.choice(standing_room(swims(piece)), SAMPLES) for piece in pieces]
    samples = np.column_stack([*squares, random.integers(2, size=SAMPLES)])
    _check_samples(work, log := Log.empty(), samples)

    def describe(row: int) -> str:
        state = work.state.tolist()
        _arrange(state, pieces, samples[row].tolist())
        return from_state(Position, state).fen()

    return log, describe


@kernel
def _check_range(work: _Work, log: Log, start: int, stop: int) -> None:
    """Check whole runs of the last digit. The log counts a position and its mirror image."""
    layout, state = work.layout, work.state
    last = layout.pieces[-1]
    for first in range(start, stop, layout.radices[-1]):
        set_up(layout, first, state)
        remove(state, last)
        lean = 0
        for piece in layout.pieces[:-1]:
            lean = lean if lean else state[WHERE + piece] % FILES - MIDDLE
        at = first
        for square in layout.squares[-1]:
            if square < 0 or state[square] != EMPTY:
                continue
            side = lean if lean else square % FILES - MIDDLE
            place(state, last, square)
            due = _evaluate(work) if side <= 0 else NO_POSITION
            note(log, at, work.values[at], due)
            log.codes[side_at(layout, first), work.values[at]] += (side <= 0) + (side < 0)
            remove(state, last)
            at += 1


@kernel
def _check_samples(work: _Work, log: Log, samples: Ints) -> None:
    for row in range(len(samples)):
        if _arrange(work.state, work.layout.pieces, samples[row]):
            note(log, row, work.values[index_of(work.layout, work.state)], _evaluate(work))


@inline
def _arrange(state: State, pieces: Any, sample: Any) -> bool:
    """Set up the pieces' squares and then the turn, unless two share a square."""
    clear(state)
    state[TURN] = sample[-1]
    for number in range(len(pieces)):
        if state[sample[number]] != EMPTY:
            return False
        place(state, pieces[number], sample[number])
    return True


@inline
def _evaluate(work: _Work) -> int:
    """The code due to the state."""
    state, best = work.state, NO_MOVE
    for number in range(generate_moves(state, work.moves)):
        move = work.moves[number]
        make_move(state, move)
        if verdict(state) != UNDECIDED:
            code = ALREADY_LOST  # the move entered the den or took the last enemy
        elif captured_piece(move):
            ending = work.ending_of[captured_piece(move)]
            code = work.ending_values[ending][index_of(work.ending_layouts[ending], state)]
        else:
            code = work.values[index_of(work.layout, state)]
        unmake_move(state, move)
        best = max(best, SCORE[code])
    return code_due(best)
