"""Tanaka's record of a position, and computing the records of all reachable positions.

A record is a key, an outcome and a count. Each of the three has a file, in ascending order of key.

The *key* has the mover at the bottom. Its lowest 48 bits are the board, 4 bits to a square, file by
file from the mover's right and each file from the far rank. Then come 2 bits each for the chicks,
elephants and giraffes in the mover's hand, and in the opponent's. Of a position and its mirror
image, the one with the smaller key is kept.

The *count* is the plies to a terminal position, and 0 in a draw. He stops when the lion can be
captured, so the count is our plies if the game ends by a try, and one less if it ends by a capture.
The winner prefers the capture, and the loser the try. A table does not say which it will be, but a
second solve does, in which a try takes two plies longer: a position keeps its plies in that solve
exactly if its game ends by a capture.

The hands are the top of the key. So the records are listed and sorted for one pair of hands at a
time, and are never all in memory.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from retrozoo.core import metrics
from retrozoo.core.errors import InvalidInputError, ResourceError
from retrozoo.core.metrics import code_of, plies_of, sign_of
from retrozoo.core.text import format_size
from retrozoo.core.types import Bytes, Ints
from retrozoo.games.dobutsu import index
from retrozoo.games.dobutsu.index import KINDS, LANES, PIECES, slot_of
from retrozoo.games.dobutsu.position import Position
from retrozoo.jit.compile import allow_in_kernels, inline, kernel
from retrozoo.jit.simd import lsb
from retrozoo.runtime.jobs import Job
from retrozoo.runtime.resources import usable_memory
from retrozoo.solvers.checkpoint import Scratch
from retrozoo.solvers.dobutsu.canonical import capturing_lanes
from retrozoo.solvers.dobutsu.graph import PositionSpace
from retrozoo.solvers.dobutsu.solver import solve
from retrozoo.solvers.retrograde import WRITING_SHARE
from retrozoo.storage.format import VALUES
from retrozoo.storage.reader import TableFile
from retrozoo.tablebase.dobutsu import DobutsuTable

allow_in_kernels(metrics, index)

_FILES, _RANKS = 3, 4
_FILE_BITS = 4 * _RANKS
_BOARD_BITS = _FILES * _FILE_BITS
_SHIFTS = 4 * np.arange(_FILES * _RANKS).reshape(_FILES, _RANKS).T[::-1, ::-1]  # [rank, file]
_PIECES = "1 C E G +C L ? ? ? ? ? l +c g e c".split()  # noqa: SIM905 - by a square's four bits
_HANDS = "CEGceg"

_MAX_BLOCKS_HELD = 4  # however many threads there are, since the largest block takes 0.9 GB
_PEAK_BYTES = 7  # of memory for each reachable position, as measured on the whole game


class Records(NamedTuple):
    """Consecutive records."""

    keys: NDArray[np.uint64]
    outcomes: NDArray[np.int8]  # 1, 0 or -1, for the mover
    counts: Bytes

    @property
    def size(self) -> int:
        return self.keys.size

    @property
    def columns(self) -> tuple[NDArray[Any], ...]:
        return self.keys, self.outcomes, self.counts

    def select(self, rows: slice | NDArray[np.bool_]) -> "Records":
        return Records(self.keys[rows], self.outcomes[rows], self.counts[rows])


def position_of(key: int) -> Position | None:
    """Return the position that a key stands for, or None if it stands for none."""
    ranks = ("".join(_PIECES[key >> at & 15] for at in rank) for rank in _SHIFTS[::-1].tolist())
    hands = (letter * (key >> _BOARD_BITS + 2 * n & 3) for n, letter in enumerate(_HANDS))
    if key >> _BOARD_BITS + 2 * len(_HANDS):
        return None
    try:
        return Position(f"{'/'.join(ranks)}[{''.join(hands)}] w")
    except InvalidInputError:
        return None


def compute_records(table: DobutsuTable, file: TableFile, job: Job) -> Iterator[Records]:
    """Yield the records of a table of the standard rules, in order and in large blocks."""
    needed, usable = _PEAK_BYTES * file.statistics["reachable"], usable_memory()
    if needed > usable:
        raise ResourceError(
            f"listing the positions in Tanaka's order takes {format_size(needed)} of memory, and "
            f"only {format_size(usable)} is available"
        )
    with job.phase("distances", 0.4):
        values = file.values.read(0, file.values.size)
        solving = job.subjob(job.report)
        solved = _Solved(
            table.placements.slots,
            _as_words(file.reachable.read(0, file.reachable.size)),
            values,
            _ends_by_capture(table, values, solving),
            *_key_terms(table),
        )
    with job.phase("positions", 0.6):
        held = min(job.threads + 1, _MAX_BLOCKS_HELD)
        yield from job.stream(
            lambda hands: _sorted_block(solved, hands), _hands(table), max_pending=held
        )


class _Solved(NamedTuple):
    """What the records are made from. The two bitsets have a word for each pair and placement."""

    slots: Ints  # by placement
    reachable: Ints
    values: Bytes  # of the live pairs only
    by_capture: Ints  # the positions whose game ends by the capture of a lion
    lion_terms: Ints  # [pair]: the lions' part of a key
    piece_terms: Ints  # [pair, kind, slot, owner]: a piece's part of the board in a key


def _as_words(bits: Bytes) -> Ints:
    return bits.view("<i8").astype(np.int64, copy=False)


def _ends_by_capture(table: DobutsuTable, values: Bytes, job: Job) -> Ints:
    """Return the bitset of the positions whose game ends by a capture. A draw's bit is set too."""
    with Scratch.in_memory() as scratch:
        slower = solve(table, job, scratch, try_plies=3).datasets[VALUES]

        def unchanged(piece: tuple[int, int]) -> Ints:
            same = slower.produce(*piece) == values[slice(*piece)]
            return _as_words(np.packbits(same, bitorder="little"))

        assert slower.cuts is not None
        with job.phase("distances", WRITING_SHARE):
            live = list(job.stream(unchanged, pairwise([*slower.cuts, slower.size])))
    space = PositionSpace(table.placements, table.variant, table.rule_flags)
    terminal = [span for spans in space.spans[len(space.live_pairs) :] for span in spans]
    return np.concatenate(live + job.run(lambda span: capturing_lanes(space, span), terminal))


