"""A game in another notation, as the JSON object that the command line and the web app give."""

from typing import Any

from retrozoo.core.history import History, write_start
from retrozoo.notation.move_list import write_moves


def conversion_report(history: History, notation: str) -> dict[str, Any]:
    return {
        "game": history.start.game,
        "notation": notation,
        "position": history.write(notation),
        "start": write_start(history, notation),
        "moves": write_moves(history.start, history.moves, notation),
    }
