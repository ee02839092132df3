"""Reports on many positions of any games, where one that fails must not cost the others theirs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeAlias

from retrozoo.core.clock import clock_fields
from retrozoo.core.counters import Counters
from retrozoo.core.errors import MissingTableError, RetrozooError
from retrozoo.core.position import Position
from retrozoo.core.value_code import decode_value
from retrozoo.games.registry import packing_of, table_family
from retrozoo.tablebase.arrays import codes_of, dtz_codes_of
from retrozoo.tablebase.clocks import ClockProber, material_of
from retrozoo.tablebase.report import Report, brief_report, value_report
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
        self.clocks = ClockProber(tables)

    def reports(self, items: Sequence[Counted | RetrozooError]) -> list[Report | RetrozooError]:
        """Each position's report, without moves. An error among the items stays where it is."""
        self._seen += len(items)
        rows = {row: item for row, item in enumerate(items) if not isinstance(item, RetrozooError)}
        found: dict[int, Report] = {}
        if self._seen >= _WORTH_COMPILING:
            for game in _grouped(rows, type):
                if not self._probe_array(game, found):  # then keep the bad materials apart
                    for material in _grouped(game, material_of):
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
            codes = codes_of(files_of(self._tables), packed)
            if family.has_dtz:
                if self._build:
                    dtz_codes_of(files_of(self._tables), packed)  # raises if there is work to do
                counts = (counters.quiet_plies for _, counters in rows.values())
                more["clock"] = [*map(clock_fields, self.clocks.probe_many(packed, codes, counts))]
            reports = [
                brief_report(*counted, decode_value(code), self._notation)
                for counted, code in zip(rows.values(), codes.tolist(), strict=True)
            ]
        except RetrozooError:
            return False
        for name, column in more.items():
            for report, field in zip(reports, column, strict=True):
                report[name] = field
        found.update(zip(rows, reports, strict=True))
        return True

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
        if self._build and table_family(position.game).has_dtz:
            self._tables.probe_dtz(position, 0)  # raises if there is work to do
        return value_report(self._tables, self.clocks, position, counters, self._notation)


def _grouped(rows: _Rows, key: Callable[[Position], Hashable]) -> Iterable[_Rows]:
    groups: defaultdict[Hashable, _Rows] = defaultdict(dict)
    for row, counted in rows.items():
        groups[key(counted[0])][row] = counted
    return groups.values()