def _key_terms(table: DobutsuTable) -> tuple[Ints, Ints]:
    scheme, shifts = table.scheme, _SHIFTS.ravel()

    def both_owners(piece: str) -> Ints:
        return np.array([_PIECES.index(piece), _PIECES.index(piece.lower())])

    pieces = np.zeros((len(scheme.lions), KINDS, scheme.in_hand + 2, 2), np.int64)
    for piece, kind, is_hen in (("C", 0, 0), ("+C", 0, 1), ("E", 1, 0), ("G", 2, 0)):
        terms = both_owners(piece) << shifts[scheme.free, None]
        pieces[:, kind, is_hen : scheme.in_hand : 2] = terms
    return (both_owners("L") << shifts[scheme.lions]).sum(axis=1), pieces


class _Hands(NamedTuple):
    """The positions in which both players' hands are as given."""

    bits: int  # the top of their keys
    placements: Ints
    lanes: int


def _hands(table: DobutsuTable) -> list[_Hands]:
    """List every pair of hands, in order of key."""
    scheme, slots = table.placements
    pieces, lanes = np.arange(PIECES)[:, None], np.arange(LANES)
    in_hand = slot_of(cast(Any, slots), cast(Any, pieces)) == scheme.in_hand  # [piece, placement]
    held = (in_hand << pieces).sum(axis=0)
    terms = 1 << 2 * (pieces // 2 + KINDS * (lanes >> pieces & 1))  # [piece, lane]
    found = []
    for chosen in np.unique(held):
        by_lane = (terms * (chosen >> pieces & 1)).sum(axis=0)
        placements = np.flatnonzero(held == chosen)
        for bits in np.unique(by_lane).tolist():
            found.append(_Hands(bits, placements, int((1 << lanes[by_lane == bits]).sum())))
    return sorted(found, key=lambda hands: hands.bits)


def _sorted_block(solved: _Solved, hands: _Hands) -> Records:
    """Return the records with one pair of hands.

    Each is packed as board << 16 | outcome << 8 | count, since numpy sorts bare integers fastest.
    """
    words = solved.reachable.reshape(-1, solved.slots.size)[:, hands.placements] & hands.lanes
    packed = np.empty(int(np.bitwise_count(words.view(np.uint64)).sum()), np.uint64)
    _pack_records(solved, hands.placements, words, packed)
    packed.sort()
    counts = packed.astype(np.uint8)
    packed >>= 8
    outcomes = packed.astype(np.int8)
    packed >>= 8
    packed |= hands.bits << _BOARD_BITS
    return Records(packed, outcomes, counts)


@kernel
def _pack_records(solved: _Solved, placements: Ints, words: Ints, packed: Ints) -> None:
    size = 0
    for pair, terms in enumerate(solved.piece_terms):
        for number, placement in enumerate(placements):
            word, lanes = pair * solved.slots.size + placement, words[pair, number]
            slots, is_stored = solved.slots[placement], word * LANES < solved.values.size
            while lanes:
                lane = lsb(lanes)
                lanes &= lanes - 1
                board = solved.lion_terms[pair]
                for piece in range(PIECES):
                    board |= terms[piece // 2, slot_of(slots, piece), lane >> piece & 1]
                # In a terminal pair, the mover captures the lion in 1 ply or has lost in 0.
                by_capture = solved.by_capture[word] >> lane & 1
                code = solved.values[word * LANES + lane] if is_stored else code_of(by_capture)
                outcome, count = sign_of(code) & 255, max(plies_of(code) - by_capture, 0)
                packed[size] = min(board, _mirrored(board)) << 16 | outcome << 8 | count
                size += 1


@inline
def _mirrored(board: int) -> int:
    difference = (board ^ board >> 2 * _FILE_BITS) & (1 << _FILE_BITS) - 1
    return board ^ difference ^ difference << 2 * _FILE_BITS
