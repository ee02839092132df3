"""The `review` command, and its text output."""

import os
import re
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from retrozoo.analysis.annotations import BLUNDER, INACCURACY
from retrozoo.analysis.review import (
    DEFAULT_SECONDS,
    Review,
    annotated_pgn,
    certainty_of,
    effective_outcomes,
    format_best_value,
    format_played_value,
    is_searched,
    mark_of,
    review_record,
    validate_time,
)
from retrozoo.cli.options import check_parse_options, parse_options, position_text
from retrozoo.cli.output import note, paint, print_json, print_rows
from retrozoo.cli.parser import Parser
from retrozoo.core.errors import InvalidInputError, RetrozooError, quote
from retrozoo.core.history import write_start
from retrozoo.core.position import game_of
from retrozoo.core.text import format_count, read_text
from retrozoo.formats.detect import is_link
from retrozoo.formats.raw import MAX_RECORD_BYTES
from retrozoo.formats.reader import read_records
from retrozoo.formats.record import Record, dialect_of
from retrozoo.formats.replay import require_reviewable
from retrozoo.games.registry import SOLVED_GAMES
from retrozoo.runtime.jobs import Progress
from retrozoo.tablebase.tablebase import Tablebase, open_tablebase

_GLYPHS: dict[str | None, str] = {BLUNDER: "??", INACCURACY: "?!"}
_RESULTS = {"1-0": "The first player won", "0-1": "The second player won", "1/2-1/2": "Drawn"}
_MAX_SHOWN = 3  # best moves, beside a mistake


def configure_review(parser: Parser) -> None:
    """Review a game record: each move's value, the mistakes, and what was better.

    It reads PGN, KIF, CSA, USI and UCI position commands, links, Tanaka's move lists and bare
    moves. ?? marks a move that changed the outcome, and ?! one that won later or lost sooner than
    it could have. Moves that no table covers are judged by a search, and the review says how sure
    it is. Estimates that --pgn has saved in the record are used again, with no new search.

    examples:
      retrozoo review game.pgn
      retrozoo review game.kif --pgn > annotated.pgn
      retrozoo review jungle.pgn --time 1
      retrozoo review "b2b3 c4b3 b1b2" --json
      retrozoo review moves.txt --start "7/7/L6/7/7/w6/7/7/7 w"
    """
    parser.add_option("record RECORD", "a file, - for standard input, or the moves themselves")
    parser.add_option("--start POSITION", "where the games begin, if the record does not say")
    parser.add_flag("--pgn", "print annotated PGN")
    parser.add_option(
        "--time SECONDS",
        f"search each move beyond the tables this long; default: {DEFAULT_SECONDS}; 0: not at all",
        type=float,
    )
    parser.add_shared(
        "json", "from", "encoding", "to", "rules", "variant", "without", "tables", "cache"
    )


def run_review(args: Namespace) -> int:
    """Review each game, even if an earlier one fails. Return the first failure's exit code."""
    as_pgn, exit_code = args.pgn or args.to == "pgn", 0
    notation = _output_notation(args, as_pgn)
    seconds = DEFAULT_SECONDS if args.time is None else args.time
    validate_time(seconds)
    check_parse_options(args, notation)
    start = args.start and position_text(args.start, args.encoding)
    records = read_records(
        _record_text(args.record, args.encoding), parse_options(args)._replace(start=start)
    )
    with open_tablebase(args.tables, args.cache) as tables:
        for number, (line, record) in enumerate(records, 1):
            try:
                if isinstance(record, RetrozooError):
                    raise record
                if not as_pgn:
                    require_reviewable(record, seconds)
                review = _review_with_progress(tables, number, record, notation, seconds)
            except RetrozooError as error:
                exit_code = exit_code or error.exit_code
                note(f"error: game {number}: {error}")
                if args.json:
                    print_json({"line_number": line, "error": str(error)})
                continue
            if args.json:
                print_json(review)
            elif as_pgn:
                print(annotated_pgn(record, review), end="")
            else:
                _print_review(number, record, review)
    return exit_code


