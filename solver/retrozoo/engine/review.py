"""Setting each move of a game beside the best that the tables know, or a search finds."""

import math
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from retrozoo.core.clock import THIRTY_MOVES, Clock, clock_fields
from retrozoo.core.errors import InvalidInputError, MissingTableError
from retrozoo.core.history import (
    History,
    advance,
    counters_at_start,
    draws_played_past,
    play_on,
    write_start,
)
from retrozoo.core.move import Move
from retrozoo.core.position import Position, find_move
from retrozoo.engine.engine import Engine
from retrozoo.engine.estimates import estimate
from retrozoo.engine.foresight import Foresight, Valued, has_clock
from retrozoo.engine.limits import Limits
from retrozoo.engine.verdicts import BEST, BLUNDER, INACCURACY
from retrozoo.games.records.record import NAME_TAGS, Record, insist_on_record
from retrozoo.games.registry import SOLVED_GAMES
from retrozoo.tablebase.clocks import ClockProber
from retrozoo.tablebase.tablebase import Tablebase

Review = dict[str, Any]

USUAL_SECONDS = 0.2  # for each move that is searched
_UNJUDGED = dict.fromkeys(
    ("before", "after", "plies", "best_plies", "mark", "draws_by", "best_draws_by")
)


def review_record(
    tables: Tablebase,
    record: Record,
    notation: str = "fen",
    *,
    time: float = USUAL_SECONDS,
    stop: threading.Event | None = None,
    listener: Callable[[int, int], None] | None = None,
) -> Review:
    """What `retrozoo review --json` prints for a game, with moves and positions in `notation`.

    A move that no table covers is searched for `time` seconds, unless that is 0 or `stop` is set.
    After each such search the listener hears how many plies are done, and how many there are.
    """
    check_time(time)
    insist_on_record(record)
    engine, stop = Engine(tables, seed=0), stop or threading.Event()
    searches = time > 0 and is_searched(record)

    def search(history: History, move: Move) -> dict[str, Any] | None:
        if not searches or stop.is_set():
            return None
        found = estimate(engine, history, move, notation, time, stop)
        if stop.is_set():
            return None
        if listener:
            listener(len(history.moves) + 1, len(record.moves))
        return found

    moves, missing, doubts = _judge_moves(tables, record, notation, search)
    covered_from = next((move["ply"] for move in moves if move["mark"]), None)
    if missing and covered_from is None and not searches:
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
        "notes": [*record.notes, *_wins_drawn(moves), *doubts],
        "covered_from": covered_from,
        "to_cover_more": missing.command if missing else None,
        "last_blunder": blunders[-1] if blunders else None,
        "players": {
            side.value: _summary(record.tags.get(tag), [m for m in moves if m["player"] == side])
            for side, tag in NAME_TAGS.items()
        },
        "searched": _searched(moves),
        "moves": moves,
    }


def is_searched(record: Record) -> bool:
    """Dōbutsu never is: a review of it asks for the one table that has the whole game."""
    return record.start.game != "dobutsu"


def check_time(seconds: float) -> None:
    if not 0 <= seconds < math.inf:
        raise InvalidInputError(
            f"the time is {seconds:g} seconds; it must be 0 or more, and finite"
        )


def _judge_moves(
    tables: Tablebase,
    record: Record,
    notation: str,
    search: Callable[[History, Move], dict[str, Any] | None],
) -> tuple[list[dict[str, Any]], MissingTableError | None, list[str]]:
    """Each move, the last plain table that was missed, and a note if a DTZ table was.

    A draw that the players went on from did not count in their game. So the moves up to the last
    such draw are judged by the plain tables alone.
    """
    counters = counters_at_start(record.history)
    history, moves, missing = History(record.start, *counters), [], None
    unlimited = max((ply for ply, _ in draws_played_past(record.history)), default=0)
    doubts: list[str] = []
    for ply, move in enumerate(record.moves, 1):
        play_on(history)
        position, ranked, clocks = history.position, list[Valued](), list[Clock | None]()
        try:
            if position.game in SOLVED_GAMES:
                judge = _foreseen if ply > unlimited else _by_tables_alone
                ranked, clocks, lacks = judge(tables, history, move)
                if lacks and not doubts:
                    doubts.append(f"At ply {ply}, {THIRTY_MOVES} may matter, and there is {lacks}")
        except MissingTableError as error:
            missing = error if error.command else missing
        judged = _judge(position, move, ranked, notation)
        if has_clock(position):
            judged["clock"], judged["best_clock"] = map(clock_fields, clocks or (None, None))
        judged["engine"] = None if ranked else search(history, move)
        advance(history, *find_move(position, move))
        moves.append({"ply": ply, **judged, "position": history.write(notation)})
    return moves, missing, doubts


