"""Solving a WDL table, straight from the solver's sets.

First the material is solved under the 30-move rule, as for DTZ. Whatever is won there is won
without the rule too, so the same sets are a head start for the solve without it. All that this
second solve settles is a cursed win or a blessed loss.

Only the first player's tiles are stored. Once the second player's have been counted, their room
in the two sets is used to mark the cursed positions and those with a DTZ of 60.
"""

import math
from itertools import count, pairwise
from typing import NamedTuple, cast

import numpy as np

from retrozoo.core.metrics import CODE_COUNT, dtz_code_of
from retrozoo.core.types import FIRST, SECOND, SIDES, Bytes, Ints
from retrozoo.core.values import MAX_DTZ
from retrozoo.games.jungle.index import MIDDLE, layout
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.rules import CAPTURED, DENS, FILES, SQUARES, allowed_squares, swims
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import (
    ALL,
    WORDS,
    popcount,
    fill_lanes,
    load_tile,
    lsb,
    occupied_words,
)
from retrozoo.runtime.jobs import Job
from retrozoo.solvers.checkpoint import CheckpointLog
from retrozoo.solvers.frontier import ENTRY_HEADER
from retrozoo.solvers.jungle.layout import (
    BIT,
    MIRROR,
    SQUARE_BITS,
    Masks,
    Tiles,
    outer_squares,
    squares_mask,
)
from retrozoo.solvers.jungle.moves import _mirror
from retrozoo.solvers.jungle.solver import _solve_dtz
from retrozoo.solvers.jungle.sweep import LOSSES, WINS, Bitsets, Solver, Sweep, split_spans
from retrozoo.storage.wdl import format as wdl_format
from retrozoo.storage.wdl.format import INNER, LANES, canonical_order, inner_rooms
from retrozoo.storage.wdl.writer import WdlSolution

_LAST_PLY_CODES = (dtz_code_of(True, MAX_DTZ), dtz_code_of(False, MAX_DTZ))
_CURSED = CODE_COUNT  # the sweeps of the second solve are logged under this code and those after it

_IN_PLAY = squares_mask(allowed_squares(True))
_DENS = squares_mask(DENS)
_MIDDLE_FILE = squares_mask(tuple(range(MIDDLE, SQUARES, FILES)))


class _LateFrontiers:
    """Stands in for the checkpoint log, and keeps only what is settled at ply 60 or later."""

    def __init__(self) -> None:
        self.kept: dict[tuple[int, int], Ints] = {}

    def __contains__(self, key: tuple[int, int]) -> bool:
        return False

    def put(self, key: tuple[int, int], frontier: Ints) -> None:
        if frontier.size and (key[0] >= _CURSED or key[0] in _LAST_PLY_CODES):
            self.kept[key] = frontier.copy()


class Outcomes(NamedTuple):
    """The solved sets. In the second player's tiles of the last layer they hold the marks."""

    masks: Masks
    tiles: Tiles
    not_won: Ints  # or there: cursed
    lost: Ints  # or there: settled at the last ply
    has_marks: bool


def solve_wdl(model: Material, rule_flags: int, job: Job) -> WdlSolution:
    pieces, log = tuple(layout(model, rule_flags).pieces.tolist()), _LateFrontiers()
    solver = _solve_dtz(pieces, rule_flags, job, cast(CheckpointLog, log))
    _solve_without_the_rule(solver, cast(CheckpointLog, log))
    tiles, sets = solver.graph.tiles, solver.sets
    start, stop = tiles.layers[-2:].tolist()
    late = [(code, frontier) for (code, tile), frontier in log.kept.items() if tile >= start]
    outcomes = Outcomes(solver.graph.masks, tiles, sets.not_won, sets.lost, bool(late))

    def tally(span: tuple[int, int]) -> Ints:
        _count(outcomes, *span, counts := np.zeros((2, 2), np.int64))
        return counts

    not_won, lost = np.sum(job.run(tally, split_spans(start, stop)), axis=0).tolist()
    changed = np.zeros(2, np.int64)
    if late:
        second = start + int(np.searchsorted(tiles.turns[start:stop], SECOND))
        sets.not_won[second * WORDS :] = sets.lost[second * WORDS :] = 0
    for code, frontier in late:
        _mark(outcomes, frontier, code >= _CURSED, changed)

    positions = math.prod(len(allowed_squares(swims(p))) - n for n, p in enumerate(pieces))
    statistics = {
        str(side): {
            "positions": positions,
            "wins": positions - not_won[turn],
            "losses": lost[turn],
            "draws": not_won[turn] - lost[turn],
            "changed": int(changed[turn]),
        }
        for turn, side in enumerate(SIDES)
    }
    return WdlSolution(_Cubes(outcomes, pieces, canonical_order(model)), statistics)


def _solve_without_the_rule(solver: Solver, log: CheckpointLog) -> None:
    """Go on to the fixed point. Distances no longer matter, so all the layers move together."""
    tiles, sets = solver.graph.tiles, solver.sets
    spans = [span for layer in pairwise(tiles.layers.tolist()) for span in split_spans(*layer)]
    solver.job.run(lambda span: _reopen(sets, *span), spans)
    solver.settle(Sweep(WINS, True, ALL), spans, log, _CURSED)
    # A loss may be waiting on wins that the rule's solve found, so the next sweep looks everywhere.
    sets.changed_words[WINS], sets.dirty_tiles[LOSSES] = ALL, 1
    for ply in count(1):
        if not solver.settle(
            Sweep(LOSSES if ply % 2 else WINS, False, ALL), spans, log, _CURSED + ply
        ):
            return


