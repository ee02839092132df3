"""Proving a Jungle table, given the smaller ones that its captures lead to.

Checking random Jungle positions by the scalar rules alone, with no short cut.

This tests what the check of whole rows takes for granted: its own treatment of the last animal,
the mirror, and that the materials of a class play alike.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from retrozoo.core import types
from retrozoo.core.position import from_state
from retrozoo.core.types import (
    EMPTY,
    MAX_MOVES,
    ONGOING,
    PIECE_SLOTS,
    SIDES,
    TURN,
    Bytes,
    Ints,
    MutableState,
    captured_piece,
    side_of,
)
from retrozoo.games.jungle import index, rules
from retrozoo.games.jungle.index import VIEW, Layout, index_of, layout, layout_of
from retrozoo.games.jungle.kernels import new_state
from retrozoo.games.jungle.material import MAX_PIECES, Material, materials
from retrozoo.games.jungle.position import Position
from retrozoo.games.jungle.rules import (
    DIRECTIONS,
    NEIGHBOUR,
    OFF_BOARD,
    clear,
    destination,
    empty_state,
    game_result,
    generate_moves,
    make_move,
    place,
    standing_room,
    swims,
    unmake_move,
)
from retrozoo.jit.compile import allow_in_kernels, inline, kernel
from retrozoo.runtime.jobs import Job
from retrozoo.storage.format import CHUNK_BYTES
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.jungle import JungleTable, table_for
from retrozoo.verifier.checks import (
    Equation,
    Notes,
    Verification,
    compare,
    describe_index,
    equation,
    note,
    totals,
)
from retrozoo.verifier.jungle_kernels import (
    LAST_ENEMY,
    NOT_LOADED,
    ROW,
    Endings,
    LastAnimal,
    Sections,
    Work,
    check_rows,
    reorder,
)

allow_in_kernels(types, rules, index)

SAMPLES = 500  # of each material in a table's class

# Where a value is: in the material's own table, in the ending without its n-th animal (n + 1), or:
_OWN, _GAME_OVER, _NOWHERE = 0, -1, -2


class Samples(NamedTuple):
    """Positions of one material. Each has a place for its own value, and then one for each move."""

    tables: list[JungleTable]  # its own, and then the endings
    sources: Ints  # [sample, place]: which of them has the value
    indices: Ints
    describe: Callable[[int], str]


def draw_samples(tables: list[JungleTable], layouts: list[Layout]) -> Samples:
    """Positions from all over the board, with a material's own animals and colours."""
    pieces, state = layouts[0].pieces.tolist(), new_state(tables[0].rule_flags)
    random = np.random.default_rng(pieces)
    squares = [random.choice(standing_room(swims(piece)), SAMPLES) for piece in pieces]
    samples = np.column_stack([*squares, random.integers(2, size=SAMPLES)])
    sources, indices = np.full((2, SAMPLES, 1 + len(DIRECTIONS) * len(pieces)), _NOWHERE)
    padded = (*layouts, *layouts[:1] * (MAX_PIECES + 1 - len(layouts)))  # so one compilation
    _locate(padded, samples, state, np.empty(MAX_MOVES, np.int64), sources, indices)

    def describe(row: int) -> str:
        _arrange(position := state.tolist(), pieces, samples[row].tolist())
        return from_state(Position, position).fen()

    return Samples(tables, sources, indices, describe)


def check_samples(
    files: TableFiles, drawn: list[Samples], equation: Equation, job: Job
) -> list[Notes]:
    """All materials' values are fetched together, so that no chunk is unpacked twice."""
    codes = [np.zeros(samples.sources.shape, np.uint8) for samples in drawn]
    wanted = defaultdict(list)
    for samples, found in zip(drawn, codes, strict=True):
        for source, table in enumerate(samples.tables):
            chosen = samples.sources == source
            wanted[table].append((found, chosen, samples.indices[chosen]))
    for table, parts in wanted.items():
        fetched = _fetch(files, table, np.concatenate([indices for *_, indices in parts]), job)
        for found, chosen, indices in parts:
            found[chosen], fetched = np.split(fetched, [indices.size])
    return [_judge(samples, found, equation) for samples, found in zip(drawn, codes, strict=True)]


