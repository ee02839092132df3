"""Setting each move of a game beside the best that the tables know, or a search finds.

Judging a move by search, where no table knows its value.

What a review says of a move, in words. Each function takes one of the review's `moves`.

A review as annotated PGN.
"""

import math
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from retrozoo.core.errors import InvalidInputError, MissingTableError
from retrozoo.core.history import (
    History,
    advance,
    counters_at_start,
    decline_any_offer,
    draws_played_past,
    write_start,
)
from retrozoo.core.position import Move, Position, find_move, game_of
from retrozoo.core.text import format_count
from retrozoo.core.values import (
    DRAW,
    DRAWS,
    THIRTY_MOVES,
    UNKNOWN,
    Clock,
    Outcome,
    Value,
    clock_fields,
    effect_of,
)
from retrozoo.engine.engine import Engine
from retrozoo.engine.root_probe import RootMove, RootProbe, has_clock
from retrozoo.engine.types import FORCED, Choice, Limits, forced_value
from retrozoo.formats.pgn_writer import Annotation, format_pgn
from retrozoo.formats.record import NAME_TAGS, Record, Variation, require_record
from retrozoo.games.registry import SOLVED_GAMES
from retrozoo.tablebase.clocks import ClockProber
from retrozoo.tablebase.tablebase import Tablebase

# By the tables, a blunder changes the outcome, and an inaccuracy wins later or loses sooner.
BEST, INACCURACY, BLUNDER = "best", "inaccuracy", "blunder"
EXACT, PROVED, ESTIMATE = "exact", "proved", "estimate"

# Whatever `verdict` and `better` can say, or have said in a file that is reviewed again.
VERDICT = re.compile(
    r"draw(?: by repetition| by the [0-9]+-move rule)?|estimate [-+][0-9]+"
    r"|(?:(?:win|loss) in|proved (?:win|loss) within) [0-9]+ pl(?:y|ies)"
    rf"(?:, {DRAWS.phrase}|, {UNKNOWN.phrase})?"
)


def mark_of(move: dict[str, Any]) -> str | None:
    """The tables' mark, or else the search's, or None if the move went unjudged."""
    mark: str | None = (move["engine"] or move)["mark"]
    return mark


def basis(move: dict[str, Any]) -> str:
    """How sure a judged move's value is."""
    if not move["engine"]:
        return EXACT
    return PROVED if forced_value(move["engine"]["score"]) else ESTIMATE


def verdict(move: dict[str, Any]) -> str:
    """A judged move's value: "win in 3 plies", "draw by repetition" or "estimate +120"."""
    if move["engine"]:
        return _score(move["engine"]["score"])
    if move["draws_by"] and move["after"] == DRAW:
        return f"draw by {move['draws_by']}"
    return effect_of(move, "after").after(Value(Outcome(move["after"]), move["plies"]))


def better(move: dict[str, Any]) -> str:
    """The value of the best move in its place."""
    if move["engine"]:
        return _score(move["engine"]["best_score"])
    value = Value(Outcome(move["before"]), move["best_plies"])
    return effect_of(move, "before", "best_clock").after(value)


def outcomes_in_play(move: dict[str, Any]) -> tuple[str, str]:
    """The outcomes that a mark rests on, before the move and after it, with every rule applied."""
    before = DRAW if move["best_draws_by"] else move["before"]
    return before, DRAW if move["draws_by"] else move["after"]


def _score(score: int) -> str:
    if value := forced_value(score):
        return f"{PROVED} {value.outcome} within {format_count(value.plies or 0, 'ply')}"
    return f"{ESTIMATE} {score:+}"


class _Costs(NamedTuple):
    """How much of the score a move must lose to earn each mark."""

    inaccuracy: int
    blunder: int


# Where a captured piece changes sides, it counts twice.
_COSTS, _COSTS_WITH_HANDS = _Costs(35, 70), _Costs(120, 300)
_DECISIVE = 1000  # a score beyond which more makes no difference
_SHARE_FOR_BEST = 0.7  # of the time


def estimate(
    engine: Engine,
    history: History,
    move: Move,
    notation: str,
    seconds: float,
    stop: threading.Event | None,
) -> dict[str, Any]:
    """The `engine` field of a move in a review.

    The move is searched as deep as the best one was, so that neither sees what the other cannot.
    """
    position = history.position
    history = History(position, 0) if history.ending() else history  # the players went on
    every = position.legal_moves()  # naming them asks for the best, where play might be bolder
    best = played = engine.choose(history, moves=every, time=_SHARE_FOR_BEST * seconds, stop=stop)
    if best.move != move:
        depth = None if best.value else max(best.depth or 0, 1)
        left = max(seconds - best.seconds, (1 - _SHARE_FOR_BEST) * seconds)
        played = engine.choose(history, moves=[move], time=left, depth=depth, stop=stop)
    mark = _mark(best, played, _COSTS_WITH_HANDS if game_of(position).has_hands else _COSTS)
    if (played.score or 0) >= (best.score or 0):
        best = played
    return {
        "score": played.score,
        "best": position.write_move(best.move, notation),
        "best_san": position.san(best.move),
        "best_score": best.score,
        "mark": mark,
        "proved": bool(best.value or played.value),
        "depth": best.depth,
    }


def _mark(best: Choice, played: Choice, costs: _Costs) -> str:
    """A forced loss that could have been avoided is a blunder, however bad things were."""
    most, got = best.score or 0, played.score or 0
    if got <= -FORCED and most > -FORCED:
        return BLUNDER
    cost = _bounded(most) - _bounded(got)
    if cost >= costs.blunder:
        return BLUNDER
    are_exact = all(each.value and each.value.plies for each in (best, played))
    is_worse_end = (most >= FORCED and got < FORCED) or (are_exact and got < most)
    return INACCURACY if cost >= costs.inaccuracy or is_worse_end else BEST


