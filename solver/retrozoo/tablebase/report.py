"""A lookup as the JSON object that the command line and the web app both give."""

from typing import Any, TypeAlias

from retrozoo.core.counters import Counters
from retrozoo.core.errors import MissingTableError
from retrozoo.core.position import Position
from retrozoo.core.values import Value
from retrozoo.games.registry import table_family
from retrozoo.notation.move_list import write_moves
from retrozoo.tablebase.tablebase import Tablebase

Report: TypeAlias = dict[str, Any]


def value_fields(value: Value) -> dict[str, Any]:
    return {"outcome": str(value.outcome), "plies": value.plies}


def brief_report(position: Position, counters: Counters, value: Value, notation: str) -> Report:
    return {
        "game": position.game,
        "position": counters.put_into(position.write(notation), position.to_move),
        "to_move": str(position.to_move),
        **value_fields(value),
    }


def probe_report(
    tables: Tablebase,
    position: Position,
    counters: Counters,
    *,
    moves: bool = True,
    line: bool = False,
    notation: str = "fen",
) -> Report:
    report = brief_report(position, counters, tables.probe(position), notation)
    if table_family(position.game).has_reachable:
        try:
            report["reachable"] = tables.is_reachable(position)
        except MissingTableError:  # the game is over, or the probe would have failed
            report["reachable"] = None
    if moves:
        ranked = tables.rank_moves(position)
        report["moves"] = [
            {
                "move": position.write_move(move, notation),
                "san": position.san(move),
                **value_fields(value),
                "best": value == ranked[0][1],
            }
            for move, value in ranked
        ]
    if line:
        report["line"] = write_moves(position, tables.best_line(position), notation)
    return report
