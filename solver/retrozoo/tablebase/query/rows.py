"""Applying filters to a table, one block of `BLOCK` indices at a time."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np

from retrozoo.core.errors import MissingTableError, with_command
from retrozoo.core.metrics import (
    ALL_CODES,
    ALREADY_LOST,
    CODE_COUNT,
    DRAWN,
    DTZ,
    NO_POSITION,
    WIN_IN_1,
    plies_of,
    sign_of,
)
from retrozoo.core.types import SECOND, SIDES, TURN, Bytes, Flags, Ints, Packed, Side
from retrozoo.core.values import Outcome
from retrozoo.games.dobutsu.terminal import terminal_codes_between
from retrozoo.games.jungle.regions import HOMES, offsets_within
from retrozoo.games.registry import arrays_of, game_in
from retrozoo.jit.compile import kernel
from retrozoo.tablebase.arrays import probe_codes
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.query.filters import Filters
from retrozoo.tablebase.query.stats import summary_of
from retrozoo.tablebase.query.themes import have_themes, parse_themes
from retrozoo.tablebase.registry import selected_tables, table_family
from retrozoo.tablebase.table import Selection, Table

if TYPE_CHECKING:
    from retrozoo.tablebase.dobutsu import DobutsuTable
    from retrozoo.tablebase.jungle import JungleTable

BLOCK = 1 << 18  # indices per block; changing it changes the sample that a seed gives
_STRETCH = 256  # codes that are tested together
_EXPANDED = 1 << 14  # positions whose moves are listed at a time

# The compact form in which a position is sampled and shuffled.
ENTRY = np.dtype([("index", np.int64), ("code", np.uint8), ("reachable", np.bool_)])

_Test: TypeAlias = Callable[[Packed], Flags]


def row_filters(files: TableFiles, selection: Selection, filters: Filters) -> list["RowFilter"]:
    """Return a filter for each of a selection's materials, or raise if a table is missing.

    A material that is named twice gets one filter, and so do the Dōbutsu materials of one table.
    """
    family = table_family(selection.game.name)
    sources: dict[str, tuple[Table, list[_Test]]] = {}
    for part in summary_of(selection.game.name).split(selection):
        table, test = family.table_and_filter(part)
        sources.setdefault(table.label, (table, []))[1].extend([test] if test else [])
    try:
        return [RowFilter(files, table, filters, tests) for table, tests in sources.values()]
    except MissingTableError as error:
        if selection.materials or len(sources) == 1:
            raise
        raise with_command(error, selection.command("solve")) from None


class RowFilter:
    """Applies parsed filters to the blocks of a DTM table. A missing table raises at once.

    If there are `materials`, a position must also pass one of those tests.
    """

    def __init__(
        self, files: TableFiles, table: Table, filters: Filters, materials: Iterable[_Test] = ()
    ) -> None:
        self.table, self.starts = table, range(0, table.indexer.size, BLOCK)
        self.has_reachable = table_family(table.key.game).has_reachable
        self._files, self._filters, self._materials = files, filters, list(materials)
        self._themes = parse_themes(filters.get("theme") or (), table.key)
        self._wanted = _wanted_codes(filters)
        # The accepted sums of the mover's outcome and the opponent's outcome after a null move.
        self._zugzwang_sums = [-2] * ("zugzwang" in filters) + [-1] * ("half_zugzwang" in filters)
        if self._zugzwang_sums:
            self._wanted &= sign_of(ALL_CODES) <= max(self._zugzwang_sums) + 1
        self._non_terminal = bool(
            self._zugzwang_sums or filters.keys() & {"non_terminal", "winning_moves"}
        )
        self._file = files.open(table)
        self._dtz = files.open(table.with_metric(DTZ)).values if "changed" in filters else None
        if self._themes or filters.get("winning_moves"):
            self.require_subtables()

    def require_subtables(self) -> None:
        """Open the tables that captures lead to, so that a missing one fails before any output."""
        for subtable in selected_tables(self.table.selection):
            self._files.open(subtable)

    def entries(self, start: int, choose: Callable[[int], Ints] | None = None) -> Ints:
        """Return an ENTRY for each position that passes in the block at `start`.

        `choose`, if given, receives the number that pass and returns which of them to keep.
        """
        offsets, codes = self.apply(start)
        if choose:
            kept = np.sort(choose(offsets.size))
            offsets, codes = offsets[kept], codes[kept]
        entries = np.zeros(offsets.size, ENTRY)
        entries["index"], entries["code"] = offsets.astype(np.int64) + start, codes
        if self.has_reachable and offsets.size:
            entries["reachable"] = self.are_reachable(start, offsets)
        return entries

    def are_reachable(self, start: int, offsets: Ints) -> Flags:
        """Return which of the offsets that pass in a block are reachable."""
        if (known := self._filters.get("reachable")) is not None:
            return np.full(offsets.size, known)
        return np.unpackbits(self._reachable_bits(start), bitorder="little").view(np.bool_)[offsets]

    def apply(self, start: int) -> tuple[Ints, Bytes]:
        """Return the offsets that pass in the block at `start`, ascending, and their codes."""
        if "once" not in self._filters:
            return self._apply(start)
        offsets, codes = self._zugzwangs(start)
        kept = ~self._is_repeat(offsets.astype(np.int64) + start)
        return offsets[kept], codes[kept]

    @cached_property
    def _zugzwangs(self) -> Callable[[int], tuple[Ints, Bytes]]:
        """`_apply`, remembered for every block. Zugzwangs are rare, so that takes little memory."""
        return cache(self._apply)

    def _is_repeat(self, indices: Ints) -> Flags:
        """Return which zugzwangs yield to their counterpart, which has the other player to move.

        One yields only if its counterpart passes the filters too. In Jungle it is the one with the
        second player to move. Dōbutsu's rows all have the first, and there it is the later row.
        """
        packed = self.table.indexer.positions(indices)
        others = self.table.indexer.indices(_after_null_move(packed))
        is_jungle = self.table.key.game == "jungle"
        yields = packed["turn"] == SECOND if is_jungle else (others >= 0) & (others < indices)
        starts = np.unique(others[yields] // BLOCK * BLOCK).tolist()
        listed = [self._zugzwangs(start)[0].astype(np.int64) + start for start in starts]
        return np.asarray(yields & np.isin(others, np.concatenate([indices[:0], *listed])))

    def _apply(self, start: int) -> tuple[Ints, Bytes]:
        """Apply every filter but `once`. Those that have to set up positions come last."""
        offsets, codes = self._apply_to_codes(start)
        tests = [
            *[self._has_material] * bool(self._materials),
            *[self._is_zugzwang] * bool(self._zugzwang_sums),
            *[self._has_winning_moves] * bool(self._filters.get("winning_moves")),
            *[self._has_themes] * bool(self._themes),
        ]
        if tests and offsets.size:
            packed = self.table.indexer.positions(offsets.astype(np.int64) + start)
            for test in tests:
                parts = (slice(at, at + _EXPANDED) for at in range(0, offsets.size, _EXPANDED))
                kept = np.concatenate([test(packed[part], codes[part]) for part in parts])
                offsets, codes, packed = offsets[kept], codes[kept], packed[kept]
                if not offsets.size:
                    break
        return offsets, codes

    def _apply_to_codes(self, start: int) -> tuple[Ints, Bytes]:
        """Apply the filters that need only the index and the files."""
        stop, jungle = min(start + BLOCK, self.starts.stop), cast("JungleTable", self.table)
        low, high, offsets = 0, stop - start, None
        if side := self._filters.get("to_move"):
            half = self.starts.stop // 2
            begins = half * (SIDES.index(Side(side)) ^ jungle.swapped) - start
            low, high = max(low, begins), min(high, begins + half)
        if "at_home" in self._filters:
            offsets = offsets_within(jungle.material, jungle.rule_flags, HOMES, start, stop)
        if low >= high or (offsets is not None and not offsets.size):
            return np.zeros(0, np.int32), np.zeros(0, np.uint8)
        codes = self._codes(start, stop)
        codes[:low] = codes[high:] = NO_POSITION
        if (reachable := self._filters.get("reachable")) is not None and codes.size:
            bits = self._reachable_bits(start)
            codes *= np.unpackbits(
                bits if reachable else ~bits, count=codes.size, bitorder="little"
            )
        if self._dtz:
            codes *= self._dtz.read(start, stop) == DRAWN
        if offsets is not None:
            offsets = offsets[self._wanted[codes[offsets]]]
            return offsets, codes[offsets]
        offsets, kept = np.empty(codes.size, np.int32), np.empty_like(codes)
        size = _list_wanted(codes, self._wanted, offsets, kept)
        return offsets[:size], kept[:size]

    def _has_material(self, packed: Packed, _: Bytes) -> Flags:
        return np.asarray(np.any([test(packed) for test in self._materials], axis=0))

    def _is_zugzwang(self, packed: Packed, codes: Bytes) -> Flags:
        passed = probe_codes(self._files, _after_null_move(packed))
        return np.isin(sign_of(codes) + sign_of(passed), self._zugzwang_sums)

    def _has_winning_moves(self, packed: Packed, _: Bytes) -> Flags:
        rows, _, after = arrays_of(self.table.key.game).successors(packed)
        wins = np.bincount(
            rows[sign_of(probe_codes(self._files, after)) < 0], minlength=len(packed)
        )
        return np.asarray(wins == self._filters["winning_moves"])

    def _has_themes(self, packed: Packed, codes: Bytes) -> Flags:
        return have_themes(self._files, packed, plies_of(codes), self._themes)

    def _reachable_bits(self, start: int) -> Bytes:
        return self._file.reachable.read(start // 8, (start + BLOCK) // 8)

    def _codes(self, start: int, stop: int) -> Bytes:
        """Return a block's codes, with NO_POSITION where excluded. An empty tail may be cut."""
        stored = self._file.values.read(start, stop)
        if self._non_terminal and stored.size:
            terminal = self._terminal_codes(start, start + stored.size, stored)
            return np.asarray(stored * (terminal == NO_POSITION))
        is_whole = stored.size == stop - start
        if is_whole or self._non_terminal or not self._wanted[[*self.table.unstored_codes]].any():
            return stored
        return np.concatenate([stored, self._terminal_codes(start + stored.size, stop, stored)])

    def _terminal_codes(self, start: int, stop: int, stored: Bytes) -> Bytes:
        """Return the codes of a range's terminal positions, with NO_POSITION elsewhere.

        A Jungle position is terminal if the mover has lost or wins at once, which its `stored` code
        shows. Dōbutsu follows Tanaka's definition, and most of its terminal positions are not
        stored.
        """
        if self.table.unstored_codes:
            table = cast("DobutsuTable", self.table)
            return terminal_codes_between(table.placements, table.new_state(), start, stop)
        return np.where((stored == ALREADY_LOST) | (stored == WIN_IN_1), stored, NO_POSITION)


