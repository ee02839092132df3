"""The one pass over every reachable position: counts by value, and Sonoda's fingerprints.

A *fingerprint* of a set of positions is their number, and the sum and the XOR of their keys.
Unlike a count, it changes if two positions exchange values. The *key* is Keiichiro Sonoda's 60-bit
encoding of a position, which the claim `fingerprints` defines.
"""

from typing import NamedTuple

import numpy as np

from retrozoo.analysis.published.words import (
    FILES,
    IN_HAND,
    KIND_OF_PIECE,
    OUR_LION,
    SQUARES,
    THEIR_LION,
    attacks_lion,
    is_hen,
    line_up_of,
    square_of,
)
from retrozoo.core.metrics import ALREADY_LOST, CODE_COUNT, WIN_IN_1
from retrozoo.core.types import FIRST, SECOND, Bytes, Ints
from retrozoo.games.dobutsu.index import KINDS, LANES, PIECES, Placements
from retrozoo.games.dobutsu.rules import CHICK, ELEPHANT, GIRAFFE, HEN, LION
from retrozoo.jit.compile import inline, kernel
from retrozoo.jit.simd import lsb
from retrozoo.runtime.jobs import Job

_BLOCK = 1 << 16  # words per task


class Census(NamedTuple):
    """What the pass finds. Sums wrap around, as Sonoda's do."""

    non_terminal: Ints  # the bitset of the reachable non-terminal positions
    codes: Ints  # [is terminal, code]: the number of reachable positions
    sums: Ints  # [code]: of their keys
    xors: Ints


def take_census(table: Placements, values: Bytes, reachable: Ints, job: Job) -> Census:
    non_terminal = np.zeros(values.size // LANES, np.int64)

    def count(first: int) -> Census:
        part = Census(
            non_terminal, np.zeros((2, CODE_COUNT), np.int64), *np.zeros((2, CODE_COUNT), np.int64)
        )
        keys = np.empty((2, LANES), np.int64)
        _count(table, values, reachable[first : first + _BLOCK], first, keys, part)
        return part

    _, codes, sums, xors = zip(*job.run(count, range(0, reachable.size, _BLOCK)), strict=True)
    return Census(non_terminal, np.sum(codes, 0), np.sum(sums, 0), np.bitwise_xor.reduce(xors))


@kernel
def _count(
    table: Placements, values: Bytes, reachable: Ints, first: int, keys: Ints, census: Census
) -> None:
    for word, lanes in enumerate(reachable, first):
        if not lanes:
            continue
        line_up, is_stored = line_up_of(table, word), word < census.non_terminal.size
        captures = attacks_lion(line_up, FIRST)
        if is_stored:
            census.non_terminal[word] = lanes & ~captures
        _list_keys(line_up, keys)
        while lanes:
            lane = lsb(lanes)
            lanes &= lanes - 1
            can_capture = captures >> lane & 1
            code = WIN_IN_1 if can_capture else ALREADY_LOST
            code = values[word * LANES + lane] if is_stored else code
            key = min(keys[0, lane], keys[1, lane])
            census.codes[can_capture if is_stored else 1, code] += 1
            census.sums[code] += key
            census.xors[code] ^= key


def _key_terms() -> Ints:
    """[mirrored, piece, square, is a hen, side]: what a piece adds to a key."""
    numbers = {CHICK: 1, GIRAFFE: 2, ELEPHANT: 3, LION: 4, HEN: 5}
    ranks, files = np.divmod(np.arange(SQUARES), FILES)
    shifts = 4 * (SQUARES // FILES * np.array([files, FILES - 1 - files]) + ranks)
    terms, sides = np.zeros((2, len(KIND_OF_PIECE), IN_HAND + 1, 2, 2), np.int64), np.arange(2)
    for piece, kind in enumerate(KIND_OF_PIECE):
        fields = np.array([[numbers[kind]], [numbers[HEN]]]) + 8 * sides
        terms[:, piece, :SQUARES] = fields << shifts[:, :, None, None]
        terms[:, piece, IN_HAND] = 1 << 4 * SQUARES + 2 * (numbers[kind] - 1 + KINDS * sides)
    return terms


_KEY_TERMS = _key_terms()


@inline
def _term(line_up: int, mirrored: int, piece: int, side: int) -> int:
    return int(_KEY_TERMS[mirrored, piece, square_of(line_up, piece), is_hen(line_up, piece), side])


@inline
def _list_keys(line_up: int, keys: Ints) -> None:
    """Fill in keys[mirrored, lane]. Each piece in turn doubles the lanes that are known."""
    for mirrored in range(2):
        keys[mirrored, 0] = _term(line_up, mirrored, OUR_LION, FIRST)
        keys[mirrored, 0] += _term(line_up, mirrored, THEIR_LION, SECOND)
        for piece in range(PIECES):
            ours = _term(line_up, mirrored, piece, FIRST)
            theirs = _term(line_up, mirrored, piece, SECOND)
            for lane in range(1 << piece):
                keys[mirrored, lane + (1 << piece)] = keys[mirrored, lane] + theirs
                keys[mirrored, lane] += ours
