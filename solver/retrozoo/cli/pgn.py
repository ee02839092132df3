"""A game that was played today, as PGN."""

from collections.abc import Sequence
from datetime import date

from retrozoo.core.history import Ending, History
from retrozoo.games.records.pgn_writer import format_pgn
from retrozoo.games.records.record import RESULTS, Record


def write_pgn(history: History, ending: Ending | None, players: Sequence[str]) -> str:
    tags = {"Date": f"{date.today():%Y.%m.%d}", "White": players[0], "Black": players[1]}
    return format_pgn(Record(history, RESULTS[ending.winner] if ending else "*", tags))
