"""From the news of a solve to the bytes of its table.

A tile's part of the table is a *patch*. Its codes are first painted on a square canvas, a row for
each word and a column for each lane. The canvas starts out drawn, and each piece of news paints its
own code. Then the rows and columns of squares that the index leaves out are cut away.

What goes into a Jungle table's file: its bytes, a span at a time, and its statistics.
"""

import math
import threading
from collections import Counter
from typing import NamedTuple

import numpy as np

from retrozoo.core.metrics import (
    CODES,
    DRAWN,
    DTZ,
    NO_POSITION,
    Metric,
)
from retrozoo.core.types import SIDES, Bytes, Ints
from retrozoo.games.jungle.index import MIDDLE, Layout, digit_squares, half_size, layout
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.rules import DENS, FILES, SQUARES, standing_room, swims
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import ALL, COPIED, WORDS, copy_bytes, count_word, lowest_lane, paint_lanes
from retrozoo.solvers.checkpoint import CheckpointLog
from retrozoo.solvers.frontier import ENTRY_HEADER
from retrozoo.solvers.jungle.layout import (
    BIT,
    CAPTURED_BIT,
    Masks,
    Tiles,
    outer_squares,
    square_of,
    squares_mask,
)
from retrozoo.solvers.jungle.sweep import Solver, Span
from retrozoo.storage.format import Statistics

_MIDDLE_FILE = squares_mask(tuple(range(MIDDLE, SQUARES, FILES)))
_RIGHT_FILES = squares_mask(tuple(s for s in range(SQUARES) if s % FILES > MIDDLE))
_DENS = squares_mask(DENS)

# Copies have a fixed length and run past what is wanted. This much room after a row takes that.
SPILL = 2 * WORDS
_CUT = (WORDS + 1) * WORDS  # where the canvas has its rows again, with columns cut away
CANVAS = _CUT + (WORDS + 1) * SPILL


class Patches(NamedTuple):
    """Where tiles go in a table."""

    layout: Layout
    masks: Masks
    tiles: Tiles
    rows: int  # the squares that the word animal's digit stands for
    columns: int  # and the lane animal's


class Pile(NamedTuple):
    """All the news of a span, one step's after the other."""

    frontier: Ints
    codes: Ints  # [step]
    places: Ints  # [step]: how far its news has been read
    ends: Ints  # [step]


class Tally(NamedTuple):
    """What has been painted. Each array is by player to move and code."""

    counts: Ints  # of positions, mirror images included
    first_patches: Ints  # the index at which the first patch with that code begins


@kernel
def first_index(patches: Patches, start: int, stop: int) -> int:
    """The index at which the first patch of some tiles begins, or -1 if they have none."""
    for tile in range(start, stop):
        index = _patch_index(patches, tile)
        if index >= 0:
            return index
    return -1


@kernel
def paint(
    patches: Patches, span: tuple[int, int], pile: Pile, tally: Tally, canvas: Bytes, out: Bytes
) -> None:
    """Write a span's patches into `out`, which begins with the first. Gaps hold no position.

    Each step's news is in order of tile, so one cursor a step finds it all. The tiles of endings
    and of finished games have no patch, and their news is only read past.
    """
    first, written = first_index(patches, span[0], span[1]), 0
    for tile in range(*span):
        index, turn = _patch_index(patches, tile), patches.tiles.turns[tile]
        taken = outer_squares(patches.masks, patches.tiles.arrangements[tile])
        own_image = taken & ~_MIDDLE_FILE == 0
        for word in range(WORDS):
            paint_lanes(canvas, word * WORDS, ALL, DRAWN)
        for step, code in enumerate(pile.codes):
            if pile.places[step] < pile.ends[step] and pile.frontier[pile.places[step]] == tile:
                pile.places[step], count = _paint_news(
                    canvas, pile.frontier, pile.places[step], code
                )
                if index >= 0:
                    if tally.counts[turn, code] == 0:
                        tally.first_patches[turn, code] = index
                    tally.counts[turn, code] += count if own_image else 2 * count
        if index >= 0:
            if own_image:
                _erase_mirror_images(canvas)
            out[written : index - first] = NO_POSITION
            rows, columns = patches.rows & ~taken, patches.columns & ~taken
            written = _cut_out(canvas, rows, columns, out, index - first)
    out[written:] = NO_POSITION


@inline
def _patch_index(patches: Patches, tile: int) -> int:
    """Where a tile's patch begins, or -1 if an outer animal is captured or in a den."""
    layout, arrangement = patches.layout, patches.tiles.arrangements[tile]
    index, taken = patches.tiles.turns[tile] * layout.radices[0] * layout.weights[0], 0
    for animal in range(layout.pieces.size - 2):
        square = square_of(patches.masks, arrangement, animal)
        if BIT[square] & (_DENS | CAPTURED_BIT):
            return -1
        digit = layout.digits[animal, square] - count_word(taken & BIT[square] - 1)
        index, taken = index + digit * layout.weights[animal], taken | BIT[square]
    return int(index)


