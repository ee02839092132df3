"""Solving one Jungle table."""

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.board import SIDES
from retrozoo.core.scalar import TURN
from retrozoo.games.jungle import index
from retrozoo.games.jungle.index import index_of, side_at, square_at
from retrozoo.games.jungle.layout import MIDDLE, Layout, layout
from retrozoo.games.jungle.links import Tiles, find_links, find_tiles, square_of
from retrozoo.games.jungle.masks import masks, squares_mask
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.packing import empty_state
from retrozoo.games.jungle.rules import FILES, SQUARES, place
from retrozoo.games.jungle.sweep import WORKSPACE, Graph, Tally, set_out, settle_tiles
from retrozoo.retrograde.jit import allow_in_kernels, inline, kernel
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.ledger import Ledger, write_codes
from retrozoo.retrograde.loop import run_plies
from retrozoo.retrograde.tiles import ALL, WORDS, zeroed
from retrozoo.storage.format import VALUES, Statistics
from retrozoo.storage.writer import Dataset, Solution

allow_in_kernels(index)

_TILES_A_TASK = 1 << 14
_NOT_RIGHT = squares_mask(tuple(s for s in range(SQUARES) if s % FILES <= MIDDLE))


def solve(model: Material, switches: int, job: Job) -> Solution:
    """The table of a material that is its class's model."""
    with job.phase("moves", 0.05):
        (solver,) = job.run(
            lambda digits: _Solver(digits, switches, job), [layout(model, switches)]
        )
        positions = np.sum([tally.counts for tally in job.run(solver.set_out, solver.spans)], 0)
    with job.phase("plies", 0.75):
        run_plies(solver.step, job)
    statistics = {
        str(SIDES[side]): solver.statistics(side, int(positions[side])) for side in range(2)
    }
    size = 2 * int(solver.layout.radices.prod())
    return Solution({VALUES: Dataset(size, solver.values)}, lambda: statistics)


def _new_tally() -> Tally:
    return Tally(np.zeros(2, np.int64), np.zeros(2, np.int64), np.zeros((2, WORDS), np.int64))


class _Solver:
    def __init__(self, layout: Layout, switches: int, job: Job) -> None:
        self.layout, self.job = layout, job
        rules = masks(layout.pieces.tolist(), switches)
        tiles = find_tiles(rules)
        self.graph = Graph(rules, tiles, find_links(rules, tiles))
        total = tiles.arrangements.size
        self.spans = [(at, min(at + _TILES_A_TASK, total)) for at in range(0, total, _TILES_A_TASK)]
        self.ledger = Ledger.empty(total * WORDS)
        self.changed = np.zeros((2, total), np.uint8)
        self.tallies: list[list[Tally]] = []  # by ply and span

    def set_out(self, span: tuple[int, int]) -> Tally:
        set_out(self.graph, self.ledger, tally := _new_tally(), *span)
        return tally

    def step(self, ply: int) -> bool:
        def settle(span: tuple[int, int]) -> Tally:
            tally, work, targets = _new_tally(), zeroed(WORKSPACE), self.ledger.targets(ply)
            settle_tiles(self.graph, self.ledger, targets, self.changed, work, tally, span, ply)
            return tally

        self.tallies.append(self.job.run(settle, self.spans))
        if ply == 0:
            self.changed[0] = 1  # set_out entered the losses by den
        return bool(self.changed[ply % 2].any())

    def statistics(self, side: int, positions: int) -> Statistics:
        counts = [sum(int(tally.counts[side]) for tally in ply) for ply in self.tallies]
        wins, losses = sum(counts[1::2]), sum(counts[::2])
        by_plies = {ply: number for ply, number in enumerate(counts) if number}
        longest_win = max(ply for ply in by_plies if ply % 2)
        return {
            "positions": positions,
            "wins": wins,
            "losses": losses,
            "draws": positions - wins - losses,
            "longest": max(by_plies),
            "longest_win": {"plies": longest_win, "index": self.example(side, longest_win)},
            "by_plies": by_plies,
        }

    def example(self, side: int, ply: int) -> int:
        """The index of the first position that a ply settled."""
        tally = next(tally for tally in self.tallies[ply] if tally.counts[side])
        arrangement = int(self.graph.tiles.arrangements[tally.first_tiles[side]])
        *outer, _, _ = pieces = self.layout.pieces.tolist()
        squares = [square_of(self.graph.masks, arrangement, at) for at in range(len(outer))]
        bits = np.unpackbits(
            tally.first_settled[side].astype("<i8").view(np.uint8), bitorder="little"
        )
        state = empty_state()
        state[TURN] = side
        for piece, square in zip(
            pieces, [*squares, *divmod(int(bits.argmax()), WORDS)], strict=True
        ):
            place(state, piece, square)
        return index_of(self.layout, state)

    def values(self, start: int, stop: int) -> Bytes:
        sheet = int(self.layout.radices[-2:].prod())  # the indices of one tile
        skip = start % sheet
        codes = np.zeros((-(-(stop - start + skip) // sheet), *self.layout.radices[-2:]), np.uint8)
        work = np.empty((WORDS + 2, WORDS), np.uint8)
        _expand(self.layout, self.graph.tiles, self.ledger, start - skip, work, codes)
        return codes.ravel()[skip : skip + stop - start]


@kernel
def _expand(
    layout: Layout, tiles: Tiles, ledger: Ledger, start: int, work: Bytes, codes: Bytes
) -> None:
    """Fill in codes[sheet, word animal's digit, lane animal's digit] from the index `start` on."""
    sheets, rows, columns = codes.shape
    words, lanes = work[WORDS], work[WORDS + 1]
    for sheet in range(sheets):
        first, arrangement, taken = start + sheet * rows * columns, 0, 0
        for digit in range(layout.pieces.size - 2):
            square = square_at(layout, first, digit, taken)
            arrangement, taken = arrangement << 6 | square, taken | 1 << square
        home = tiles.homes[side_at(layout, first), arrangement]
        if home & 1:  # it is mirrored
            continue
        _list_free(layout.squares[-2], taken, words)
        _list_free(layout.squares[-1], taken, lanes)
        for row in range(rows):
            word, wanted = words[row], ALL
            if tiles.weights[home >> 1] == 1 and word % FILES >= MIDDLE:  # its own mirror image
                wanted = _NOT_RIGHT if word % FILES == MIDDLE else 0
            write_codes(ledger, (home >> 1) * WORDS + word, wanted, work, row * WORDS)
        for row in range(rows):
            word, whole, out = words[row], work[row], codes[sheet, row]
            column = 0
            while column < columns and lanes[column] < word:
                out[column] = whole[lanes[column]]
                column += 1
            for later in range(np.uint64(column), np.uint64(columns)):
                out[later] = whole[lanes[later + np.uint64(1)]]


@inline
def _list_free(squares: Ints, taken: int, free: Bytes) -> None:
    count = 0
    for square in squares:
        if square >= 0 and not taken >> square & 1:
            free[count] = square
            count += 1