def _fetch(files: TableFiles, table: JungleTable, indices: Ints, job: Job) -> Bytes:
    """Values from all over a table, without filling the cache with it."""
    stored, order = files.open(table).values, np.argsort(indices)
    chunks, firsts = np.unique(indices[order] // CHUNK_BYTES, return_index=True)
    groups, codes = np.split(order, firsts)[1:], np.empty(indices.size, np.uint8)

    def read(thread: int) -> None:
        for number in range(thread, chunks.size, job.threads):
            start, rows = int(chunks[number]) * CHUNK_BYTES, groups[number]
            codes[rows] = stored.read(start, start + CHUNK_BYTES)[indices[rows] - start]

    job.run(read, range(job.threads))
    return codes


def _judge(samples: Samples, codes: Bytes, equation: Equation) -> Notes:
    sources, after = samples.sources[:, 1:], codes[:, 1:]
    scores = np.where(sources == _OWN, equation.quiet[after], equation.capture[after])
    scores[sources == _GAME_OVER] = equation.game_over
    scores[sources == _NOWHERE] = equation.no_move
    due, notes = equation.due[scores.max(axis=1)], Notes.empty()
    for row in np.flatnonzero((samples.sources[:, 0] == _OWN) & (codes[:, 0] != due)).tolist():
        note(notes, row, codes[row, 0], due[row])
    return notes


@kernel
def _locate(
    layouts: tuple[Layout, ...],
    samples: Ints,
    state: MutableState,
    moves: Ints,
    sources: Ints,
    at: Ints,
) -> None:
    pieces = layouts[_OWN].pieces
    for row in range(len(samples)):
        if not _arrange(state, pieces, samples[row]):
            continue
        sources[row, 0], at[row, 0] = _OWN, index_of(layouts[_OWN], state)
        for number in range(generate_moves(state, moves)):
            make_move(state, moves[number])
            source = _OWN
            for digit in range(pieces.size):
                source += (digit + 1) * (pieces[digit] == captured_piece(moves[number]))
            if game_result(state) == ONGOING:
                sources[row, number + 1] = source
                at[row, number + 1] = index_of(layouts[source], state)
            else:
                sources[row, number + 1] = _GAME_OVER
            unmake_move(state, moves[number])


@inline
def _arrange(state: MutableState, pieces: Any, sample: Any) -> bool:
    """Set up the pieces' squares and then the turn, unless two share a square."""
    clear(state)
    state[TURN] = sample[-1]
    for number in range(len(pieces)):
        if state[sample[number]] != EMPTY:
            return False
        place(state, pieces[number], sample[number])
    return True


_ROWS = 1 << 15  # in a task
_SECTION_BYTES = 1 << 23  # at most; two animals then choose a section of the largest table
_NEEDED_SECTIONS = 2 + 2 * len(DIRECTIONS)  # its own for each player, and where those two can go
_KEPT_SECTIONS = 64


def prove(files: TableFiles, table: JungleTable, job: Job, result: Verification) -> None:
    """Check every value as the class's model sees it, then the statistics, then the class."""
    metric, model = table.metric, _table(table.model, table)
    describe = partial(describe_index, model)
    with job.phase("endings", 0.07):
        endings = _endings(files, model, job)
    codes = Notes.empty().codes
    with job.phase("checking", 0.9):
        check, tasks = _checker(files, model, endings)
        for notes in job.stream(check, tasks):
            notes.enter(result, describe, metric)
            codes += notes.codes
    del check, endings  # and their memory
    result.positions = int(codes.sum())
    if result.failures:
        return
    for side, counts in zip(SIDES, codes, strict=True):
        for name, due in {"positions": counts.sum(), **totals(counts, metric)}.items():
            compare(result, f"statistics: {side} {name}", files.statistics(table)[side][name], due)
    with job.phase("sampling", 0.03):
        members = _classes(table.model.size, table.rule_flags)[table.key.material]
        drawn = job.run(lambda material: _samples(material, table), members)
        for samples, notes in zip(
            drawn, check_samples(files, drawn, equation(metric), job), strict=True
        ):
            notes.enter(result, samples.describe, metric)


def _checker(
    files: TableFiles, table: JungleTable, endings: Endings
) -> tuple[Callable[[range], Notes], list[range]]:
    """A function that checks some rows of one section, and all the rows in such parts.

    A kernel cannot read a file. So it stops at the first row that needs a section which it has not
    been given, and is called again from that row when the section has been loaded.
    """
    stored, digits = files.open(table).values, layout(table.material, table.rule_flags)
    length = int(digits.radices[-1])
    sizes = (stored.size // 2, *digits.weights.tolist())
    section_size = next(size for size in sizes if size <= _SECTION_BYTES)
    section_rows = section_size // length
    last, rule = _last_animal(int(digits.pieces[-1]), table.rule_flags), equation(table.metric)

    @lru_cache(_KEPT_SECTIONS)
    def load(section: int) -> Bytes:
        values = np.zeros(section_size + ROW, np.uint8)
        stored.read(section * section_size, (section + 1) * section_size, values[:section_size])
        return values

    def check(rows: range) -> Notes:
        state, moves = new_state(table.rule_flags), np.empty(MAX_MOVES, np.int64)
        work = Work(digits, last, rule, endings, state, moves, *np.zeros((2, ROW), np.uint16))
        places, loaded = np.full(stored.size // section_size, NOT_LOADED), list[Bytes]()
        notes, row, wanted = Notes.empty(), rows.start, rows.start // section_rows
        while row < rows.stop:
            places[wanted] = len(loaded)
            loaded.append(load(wanted))
            values = (*loaded, *loaded[:1] * (_NEEDED_SECTIONS - len(loaded)))  # so one compilation
            sections = Sections(section_rows, places, values, np.array([NOT_LOADED]))
            row, wanted = check_rows(work, sections, notes, row, rows.stop), int(sections.wanted[0])
        return notes

    return check, [
        range(first, first + section_rows)[at : at + _ROWS]
        for first in range(0, stored.size // length, section_rows)
        for at in range(0, section_rows, _ROWS)
    ]


def _last_animal(piece: int, rule_flags: int) -> LastAnimal:
    room, board = standing_room(swims(piece)), empty_state(rule_flags)
    moves = [
        (origin, target, direction, target != NEIGHBOUR[origin, direction])
        for direction in range(len(DIRECTIONS))
        for origin in room
        if (target := destination(board, piece, origin, direction)) != OFF_BOARD
    ]
    return LastAnimal(
        piece, np.array(VIEW[0][:, room], np.uint8, order="C"), np.array(moves, np.uint8)
    )


def _endings(files: TableFiles, table: JungleTable, job: Job) -> Endings:
    """For each animal, the half of a smaller table that its capture leads into."""
    own = layout(table.material, table.rule_flags)
    of_victim, found = np.full(PIECE_SLOTS, LAST_ENEMY), list[tuple[Layout, Bytes]]()
    for victim in (pieces := own.pieces.tolist()):
        if all(material := table.material.without(victim)):
            of_victim[victim] = len(found)
            order = layout_of([piece for piece in pieces if piece != victim])
            found.append(
                (order, _read_as(files, _table(material, table), order, side_of(victim), job))
            )
    found += [(own, np.zeros(0, np.uint8))] * (MAX_PIECES - len(found))  # so one compilation
    return Endings(of_victim, *zip(*found, strict=True))


def _read_as(files: TableFiles, table: JungleTable, order: Layout, turn: int, job: Job) -> Bytes:
    """The values of a table with one player to move, numbered by another layout."""
    stored, theirs = files.open(table).values, layout(table.material, table.rule_flags)
    half, start = stored.size // 2, (turn ^ theirs.swapped) * (stored.size // 2)
    codes, out = stored.read(start, start + half), np.zeros(half + ROW, np.uint8)
    rows = half // int(order.radices[-1])

    def copy(first: int) -> None:
        part = (first, min(first + _ROWS, rows))
        reorder(theirs, codes, order, turn, new_state(table.rule_flags), out, part)

    if not theirs.swapped and np.array_equal(theirs.pieces, order.pieces):
        out[:half] = codes
    else:
        job.run(copy, range(0, rows, _ROWS))
    return out


def _samples(material: Material, table: JungleTable) -> Samples:
    pieces: Ints = layout(material, table.rule_flags).pieces
    smaller = [material.without(piece) for piece in pieces.tolist()]
    chosen = [material, *(each if all(each) else material for each in smaller)]
    return draw_samples(
        [_table(each, table) for each in chosen],
        [layout(each, table.rule_flags) for each in chosen],
    )


def _table(material: Material, like: JungleTable) -> JungleTable:
    """A material's table, under the same rules and metric as another."""
    return table_for(material, like.rule_flags, like.metric)


@cache
def _classes(size: int, rule_flags: int) -> dict[str, list[Material]]:
    """By the name of their model."""
    classes: dict[str, list[Material]] = {}
    for material in materials(size):
        classes.setdefault(table_for(material, rule_flags).key.material, []).append(material)
    return classes
