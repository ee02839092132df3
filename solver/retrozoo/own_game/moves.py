"""Listing the moves of many positions, and catching every mistake that the user's function makes.

A kernel only notices that a position went wrong. Python then calls the function on that position
again, to say how.

Each pass over the game lists every move anew, which takes less memory than keeping them. It adds
up a *fingerprint* of them that does not depend on their order, and the passes must agree on it.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from retrozoo.core.arrays import Ints
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.words import count
from retrozoo.own_game.ends import ENDS_DRAWN, ENDS_WON
from retrozoo.own_game.function import Prepared
from retrozoo.retrograde.jit import inline
from retrozoo.retrograde.vectors import WORD, instruction

BATCH = 256  # moves that are listed before any is looked up, so that their cache misses overlap
SPARE = 1 << 20  # elements after `out`, for code whose indices cannot be checked

_BLANK = 0x6A09E667F3BCC908  # fills `out` between calls; any unlikely number would do
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
_HALF = np.uint64(32)

TALLY = np.dtype([("moves", "i8"), ("fingerprint", "u8"), ("failed", "i8"), ("culprit", "i8")])


class Batch(NamedTuple):
    """One thread's means to list moves, and the latest moves that it listed."""

    address: int  # of the function
    most_moves: int
    out: Ints
    tally: Ints  # one TALLY
    answers: Ints  # what the function returned, for each position of the batch
    children: Ints  # [move]: the position that it leads to
    hashes: Ints  # [move]: that position's hash
    notes: Ints  # [move]: free for the kernel


@inline
def hash_of(position: int) -> np.uint64:
    mixed = np.uint64(position) * _MULTIPLIER
    mixed = (mixed ^ mixed >> _HALF) * _MULTIPLIER
    return mixed ^ mixed >> _HALF


@inline
def slot_of(hashed: np.uint64, slots: int) -> int:
    """Where the search for a hash begins, in a table of at most 2^32 slots."""
    return np.int64((hashed >> _HALF) * np.uint64(slots) >> _HALF)  # type: ignore[return-value]


@inline
def list_moves(batch: Batch, positions: Ints, start: int, stop: int) -> tuple[int, int]:
    """List a batch of moves from `start` on. Returns how many positions that took, and moves."""
    tally, done, moves = batch.tally[0], 0, 0
    while start + done < stop and moves < BATCH and done < BATCH:
        position = positions[start + done]
        batch.answers[done] = answer = _ask(batch, position)
        weight, total = hash_of(position) | np.uint64(1), np.uint64(answer)
        for number in range(answer):
            batch.children[moves] = child = batch.out[number]
            batch.hashes[moves] = hashed = hash_of(child)
            batch.out[number] = _BLANK
            total, moves = total + hashed, moves + 1
        tally.fingerprint += weight * total
        done += 1
    tally.moves += moves
    return done, moves


@instruction(types.int64)
def _call(builder: Any, address: Any, position: Any, out: Any, size: Any) -> Any:
    """Call the user's function by its address. Any other way would defeat the kernels' cache."""
    kind = ir.FunctionType(WORD, [WORD, WORD.as_pointer(), WORD])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), [position, out, size])


@inline
def _ask(batch: Batch, position: int) -> int:
    """The function's answer, with the moves in `out`. After a mistake it is 0."""
    out, most = batch.out, batch.most_moves
    answer: int = _call(batch.address, position, out, most)
    sound = out[most] == _BLANK and (0 <= answer <= most or answer in (ENDS_WON, ENDS_DRAWN))
    for number in range(answer if sound else 0):
        if out[number] == _BLANK:  # never written, unless a position has that very number
            out[number] = ~_BLANK
            _call(batch.address, position, out, most)
            sound &= out[number] == _BLANK
    if not sound:
        blame(batch, position)
    return answer if sound else 0


@inline
def blame(batch: Batch, position: int) -> None:
    if not batch.tally[0].failed:
        batch.tally[0].failed, batch.tally[0].culprit = 1, position


class Totals(NamedTuple):
    """What a task or a whole pass has listed."""

    moves: int = 0
    fingerprint: int = 0

    def plus(self, other: "Totals") -> "Totals":
        return Totals(self.moves + other.moves, (self.fingerprint + other.fingerprint) % 2**64)


class Lister:
    """The user's function, for any number of threads."""

    def __init__(self, function: Prepared, most_moves: int) -> None:
        self.most_moves = most_moves
        self._function, self._own = function, threading.local()

    def run(self, kernel: Callable[..., object], *arguments: object) -> Totals:
        """Call a kernel that takes a Batch first, and raise any mistake that it met."""
        if not hasattr(self._own, "batch"):
            room = BATCH + self.most_moves
            self._own.batch = Batch(
                self._function.c_function.address,
                self.most_moves,
                self._new_out(_BLANK),
                np.zeros(1, TALLY),
                *(np.empty(room, kind) for kind in (np.int64, np.int64, np.uint64, np.int64)),
            )
        self._own.batch.tally[0] = 0
        kernel(self._own.batch, *arguments)
        moves, fingerprint, failed, culprit = self._own.batch.tally.item()
        if failed:
            raise self._mistake_at(culprit)
        return Totals(moves, fingerprint)

    def inconsistency(self, position: int | None = None) -> InvalidInputError:
        which = "some position" if position is None else f"position {position}"
        return InvalidInputError(
            f"{self._function.name} gave different answers for {which}; "
            "it must depend on the position alone, and not on what is in out"
        )

    def _new_out(self, filling: int) -> Ints:
        out = np.empty(self.most_moves + SPARE, np.int64)
        out[: self.most_moves + 1] = filling
        return out

    def _mistake_at(self, position: int) -> InvalidInputError:
        call, most = f"{self._function.name}({position}, out)", self.most_moves
        advice = f"out has room for {count(most, 'move')}, and max_moves gives it more"
        first, second = self._new_out(_BLANK), self._new_out(~_BLANK)
        try:
            answer, again = (self._function.checked(position, o[:most]) for o in (first, second))
        except Exception as error:
            hint = f" (if the array is out: {advice})" if isinstance(error, IndexError) else ""
            mistake = InvalidInputError(f"{call} raised {error!r}{hint}")
            mistake.__cause__ = error
            return mistake
        if first[most] != _BLANK:
            return InvalidInputError(f"{call} wrote past the end; {advice}")
        if answer > most:
            return InvalidInputError(f"{call} returned {answer}, which is too many moves; {advice}")
        if answer < 0 and answer not in (ENDS_WON, ENDS_DRAWN):
            return InvalidInputError(
                f"{call} returned {answer}, which is not a number of moves, ENDS_WON or ENDS_DRAWN"
            )
        unwritten = np.flatnonzero(((first == _BLANK) & (second == ~_BLANK))[: max(answer, 0)])
        if unwritten.size and answer == again:
            return InvalidInputError(f"{call} returned {answer}, but never set out[{unwritten[0]}]")
        return self.inconsistency(position)
