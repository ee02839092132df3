"""A game as PGN."""

import textwrap
from collections.abc import Sequence
from datetime import date

from retrozoo.core.board import Side
from retrozoo.core.history import Ending, History
from retrozoo.core.rule_sets import STANDARD

_RESULTS = {Side.FIRST: "1-0", Side.SECOND: "0-1", None: "1/2-1/2"}


def write_pgn(history: History, ending: Ending | None, players: Sequence[str]) -> str:
    position, result = history.start, _RESULTS[ending.winner] if ending else "*"
    tags = {
        "Date": f"{date.today():%Y.%m.%d}",
        "White": players[0],
        "Black": players[1],
        "Result": result,
        "Variant": position.game.title(),
    }
    if position.rules != STANDARD:
        tags["Rules"] = position.rules
    if position != position.start(position.rules):
        tags |= {"SetUp": "1", "FEN": position.fen()}
    words: list[str] = []
    for ply, move in enumerate(history.moves, position.to_move is Side.SECOND):
        if ply % 2 == 0 or not words:
            words.append(f"{ply // 2 + 1}{'...' if ply % 2 else '.'}")
        words.append(position.san(move))
        position = position.play(move)
    heading = "".join(f'[{name} "{value}"]\n' for name, value in tags.items())
    return f"{heading}\n{textwrap.fill(' '.join([*words, result]), 80, break_on_hyphens=False)}\n"
