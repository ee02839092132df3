"""Looking positions up."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from retrozoo.core.arrays import Bytes, Flags, Ints, Packed
from retrozoo.core.clock import Clock
from retrozoo.core.dtz_code import Clocks, decode_clocks
from retrozoo.core.errors import CorruptTableError, InvalidInputError
from retrozoo.core.move import Move
from retrozoo.core.position import Position, insist_on_position, successors
from retrozoo.core.rule_sets import STANDARD
from retrozoo.core.value_code import (
    ALREADY_LOST,
    NO_POSITION,
    Values,
    decode_value,
    decode_values,
    is_stored_code,
    one_ply_earlier,
    preference_of,
)
from retrozoo.core.values import Value
from retrozoo.games.indexer import NO_INDEX
from retrozoo.games.registry import (
    game_in,
    packing_of,
    selection_of,
    summary_of,
    table_family,
)
from retrozoo.games.selection import Selection
from retrozoo.games.tables import TableFamily
from retrozoo.retrograde.machine import thread_count
from retrozoo.storage.folder import in_folder, tables_folder
from retrozoo.storage.format import REACHABLE, VALUES, Statistics
from retrozoo.tablebase import clocks
from retrozoo.tablebase.files import TableFiles

if TYPE_CHECKING:
    from retrozoo.tablebase.move_values import MoveValues
    from retrozoo.tablebase.policy import PolicyScore

_SLICE = 1 << 22  # positions located at a time
_EXPANDED = 1 << 16  # positions whose successors are listed at a time


class Tablebase:
    """The tables in a folder, of every game and rule set. Many threads may use one at once."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self._files = TableFiles(tables_folder(folder))

    @property
    def folder(self) -> Path:
        return self._files.folder

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        """Another process opens the files for itself, and may have another working folder."""
        return type(self), (self.folder.absolute(),)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the files. They open again if they are needed."""
        self._files.close()

    def probe(self, position: Position) -> Value:
        """The value for the player to move. A finished game needs no table."""
        insist_on_position(position)
        family = table_family(position.game)
        if result := position.result():
            return result
        place = family.locate(position)
        assert place is not None
        file = self._files.open(place.table)
        if place.at == NO_INDEX and not place.code:
            return max(self.probe(after).one_ply_earlier() for _, after in successors(position))
        code = place.code or file.datasets[VALUES][place.at]
        if not is_stored_code(code):
            raise file.damaged(f"it has no value for {position.fen()}")
        return decode_value(code)

    def rank_moves(self, position: Position) -> list[tuple[Move, Value]]:
        """Every legal move with its value for the mover, the best first."""
        self.probe(position)  # a missing table is reported for this position, not for a capture
        valued = [(self.probe(after).one_ply_earlier(), m) for m, after in successors(position)]
        return [(move, value) for value, move in sorted(valued, reverse=True)]

    def best_line(self, position: Position) -> list[Move]:
        """A perfect game from here: to its end, or in a draw until a position comes up again."""
        line, seen, due = [], set(), self.probe(position)
        while position not in seen and (ranked := self.rank_moves(position)):
            seen.add(position)
            move, value = ranked[0]
            if value != due:
                command = in_folder("retrozoo verify", self.folder)
                raise CorruptTableError(
                    f"the tables contradict themselves at {position.fen()}; run: {command}"
                )
            line.append(move)
            position = position.play(move)
            due = self.probe(position)
        return line

    def probe_dtz(self, position: Position, quiet_plies: int = 0) -> Clock:
        """A Jungle position's value under the 30-move rule, so many plies after a capture."""
        return clocks.clock_of(self._files, position, quiet_plies)

    def rank_moves_dtz(self, position: Position, quiet_plies: int = 0) -> list[tuple[Move, Clock]]:
        """`rank_moves` under the 30-move rule. A move's DTZ counts the move itself."""
        return clocks.clocks_of_moves(self._files, position, quiet_plies)

    def is_reachable(self, position: Position) -> bool:
        """Whether a Dōbutsu position can arise from the start, as Tanaka counts."""
        insist_on_position(position)
        place = _with_reachable(table_family(position.game)).locate(position)
        if place is None or place.at == NO_INDEX:
            return False
        bits = self._files.open(place.table).datasets[REACHABLE]
        return bool(bits[place.at >> 3] >> (place.at & 7) & 1)

    def probe_many(self, packed: Packed) -> Values:
        """The values of an array from a game's `pack`. Materials and rules may be mixed."""
        return decode_values(codes_of(self, packed))

    def probe_dtz_many(self, packed: Packed, quiet_plies: ArrayLike = 0) -> Clocks:
        """`probe_dtz` for an array, with one count for all positions or one for each."""
        codes = dtz_codes_of(self, packed)
        return decode_clocks(codes, clocks.counts_for(packed, quiet_plies))

    def reachable_many(self, packed: Packed) -> Flags:
        """`is_reachable` for an array."""
        family, flags = (
            _with_reachable(table_family(game_in(packed).name)),
            np.zeros(len(packed), np.bool_),
        )
        for part in _slices(packed):
            for rows, table, at, _ in family.locate_many(packed[part]):
                if table and (found := at != NO_INDEX).any():
                    at = at[found]
                    bits = self._files.open(table).datasets[REACHABLE].take(at >> 3)
                    found[found.copy()] = bits >> (at & 7) & 1
                    flags[part][rows] = found
        return flags

    def move_values_many(self, packed: Packed, *, threads: int | None = None) -> "MoveValues":
        """`rank_moves` for an array, as four arrays of [position, action]."""
        from retrozoo.tablebase.move_values import move_values

        codes_of(self, packed)  # refuses what is no position, and names a missing table
        return move_values(partial(codes_of, self), packed, thread_count(threads))

    def score_policy(self, packed: Packed, actions: ArrayLike) -> "PolicyScore":
        """How often a policy keeps the outcome and plays a best move, by outcome and by plies.

        `actions` has one action a position, or a row of weights by which a legal one is drawn.
        """
        from retrozoo.tablebase.policy import score_policy

        return score_policy(partial(codes_of, self), packed, actions)

    def stats(
        self,
        game: str,
        *materials: str,
        pieces: int | None = None,
        rules: str = STANDARD,
        without: Iterable[str] = (),
        variant: object = None,
        dtz: bool = False,
        each: bool = False,
    ) -> Statistics:
        """What `retrozoo stats --json` prints."""
        selection = selection_of(
            game, materials, rules, without, variant, pieces=pieces, dtz=dtz, each=each
        )
        return summary_of(game).statistics(selection, self._files.statistics)