def _wanted_codes(filters: Filters) -> Flags:
    """Return, for each code, whether the filters allow a position with that value."""
    wanted: Flags = ALL_CODES != NO_POSITION
    signs = sign_of(ALL_CODES)
    if (outcomes := filters.get("outcome")) is not None:
        wanted &= np.isin(signs, [Outcome(name).sign for name in outcomes])
    if isinstance(plies := filters.get("plies"), range):
        wanted &= [number >= 0 and number in plies for number in plies_of(ALL_CODES).tolist()]
    if (winning_moves := filters.get("winning_moves")) is not None:
        wanted &= (signs > 0) == (winning_moves > 0)
    if "theme" in filters:
        wanted &= signs > 0
    if "changed" in filters:
        wanted &= signs != 0
    return wanted


@kernel
def _list_wanted(codes: Bytes, wanted: Flags, offsets: Ints, kept: Bytes) -> int:
    """Write the wanted codes to `kept` and their offsets to `offsets`, and return their number.

    Most stretches have no code between the least and the greatest wanted one. A vectorised minimum
    detects that, and the stretch is skipped.
    """
    low, high = CODE_COUNT - 1, 0
    for code in range(CODE_COUNT):
        low, high = (min(low, code), code) if wanted[code] else (low, high)
    listed = 0
    for start in range(0, codes.size, _STRETCH):
        stretch, nearest = codes[start : start + _STRETCH], np.uint8(CODE_COUNT - 1)
        for at in range(stretch.size):
            nearest = min(nearest, np.uint8(stretch[at] - low))
        for at in range(stretch.size if nearest <= high - low else 0):
            code = stretch[at]
            offsets[np.uint64(listed)], kept[np.uint64(listed)] = start + at, code
            listed += wanted[code]
    return listed


def _after_null_move(packed: Packed) -> Packed:
    game = game_in(packed)
    states = arrays_of(game.name).states(packed)
    states[:, TURN] ^= 1
    return arrays_of(game.name).from_states(states, game)
