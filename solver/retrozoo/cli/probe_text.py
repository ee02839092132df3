"""A lookup in words. The 30-move rule is named only where it changes a value, or may."""

from collections.abc import Iterator

from retrozoo.cli.output import paint, print_rows, show_board
from retrozoo.core.clock import DRAWS, MAX_DTZ, STANDS, THIRTY_MOVES, UNKNOWN, effect_of
from retrozoo.core.counters import Counters
from retrozoo.core.history import History
from retrozoo.core.position import Position
from retrozoo.core.values import DRAW, WIN, Outcome, Value
from retrozoo.core.words import count
from retrozoo.notation.move_list import number_moves
from retrozoo.tablebase.report import Report


def show_probe(position: Position, counters: Counters, report: Report) -> None:
    changes = list(_changes_by_the_rule(report))
    print(f"{show_board(position)}\n\n{report['position']}")
    print(paint("\n".join([_verdict(position, report), *changes]), "bold"))
    if report.get("reachable") is False and report["plies"] != 0:
        print("This position cannot be reached from the start.")
    if moves := report["moves"]:
        print()
        if changes and all(move["clock"] for move in moves):
            moves = sorted(moves, key=_preference_under_the_rule, reverse=True)
            print_rows(
                [("", "", "under the rule", "without it"), *map(_row_of_both, moves)], "<<<<"
            )
        else:
            print_rows([(*_row(move), effect_of(move).phrase) for move in moves], "<<<<")
    if line := report.get("line"):
        played = report["clock"]["line"] if report.get("clock") else line
        moves = number_moves(played, position.to_move, counters) or "none; the count has run out"
        print(f"\nPerfect play{f' under {THIRTY_MOVES}' * (played != line)}: {moves}")


def _is_drawn(report: Report) -> bool:
    return effect_of(report) is DRAWS


def game_over(position: Position) -> str:
    """How a finished game stands."""
    ending = History(position).ending()
    if ending and ending.winner:
        return f"The game is over: the {ending.winner} player has won."
    return "The game is over: it is drawn."


def _verdict(position: Position, report: Report) -> str:
    mover, plies = position.to_move, report["plies"]
    if position.result():
        return game_over(position)
    if plies is None:
        return f"The {mover} player is to move, and it is a draw."
    length = count(plies, "ply")
    if effect_of(report) is not STANDS:
        verb = "win" if report["outcome"] == WIN else "lose"
        return f"The {mover} player is to move, and would {verb} in {length}."
    verb = "wins" if report["outcome"] == WIN else "loses"
    return f"The {mover} player is to move, and {verb} in {length}."


def _changes_by_the_rule(report: Report) -> Iterator[str]:
    if effect_of(report) is UNKNOWN:
        yield f"It is unknown whether {THIRTY_MOVES} draws it."
    if not (clock := report.get("clock")):
        return
    left = max(MAX_DTZ - clock["count"], 0)
    if _is_drawn(report) and not left:
        yield f"But {THIRTY_MOVES} draws it: the count has run out."
    elif _is_drawn(report) and clock["dtz"] is None:
        yield f"But {THIRTY_MOVES} draws it, whatever the count."
    elif _is_drawn(report):
        needed = count(clock["dtz"], "ply")
        yield f"But {THIRTY_MOVES} draws it: a capture or the end takes {needed}, with {left} left."
    elif late := [move["move"] for move in report["moves"] if move["best"] and _is_drawn(move)]:
        rule = THIRTY_MOVES.capitalize()
        yield f"{rule} changes the best move: {' or '.join(late)} would only draw."


def _row(move: Report) -> tuple[str, ...]:
    value = paint(str(Value(Outcome(move["outcome"]), move["plies"])), move["outcome"])
    return f"{'*' if move['best'] else ' '} {move['move']}", move["san"], value


def _row_of_both(move: Report) -> tuple[str, ...]:
    clock = move["clock"]
    name, san, plain = _row(move | {"best": clock["best"]})
    distance = "" if clock["outcome"] == DRAW or not clock["dtz"] else f", DTZ {clock['dtz']}"
    return name, san, paint(clock["outcome"] + distance, clock["outcome"]), plain


def _preference_under_the_rule(move: Report) -> tuple[bool, int]:
    return move["clock"]["best"], Outcome(move["clock"]["outcome"]).sign
