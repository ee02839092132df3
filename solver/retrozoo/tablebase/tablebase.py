"""Looking positions up."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from numpy.typing import ArrayLike

from retrozoo.core.errors import CorruptTableError, InvalidInputError, whole_number
from retrozoo.core.game import STANDARD
from retrozoo.core.metrics import (
    DTZ,
    Clocks,
    Values,
    decode_clock,
    decode_clocks,
    decode_value,
    decode_values,
    is_stored_code,
)
from retrozoo.core.position import Move, Position, require_position, successors
from retrozoo.core.types import Flags, Packed
from retrozoo.core.values import Clock, Value, clock_at, clock_of_move
from retrozoo.games.index import NO_INDEX
from retrozoo.runtime.resources import thread_count
from retrozoo.storage.folder import in_folder, tables_folder
from retrozoo.storage.format import Statistics
from retrozoo.tablebase import arrays
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.registry import selection_of, summary_of, table_family

if TYPE_CHECKING:
    from retrozoo.tablebase.move_values import MoveValues, PolicyScore


class Tablebase:
    """The tables in a folder, of every game and rule set. Many threads may use one at once."""

    def __init__(
        self, folder: str | os.PathLike[str] | None = None, cache: int | str | None = None
    ) -> None:
        self._files = TableFiles(tables_folder(folder), cache)

    @property
    def folder(self) -> Path:
        return self._files.folder

    def __reduce__(self) -> tuple[type[Self], tuple[Path, int]]:
        """Another process opens the files for itself, and may have another working folder."""
        return type(self), (self.folder.absolute(), self._files.cache_bytes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the files. They open again if they are needed."""
        self._files.close()

    def probe(self, position: Position) -> Value:
        """The value for the player to move. A finished game needs no table."""
        require_position(position)
        family = table_family(position.game)
        if result := position.result():
            return result
        place = family.locate(position)
        assert place is not None
        file = self._files.open(place.table)
        if place.at == NO_INDEX and not place.code:
            return max(self.probe(after).one_ply_earlier() for _, after in successors(position))
        code = place.code or file.values[place.at]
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

    def probe_dtz(self, position: Position, quiet_plies: int | None = None) -> Clock:
        """A Jungle position's value under the 30-move rule, `quiet_plies` after a capture.

        By default that is the position's own count, which it has from its FEN or its `History`.
        """
        require_position(position)
        family = arrays.family_with_dtz(position.game)
        count = whole_number(
            "quiet_plies", position.quiet_plies if quiet_plies is None else quiet_plies
        )
        if result := position.result():
            return clock_at(count, result.outcome, 0)
        place = family.locate(position)
        assert place is not None
        file = self._files.open(place.table.with_metric(DTZ))
        if not DTZ.is_stored[code := file.values[place.at]]:
            raise file.damaged(f"it has no value for {position.fen()}")
        return decode_clock(code, count)

    def rank_moves_dtz(
        self, position: Position, quiet_plies: int | None = None
    ) -> list[tuple[Move, Clock]]:
        """`rank_moves` under the 30-move rule. A move's DTZ counts the move itself."""
        count, occupied = self.probe_dtz(position, quiet_plies).count, position.pieces()
        valued = [
            (clock_of_move(self.probe_dtz(after), count, move.target in occupied), move)
            for move, after in successors(position)
        ]
        return [(move, clock) for clock, move in sorted(valued, reverse=True)]

    def is_reachable(self, position: Position) -> bool:
        """Whether a Dōbutsu position can arise from the start, as Tanaka counts."""
        require_position(position)
        place = arrays.family_with_reachable(position.game).locate(position)
        if place is None or place.at == NO_INDEX:
            return False
        bits = self._files.open(place.table).reachable
        return bool(bits[place.at >> 3] >> (place.at & 7) & 1)

    def probe_many(self, packed: Packed) -> Values:
        """The values of an array from a game's `pack`. Materials and rules may be mixed."""
        return decode_values(arrays.codes_of(self._files, packed))

    def probe_dtz_many(self, packed: Packed, quiet_plies: ArrayLike = 0) -> Clocks:
        """`probe_dtz` for an array, with one count for all positions or one for each."""
        codes = arrays.dtz_codes_of(self._files, packed)
        return decode_clocks(codes, arrays.counts_for(packed, quiet_plies))

    def reachable_many(self, packed: Packed) -> Flags:
        """`is_reachable` for an array."""
        return arrays.are_reachable(self._files, packed)

    def move_values_many(self, packed: Packed, *, threads: int | None = None) -> "MoveValues":
        """`rank_moves` for an array, as four arrays of [position, action]."""
        from retrozoo.tablebase.move_values import move_values

        arrays.codes_of(self._files, packed)  # refuses what is no position; names a missing table
        return move_values(self._files, packed, thread_count(threads))

    def score_policy(self, packed: Packed, actions: ArrayLike) -> "PolicyScore":
        """How often a policy keeps the outcome and plays a best move, by outcome and by plies.

        `actions` has one action a position, or a row of weights by which a legal one is drawn.
        """
        from retrozoo.tablebase.move_values import score_policy

        return score_policy(self._files, packed, actions)

    def stats(
        self,
        game: str,
        *materials: str,
        pieces: int | None = None,
        rules: str = STANDARD,
        without: Iterable[str] = (),
        variant: object = None,
        metric: str | None = None,
        dtz: bool = False,
        each: bool = False,
    ) -> Statistics:
        """What `retrozoo stats --json` prints. `dtz=True` is short for `metric="dtz"`."""
        chosen = [metric] * (metric is not None) + [DTZ] * bool(dtz)
        selection = selection_of(
            game, materials, rules, without, variant, pieces=pieces, metric=chosen, each=each
        )
        return summary_of(game).statistics(selection, self._files.statistics)


def open_tablebase(
    folder: str | os.PathLike[str] | None = None, cache: int | str | None = None
) -> Tablebase:
    """The tables in `folder`, or $RETROZOO_TABLES, or ./tablebases, or the user's data folder.

    `cache` bounds the memory for unpacked pages, in bytes or as a size. The default is "512M".
    """
    return Tablebase(folder, cache)


def files_of(tables: Tablebase) -> TableFiles:
    """The files behind a tablebase, for the package itself."""
    if not isinstance(tables, Tablebase):
        raise InvalidInputError(
            f"expected a Tablebase, not {type(tables).__name__}; "
            "pass retrozoo.open_tablebase(folder)"
        )
    return tables._files
