"""A lookup as the JSON object that the command line and the web app both give.

Reports on many positions of any games, where one that fails must not cost the others theirs.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from retrozoo.core.errors import MissingTableError, RetrozooError
from retrozoo.core.metrics import decode_value
from retrozoo.core.position import Counters, Move, Position
from retrozoo.core.values import MAX_DTZ, Clock, Value, clock_fields
from retrozoo.games.registry import arrays_of
from retrozoo.notation.moves import write_moves
from retrozoo.tablebase.arrays import codes_of, dtz_codes_of
from retrozoo.tablebase.clocks import ClockProber, material_of
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.tablebase import Tablebase, files_of

Report: TypeAlias = dict[str, Any]


def value_fields(value: Value) -> Report:
    return {"outcome": str(value.outcome), "plies": value.plies}


def brief_report(position: Position, counters: Counters, value: Value, notation: str) -> Report:
    return {
        "game": position.game,
        "position": counters.put_into(position.write(notation), position.to_move),
        "to_move": str(position.to_move),
        **value_fields(value),
    }


def value_report(
    tables: Tablebase, clocks: ClockProber, position: Position, counters: Counters, notation: str
) -> Report:
    """What the tables say of a position. In Jungle it has a `clock`."""
    report = brief_report(position, counters, tables.probe(position), notation)
    if table_family(position.game).has_dtz:
        report["clock"] = clock_fields(clocks.probe(position, counters.quiet_plies))
    if table_family(position.game).has_reachable:
        try:
            report["reachable"] = tables.is_reachable(position)
        except MissingTableError:  # the game is over, or the probe would have failed
            report["reachable"] = None
    return report


def probe_report(
    tables: Tablebase,
    position: Position,
    counters: Counters,
    *,
    line: bool,
    notation: str,
    clocks: ClockProber | None = None,
) -> Report:
    """That, and the same for every move. Pass `clocks` to learn which table was missing."""
    clocks, count = clocks or ClockProber(tables), counters.quiet_plies
    report = value_report(tables, clocks, position, counters, notation)
    ranked = tables.rank_moves(position)
    entries = {
        move: {
            "move": position.write_move(move, notation),
            "san": position.san(move),
            **value_fields(value),
            "best": value == ranked[0][1],
        }
        for move, value in ranked
    }
    plain_line = tables.best_line(position) if line else []
    if "clock" in report:
        for move, clock in _move_clocks(clocks, position, dict(ranked), count).items():
            entries[move]["clock"] = clock
        if line and report["clock"]:
            moves = plain_line if count < MAX_DTZ else []
            with suppress(MissingTableError):  # then the clock is known by DTM, and the line holds
                if not _stands(tables, position, count, plain_line):
                    moves = _line_by_the_count(tables, position, count)
            report["clock"]["line"] = write_moves(position, moves, notation)
    report["moves"] = list(entries.values())
    if line:
        report["line"] = write_moves(position, plain_line, notation)
    return report


def _move_clocks(
    prober: ClockProber, position: Position, values: dict[Move, Value], count: int
) -> dict[Move, Report | None]:
    """Each move's `clock`. Where a DTZ table is missing, DTM says which of an outcome are best."""
    clocks = {move: prober.probe_move(position, move, count) for move in values}

    def preference(clock: Clock | None, value: Value) -> Any:
        if prober.has_every_dtz:
            return clock
        return clock.outcome.sign if clock else value.outcome.sign / 2, value

    ranks = {move: preference(clock, values[move]) for move, clock in clocks.items()}
    fields = {move: clock_fields(clock) for move, clock in clocks.items()}
    best = max(ranks.values(), default=None)
    return {move: own and own | {"best": ranks[move] == best} for move, own in fields.items()}


def _after(position: Position, count: int, move: Move) -> tuple[Position, int]:
    return position.play(move), 0 if move.target in position.pieces() else count + 1


def _stands(tables: Tablebase, position: Position, count: int, line: list[Move]) -> bool:
    """Whether the 30-move rule changes no outcome anywhere along a perfect game."""
    for move in line:
        if tables.probe_dtz(position, count).outcome is not tables.probe(position).outcome:
            return False
        position, count = _after(position, count, move)
    return True


def _line_by_the_count(tables: Tablebase, position: Position, count: int) -> list[Move]:
    """A perfect game under the rule: to its end, to the limit, or until a position comes again."""
    line, seen = [], set()
    while count < MAX_DTZ and position not in seen and not position.result():
        seen.add(position)
        values, clocks = dict(tables.rank_moves(position)), tables.rank_moves_dtz(position, count)
        line.append(max((clock, values[move], move) for move, clock in clocks)[2])
        position, count = _after(position, count, line[-1])
    return line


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
            packed = arrays_of(positions[0].game).pack(positions)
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