def _output_notation(args: Namespace, as_pgn: bool) -> str:
    if as_pgn and args.json:
        raise InvalidInputError("choose one of --pgn and --json")
    if args.pgn and args.to not in (None, "pgn", "san"):
        raise InvalidInputError("PGN has its own notation; choose one of --pgn and --to")
    return "fen" if as_pgn else args.to or ("fen" if args.json else "san")


def _record_text(record: str, encoding: str | None) -> str:
    """Read the file that `record` names, or else return `record` itself as the moves.

    Text with an extension, or with no digit, cannot be moves, so it is taken for a file name.
    """
    is_name = re.fullmatch(r"\D*|.*\.[A-Za-z]{2,4}|[.~/]\S*", record)
    if (is_name and not is_link(record)) or os.path.exists(record):  # noqa: PTH110 - Path's can raise
        return read_text(record, MAX_RECORD_BYTES, "a record", encoding)
    return record


def _review_with_progress(
    tables: Tablebase, number: int, record: Record, notation: str, seconds: float
) -> Review:
    with Progress(f"Game {number}", 1, seconds > 0 and is_searched(record)) as progress:
        report = progress.listener("ply", 1)
        return review_record(
            tables,
            record,
            notation,
            time=seconds,
            listener=lambda done, plies: report(done / plies, f"{done} of {plies}"),
        )


def _print_review(number: int, record: Record, review: Review) -> None:
    start = record.start
    title, other_name = game_of(start).title, dialect_of(start.game).pgn_name
    title += f" ({other_name.lower()})" if other_name else ""
    print(paint("\n" * (number > 1) + f"Game {number}: {title}", "bold"), end="")
    print(f", {start.rules} rules, from {write_start(record.history)}\n")
    if judged := [move for move in review["moves"] if mark_of(move)]:
        is_mixed = any(move["engine"] for move in judged)
        rows = [_move_row(move, is_mixed) for move in judged]
        print_rows([("ply", "player", "move", "value", "better"), *rows], "><<<<")
        print()
    print(*_coverage(review), *_conclusions(review), sep="\n")


def _move_row(move: dict[str, Any], is_mixed: bool) -> tuple[str, ...]:
    glyph, instead = _GLYPHS.get(mark_of(move), ""), ""
    if glyph:
        best = [move["engine"]["best"]] if move["engine"] else move["best"]
        options = ", ".join(best[:_MAX_SHOWN] + ["..."] * (len(best) > _MAX_SHOWN))
        instead = f"{options}: {format_best_value(move)}"
    value = format_played_value(move)
    if not move["engine"]:
        value = paint(
            f"{certainty_of(move)} {value}" if is_mixed else value, effective_outcomes(move)[1]
        )
    return str(move["ply"]), move["player"], f"{move['move']} {glyph}".rstrip(), value, instead


def _coverage(review: Review) -> Iterator[str]:
    """Yield sentences on which values come from the tables, and which from a search."""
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
        before, after = effective_outcomes(move)
        yield (
            f"The outcome last changed at ply {move['ply']}, where the {move['player']} player's "
            f"{move['move']} turned a {before} into a {after}."
        )
    for side, player in review["players"].items():
        who = f"{side.title()} player" + (f" {quote(player['name'])}" if player["name"] else "")
        if review["searched"] and (marks := review["searched"][side])["moves"]:
            yield f"{who}, by search: {_format_marks(marks)}"
        if review["covered_from"]:
            yield f"{who}: {_format_marks(player)}"


def _format_marks(marks: dict[str, Any]) -> str:
    lost = marks.get("plies_lost")
    cost = f" that cost {format_count(lost, 'ply')}" if lost else ""
    sound = marks["moves"] - marks["best"] - marks["inaccuracies"] - marks["blunders"]
    return (
        f"{marks['best']} of {format_count(marks['moves'], 'move')} best, "
        f"{f'{sound} more that kept the outcome, ' if sound else ''}"
        f"{format_count(marks['inaccuracies'], 'inaccuracy')} (?!){cost}, "
        f"{format_count(marks['blunders'], 'blunder')} (??)."
    )
