"""A lookup as the JSON object that the command line and the web app both give."""

from contextlib import suppress
from typing import Any, TypeAlias

from retrozoo.core.clock import MAX_DTZ, Clock, clock_fields
from retrozoo.core.counters import Counters
from retrozoo.core.errors import MissingTableError
from retrozoo.core.move import Move
from retrozoo.core.position import Position
from retrozoo.core.values import Value
from retrozoo.games.registry import table_family
from retrozoo.notation.move_list import write_moves
from retrozoo.tablebase.clocks import ClockProber
from retrozoo.tablebase.tablebase import Tablebase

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
