"""Reports on many positions of any games, where one that fails must not cost the others theirs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import TypeAlias

from retrozoo.core.arrays import Packed
from retrozoo.core.counters import Counters
from retrozoo.core.dtz_code import decode_clock
from retrozoo.core.errors import MissingTableError, RetrozooError
from retrozoo.core.position import Position, game_of, state_of
from retrozoo.core.scalar import SWITCHES
from retrozoo.core.value_code import decode_value
from retrozoo.games.registry import packing_of, table_family
from retrozoo.tablebase.arrays import codes_of, dtz_codes_of
from retrozoo.tablebase.report import Report, brief_report, clock_fields, value_report
from retrozoo.tablebase.tablebase import Tablebase, files_of

Counted: TypeAlias = tuple[Position, Counters]
_Rows: TypeAlias = dict[int, Counted]

_WORTH_COMPILING = 2000  # this many single probes take about as long as loading numba
_WORTH_AN_ARRAY = 8


class BulkProber:
    """Probes singly until there have been enough positions to pay for the array kernels."""

    def __init__(
        self, tables: Tablebase, notation: str, build: Callable[[Position], object] | None
    ) -> None:
        """`build` makes the tables that a position lacks."""
        self._tables, self._notation, self._build = tables, notation, build
        self._seen = 0
        self._without_dtz: set[Hashable] = set()  # looking for a missing file each time is slow

    def reports(self, items: Sequence[Counted | RetrozooError]) -> list[Report | RetrozooError]:
        """Each position's report, without moves. An error among the items stays where it is."""
        self._seen += len(items)
        rows = {row: item for row, item in enumerate(items) if not isinstance(item, RetrozooError)}
        found: dict[int, Report] = {}
        if self._seen >= _WORTH_COMPILING:
            for game in _grouped(rows, type):
                if not self._probe_array(game, found):  # then keep the bad materials apart
                    for material in _grouped(game, _material):
                        self._probe_array(material, found)
        return [found.get(row) or self._probe(item) for row, item in enumerate(items)]

    def _probe_array(self, rows: _Rows, found: dict[int, Report]) -> bool:
        """Add the reports of all some rows of one game to `found`, or of none. Says which."""
        if len(rows) < _WORTH_AN_ARRAY:
            return False
        positions = [position for position, _ in rows.values()]
        try:
            family = table_family(positions[0].game)
            packed = packing_of(positions[0].game).pack(positions)
            more: dict[str, Sequence[object]] = {}
            if family.has_reachable:
                more["reachable"] = self._tables.reachable_many(packed).tolist()
            if family.has_dtz:
                more["clock"] = self._clocks(rows, packed)
            codes = codes_of(files_of(self._tables), packed).tolist()
            reports = [
                brief_report(*counted, decode_value(code), self._notation)
                for counted, code in zip(rows.values(), codes, strict=True)
            ]
        except RetrozooError:
            return False
        for name, column in more.items():
            for report, field in zip(reports, column, strict=True):
                report[name] = field
        found.update(zip(rows, reports, strict=True))
        return True

    def _clocks(self, rows: _Rows, packed: Packed) -> Sequence[Report | None]:
        """A missing table makes the clocks null, if all the rows are of its material."""
        try:
            codes = dtz_codes_of(files_of(self._tables), packed).tolist()
        except MissingTableError:
            if self._build or len({_material(position) for position, _ in rows.values()}) > 1:
                raise
            plain = map(decode_value, codes_of(files_of(self._tables), packed).tolist())
            return [  # a finished game needs no table
                self._report(*counted)["clock"] if value.plies == 0 else None
                for counted, value in zip(rows.values(), plain, strict=True)
            ]
        counts = (counters.quiet_plies for _, counters in rows.values())
        return list(map(_clock_fields, codes, counts))

    def _probe(self, item: Counted | RetrozooError) -> Report | RetrozooError:
        if isinstance(item, RetrozooError):
            return item
        try:
            try:
                return self._report(*item)
            except MissingTableError as error:
                if not (self._build and error.command):
                    raise
                self._build(item[0])
            return self._report(*item)
        except RetrozooError as error:
            return error.with_traceback(None)

    def _report(self, position: Position, counters: Counters) -> Report:
        report = value_report(self._tables, position, counters, self._notation)
        if table_family(position.game).has_dtz:
            report["clock"] = None
            try:
                if _material(position) not in self._without_dtz or position.result():
                    clock = self._tables.probe_dtz(position, counters.quiet_plies)
                    report["clock"] = clock_fields(clock)
            except MissingTableError:
                if self._build:
                    raise
                self._without_dtz.add(_material(position))
        return report


@lru_cache(maxsize=1 << 13)
def _clock_fields(code: int, count: int) -> Report:
    return clock_fields(decode_clock(code, count))


def _material(position: Position) -> Hashable:
    """Which pieces are on the board, and the rules. Positions that share these share a table."""
    state = state_of(position)
    return frozenset(state[: game_of(position).board.squares]), state[SWITCHES]


def _grouped(rows: _Rows, key: Callable[[Position], Hashable]) -> Iterable[_Rows]:
    groups: defaultdict[Hashable, _Rows] = defaultdict(dict)
    for row, counted in rows.items():
        groups[key(counted[0])][row] = counted
    return groups.values()
