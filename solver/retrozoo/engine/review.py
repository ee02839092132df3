"""Setting each move of a game beside the best that the tables know."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from retrozoo.core.counters import NEW_GAME
from retrozoo.core.errors import MissingTableError
from retrozoo.core.history import (
    History,
    advance,
    counters_at_start,
    draws_played_past,
    write_start,
)
from retrozoo.core.move import Move
from retrozoo.core.position import Position, find_move, game_of
from retrozoo.core.values import Outcome, Value
from retrozoo.engine.foresight import Foresight, Valued
from retrozoo.games.records.record import NAME_TAGS, Record
from retrozoo.games.registry import SOLVED_GAMES
from retrozoo.tablebase.tablebase import Tablebase

# A blunder changes the outcome. An inaccuracy keeps it, but wins later or loses sooner.
BEST, INACCURACY, BLUNDER = "best", "inaccuracy", "blunder"

Review = dict[str, Any]

_UNJUDGED = dict.fromkeys(("before", "after", "plies", "best_plies", "mark", "draws_by"))
_REMEMBERED = 4096  # positions whose moves have been ranked


def review_record(tables: Tablebase, record: Record, notation: str = "fen") -> Review:
    """What `retrozoo review --json` prints for a game, with moves and positions in `notation`.

    Moves that no table covers are left unjudged.
    """
    moves, missing = _judge_moves(tables, record, notation)
    covered_from = next((move["ply"] for move in moves if move["mark"]), None)
    if missing and covered_from is None:
        raise missing
    blunders = [move["ply"] for move in moves if move["mark"] == BLUNDER]
    ending = record.history.ending()
    return {
        "game": record.start.game,
        "rules": record.start.rules,
        "start": write_start(record.history, notation),
        "result": record.result,
        "stated_result": record.stated_result,
        "ending": ending and ending.reason,
        "notes": [*record.notes, *_wins_drawn(moves)],
        "covered_from": covered_from,
        "to_cover_more": missing.command if missing else None,
        "last_blunder": blunders[-1] if blunders else None,
        "players": {
            side.value: _summary(record.tags.get(tag), [m for m in moves if m["player"] == side])
            for side, tag in NAME_TAGS.items()
        },
        "moves": moves,
    }


def played_value(move: dict[str, Any]) -> Value:
    """The value of a move that a review has judged."""
    return Value(Outcome(move["after"]), move["plies"])


def best_value(move: dict[str, Any]) -> Value:
    """The value of the best move in its place."""
    return Value(Outcome(move["before"]), move["best_plies"])


def verdict(move: dict[str, Any]) -> str:
    """A judged move's value in words: "win in 3 plies", or "draw by repetition"."""
    return f"draw by {move['draws_by']}" if move["draws_by"] else str(played_value(move))


def _judge_moves(
    tables: Tablebase, record: Record, notation: str
) -> tuple[list[dict[str, Any]], MissingTableError | None]:
    """Each move, and the last table that was missed.

    A draw that the players went on from did not count in their game. So the moves up to the last
    such draw are judged by the tables alone.
    """
    counters = counters_at_start(record.history)
    history, moves, missing = History(record.start, *counters), [], None
    keeps_count = counters != NEW_GAME or game_of(record.start).repetition.quiet_plies
    unlimited = max((ply for ply, _ in draws_played_past(record.history)), default=0)
    rank_moves = lru_cache(_REMEMBERED)(tables.rank_moves)
    for ply, move in enumerate(record.moves, 1):
        if history.draw_offer():
            history.decline_draw()
        position, ranked = history.position, []
        try:
            if position.game in SOLVED_GAMES and ply > unlimited:
                ranked = Foresight(rank_moves, history).rank_moves()
            elif position.game in SOLVED_GAMES:
                ranked = [Valued(*each) for each in rank_moves(position)]
        except MissingTableError as error:
            missing = error if error.command else missing
        advance(history, *find_move(position, move))
        reached = (history if keeps_count else history.position).write(notation)
        moves.append({"ply": ply, **_judge(position, move, ranked, notation), "position": reached})
    return moves, missing


def _judge(position: Position, move: Move, ranked: list[Valued], notation: str) -> dict[str, Any]:
    best = [option.move for option in ranked if option.value == ranked[0].value]
    played = next((option for option in ranked if option.move == move), None)
    return {
        "player": position.to_move.value,
        "move": position.write_move(move, notation),
        "san": position.san(move),
        **(_compare(ranked[0].value, played) if played else _UNJUDGED),
        "best": [position.write_move(option, notation) for option in best],
        "best_san": [position.san(option) for option in best],
    }


def _compare(best: Value, played: Valued) -> dict[str, Any]:
    value = played.value
    return {
        "before": best.outcome.value,
        "after": value.outcome.value,
        "plies": value.plies,
        "best_plies": best.plies,
        "mark": BEST if value == best else INACCURACY if value.outcome is best.outcome else BLUNDER,
        "draws_by": played.draws_by,
    }


def _wins_drawn(moves: list[dict[str, Any]]) -> Iterator[str]:
    """The tables alone would not show why these are blunders."""
    for move in moves:
        if move["mark"] == BLUNDER and move["draws_by"]:
            yield (
                f"At ply {move['ply']}, {move['san']} lets a won game be drawn by "
                f"{move['draws_by']}."
            )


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
