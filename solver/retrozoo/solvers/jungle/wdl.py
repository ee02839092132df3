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

from retrozoo.core.metrics import CODES, dtz_code_of
from retrozoo.core.types import FIRST, SECOND, SIDES, Bytes, Ints
from retrozoo.core.values import MAX_DTZ
from retrozoo.games.jungle.index import MIDDLE, table_order
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.rules import CAPTURED, DENS, FILES, SQUARES, standing_room, swims
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import ALL, WORDS, count_word, load, lowest_lane, occupied_words, paint_lanes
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
from retrozoo.solvers.jungle.solver import solve_layers
from retrozoo.solvers.jungle.sweep import LOSSES, WINS, Goal, Sets, Solver, spans_of
from retrozoo.storage.wdl import format as wdl_format
from retrozoo.storage.wdl.format import INNER, LANES, canonical_order, inner_rooms
from retrozoo.storage.wdl.writer import WdlSolution

_LAST_PLY_CODES = (dtz_code_of(True, MAX_DTZ), dtz_code_of(False, MAX_DTZ))
_CURSED = CODES  # the steps of the second solve are logged under this code and those after it

_IN_PLAY = squares_mask(standing_room(True))
_DENS = squares_mask(DENS)
_MIDDLE_FILE = squares_mask(tuple(range(MIDDLE, SQUARES, FILES)))


class _LateFrontiers:
    """Stands in for the checkpoint log, and keeps only what is settled at ply 60 or later."""

    def __init__(self) -> None:
        self.kept: dict[tuple[int, int], Ints] = {}

    def __contains__(self, key: tuple[int, int]) -> bool:
        return False

    def keep(self, key: tuple[int, int], frontier: Ints) -> None:
        if frontier.size and (key[0] >= _CURSED or key[0] in _LAST_PLY_CODES):
            self.kept[key] = frontier.copy()


class Outcomes(NamedTuple):
    """The solved sets. In the second player's tiles of the last layer they hold the marks."""

    masks: Masks
    tiles: Tiles
    unwon: Ints  # or there: cursed
    lost: Ints  # or there: settled at the last ply
    has_marks: bool


def solve_wdl(model: Material, rule_flags: int, job: Job) -> WdlSolution:
    pieces, log = tuple(table_order(model)), _LateFrontiers()
    solver = solve_layers(pieces, rule_flags, job, cast(CheckpointLog, log))
    _solve_without_the_rule(solver, cast(CheckpointLog, log))
    tiles, sets = solver.graph.tiles, solver.sets
    start, stop = tiles.layers[-2:].tolist()
    late = [(code, frontier) for (code, tile), frontier in log.kept.items() if tile >= start]
    outcomes = Outcomes(solver.graph.masks, tiles, sets.unwon, sets.lost, bool(late))

    def tally(span: tuple[int, int]) -> Ints:
        _count(outcomes, *span, counts := np.zeros((2, 2), np.int64))
        return counts

    unwon, lost = np.sum(job.run(tally, spans_of(start, stop)), axis=0).tolist()
    changed = np.zeros(2, np.int64)
    if late:
        second = start + int(np.searchsorted(tiles.turns[start:stop], SECOND))
        sets.unwon[second * WORDS :] = sets.lost[second * WORDS :] = 0
    for code, frontier in late:
        _mark(outcomes, frontier, code >= _CURSED, changed)

    positions = math.prod(len(standing_room(swims(p))) - n for n, p in enumerate(pieces))
    statistics = {
        str(side): {
            "positions": positions,
            "wins": positions - unwon[turn],
            "losses": lost[turn],
            "draws": unwon[turn] - lost[turn],
            "changed": int(changed[turn]),
        }
        for turn, side in enumerate(SIDES)
    }
    return WdlSolution(_Cubes(outcomes, pieces, canonical_order(model)), statistics)


def _solve_without_the_rule(solver: Solver, log: CheckpointLog) -> None:
    """Go on to the fixed point. Distances no longer matter, so all the layers move together."""
    tiles, sets = solver.graph.tiles, solver.sets
    spans = [span for layer in pairwise(tiles.layers.tolist()) for span in spans_of(*layer)]
    solver.job.run(lambda span: _reopen(sets, *span), spans)
    solver.settle(Goal(WINS, True, ALL), spans, log, _CURSED)
    # A loss may be waiting on wins that the rule's solve found, so the next step looks everywhere.
    sets.changed_words[WINS], sets.awake[LOSSES] = ALL, 1
    for ply in count(1):
        if not solver.settle(
            Goal(LOSSES if ply % 2 else WINS, False, ALL), spans, log, _CURSED + ply
        ):
            return


