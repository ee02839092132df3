"""Which positions of a table pass some filters, a block of indices at a time."""

import numbers
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Bytes, Flags, Ints, Packed
from retrozoo.core.errors import InvalidInputError, unknown_name
from retrozoo.core.scalar import TURN
from retrozoo.core.value_code import CODES, DRAWN, EVERY_CODE, NO_POSITION, plies_of, sign_of
from retrozoo.core.values import Outcome
from retrozoo.games.registry import game_in, packing_of, table_family
from retrozoo.games.selection import Selection
from retrozoo.retrograde.jit import kernel
from retrozoo.storage.format import REACHABLE, VALUES
from retrozoo.tablebase.arrays import codes_of, family_with_reachable
from retrozoo.tablebase.files import TableFiles

BLOCK = 1 << 18  # indices. A seed's sample depends on it
_STRETCH = 256  # codes that are tested together

# All that has to be kept of a position until it is written.
ENTRY = np.dtype([("index", np.int64), ("code", np.uint8), ("reachable", np.bool_)])


class Filters(NamedTuple):
    """What `scan` and `export` keep. A position must pass all that are set."""

    outcome: str | Iterable[str] | None = None
    plies: int | range | None = None
    reachable: bool | None = None
    non_terminal: bool = False
    zugzwang: bool = False  # whoever is to move loses
    half_zugzwang: bool = False  # a pass would turn a loss into a draw, or a draw into a win
    changed: bool = False  # the 30-move rule turns its win or loss into a draw


class Sieve:
    """A table and the filters on it. Bad filters and a missing table are refused at once."""

    def __init__(self, files: TableFiles, selection: Selection, filters: Filters) -> None:
        game, family = selection.game, table_family(selection.game.name)
        self.table, self._keeps = family.narrow(selection)
        self.has_reachable = family.has_reachable
        self.starts = range(0, self.table.indexer.size, BLOCK)
        _check_flags(filters)
        if filters.reachable is not None:
            family_with_reachable(game.name)
        if filters.changed and not family.has_dtz:
            raise InvalidInputError(f"{game.title} has no 30-move rule to change an outcome")
        self._files, self._filters = files, filters
        self._wanted = _wanted_codes(filters.outcome, filters.plies)
        # What a zugzwang's sign and the opponent's after a pass add up to.
        self._sums = [-2] * filters.zugzwang + [-1] * filters.half_zugzwang
        if self._sums:
            self._wanted &= sign_of(EVERY_CODE) <= max(self._sums) + 1
        self._non_terminal = filters.non_terminal or bool(self._sums)
        self._datasets = files.open(self.table).datasets
        self._dtz = None
        if filters.changed:
            self._wanted &= EVERY_CODE != DRAWN
            self._dtz = files.open(self.table.dtz).datasets[VALUES]

    def count(self, start: int) -> int:
        return self._sift(start)[0].size

    def entries(self, start: int, choose: Callable[[int], Ints] | None = None) -> Ints:
        """The ENTRY of each position that passes in the block at `start`, or of some of them.

        `choose` is told how many pass, and says which of those to keep.
        """
        offsets, codes = self._sift(start)
        if choose:
            offsets = offsets[np.sort(choose(offsets.size))]
        entries = np.zeros(offsets.size, ENTRY)
        entries["index"], entries["code"] = offsets.astype(np.int64) + start, codes[offsets]
        if self.has_reachable and offsets.size:
            bits = self._bits(start)
            entries["reachable"] = bits[offsets >> 3] >> (offsets & 7) & 1
        return entries

    def _sift(self, start: int) -> tuple[Ints, Bytes]:
        """The offsets in a block that pass, and the block's codes.

        The filters that only read the files come first, since the others have to set up positions.
        """
        stop = min(start + BLOCK, self.starts.stop)
        codes = self._codes(start, stop)
        if self._filters.reachable is not None and codes.size:
            bits = self._bits(start) if self._filters.reachable else ~self._bits(start)
            codes *= np.unpackbits(bits, count=codes.size, bitorder="little")
        if self._dtz:
            codes *= self._dtz.read(start, stop) == DRAWN
        offsets = np.empty(codes.size, np.int32)
        offsets = offsets[: _list_wanted(codes, self._wanted, offsets)]
        if offsets.size and (self._keeps or self._sums):
            packed = self.table.indexer.positions(offsets.astype(np.int64) + start)
            if self._keeps:
                offsets, packed = offsets[kept := self._keeps(packed)], packed[kept]
            if self._sums:
                signs = sign_of(codes[offsets]) + sign_of(codes_of(self._files, _passed(packed)))
                offsets = offsets[np.isin(signs, self._sums)]
        return offsets, codes

    def _bits(self, start: int) -> Bytes:
        """Of a block's reachable positions."""
        return self._datasets[REACHABLE].read(start // 8, (start + BLOCK) // 8)

    def _codes(self, start: int, stop: int) -> Bytes:
        """A block's codes, with NO_POSITION for those left out. Its end may be left off."""
        stored = self._datasets[VALUES].read(start, stop)
        if self._non_terminal and stored.size:
            terminal = self.table.terminal_codes(start, stop, stored)[: stored.size]
            return np.asarray(stored * (terminal == NO_POSITION))
        is_whole = stored.size == stop - start
        if is_whole or self._non_terminal or not self._wanted[[*self.table.unstored_codes]].any():
            return stored
        codes = self.table.terminal_codes(start, stop, stored)
        codes[: stored.size] = stored
        return codes


@kernel
def _list_wanted(codes: Bytes, wanted: Flags, offsets: Ints) -> int:
    """List the offsets of the wanted codes, and say how many there are.

    Most stretches have none that is even in their range, and SIMD instructions can tell that.
    """
    least, most = CODES - 1, 0
    for code in range(CODES):
        least, most = (min(least, code), code) if wanted[code] else (least, most)
    listed = 0
    for start in range(0, codes.size, _STRETCH):
        stretch, nearest = codes[start : start + _STRETCH], np.uint8(CODES - 1)
        for at in range(stretch.size):
            nearest = min(nearest, np.uint8(stretch[at] - least))
        for at in range(stretch.size if nearest <= most - least else 0):
            offsets[np.uint64(listed)] = start + at
            listed += wanted[stretch[at]]
    return listed


def _passed(packed: Packed) -> Packed:
    """Positions with the other player to move."""
    game = game_in(packed)
    states = packing_of(game.name).states(packed)
    states[:, TURN] ^= 1
    return packing_of(game.name).from_states(states, game)


def _check_flags(filters: Filters) -> None:
    for name, flag in filters._asdict().items():
        if name not in ("outcome", "plies") and flag not in (None, False, True):
            raise InvalidInputError(f"{name} is {flag!r}; it must be True or False")


def _wanted_codes(outcome: str | Iterable[str] | None, plies: int | range | None) -> Flags:
    wanted: Flags = EVERY_CODE != NO_POSITION
    if outcome is not None:
        is_list = isinstance(outcome, Iterable) and not isinstance(outcome, str)
        names = {*map(str, outcome if is_list else [outcome])}
        if unknown := names - {*Outcome}:
            raise unknown_name("outcome", min(unknown), Outcome)
        wanted &= np.isin(sign_of(EVERY_CODE), [Outcome(name).sign for name in names])
    if plies is not None:
        if not isinstance(plies, range | numbers.Real):
            raise InvalidInputError(
                f"plies is {plies!r}; give a number, or a range such as range(10, 21)"
            )
        chosen = plies if isinstance(plies, range) else [plies]
        wanted &= [number >= 0 and number in chosen for number in plies_of(EVERY_CODE).tolist()]
    return wanted