class _Options(NamedTuple):
    """What the tables say of one turn."""

    ranked: list[Valued]  # at least the best moves and the one that was played
    clocks: list[Clock | None]  # in Jungle, of the move that was played and of the best
    lacks: MissingTableError | None  # a DTZ table that would have told more


def _foreseen(tables: Tablebase, history: History, move: Move) -> _Options:
    foresight = Foresight(tables, history, Limits())
    ranked = foresight.rank_moves([*foresight.plain])
    if all(each.move != move for each in ranked):
        ranked += foresight.rank_moves([move])
    clocks = [foresight.clock(each) for each in (_played(ranked, move), _best(ranked)[0])]
    lacks = foresight.lacks if foresight.is_count_in_sight(foresight.plain[move]) else None
    return _Options(ranked, clocks, lacks or foresight.clocks.missing)


def _by_tables_alone(tables: Tablebase, history: History, move: Move) -> _Options:
    position, prober = history.position, ClockProber(tables)
    ranked = [Valued(each, value, value) for each, value in tables.rank_moves(position)]
    moves = (move, ranked[0].move) if has_clock(position) else ()
    clocks = [prober.probe_move(position, each, history.quiet_plies) for each in moves]
    return _Options(ranked, clocks, prober.missing)


def _played(ranked: list[Valued], move: Move) -> Valued:
    return next(each for each in ranked if each.move == move)


def _judge(position: Position, move: Move, ranked: list[Valued], notation: str) -> dict[str, Any]:
    best = _best(ranked)
    return {
        "player": position.to_move.value,
        "move": position.write_move(move, notation),
        "san": position.san(move),
        **(_compare(best, _played(ranked, move)) if ranked else _UNJUDGED),
        "best": [position.write_move(option.move, notation) for option in best],
        "best_san": [position.san(option.move) for option in best],
    }


def _best(ranked: list[Valued]) -> list[Valued]:
    """The moves of the best value, and then those that do best by the count, where it matters.

    Near the limit of the 30-move rule, the quickest way to a capture may not be the quickest win. A
    player who takes either has made no mistake.
    """
    top = max((each.value for each in ranked), default=None)
    alike = [each for each in ranked if top and each.value.outcome is top.outcome]
    by_count = max((each.dtz for each in alike if each.dtz), default=None)
    others = [each for each in alike if each.value != top and by_count and each.dtz == by_count]
    return [each for each in alike if each.value == top] + others


def _compare(best: list[Valued], played: Valued) -> dict[str, Any]:
    """The values are those without the 30-move rule, but the mark heeds it."""
    top, value = best[0].without_rule, played.without_rule
    keeps_outcome = played.value.outcome is best[0].value.outcome
    return {
        "before": top.outcome.value,
        "after": value.outcome.value,
        "plies": value.plies,
        "best_plies": top.plies,
        "mark": BEST if played in best else INACCURACY if keeps_outcome else BLUNDER,
        "draws_by": played.draws_by,
        "best_draws_by": best[0].draws_by,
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
    slips = [move for move in moves if move["mark"] == INACCURACY]
    return {
        "name": None if name in ("", "?") else name,
        **_tally(moves),
        "plies_lost": sum(abs(move["plies"] - move["best_plies"]) for move in slips),
    }


def _searched(moves: list[dict[str, Any]]) -> dict[str, dict[str, int]] | None:
    """Each player's marks from the search, if there was one."""
    searched = [move for move in moves if move["engine"]]
    tallies = {
        side.value: _tally([move["engine"] for move in searched if move["player"] == side])
        for side in NAME_TAGS
    }
    return tallies if searched else None


def _tally(moves: list[dict[str, Any]]) -> dict[str, int]:
    marks = [move["mark"] for move in moves if move["mark"]]
    return {
        "moves": len(marks),
        "best": marks.count(BEST),
        "inaccuracies": marks.count(INACCURACY),
        "blunders": marks.count(BLUNDER),
    }
