"""Probes arrays of packed positions, which may mix materials and rules.

The positions are grouped by table, and each group is read with one call to the page cache.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.metrics import (
    ALREADY_LOST,
    DTZ,
    NO_POSITION,
    dtz_code_of,
    one_ply_earlier,
    preference_of,
)
from retrozoo.core.types import Bytes, Flags, Ints, Packed
from retrozoo.games.index import NO_INDEX
from retrozoo.games.registry import arrays_of, game_in
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.table import Locations, Selection, Table, TableFamily

_SLICE = 1 << 22  # positions located at a time
_EXPANSION_SLICE = 1 << 16  # positions whose successors are listed at a time


def probe_codes(files: TableFiles, packed: Packed) -> Bytes:
    """Return the DTM codes: from the rules, or else from a table, or else by a one-ply search."""
    family, codes = table_family(game_in(packed).name), np.empty(len(packed), np.uint8)
    for part, (rows, table, offsets, found) in _locate_in_slices(family, packed):
        wanted = found == NO_POSITION
        if (unindexed := wanted & (offsets == NO_INDEX)).any():
            found[unindexed] = _search_one_ply(files, packed[part][rows][unindexed])
            wanted &= ~unindexed
        if table and wanted.any():
            found[wanted] = _read_codes(files, table, offsets[wanted])
        codes[part][rows] = found
    return codes


def probe_dtz_codes(files: TableFiles, packed: Packed) -> Bytes:
    family, codes = require_dtz(game_in(packed).name), np.empty(len(packed), np.uint8)
    for part, (rows, table, offsets, by_rule) in _locate_in_slices(family, packed):
        if table:
            codes[part][rows] = _read_codes(files, table.with_metric(DTZ), offsets)
        else:
            codes[part][rows] = np.where(by_rule == ALREADY_LOST, dtz_code_of(False, 0), by_rule)
    return codes


def probe_reachable(files: TableFiles, packed: Packed) -> Flags:
    family, flags = require_reachable(game_in(packed).name), np.zeros(len(packed), np.bool_)
    for part, (rows, table, offsets, _) in _locate_in_slices(family, packed):
        if table and (found := offsets != NO_INDEX).any():
            offsets = offsets[found]
            bits = files.open(table).reachable.take(offsets >> 3)
            found[found.copy()] = bits >> (offsets & 7) & 1
            flags[part][rows] = found
    return flags


def _locate_in_slices(
    family: TableFamily[Selection], packed: Packed
) -> Iterator[tuple[slice, Locations]]:
    """Yield each slice of the array with its locations, whose rows are relative to the slice."""
    for start in range(0, len(packed), _SLICE):
        part = slice(start, start + _SLICE)
        for locations in family.locate_many(packed[part]):
            yield part, locations


def _read_codes(files: TableFiles, table: Table, indices: Ints) -> Bytes:
    file = files.open(table)
    if not table.metric.is_stored[codes := file.values.take(indices)].all():
        raise file.damaged("it has no value for a legal position")
    return codes


def _search_one_ply(files: TableFiles, packed: Packed) -> Bytes:
    """Return the code of each position's best move, or a loss if it has no move."""
    packing, codes = arrays_of(game_in(packed).name), np.full(len(packed), ALREADY_LOST, np.uint8)
    for start in range(0, len(packed), _EXPANSION_SLICE):
        rows, _, after = packing.successors(packed[start : start + _EXPANSION_SLICE])
        moves = one_ply_earlier(probe_codes(files, after))
        best = best_move_mask(rows, preference_of(moves))
        codes[start + rows[best]] = moves[best]
    return codes


def best_move_mask(rows: Ints, preferences: Ints) -> Flags:
    """Mark the moves with the highest preference in their position. `rows` gives the positions."""
    best = np.full(rows.max(initial=0) + 1, preferences.min(initial=0), preferences.dtype)
    np.maximum.at(best, rows, preferences)
    return np.asarray(preferences == best[rows])


def parse_halfmove_clocks(packed: Packed, quiet_plies: Any) -> Ints:
    """Validate a caller's halfmove clocks: one for all positions, or one for each."""
    clocks = np.asarray(quiet_plies)
    is_whole = clocks.dtype.kind in "iu" or clocks.size == 0
    if not is_whole or clocks.shape not in ((), (len(packed),)) or (clocks < 0).any():
        raise InvalidInputError(
            f"quiet_plies must be a whole number, 0 or more, or an array of {len(packed):,} of them"
        )
    return clocks


def require_dtz(game: str) -> TableFamily[Selection]:
    if not (family := table_family(game)).has_dtz:
        raise InvalidInputError("only Jungle has the 30-move rule, and tables for it")
    return family


def require_reachable(game: str) -> TableFamily[Selection]:
    if not (family := table_family(game)).has_reachable:
        raise InvalidInputError(f"{game}'s tables do not record which positions are reachable")
    return family