def _bounded(score: int) -> int:
    return min(max(score, -_DECISIVE), _DECISIVE)


Review = dict[str, Any]

DEFAULT_SECONDS = 0.2  # for each move that is searched
_UNJUDGED = dict.fromkeys(
    ("before", "after", "plies", "best_plies", "mark", "draws_by", "best_draws_by")
)


def review_record(
    tables: Tablebase,
    record: Record,
    notation: str = "fen",
    *,
    time: float = DEFAULT_SECONDS,
    stop: threading.Event | None = None,
    listener: Callable[[int, int], None] | None = None,
) -> Review:
    """What `retrozoo review --json` prints for a game, with moves and positions in `notation`.

    A move that no table covers is searched for `time` seconds, unless that is 0 or `stop` is set.
    After each such search the listener hears how many plies are done, and how many there are.
    """
    check_time(time)
    require_record(record)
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
        decline_any_offer(history)
        position, ranked, clocks = history.position, list[RootMove](), list[Clock | None]()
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

    ranked: list[RootMove]  # at least the best moves and the one that was played
    clocks: list[Clock | None]  # in Jungle, of the move that was played and of the best
    lacks: MissingTableError | None  # a DTZ table that would have told more


def _foreseen(tables: Tablebase, history: History, move: Move) -> _Options:
    foresight = RootProbe(tables, history, Limits())
    ranked = foresight.rank_moves([*foresight.plain])
    if all(each.move != move for each in ranked):
        ranked += foresight.rank_moves([move])
    clocks = [foresight.clock(each) for each in (_played(ranked, move), _best(ranked)[0])]
    lacks = foresight.lacks if foresight.is_count_in_sight(foresight.plain[move]) else None
    return _Options(ranked, clocks, lacks or foresight.clocks.missing)


def _by_tables_alone(tables: Tablebase, history: History, move: Move) -> _Options:
    position, prober = history.position, ClockProber(tables)
    ranked = [RootMove(each, value, value) for each, value in tables.rank_moves(position)]
    moves = (move, ranked[0].move) if has_clock(position) else ()
    clocks = [prober.probe_move(position, each, history.quiet_plies) for each in moves]
    return _Options(ranked, clocks, prober.missing)


def _played(ranked: list[RootMove], move: Move) -> RootMove:
    return next(each for each in ranked if each.move == move)


def _judge(position: Position, move: Move, ranked: list[RootMove], notation: str) -> dict[str, Any]:
    best = _best(ranked)
    return {
        "player": position.to_move.value,
        "move": position.write_move(move, notation),
        "san": position.san(move),
        **(_compare(best, _played(ranked, move)) if ranked else _UNJUDGED),
        "best": [position.write_move(option.move, notation) for option in best],
        "best_san": [position.san(option.move) for option in best],
    }


def _best(ranked: list[RootMove]) -> list[RootMove]:
    """The moves of the best value, and then those that do best by the count, where it matters.

    Near the limit of the 30-move rule, the quickest way to a capture may not be the quickest win. A
    player who takes either has made no mistake.
    """
    top = max((each.value for each in ranked), default=None)
    alike = [each for each in ranked if top and each.value.outcome is top.outcome]
    by_count = max((each.dtz for each in alike if each.dtz), default=None)
    others = [each for each in alike if each.value != top and by_count and each.dtz == by_count]
    return [each for each in alike if each.value == top] + others


def _compare(best: list[RootMove], played: RootMove) -> dict[str, Any]:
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


_GLYPHS: dict[str | None, int] = {BLUNDER: 4, INACCURACY: 6}  # ?? and ?!
_US = "retrozoo"


def annotated_pgn(record: Record, review: Review) -> str:
    """All that the record has, each move's value, and a better move where there was one."""
    require_record(record)
    annotations, position = {}, record.start
    for move, judged in zip(record.moves, review["moves"], strict=True):
        if mark_of(judged):
            annotations[judged["ply"]] = _annotation(position, judged)
        position = position.play(move)
    annotators = [name for name in record.tags.get("Annotator", "").split(", ") if name not in "?"]
    if _US in annotators:
        record = _without_earlier_review(record, set(annotations))
    tags = {**record.tags, "Annotator": ", ".join(dict.fromkeys([*annotators, _US]))}
    return format_pgn(replace(record, tags=tags, notes=review["notes"]), annotations)


def _annotation(position: Position, move: dict[str, Any]) -> Annotation:
    if (mark := mark_of(move)) not in _GLYPHS:
        return Annotation(verdict(move))
    san = move["engine"]["best_san"] if move["engine"] else move["best_san"][0]
    best = next(each for each in position.legal_moves() if position.san(each) == san)
    return Annotation(verdict(move), _GLYPHS[mark], Variation([best], {1: [better(move)]}))


def _without_earlier_review(record: Record, plies: set[int]) -> Record:
    """What we wrote of a move comes first after it, and gives way to what we say now."""
    comments, variations = dict(record.comments), dict(record.variations)
    for ply in plies:
        if ply in comments and VERDICT.fullmatch(comments[ply][0]):
            comments[ply] = comments[ply][1:]
            if ply in variations and _is_ours(variations[ply][0]):
                variations[ply] = variations[ply][1:]
    return replace(record, comments=comments, variations=variations)


def _is_ours(variation: Variation) -> bool:
    said = variation.comments.get(1, [""])[0]
    return variation == Variation(variation.moves[:1], {1: [said]}) and bool(
        VERDICT.fullmatch(said)
    )