@inline
def _paint_news(canvas: Bytes, frontier: Ints, at: int, code: int) -> tuple[int, int]:
    """Paint one tile's news. Say where the next begins, and how many positions it had."""
    words, count = frontier[at + 1], 0
    at += ENTRY_HEADER
    while words:
        paint_lanes(canvas, lowest_lane(words) * WORDS, frontier[at], code)
        count += count_word(frontier[at] & ~CAPTURED_BIT) * (words != CAPTURED_BIT)
        words &= words - 1
        at += 1
    return at, count


@inline
def _erase_mirror_images(canvas: Bytes) -> None:
    """With the outer animals on the middle file, the inner ones decide which image is stored."""
    for word in range(SQUARES):
        if word % FILES >= MIDDLE:
            images = _RIGHT_FILES if word % FILES == MIDDLE else ALL
            paint_lanes(canvas, word * WORDS, images, NO_POSITION)


@inline
def _cut_out(canvas: Bytes, rows: int, columns: int, out: Bytes, at: int) -> int:
    """Copy some rows and columns to `out`, leaving out of each row the column of its own square.

    The columns are closed up first, a run of neighbours at a time. Every copy goes from left to
    right, so what one writes too much is overwritten by the next. It gives where the patch ends.
    """
    left, width = columns, 0
    while left:
        start = lowest_lane(left)
        length = min(lowest_lane(~(left >> start)), COPIED)
        for word in range(WORDS):
            copy_bytes(canvas, _CUT + word * SPILL + width, canvas, word * WORDS + start)
        left &= ~((BIT[length] - 1) << start)
        width += length
    while rows:
        word = lowest_lane(rows)
        row, own = _CUT + word * SPILL, count_word(columns & BIT[word] - 1)
        for column in range(0, WORDS, COPIED):
            copy_bytes(out, at + column, canvas, row + column)
        for column in range(0, WORDS, COPIED):
            copy_bytes(out, at + own + column, canvas, row + own + 1 + column)
        rows &= rows - 1
        at += width - 1
    return at


class Contents:
    """Reads a solve's news back from the journal. It lets go of the solver's sets and links."""

    def __init__(
        self, model: Material, rule_flags: int, metric: Metric, solver: Solver, log: CheckpointLog
    ) -> None:
        digits = layout(model, rule_flags)
        rows, columns = map(squares_mask, digit_squares(digits.pieces.tolist())[-2:])
        self._patches = Patches(digits, solver.graph.masks, solver.graph.tiles, rows, columns)
        self._journal, self._codes, self._metric = log, solver.codes, metric
        self._signs, self._plies = metric.signs, metric.distances

        self.size = 2 * half_size(digits)
        starts = solver.job.run(lambda span: first_index(self._patches, *span), list(self._codes))
        self._spans = {at: span for at, span in zip(starts, self._codes, strict=True) if at >= 0}
        self.cuts = sorted(self._spans)

        self._counts = np.zeros((2, CODES), np.int64)  # by player to move and code
        self._examples = np.full((2, CODES), self.size)  # the first index that has a longest win
        self._lock = threading.Lock()

    def values(self, start: int, stop: int) -> Bytes:
        """The codes from one cut to the next.

        They are counted on the way, and the first index of the longest win among them is noted.
        """
        span, codes = self._spans[start], np.empty(stop - start + SPILL, np.uint8)
        tally = Tally(*np.zeros((2, 2, CODES), np.int64))
        paint(self._patches, span, self._pile(span), tally, np.empty(CANVAS, np.uint8), codes)
        with self._lock:
            self._counts += tally.counts
            for turn in range(2):
                if (code := self._longest_win(tally.counts[turn])) is not None:
                    first = int(tally.first_patches[turn, code])
                    first += int(np.argmax(codes[first - start :][:CANVAS] == code))
                    self._examples[turn, code] = min(self._examples[turn, code], first)
        return codes[: stop - start]

    def statistics(self) -> Statistics:
        """Of all the values, once they have been asked for."""
        return {str(side): self._statistics(turn) for turn, side in enumerate(SIDES)}

    def _pile(self, span: Span) -> Pile:
        frontier = [self._journal.recall((code, span[0])) for code in self._codes[span]]
        bounds = np.cumsum([0, *map(len, frontier)])
        return Pile(
            np.concatenate(frontier), np.array(self._codes[span]), bounds[:-1].copy(), bounds[1:]
        )

    def _longest_win(self, counts: np.ndarray) -> int | None:
        """Its code. In either metric, a longer win has a greater one."""
        wins = np.flatnonzero(counts * (self._signs > 0))
        return int(wins[-1]) if wins.size else None

    def _statistics(self, turn: int) -> Statistics:
        counts, pieces = self._counts[turn], self._patches.layout.pieces.tolist()
        positions = math.prod(len(standing_room(swims(p))) - n for n, p in enumerate(pieces))
        wins, losses = (
            Counter({int(self._plies[c]): int(counts[c]) for c in np.flatnonzero(counts * chosen)})
            for chosen in (self._signs > 0, self._signs < 0)
        )
        longest_win = self._examples[turn, self._longest_win(counts)]
        return {
            "positions": positions,
            "wins": wins.total(),
            "losses": losses.total(),
            "draws": positions - wins.total() - losses.total(),
            "longest": max(wins + losses),
            "longest_win": {"plies": max(wins), "index": int(longest_win)},
            "by_plies": dict(sorted((wins + losses).items())),
        } | ({"wins_by_plies": dict(wins)} if self._metric is DTZ else {})
