"""Checking random Jungle positions by the scalar rules alone, with no short cut.

This tests what the check of whole rows takes for granted: its own treatment of the last animal,
the mirror, and that the materials of a class play alike.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from retrozoo.core import scalar
from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.position import from_state
from retrozoo.core.scalar import (
    EMPTY,
    MAX_MOVES,
    TURN,
    UNDECIDED,
    MutableState,
    captured_piece,
)
from retrozoo.games.jungle import index, rules
from retrozoo.games.jungle.array_kernels import new_state
from retrozoo.games.jungle.costs import MOST_PIECES
from retrozoo.games.jungle.index import index_of
from retrozoo.games.jungle.layout import Layout
from retrozoo.games.jungle.moves import standing_room, swims
from retrozoo.games.jungle.position import Position
from retrozoo.games.jungle.rules import (
    DIRECTIONS,
    clear,
    generate_moves,
    make_move,
    place,
    unmake_move,
    verdict,
)
from retrozoo.games.jungle.tables import JungleTable
from retrozoo.research.proof.findings import Notes, note
from retrozoo.research.proof.minimax import Equation
from retrozoo.retrograde.jit import allow_in_kernels, inline, kernel
from retrozoo.retrograde.job import Job
from retrozoo.storage.format import CHUNK_BYTES, VALUES
from retrozoo.tablebase.files import TableFiles

allow_in_kernels(scalar, rules, index)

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
    pieces, state = layouts[0].pieces.tolist(), new_state(tables[0].switches)
    random = np.random.default_rng(pieces)
    squares = [random.choice(standing_room(swims(piece)), SAMPLES) for piece in pieces]
    samples = np.column_stack([*squares, random.integers(2, size=SAMPLES)])
    sources, indices = np.full((2, SAMPLES, 1 + len(DIRECTIONS) * len(pieces)), _NOWHERE)
    padded = (*layouts, *layouts[:1] * (MOST_PIECES + 1 - len(layouts)))  # so one compilation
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
    stored, order = files.open(table).datasets[VALUES], np.argsort(indices)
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
            if verdict(state) == UNDECIDED:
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