def open_tablebase(folder: str | os.PathLike[str] | None = None) -> Tablebase:
    """The tables in `folder`, or $RETROZOO_TABLES, or ./tablebases, or the user's data folder."""
    return Tablebase(folder)


def _slices(packed: Packed) -> Iterator[slice]:
    return (slice(start, start + _SLICE) for start in range(0, len(packed), _SLICE))


def _with_reachable(family: TableFamily[Selection]) -> TableFamily[Selection]:
    if not family.has_reachable:
        raise InvalidInputError("this game's tables do not record which positions are reachable")
    return family


def files_of(tables: Tablebase) -> TableFiles:
    """The files behind a tablebase, for the package itself."""
    if not isinstance(tables, Tablebase):
        raise InvalidInputError(
            f"expected a Tablebase, not {type(tables).__name__}; "
            "pass retrozoo.open_tablebase(folder)"
        )
    return tables._files


def codes_of(tables: Tablebase, packed: Packed) -> Bytes:
    """The value codes of an array of positions."""
    family, codes = table_family(game_in(packed).name), np.empty(len(packed), np.uint8)
    for part in _slices(packed):
        for rows, table, at, found in family.locate_many(packed[part]):
            wanted = found == NO_POSITION
            if (unindexed := wanted & (at == NO_INDEX)).any():
                found[unindexed] = _look_ahead(tables, packed[part][rows][unindexed])
                wanted &= ~unindexed
            if table and wanted.any():
                file = tables._files.open(table)
                found[wanted] = stored = file.datasets[VALUES].take(at[wanted])
                if not is_stored_code(stored).all():
                    raise file.damaged("it has no value for a legal position")
            codes[part][rows] = found
    return codes


def dtz_codes_of(tables: Tablebase, packed: Packed) -> Bytes:
    """The DTZ codes of an array of Jungle positions."""
    family, codes = clocks.family_with_dtz(game_in(packed).name), np.empty(len(packed), np.uint8)
    for part in _slices(packed):
        codes[part] = clocks.dtz_codes(tables._files, family, packed[part])
    return codes


def _look_ahead(tables: Tablebase, packed: Packed) -> Bytes:
    """The codes of positions that are worth their best move, or lost if they have none."""
    packing, codes = packing_of(game_in(packed).name), np.full(len(packed), ALREADY_LOST, np.uint8)
    for start in range(0, len(packed), _EXPANDED):
        rows, _, after = packing.successors(packed[start : start + _EXPANDED])
        moves = one_ply_earlier(codes_of(tables, after))
        best = is_best(rows, preference_of(moves))
        codes[start + rows[best]] = moves[best]
    return codes


def is_best(rows: Ints, preferences: Ints) -> Flags:
    """Which moves of a `Successors` have the greatest preference of their row."""
    best = np.full(rows.max(initial=0) + 1, preferences.min(initial=0), preferences.dtype)
    np.maximum.at(best, rows, preferences)
    return np.asarray(preferences == best[rows])
