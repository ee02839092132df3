"""What the 30-move rule makes of a value, as far as the tables can tell. Every command asks here.

A DTZ table tells exactly. Without one the DTM value may settle it, by `clock_by_dtm`. Otherwise the
answer is unknown: None, or UNKNOWN_SIGN in an array.
"""

from collections.abc import Hashable, Iterable
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.errors import MissingTableError
from retrozoo.core.metrics import CODES, DRAWN, NO_POSITION, decode_clock, decode_value, dtz_sign_of
from retrozoo.core.position import Move, Position, game_of, state_of
from retrozoo.core.types import RULE_FLAGS, Bytes, Ints, Packed, captured_piece
from retrozoo.core.values import MAX_DTZ, Clock, clock_from_dtm, clock_of_move
from retrozoo.games.registry import game_in
from retrozoo.tablebase.arrays import dtz_codes_of
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.tablebase import Tablebase, files_of

UNKNOWN_SIGN = -128  # as an int8 it is its own negative, so it is the same for both players


class ClockProber:
    """Looks up Jungle's values under the rule for one answer, and keeps track of what it lacked."""

    def __init__(self, tables: Tablebase) -> None:
        self._tables = tables
        self._absent: dict[Hashable, MissingTableError] = {}  # looking for a file again is slow
        self.missing: MissingTableError | None = None  # the first table that left a value unknown

    @property
    def has_every_dtz(self) -> bool:
        """Whether all the single positions so far were found in DTZ tables."""
        return not self._absent

    def probe(self, position: Position, count: int) -> Clock | None:
        """A position's value, `count` plies after a capture."""
        material = material_of(position)
        if material not in self._absent or position.result():
            try:
                return self._tables.probe_dtz(position, count)
            except MissingTableError as error:
                self._absent[material] = error
        if (clock := clock_from_dtm(self._tables.probe(position), count)) is None:
            self.missing = self.missing or self._absent[material]
        return clock

    def probe_move(self, position: Position, move: Move, count: int) -> Clock | None:
        """A move's value for the player who makes it at `count`."""
        captures = move.target in position.pieces()
        resets = captures and count < MAX_DTZ
        after = self.probe(position.play(move), 0 if resets else count + 1)
        return after and clock_of_move(after, count, captures)

    def probe_many(self, packed: Packed, codes: Bytes, counts: Iterable[int]) -> list[Clock | None]:
        """`probe` for an array whose DTM `codes` are known."""
        dtz_codes, errors = self._dtz_codes(packed)
        clocks = list(map(_decode, codes.tolist(), dtz_codes.tolist(), counts))
        unknown = (errors[row] for row in errors if clocks[row] is None)
        self.missing = self.missing or next(unknown, None)
        return clocks

    def signs(self, packed: Packed, codes: Bytes, counts: Ints | int = 0) -> NDArray[np.int8]:
        """Only the outcomes, at counts of 0 or 1. It reads DTZ only where DTM does not tell."""
        signs: NDArray[np.int8] = _signs_by_dtm()[counts, codes]
        if (rows := np.flatnonzero(signs == UNKNOWN_SIGN)).size:
            dtz_codes, errors = self._dtz_codes(packed[rows])
            found = dtz_sign_of(dtz_codes, np.broadcast_to(counts, len(packed))[rows])
            signs[rows] = np.where(dtz_codes == NO_POSITION, UNKNOWN_SIGN, found)
            self.missing = self.missing or next(iter(errors.values()), None)
        return signs

    def signs_of_moves(self, moves: Ints, after: Packed, codes: Bytes) -> NDArray[np.int8]:
        """The outcomes of moves made at count 0, given the positions after them and their codes."""
        return -self.signs(after, codes, np.where(captured_piece(moves), 0, 1))

    def _dtz_codes(self, packed: Packed) -> tuple[Bytes, dict[int, MissingTableError]]:
        """The DTZ codes, with NO_POSITION and an error for each row whose table is missing."""
        files, errors = files_of(self._tables), dict[int, MissingTableError]()
        codes, numbers = np.full(len(packed), NO_POSITION, np.uint8), np.arange(len(packed))
        for rows, *_ in table_family(game_in(packed).name).locate_many(packed):
            try:
                codes[rows] = dtz_codes_of(files, packed[rows])
            except MissingTableError as error:
                errors |= dict.fromkeys(numbers[rows].tolist(), error)
        return codes, errors


def material_of(position: Position) -> Hashable:
    """Which pieces are on the board, and the rules. Positions that share these share a table."""
    state = state_of(position)
    return frozenset(state[: game_of(position).board.squares]), state[RULE_FLAGS]


def effects_of(signs: Ints, clock_signs: Ints) -> Bytes:
    """`effect_of` for arrays of outcomes without the rule and under it, as indices of EFFECTS."""
    effects: Bytes = np.add(clock_signs != signs, clock_signs == UNKNOWN_SIGN, dtype=np.uint8)
    return effects


@lru_cache(maxsize=1 << 14)
def _decode(code: int, dtz_code: int, count: int) -> Clock | None:
    if dtz_code == NO_POSITION:
        return clock_from_dtm(decode_value(code), count)
    return decode_clock(dtz_code, count)


@cache
def _signs_by_dtm() -> NDArray[np.int8]:
    """`clock_by_dtm` as an array of [count, DTM code]."""
    values = [decode_value(code or DRAWN) for code in range(CODES)]
    clocks = [[clock_from_dtm(value, count) for value in values] for count in (0, 1)]
    signs = [[clock.outcome.sign if clock else UNKNOWN_SIGN for clock in row] for row in clocks]
    return np.array(signs, np.int8)
