"""Proving a Jungle table, given the smaller ones that its captures lead to."""

from collections.abc import Callable
from functools import cache, lru_cache, partial

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.board import SIDES
from retrozoo.core.scalar import MAX_MOVES, PIECE_SLOTS, side_of
from retrozoo.games.jungle.array_kernels import new_state
from retrozoo.games.jungle.costs import MOST_PIECES
from retrozoo.games.jungle.layout import VIEW, Layout, layout, layout_of
from retrozoo.games.jungle.material import Material, materials
from retrozoo.games.jungle.moves import standing_room, swims
from retrozoo.games.jungle.rules import DIRECTIONS, NEIGHBOUR, OFF_BOARD, destination, empty_state
from retrozoo.games.jungle.tables import JungleTable, table_for
from retrozoo.research.proof.findings import Notes, Verification, compare, describe_index, totals
from retrozoo.research.proof.jungle_endings import LAST_ENEMY, Endings, reorder
from retrozoo.research.proof.jungle_rows import (
    NOT_LOADED,
    ROW,
    LastAnimal,
    Sections,
    Work,
    check_rows,
)
from retrozoo.research.proof.jungle_samples import Samples, check_samples, draw_samples
from retrozoo.research.proof.minimax import equation
from retrozoo.retrograde.job import Job
from retrozoo.storage.format import DTZ, VALUES
from retrozoo.tablebase.files import TableFiles

_ROWS = 1 << 15  # in a task
_SECTION_BYTES = 1 << 23  # at most; two animals then choose a section of the largest table
_NEEDED_SECTIONS = 2 + 2 * len(DIRECTIONS)  # its own for each player, and where those two can go
_KEPT_SECTIONS = 64


def prove(files: TableFiles, table: JungleTable, job: Job, result: Verification) -> None:
    """Check every value as the class's model sees it, then the statistics, then the class."""
    dtz, model = table.metric == DTZ, _table(table.model, table)
    describe = partial(describe_index, model)
    with job.phase("endings", 0.07):
        endings = _endings(files, model, job)
    codes = Notes.empty().codes
    with job.phase("checking", 0.9):
        check, tasks = _checker(files, model, endings)
        for notes in job.stream(check, tasks):
            notes.enter(result, describe, dtz)
            codes += notes.codes
    del check, endings  # and their memory
    result.positions = int(codes.sum())
    if result.failures:
        return
    for side, counts in zip(SIDES, codes, strict=True):
        for name, due in {"positions": counts.sum(), **totals(counts, dtz)}.items():
            compare(result, f"statistics: {side} {name}", files.statistics(table)[side][name], due)
    with job.phase("sampling", 0.03):
        members = _classes(table.model.size, table.switches)[table.key.material]
        drawn = job.run(lambda material: _samples(material, table), members)
        for samples, notes in zip(
            drawn, check_samples(files, drawn, equation(dtz), job), strict=True
        ):
            notes.enter(result, samples.describe, dtz)


def _checker(
    files: TableFiles, table: JungleTable, endings: Endings
) -> tuple[Callable[[range], Notes], list[range]]:
    """A function that checks some rows of one section, and all the rows in such parts.

    A kernel cannot read a file. So it stops at the first row that needs a section which it has not
    been given, and is called again from that row when the section has been loaded.
    """
    stored, digits = files.open(table).datasets[VALUES], layout(table.material, table.switches)
    length = int(digits.radices[-1])
    sizes = (stored.size // 2, *digits.weights.tolist())
    section_size = next(size for size in sizes if size <= _SECTION_BYTES)
    section_rows = section_size // length
    last, rule = _last_animal(int(digits.pieces[-1]), table.switches), equation(table.metric == DTZ)

    @lru_cache(_KEPT_SECTIONS)
    def load(section: int) -> Bytes:
        values = np.zeros(section_size + ROW, np.uint8)
        stored.read(section * section_size, (section + 1) * section_size, values[:section_size])
        return values

    def check(rows: range) -> Notes:
        state, moves = new_state(table.switches), np.empty(MAX_MOVES, np.int64)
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


def _last_animal(piece: int, switches: int) -> LastAnimal:
    room, board = standing_room(swims(piece)), empty_state(switches)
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
    own = layout(table.material, table.switches)
    of_victim, found = np.full(PIECE_SLOTS, LAST_ENEMY), list[tuple[Layout, Bytes]]()
    for victim in (pieces := own.pieces.tolist()):
        if all(material := table.material.without(victim)):
            of_victim[victim] = len(found)
            order = layout_of([piece for piece in pieces if piece != victim])
            found.append(
                (order, _read_as(files, _table(material, table), order, side_of(victim), job))
            )
    found += [(own, np.zeros(0, np.uint8))] * (MOST_PIECES - len(found))  # so one compilation
    return Endings(of_victim, *zip(*found, strict=True))


def _read_as(files: TableFiles, table: JungleTable, order: Layout, turn: int, job: Job) -> Bytes:
    """The values of a table with one player to move, numbered by another layout."""
    stored, theirs = files.open(table).datasets[VALUES], layout(table.material, table.switches)
    half, start = stored.size // 2, (turn ^ theirs.swapped) * (stored.size // 2)
    codes, out = stored.read(start, start + half), np.zeros(half + ROW, np.uint8)
    rows = half // int(order.radices[-1])

    def copy(first: int) -> None:
        part = (first, min(first + _ROWS, rows))
        reorder(theirs, codes, order, turn, new_state(table.switches), out, part)

    if not theirs.swapped and np.array_equal(theirs.pieces, order.pieces):
        out[:half] = codes
    else:
        job.run(copy, range(0, rows, _ROWS))
    return out


def _samples(material: Material, table: JungleTable) -> Samples:
    pieces: Ints = layout(material, table.switches).pieces
    smaller = [material.without(piece) for piece in pieces.tolist()]
    chosen = [material, *(each if all(each) else material for each in smaller)]
    return draw_samples(
        [_table(each, table) for each in chosen], [layout(each, table.switches) for each in chosen]
    )


def _table(material: Material, like: JungleTable) -> JungleTable:
    """A material's table, under the same rules and metric as another."""
    table = table_for(material, like.switches)
    return table.dtz if like.metric == DTZ else table


@cache
def _classes(size: int, switches: int) -> dict[str, list[Material]]:
    """By the name of their model."""
    classes: dict[str, list[Material]] = {}
    for material in materials(size):
        classes.setdefault(table_for(material, switches).key.material, []).append(material)
    return classes
