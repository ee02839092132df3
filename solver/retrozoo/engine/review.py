"""Setting each move of a game beside the best that the tables know."""

from typing import Any

from retrozoo.core.board import SIDES
from retrozoo.core.errors import MissingTableError
from retrozoo.core.move import Move
from retrozoo.core.position import Position
from retrozoo.core.values import Outcome, Value
from retrozoo.games.records.replay import Record
from retrozoo.tablebase.tablebase import Tablebase

# A blunder changes the outcome. An inaccuracy keeps it, but wins later or loses sooner.
BEST, INACCURACY, BLUNDER = "best", "inaccuracy", "blunder"

Review = dict[str, Any]

_NAME_TAGS = ("White", "Black")
_UNJUDGED = dict.fromkeys(("before", "after", "plies", "best_plies", "mark"))


def review_record(tables: Tablebase, record: Record, notation: str = "fen") -> Review:
    """What `retrozoo review --json` prints for a game, with moves and positions in `notation`.

    Moves that no table covers are left unjudged.
    """
    position = start = record.start
    moves, missing = [], None
    for ply, move in enumerate(record.moves, 1):
        try:
            ranked = tables.rank_moves(position)
        except MissingTableError as error:
            ranked, missing = [], error if error.command else missing
        moves.append({"ply": ply, **_judge(position, move, ranked, notation)})
        position = position.play(move)
    covered_from = next((move["ply"] for move in moves if move["mark"]), None)
    if missing and covered_from is None:
        raise missing
    blunders = [move["ply"] for move in moves if move["mark"] == BLUNDER]
    ending = record.history.ending()
    return {
        "game": start.game,
        "rules": start.rules,
        "start": start.write(notation),
        "result": record.result,
        "ending": ending and ending.reason,
        "covered_from": covered_from,
        "to_cover_more": missing.command if missing else None,
        "last_blunder": blunders[-1] if blunders else None,
        "players": {
            side.value: _summary(record.tags.get(tag), [m for m in moves if m["player"] == side])
            for side, tag in zip(SIDES, _NAME_TAGS, strict=True)
        },
        "moves": moves,
    }


def played_value(move: dict[str, Any]) -> Value:
    """The value of a move that a review has judged."""
    return Value(Outcome(move["after"]), move["plies"])


def best_value(move: dict[str, Any]) -> Value:
    """The value of the best move in its place."""
    return Value(Outcome(move["before"]), move["best_plies"])


def _judge(
    position: Position, move: Move, ranked: list[tuple[Move, Value]], notation: str
) -> dict[str, Any]:
    best = [option for option, value in ranked if value == ranked[0][1]]
    return {
        "player": position.to_move.value,
        "move": position.write_move(move, notation),
        "san": position.san(move),
        **(_compare(ranked[0][1], dict(ranked)[move]) if ranked else _UNJUDGED),
        "best": [position.write_move(option, notation) for option in best],
        "best_san": [position.san(option) for option in best],
        "position": position.play(move).write(notation),
    }


def _compare(best: Value, played: Value) -> dict[str, Any]:
    mark = BEST if played == best else INACCURACY if played.outcome is best.outcome else BLUNDER
    return {
        "before": best.outcome.value,
        "after": played.outcome.value,
        "plies": played.plies,
        "best_plies": best.plies,
        "mark": mark,
    }


def _summary(name: str | None, moves: list[dict[str, Any]]) -> dict[str, Any]:
    marks = [move["mark"] for move in moves if move["mark"]]
    slips = [move for move in moves if move["mark"] == INACCURACY]
    return {
        "name": None if name in ("", "?") else name,
        "moves": len(marks),
        "best": marks.count(BEST),
        "inaccuracies": len(slips),
        "blunders": marks.count(BLUNDER),
        "plies_lost": sum(abs(move["plies"] - move["best_plies"]) for move in slips),
    }
