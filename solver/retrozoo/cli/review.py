"""A review as text for people."""

from collections.abc import Iterator
from typing import Any

from retrozoo.analysis.review import (
    BLUNDER,
    INACCURACY,
    Review,
    basis,
    better,
    mark_of,
    outcomes_in_play,
    verdict,
)
from retrozoo.cli.output import paint, print_rows
from retrozoo.core.errors import quote
from retrozoo.core.history import write_start
from retrozoo.core.position import game_of
from retrozoo.core.text import format_count
from retrozoo.formats.record import Record, dialect_of
from retrozoo.games.registry import SOLVED_GAMES

_SIGNS: dict[str | None, str] = {BLUNDER: "??", INACCURACY: "?!"}
_RESULTS = {"1-0": "The first player won", "0-1": "The second player won", "1/2-1/2": "Drawn"}
_MOST_SHOWN = 3  # of the best moves


def show_review(number: int, record: Record, review: Review) -> None:
    start = record.start
    title, other_name = game_of(start).title, dialect_of(start.game).pgn_name
    title += f" ({other_name.lower()})" if other_name else ""
    print(paint("\n" * (number > 1) + f"Game {number}: {title}", "bold"), end="")
    print(f", {start.rules} rules, from {write_start(record.history)}\n")
    if judged := [move for move in review["moves"] if mark_of(move)]:
        is_mixed = any(move["engine"] for move in judged)
        rows = [_row(move, is_mixed) for move in judged]
        print_rows([("ply", "player", "move", "value", "better"), *rows], "><<<<")
        print()
    print(*_coverage(review), *_conclusions(review), sep="\n")


def _row(move: dict[str, Any], is_mixed: bool) -> tuple[str, ...]:
    sign, instead = _SIGNS.get(mark_of(move), ""), ""
    if sign:
        best = [move["engine"]["best"]] if move["engine"] else move["best"]
        options = ", ".join(best[:_MOST_SHOWN] + ["..."] * (len(best) > _MOST_SHOWN))
        instead = f"{options}: {better(move)}"
    value = verdict(move)
    if not move["engine"]:
        value = paint(f"{basis(move)} {value}" if is_mixed else value, outcomes_in_play(move)[1])
    return str(move["ply"]), move["player"], f"{move['move']} {sign}".rstrip(), value, instead


def _coverage(review: Review) -> Iterator[str]:
    """Which values come from where."""
    moves, first = review["moves"], review["covered_from"]
    is_searched = bool(review["searched"])
    if not moves:
        yield "The record has no moves."
    elif review["game"] not in SOLVED_GAMES:
        unjudged = f", so its {format_count(len(moves), 'move')} went unjudged"
        yield f"This game has no tables{'' if is_searched else unjudged}."
    elif first is None:
        cause = "" if review["to_cover_more"] else ": there are too many pieces"
        yield f"No table covers any of its {format_count(len(moves), 'move')}{cause}."
    elif first > 1:
        yield f"The tables cover it from ply {first} of {len(moves)}. Their values are exact."
    else:
        yield "The values are exact: they come from the tables."
    if review["to_cover_more"]:
        yield f"To begin earlier, run: {review['to_cover_more']}"
    if any(move["engine"] and move["engine"]["proved"] for move in moves):
        yield "A search has proved the forced ends, though there may be quicker ones."
    if is_searched:
        yield "Estimates, and the marks that rest on them, can be wrong. 100 is a small piece."


def _conclusions(review: Review) -> Iterator[str]:
    if result := _RESULTS.get(review["result"]):
        yield f"{result}{': ' + review['ending'] if review['ending'] else ''}."
    yield from (f"Note: {text}" for text in review["notes"])
    if review["last_blunder"]:
        move = review["moves"][review["last_blunder"] - 1]
        before, after = outcomes_in_play(move)
        yield (
            f"The outcome last changed at ply {move['ply']}, where the {move['player']} player's "
            f"{move['move']} turned a {before} into a {after}."
        )
    for side, player in review["players"].items():
        who = f"{side.title()} player" + (f" {quote(player['name'])}" if player["name"] else "")
        if review["searched"] and (marks := review["searched"][side])["moves"]:
            yield f"{who}, by search: {_tally(marks)}"
        if review["covered_from"]:
            yield f"{who}: {_tally(player)}"


def _tally(marks: dict[str, Any]) -> str:
    lost = marks.get("plies_lost")
    cost = f" that cost {format_count(lost, 'ply')}" if lost else ""
    return (
        f"{marks['best']} of {format_count(marks['moves'], 'move')} best, "
        f"{format_count(marks['inaccuracies'], 'inaccuracy')} (?!){cost}, "
        f"{format_count(marks['blunders'], 'blunder')} (??)."
    )
