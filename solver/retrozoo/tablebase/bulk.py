"""Reports on many positions of any games, where one that fails must not cost the others theirs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import repeat
from typing import TypeAlias

from retrozoo.core.counters import Counters
from retrozoo.core.errors import MissingTableError, RetrozooError
from retrozoo.core.position import Position, game_of, state_of
from retrozoo.core.value_code import decode_value
from retrozoo.games.registry import packing_of, table_family
from retrozoo.tablebase.report import Report, brief_report, probe_report
from retrozoo.tablebase.tablebase import Tablebase, codes_of

Counted: TypeAlias = tuple[Position, Counters]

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

    def reports(self, items: Sequence[Counted | RetrozooError]) -> list[Report | RetrozooError]:
        """Each position's report, without moves. An error among the items stays where it is."""
        self._seen += len(items)
        positions = {
            row: item for row, item in enumerate(items) if not isinstance(item, RetrozooError)
        }
        found: dict[int, Report] = {}
        if self._seen >= _WORTH_COMPILING:
            for game in _grouped(positions, type):
                if not self._probe_array(game, found):  # then keep the bad materials apart
                    for material in _grouped(game, _material):
                        self._probe_array(material, found)
        return [found.get(row) or self._probe(item) for row, item in enumerate(items)]

    def _probe_array(self, positions: dict[int, Counted], found: dict[int, Report]) -> bool:
        if len(positions) < _WORTH_AN_ARRAY:
            return False
        try:
            game = next(iter(positions.values()))[0].game
            family, packed = (
                table_family(game),
                packing_of(game).pack(p for p, _ in positions.values()),
            )
            codes = codes_of(self._tables, packed).tolist()
            flags = self._tables.reachable_many(packed).tolist() if family.has_reachable else None
            for (row, counted), code, flag in zip(
                positions.items(), codes, flags or repeat(None), strict=False
            ):
                found[row] = report = brief_report(*counted, decode_value(code), self._notation)
                if flags:
                    report["reachable"] = flag
        except RetrozooError:
            return False
        return True

    def _probe(self, item: Counted | RetrozooError) -> Report | RetrozooError:
        if isinstance(item, RetrozooError):
            return item
        try:
            try:
                return probe_report(self._tables, *item, moves=False, notation=self._notation)
            except MissingTableError as error:
                if not (self._build and error.command):
                    raise
                self._build(item[0])
            return probe_report(self._tables, *item, moves=False, notation=self._notation)
        except RetrozooError as error:
            return error.with_traceback(None)


def _material(position: Position) -> Hashable:
    """Which pieces are on the board. Positions that share this mostly share a table."""
    return frozenset(state_of(position)[: game_of(position).board.squares])


def _grouped(
    positions: dict[int, Counted], key: Callable[[Position], Hashable]
) -> Iterable[dict[int, Counted]]:
    groups: defaultdict[Hashable, dict[int, Counted]] = defaultdict(dict)
    for row, counted in positions.items():
        groups[key(counted[0])][row] = counted
    return groups.values()
