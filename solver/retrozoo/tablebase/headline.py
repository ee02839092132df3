"""What a person is told of a probe: its headline, and which moves are best.

`retrozoo probe` and the explorer both take these from here, so they cannot differ. The 30-move rule
is mentioned, and chooses the best moves, only where it changes the outcome or a best move.
"""

from collections.abc import Iterator

from retrozoo.core.history import History
from retrozoo.core.position import Position
from retrozoo.core.text import format_count
from retrozoo.core.values import (
    CLOCK_DRAWS,
    CLOCK_KEEPS,
    CLOCK_UNKNOWN,
    DRAW,
    MAX_DTZ,
    THIRTY_MOVES,
    WIN,
    Outcome,
    clock_effect,
)
from retrozoo.tablebase.report import Report


def headline(position: Position, report: Report) -> list[str]:
    """Return a sentence on the value in a `probe_report`, and any on the 30-move rule."""
    if position.result():
        return [game_over(position)]
    sentences = [_describe_value(report), *_describe_clock(report)]
    if report["plies"] is None and report["outcome"] != DRAW:
        sentences.append("The WDL table does not say how soon.")
    return sentences


def game_over(position: Position) -> str:
    """Describe the result of a finished game."""
    ending = History(position).ending()
    if ending and ending.winner:
        return f"The game is over: the {ending.winner} player has won."
    return "The game is over: it is drawn."


def is_ranked_by_clock(report: Report) -> bool:
    """Return whether the best moves are those under the 30-move rule rather than by DTM."""
    return any(_describe_clock(report)) and all(move["clock"] for move in report["moves"])


def ranked_moves(report: Report) -> list[Report]:
    """Return the report's moves, best first, with `best` set on those that a person should play."""
    if not is_ranked_by_clock(report):
        return list(report["moves"])
    moves = [move | {"best": move["clock"]["best"]} for move in report["moves"]]
    return sorted(moves, key=lambda m: (not m["best"], -Outcome(m["clock"]["outcome"]).sign))


def _describe_value(report: Report) -> str:
    opening = f"The {report['to_move']} player is to move, and"
    if report["outcome"] == DRAW:
        return f"{opening} it is a draw."
    verb = "win" if report["outcome"] == WIN else "lose"
    stands = clock_effect(report) is CLOCK_KEEPS and not _longer_win(report)
    length = "" if report["plies"] is None else f" in {format_count(report['plies'], 'ply')}"
    return f"{opening} {f'{verb}s' if stands else f'would {verb}'}{length}."


def _describe_clock(report: Report) -> Iterator[str]:
    """Yield sentences if the 30-move rule changes the outcome or the best move, or may."""
    if clock_effect(report) is CLOCK_UNKNOWN:
        yield f"It is unknown whether {THIRTY_MOVES} draws it."
    if not (clock := report.get("clock")):
        return
    left = max(MAX_DTZ - clock["count"], 0)
    if clock_effect(report) is CLOCK_DRAWS:
        reason = ", whatever the count" if left else ": the count has run out"
        if left and clock["dtz"] is not None:
            needed = format_count(clock["dtz"], "ply")
            reason = f": a capture or the end takes {needed}, with {left} left"
        yield f"But {THIRTY_MOVES} draws it{reason}."
    elif late := [
        m["move"] for m in report["moves"] if m["best"] and clock_effect(m) is CLOCK_DRAWS
    ]:
        rule = THIRTY_MOVES.capitalize()
        yield f"{rule} changes the best move: {' or '.join(late)} would only draw."
        if plies := _longer_win(report):
            yield f"A win in time takes at least {format_count(plies, 'ply')}."


def _longer_win(report: Report) -> int | None:
    """If the 30-move rule draws every shortest win, return the length of the next shortest."""
    lengths = [
        move["plies"]
        for move in report["moves"]
        if move["outcome"] == WIN and move["plies"] and clock_effect(move) is not CLOCK_DRAWS
    ]
    return min(lengths) if lengths and report["plies"] not in (None, *lengths) else None