@kernel
def _reopen(sets: Sets, start: int, stop: int) -> None:
    """List the open words again, with those of the endings that were copied in."""
    for tile in range(start, stop):
        is_open = load(sets.unwon, tile * WORDS) & ~load(sets.lost, tile * WORDS)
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
        unwon = lost = 0
        for word in range(WORDS):
            lanes = _IN_PLAY & -(_IN_PLAY >> word & 1)
            unwon += count_word(outcomes.unwon[tile * WORDS + word] & lanes)
            lost += count_word(outcomes.lost[tile * WORDS + word] & lanes)
        turn, images = outcomes.tiles.turns[tile], _images(outcomes, tile)
        counts[0, turn] += images * unwon
        counts[1, turn] += images * lost


@kernel
def _mark(outcomes: Outcomes, frontier: Ints, is_cursed: bool, changed: Ints) -> None:
    """Mark the first player's positions of a frontier, and count both players' cursed ones."""
    tiles, at = outcomes.tiles, 0
    marks = outcomes.unwon if is_cursed else outcomes.lost
    while at < frontier.size:
        tile, words = frontier[at], frontier[at + 1]
        turn, images = tiles.turns[tile], _images(outcomes, tile)
        twin = tiles.homes[SECOND, tiles.arrangements[tile]] >> 1
        at += ENTRY_HEADER
        while words:
            word = lowest_lane(words)
            if is_cursed and _IN_PLAY >> word & 1:
                changed[turn] += images * count_word(frontier[at] & _IN_PLAY)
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
        _paint(self._outcomes, self._axes, outer, sum(1 << s for s in squares), cube.reshape(-1))
        return cube


@kernel
def _paint(outcomes: Outcomes, axes: _Axes, outer: int, taken: int, cube: Bytes) -> None:
    at, by_word = 0, axes.shifts[2] != 0
    for first in axes.first:
        for second in axes.second:
            if first != second and not taken & (BIT[first] | BIT[second]):
                position = outer | first << axes.shifts[0] | second << axes.shifts[1]
                legal = axes.last & ~(taken | BIT[first] | BIT[second])
                unwon, lost = _rows(outcomes, FIRST, position, by_word)
                won, lost = legal & ~unwon, legal & lost
                paint_lanes(cube, at, legal, wdl_format.DRAW)
                paint_lanes(cube, at, won, wdl_format.WIN)
                paint_lanes(cube, at, lost, wdl_format.LOSS)
                if outcomes.has_marks:
                    cursed, last_ply = _rows(outcomes, SECOND, position, by_word)
                    if cursed | last_ply:
                        paint_lanes(cube, at, won & cursed, wdl_format.CURSED_WIN)
                        paint_lanes(cube, at, lost & cursed, wdl_format.BLESSED_LOSS)
                        paint_lanes(cube, at, won & last_ply, wdl_format.LAST_PLY_WIN)
                        paint_lanes(cube, at, lost & last_ply, wdl_format.LAST_PLY_LOSS)
            at += LANES


@inline
def _rows(outcomes: Outcomes, turn: int, position: int, by_word: bool) -> tuple[int, int]:
    """From both sets, the squares of the lane animal, or else of the word animal, in a position."""
    homes = outcomes.tiles.homes
    home = homes[turn, position >> 2 * SQUARE_BITS & homes.shape[1] - 1]
    start, other = (
        (home >> 1) * WORDS,
        (position if by_word else position >> SQUARE_BITS) & CAPTURED,
    )
    other = MIRROR[other] if home & 1 else other
    if by_word:
        unwon = occupied_words(load(outcomes.unwon, start) & BIT[other])
        lost = occupied_words(load(outcomes.lost, start) & BIT[other])
    else:
        unwon, lost = outcomes.unwon[start + other], outcomes.lost[start + other]
    return (_mirror(unwon), _mirror(lost)) if home & 1 else (unwon, lost)
