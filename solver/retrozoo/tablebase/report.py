"""A lookup as the JSON object that the command line and the web app both give."""

from typing import Any

from retrozoo.core.errors import MissingTableError
from retrozoo.core.position import Position
from retrozoo.core.values import Value
from retrozoo.games.registry import table_family
from retrozoo.tablebase.tablebase import Tablebase


def value_fields(value: Value) -> dict[str, Any]:
    return {"outcome": value.outcome.value, "plies": value.plies}


def probe_report(
    tables: Tablebase, position: Position, *, moves: bool = True, line: bool = False
) -> dict[str, Any]:
    report = {
        "game": position.game,
        "position": position.fen(),
        "to_move": position.to_move.value,
        **value_fields(tables.probe(position)),
    }
    if table_family(position.game).has_reachable:
        try:
            report["reachable"] = tables.is_reachable(position)
        except MissingTableError:  # the game is over, or the probe would have failed
            report["reachable"] = None
    if moves:
        ranked = tables.rank_moves(position)
        report["moves"] = [
            {
                "move": move,
                "san": position.san(move),
                **value_fields(value),
                "best": value == ranked[0][1],
            }
            for move, value in ranked
        ]
    if line:
        report["line"] = tables.best_line(position)
    return report
