"""Looking up arrays of positions, which may mix materials and rules."""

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
_EXPANDED = 1 << 16  # positions whose successors are listed at a time


def codes_of(files: TableFiles, packed: Packed) -> Bytes:
    """The value codes: from the rules, or else from a table, or else from the moves' codes."""
    family, codes = table_family(game_in(packed).name), np.empty(len(packed), np.uint8)
    for part, (rows, table, at, found) in _places(family, packed):
        wanted = found == NO_POSITION
        if (unindexed := wanted & (at == NO_INDEX)).any():
            found[unindexed] = _look_ahead(files, packed[part][rows][unindexed])
            wanted &= ~unindexed
        if table and wanted.any():
            found[wanted] = _stored(files, table, at[wanted])
        codes[part][rows] = found
    return codes


def dtz_codes_of(files: TableFiles, packed: Packed) -> Bytes:
    family, codes = family_with_dtz(game_in(packed).name), np.empty(len(packed), np.uint8)
    for part, (rows, table, at, by_rule) in _places(family, packed):
        if table:
            codes[part][rows] = _stored(files, table.with_metric(DTZ), at)
        else:
            codes[part][rows] = np.where(by_rule == ALREADY_LOST, dtz_code_of(False, 0), by_rule)
    return codes


def are_reachable(files: TableFiles, packed: Packed) -> Flags:
    family, flags = family_with_reachable(game_in(packed).name), np.zeros(len(packed), np.bool_)
    for part, (rows, table, at, _) in _places(family, packed):
        if table and (found := at != NO_INDEX).any():
            at = at[found]
            bits = files.open(table).reachable.take(at >> 3)
            found[found.copy()] = bits >> (at & 7) & 1
            flags[part][rows] = found
    return flags


def _places(family: TableFamily[Selection], packed: Packed) -> Iterator[tuple[slice, Locations]]:
    """Where the positions are, with rows that count from the start of a slice."""
    for start in range(0, len(packed), _SLICE):
        part = slice(start, start + _SLICE)
        for places in family.locate_many(packed[part]):
            yield part, places


def _stored(files: TableFiles, table: Table, indices: Ints) -> Bytes:
    file = files.open(table)
    if not table.metric.is_stored[codes := file.values.take(indices)].all():
        raise file.damaged("it has no value for a legal position")
    return codes


def _look_ahead(files: TableFiles, packed: Packed) -> Bytes:
    """The codes of positions that are worth their best move, or lost if they have none."""
    packing, codes = arrays_of(game_in(packed).name), np.full(len(packed), ALREADY_LOST, np.uint8)
    for start in range(0, len(packed), _EXPANDED):
        rows, _, after = packing.successors(packed[start : start + _EXPANDED])
        moves = one_ply_earlier(codes_of(files, after))
        best = is_best(rows, preference_of(moves))
        codes[start + rows[best]] = moves[best]
    return codes


def is_best(rows: Ints, preferences: Ints) -> Flags:
    """Which moves of a `Successors` have the greatest preference of their row."""
    best = np.full(rows.max(initial=0) + 1, preferences.min(initial=0), preferences.dtype)
    np.maximum.at(best, rows, preferences)
    return np.asarray(preferences == best[rows])


def counts_for(packed: Packed, quiet_plies: Any) -> Ints:
    """A caller's one count for all positions, or one for each."""
    counts = np.asarray(quiet_plies)
    is_whole = counts.dtype.kind in "iu" or counts.size == 0
    if not is_whole or counts.shape not in ((), (len(packed),)) or (counts < 0).any():
        raise InvalidInputError(
            f"quiet_plies must be a whole number, 0 or more, or an array of {len(packed):,} of them"
        )
    return counts


def family_with_dtz(game: str) -> TableFamily[Selection]:
    if not (family := table_family(game)).has_dtz:
        raise InvalidInputError("only Jungle has the 30-move rule, and tables for it")
    return family


def family_with_reachable(game: str) -> TableFamily[Selection]:
    if not (family := table_family(game)).has_reachable:
        raise InvalidInputError(f"{game}'s tables do not record which positions are reachable")
    return family
