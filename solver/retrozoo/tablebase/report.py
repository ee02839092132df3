"""A lookup as the JSON object that the command line and the web app both give."""

from contextlib import suppress
from typing import Any, TypeAlias

from retrozoo.core.clock import MAX_DTZ, Clock
from retrozoo.core.counters import Counters
from retrozoo.core.errors import MissingTableError
from retrozoo.core.move import Move
from retrozoo.core.position import Position
from retrozoo.core.values import Value
from retrozoo.games.registry import table_family
from retrozoo.notation.move_list import write_moves
from retrozoo.tablebase.tablebase import Tablebase

Report: TypeAlias = dict[str, Any]


def value_fields(value: Value) -> Report:
    return {"outcome": str(value.outcome), "plies": value.plies}


def clock_fields(clock: Clock) -> Report:
    return {"count": clock.count, "outcome": str(clock.outcome), "dtz": clock.dtz}


def brief_report(position: Position, counters: Counters, value: Value, notation: str) -> Report:
    return {
        "game": position.game,
        "position": counters.put_into(position.write(notation), position.to_move),
        "to_move": str(position.to_move),
        **value_fields(value),
    }


def value_report(
    tables: Tablebase, position: Position, counters: Counters, notation: str
) -> Report:
    """What the plain tables say of a position."""
    report = brief_report(position, counters, tables.probe(position), notation)
    if table_family(position.game).has_reachable:
        try:
            report["reachable"] = tables.is_reachable(position)
        except MissingTableError:  # the game is over, or the probe would have failed
            report["reachable"] = None
    return report


def probe_report(
    tables: Tablebase, position: Position, counters: Counters, *, line: bool, notation: str
) -> Report:
    """That, and every move. In Jungle each has a `clock`, which is None if its table is missing."""
    report, ranked = value_report(tables, position, counters, notation), tables.rank_moves(position)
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
    if table_family(position.game).has_dtz:
        for each in (report, *entries.values()):
            each["clock"] = None
        with suppress(MissingTableError):
            count = counters.quiet_plies
            report["clock"] = clock_fields(tables.probe_dtz(position, count))
            clocks = tables.rank_moves_dtz(position, count)
            for move, clock in clocks:
                entries[move]["clock"] = clock_fields(clock) | {"best": clock == clocks[0][1]}
            if line:
                stands = _stands(tables, position, count, plain_line)
                moves = plain_line if stands else _line_by_the_count(tables, position, count)
                report["clock"]["line"] = write_moves(position, moves, notation)
    report["moves"] = list(entries.values())
    if line:
        report["line"] = write_moves(position, plain_line, notation)
    return report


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
