"""Probes arrays of packed positions, which may mix materials and rules.

The positions are grouped by table, and each group is read with one call to the page cache. WDL
tables need no grouping, since one kernel reads them all in place.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.metrics import (
    ALREADY_LOST,
    DRAWN,
    DTM,
    DTZ,
    NO_POSITION,
    WDL,
    Values,
    decode_values,
    dtz_code_of,
    one_ply_earlier,
    preference_of,
    sign_of,
)
from retrozoo.core.types import Bytes, Flags, Ints, Packed
from retrozoo.core.values import MAX_DTZ, WDL_DECISIVE
from retrozoo.games.index import NO_INDEX
from retrozoo.games.registry import arrays_of, game_in
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.table import Locations, Selection, Table, TableFamily, file_stem

_SLICE = 1 << 22  # positions located at a time
_EXPANSION_SLICE = 1 << 16  # positions whose successors are listed at a time

UNKNOWN_WDL = WDL_DECISIVE + 1  # where no table can tell; it is also the WDL kernel's MISSING

# [DTM code]: the WDL value, if the game ends too soon for the 30-move rule.
_WDL_BY_DTM = np.where(DTM.distances > MAX_DTZ, UNKNOWN_WDL, WDL_DECISIVE * DTM.signs)
_WDL_BY_DTM[NO_POSITION] = UNKNOWN_WDL


def probe_codes(files: TableFiles, packed: Packed, *, optional: bool = False) -> Bytes:
    """Return the DTM codes: from the rules, or else from a table, or else by a one-ply search.

    If the tables are `optional`, a row whose table is not built gets NO_POSITION, not an error.
    """
    family, codes = table_family(game_in(packed).name), np.empty(len(packed), np.uint8)
    for part, (rows, table, offsets, found) in _locate_in_slices(family, packed):
        wanted = found == NO_POSITION
        if (unindexed := wanted & (offsets == NO_INDEX)).any():
            found[unindexed] = _search_one_ply(files, packed[part][rows][unindexed])
            wanted &= ~unindexed
        if table and wanted.any() and (not optional or files.is_built(table)):
            found[wanted] = _read_codes(files, table, offsets[wanted])
        codes[part][rows] = found
    return codes


def probe_dtz_codes(files: TableFiles, packed: Packed, *, optional: bool = False) -> Bytes:
    family, codes = require_dtz(game_in(packed).name), np.zeros(len(packed), np.uint8)
    for part, (rows, table, offsets, by_rule) in _locate_in_slices(family, packed):
        if not table:
            codes[part][rows] = np.where(by_rule == ALREADY_LOST, dtz_code_of(False, 0), by_rule)
        elif not optional or files.is_built(table.with_metric(DTZ)):
            codes[part][rows] = _read_codes(files, table.with_metric(DTZ), offsets)
    return codes


def probe_codes_or_wdl(files: TableFiles, packed: Packed) -> tuple[Bytes, Ints, NDArray[np.int8]]:
    """Return the DTM codes, the rows that have only a WDL table, and those rows' WDL values.

    Their codes are NO_POSITION. For a row with neither table, it raises the DTM table's error.
    """
    codes = probe_codes(files, packed, optional=table_family(game_in(packed).name).has_dtz)
    if codes.all():
        return codes, np.empty(0, np.int64), np.empty(0, np.int8)
    rows = np.flatnonzero(codes == NO_POSITION)
    known = (wdl := _read_wdl(files, packed[rows])) != UNKNOWN_WDL
    codes[rows[~known]] = probe_codes(files, packed[rows[~known]])
    return codes, rows[known], wdl[known]


def probe_values(files: TableFiles, packed: Packed) -> Values:
    codes, rows, wdl = probe_codes_or_wdl(files, packed)
    values = decode_values(codes)
    values.outcomes[rows] = np.sign(wdl)
    return values


def probe_wdl_values(
    files: TableFiles, packed: Packed, codes: Bytes | None = None
) -> NDArray[np.int8]:
    """Return the WDL values, or UNKNOWN_WDL. Any known DTM `codes` are used before the tables."""
    values: NDArray[np.int8]
    if not table_family(game_in(packed).name).has_dtz:
        values = WDL_DECISIVE * sign_of(probe_codes(files, packed))
    elif codes is None:
        values = _read_wdl(files, packed)
        if (unknown := values == UNKNOWN_WDL).any():
            codes = probe_codes(files, rest := packed[unknown], optional=True)
            values[unknown] = _wdl_from_distances(files, rest, codes)
    else:
        values = _wdl_from_distances(files, packed, codes)
        if (unknown := values == UNKNOWN_WDL).any():
            values[unknown] = _read_wdl(files, packed[unknown])
    return values


def _wdl_from_distances(files: TableFiles, packed: Packed, codes: Bytes) -> NDArray[np.int8]:
    """Derive WDL values from DTM codes, and from the DTZ tables where those do not settle it."""
    values = _WDL_BY_DTM[codes].astype(np.int8)
    if (rows := np.flatnonzero(values == UNKNOWN_WDL)).size:
        dtm, dtz = codes[rows], probe_dtz_codes(files, packed[rows], optional=True)
        cursed = np.where((dtz == DRAWN) & (dtm != NO_POSITION), sign_of(dtm), UNKNOWN_WDL)
        values[rows] = np.where(DTZ.signs[dtz], WDL_DECISIVE * DTZ.signs[dtz], cursed)
    return values


def _read_wdl(files: TableFiles, packed: Packed) -> NDArray[np.int8]:
    """Return the values in the WDL tables, or UNKNOWN_WDL. Without any, nothing compiles."""
    game, values = game_in(packed), np.full(len(packed), UNKNOWN_WDL, np.int8)
    present = np.flatnonzero(np.bincount(packed["rules"])).tolist()
    if not all(map(game.rule_book.allows, present)):
        return values  # `locate_many` reports the row
    for rule_flags in present:
        if files.has_any(file_stem(game.name, game.rule_book.name(rule_flags), WDL.file_tag)):
            from retrozoo.tablebase.wdl import WdlTables
            from retrozoo.tablebase.wdl_kernels import probe_wdl_many

            np.minimum(values, probe_wdl_many(WdlTables(files, rule_flags), packed), out=values)
    return values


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