@kernel
def _reopen(sets: Bitsets, start: int, stop: int) -> None:
    """List the open words again, with those of the endings that were copied in."""
    for tile in range(start, stop):
        is_open = load_tile(sets.not_won, tile * WORDS) & ~load_tile(sets.lost, tile * WORDS)
        sets.open_words[tile] = occupied_words(is_open)


@inline
def _images(outcomes: Outcomes, tile: int) -> int:
    """How many positions a bit of a tile stands for: two with a mirror image, none in a den."""
    taken = outer_squares(outcomes.masks, outcomes.tiles.arrangements[tile])
    return 0 if taken & _DENS else 2 if taken & ~_MIDDLE_FILE else 1


@kernel
def _count(outcomes: Outcomes, start: int, stop: int, counts: Ints) -> None:
    """Add up the positions of both sets, by set and player to move."""
    for tile in range(start, stop):
        not_won = lost = 0
        for word in range(WORDS):
            lanes = _IN_PLAY & -(_IN_PLAY >> word & 1)
            not_won += popcount(outcomes.not_won[tile * WORDS + word] & lanes)
            lost += popcount(outcomes.lost[tile * WORDS + word] & lanes)
        turn, images = outcomes.tiles.turns[tile], _images(outcomes, tile)
        counts[0, turn] += images * not_won
        counts[1, turn] += images * lost


@kernel
def _mark(outcomes: Outcomes, frontier: Ints, is_cursed: bool, changed: Ints) -> None:
    """Mark the first player's positions of a frontier, and count both players' cursed ones."""
    tiles, at = outcomes.tiles, 0
    marks = outcomes.not_won if is_cursed else outcomes.lost
    while at < frontier.size:
        tile, words = frontier[at], frontier[at + 1]
        turn, images = tiles.turns[tile], _images(outcomes, tile)
        twin = tiles.refs[SECOND, tiles.arrangements[tile]] >> 1
        at += ENTRY_HEADER
        while words:
            word = lsb(words)
            if is_cursed and _IN_PLAY >> word & 1:
                changed[turn] += images * popcount(frontier[at] & _IN_PLAY)
            if turn == FIRST and images:
                marks[twin * WORDS + word] |= frontier[at]
            words &= words - 1
            at += 1


class _Axes(NamedTuple):
    """The inner animals of a cube. A position is a number with six bits for each animal."""

    first: Ints  # the squares of the first one
    second: Ints
    last: int  # as a set
    shifts: tuple[int, int, int]  # where each has its square in such a number


class _Cubes:
    """Makes the cubes of a solved table."""

    def __init__(
        self, outcomes: Outcomes, solved: tuple[int, ...], stored: tuple[int, ...]
    ) -> None:
        shifts = [SQUARE_BITS * solved[::-1].index(piece) for piece in stored]
        first, second, last = inner_rooms(stored)
        *_, a, b, c = SQUARE_BITS * len(solved), *shifts  # an absent animal is beyond them all
        self._axes = _Axes(np.array(first), np.array(second), squares_mask(last), (a, b, c))
        self._outcomes, self._outer_shifts = outcomes, shifts[:-INNER]

    def __call__(self, squares: tuple[int, ...]) -> Bytes:
        cube = np.zeros((self._axes.first.size, self._axes.second.size, LANES), np.uint8)
        outer = sum(s << shift for s, shift in zip(squares, self._outer_shifts, strict=True))
        _fill_cube(
            self._outcomes, self._axes, outer, sum(1 << s for s in squares), cube.reshape(-1)
        )
        return cube


@kernel
def _fill_cube(outcomes: Outcomes, axes: _Axes, outer: int, taken: int, cube: Bytes) -> None:
    at, by_word = 0, axes.shifts[2] != 0
    for first in axes.first:
        for second in axes.second:
            if first != second and not taken & (BIT[first] | BIT[second]):
                position = outer | first << axes.shifts[0] | second << axes.shifts[1]
                legal = axes.last & ~(taken | BIT[first] | BIT[second])
                not_won, lost = _rows(outcomes, FIRST, position, by_word)
                won, lost = legal & ~not_won, legal & lost
                fill_lanes(cube, at, legal, wdl_format.DRAW)
                fill_lanes(cube, at, won, wdl_format.WIN)
                fill_lanes(cube, at, lost, wdl_format.LOSS)
                if outcomes.has_marks:
                    cursed, last_ply = _rows(outcomes, SECOND, position, by_word)
                    if cursed | last_ply:
                        fill_lanes(cube, at, won & cursed, wdl_format.CURSED_WIN)
                        fill_lanes(cube, at, lost & cursed, wdl_format.BLESSED_LOSS)
                        fill_lanes(cube, at, won & last_ply, wdl_format.LAST_PLY_WIN)
                        fill_lanes(cube, at, lost & last_ply, wdl_format.LAST_PLY_LOSS)
            at += LANES


@inline
def _rows(outcomes: Outcomes, turn: int, position: int, by_word: bool) -> tuple[int, int]:
    """From both sets, the squares of the lane animal, or else of the word animal, in a position."""
    refs = outcomes.tiles.refs
    ref = refs[turn, position >> 2 * SQUARE_BITS & refs.shape[1] - 1]
    start, other = (
        (ref >> 1) * WORDS,
        (position if by_word else position >> SQUARE_BITS) & CAPTURED,
    )
    other = MIRROR[other] if ref & 1 else other
    if by_word:
        not_won = occupied_words(load_tile(outcomes.not_won, start) & BIT[other])
        lost = occupied_words(load_tile(outcomes.lost, start) & BIT[other])
    else:
        not_won, lost = outcomes.not_won[start + other], outcomes.lost[start + other]
    return (_mirror(not_won), _mirror(lost)) if ref & 1 else (not_won, lost)
