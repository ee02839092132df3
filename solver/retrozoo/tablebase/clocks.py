"""Looking Jungle positions up under the 30-move rule."""

from numbers import Integral
from typing import Any

import numpy as np

from retrozoo.core.arrays import Bytes, Ints, Packed
from retrozoo.core.clock import Clock, clock_at, clock_of_move
from retrozoo.core.dtz_code import decode_clock, dtz_code_of, is_stored_dtz_code
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.move import Move
from retrozoo.core.position import Position, insist_on_position, successors
from retrozoo.core.value_code import ALREADY_LOST
from retrozoo.games.registry import table_family
from retrozoo.games.selection import Selection
from retrozoo.games.tables import TableFamily
from retrozoo.storage.format import VALUES
from retrozoo.tablebase.files import TableFiles


def clock_of(files: TableFiles, position: Position, count: int) -> Clock:
    insist_on_position(position)
    family = family_with_dtz(position.game)
    if isinstance(count, bool) or not isinstance(count, Integral) or count < 0:
        raise InvalidInputError(f"quiet_plies is {count!r}; it must be a whole number, 0 or more")
    if result := position.result():
        return clock_at(int(count), result.outcome, 0)
    place = family.locate(position)
    assert place is not None
    file = files.open(place.table.dtz)
    if not is_stored_dtz_code(code := file.datasets[VALUES][place.at]):
        raise file.damaged(f"it has no value for {position.fen()}")
    return decode_clock(code, int(count))


def clocks_of_moves(files: TableFiles, position: Position, count: int) -> list[tuple[Move, Clock]]:
    own = clock_of(files, position, count)  # so a missing table is reported for this position
    occupied = position.pieces()
    valued = [
        (clock_of_move(clock_of(files, after, 0), own.count, move.target in occupied), move)
        for move, after in successors(position)
    ]
    return [(move, clock) for clock, move in sorted(valued, reverse=True)]


def dtz_codes(files: TableFiles, family: TableFamily[Selection], packed: Packed) -> Bytes:
    codes = np.empty(len(packed), np.uint8)
    for rows, table, at, by_rule in family.locate_many(packed):
        if table is None:
            codes[rows] = np.where(by_rule == ALREADY_LOST, dtz_code_of(False, 0), by_rule)
            continue
        file = files.open(table.dtz)
        codes[rows] = stored = file.datasets[VALUES].take(at)
        if not is_stored_dtz_code(stored).all():
            raise file.damaged("it has no value for a legal position")
    return codes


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
