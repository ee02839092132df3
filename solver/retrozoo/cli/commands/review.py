"""Go through a game record: each move's value, the mistakes, and what was better.

It reads PGN, KIF, CSA, USI and UCI position commands, links, Tanaka's move lists and bare moves.
?? marks a move that changed the outcome, and ?! one that won later or lost sooner than it could.

examples:
  retrozoo review game.pgn
  retrozoo review game.kif --pgn > annotated.pgn
  retrozoo review "b2b3 c4b3 b1b2" --json
  retrozoo review moves.txt --start "7/7/L6/7/7/w6/7/7/7 w"
"""

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from retrozoo.cli.options import add_options, position_text
from retrozoo.cli.output import note, paint, print_json, print_rows
from retrozoo.core.errors import InvalidInputError, RetrozooError, quote
from retrozoo.core.history import write_start
from retrozoo.core.position import game_of
from retrozoo.core.text_files import read_text
from retrozoo.core.words import count
from retrozoo.engine.review import (
    BLUNDER,
    INACCURACY,
    Review,
    best_value,
    review_record,
    verdict,
)
from retrozoo.engine.review_pgn import annotated_pgn
from retrozoo.games.parse import check_notation, switches_by_game
from retrozoo.games.records.draft import LONGEST_RECORD
from retrozoo.games.records.foreign import beyond_tables
from retrozoo.games.records.reader import read_records
from retrozoo.games.records.record import Record
from retrozoo.games.records.starts import Defaults
from retrozoo.games.registry import SOLVED_GAMES, variant_type
from retrozoo.games.wrappings import is_link
from retrozoo.tablebase.tablebase import open_tablebase

_SIGNS = {BLUNDER: "??", INACCURACY: "?!"}
_RESULTS = {"1-0": "The first player won", "0-1": "The second player won", "1/2-1/2": "Drawn"}
_MOST_SHOWN = 3  # of the best moves


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "record", metavar="RECORD", help="a file, - for standard input, or the moves themselves"
    )
    parser.add_argument(
        "--start", metavar="POSITION", help="where the games begin, if the record does not say"
    )
    parser.add_argument("--pgn", action="store_true", help="print annotated PGN")
    add_options(parser, "json", "from", "to", "rules", "variant", "without", "tables")


def run(args: Namespace) -> int:
    as_pgn, code = args.pgn or args.to == "pgn", 0
    if as_pgn and args.json:
        raise InvalidInputError("choose one of --pgn and --json")
    if args.pgn and args.to not in (None, "pgn", "san"):
        raise InvalidInputError("PGN has its own notation; choose one of --pgn and --to")
    notation = "fen" if as_pgn else args.to or ("fen" if args.json else "san")
    check_notation(notation)  # a wrong option is refused once, not for every game
    check_notation(args.notation)
    switches_by_game(args.rules)
    start = args.start and position_text(args.start)
    defaults = Defaults(args.rules, args.without, args.notation, start, variant_type(args.variant))
    records = read_records(_text(args.record), defaults)
    with open_tablebase(args.tables) as tables:
        for number, (line, record) in enumerate(records, 1):
            try:
                if isinstance(record, RetrozooError):
                    raise record
                if not (as_pgn or record.start.game in SOLVED_GAMES or "Variant" in record.tags):
                    raise beyond_tables(record)
                review = review_record(tables, record, notation)
            except RetrozooError as error:
                code = code or error.exit_code
                note(f"error: game {number}: {error}")
                if args.json:
                    print_json({"line_number": line, "error": str(error)})
                continue
            if args.json:
                print_json(review)
            elif as_pgn:
                print(annotated_pgn(record, review))
            else:
                _show(number, record, review)
    return code


def _text(record: str) -> str:
    """A single word that has an extension, or no digit, is a mistyped file name and no move."""
    is_name = re.fullmatch(r"\D*|.*\.[A-Za-z]{2,4}|[.~/]\S*", record)
    if (is_name and not is_link(record)) or os.path.exists(record):  # noqa: PTH110 - this never raises
        return read_text(record, LONGEST_RECORD, "a record")
    return record


def _show(number: int, record: Record, review: Review) -> None:
    start = record.start
    print(paint("\n" * (number > 1) + f"Game {number}: {game_of(start).title}", "bold"), end="")
    print(f", {start.rules} rules, from {write_start(record.history)}\n")
    if judged := [move for move in review["moves"] if move["mark"]]:
        print_rows([("ply", "player", "move", "value", "better"), *map(_row, judged)], "><<<<")
        print()
    print("\n".join(_conclusions(review)))


def _row(move: dict[str, Any]) -> tuple[str, ...]:
    better, best = "", move["best"]
    if move["mark"] in _SIGNS:
        options = ", ".join(best[:_MOST_SHOWN] + ["..."] * (len(best) > _MOST_SHOWN))
        better = f"{options}: {best_value(move)}"
    played = f"{move['move']} {_SIGNS.get(move['mark'], '')}".rstrip()
    value = paint(verdict(move), move["after"])
    return str(move["ply"]), move["player"], played, value, better


def _conclusions(review: Review) -> Iterator[str]:
    moves, first = review["moves"], review["covered_from"]
    if not moves:
        yield "The record has no moves."
    elif review["game"] not in SOLVED_GAMES:
        yield f"This game has no tables, so its {count(len(moves), 'move')} went unjudged."
    elif first is None:
        yield f"No table covers any of its {count(len(moves), 'move')}: there are too many pieces."
    elif first > 1:
        yield f"The tables cover it from ply {first} of {len(moves)}."
    if review["to_cover_more"]:
        yield f"To begin earlier, run: {review['to_cover_more']}"
    if result := _RESULTS.get(review["result"]):
        yield f"{result}{': ' + review['ending'] if review['ending'] else ''}."
    yield from (f"Note: {text}" for text in review["notes"])
    if review["last_blunder"]:
        move = moves[review["last_blunder"] - 1]
        yield (
            f"The outcome last changed at ply {move['ply']}, where the {move['player']} player's "
            f"{move['move']} turned a {move['before']} into a {move['after']}."
        )
    for side, player in review["players"].items() if first else ():
        name = f" {quote(player['name'])}" if player["name"] else ""
        lost = f" that cost {count(player['plies_lost'], 'ply', 'plies')}"
        yield (
            f"{side.title()} player{name}: {player['best']} of {count(player['moves'], 'move')} "
            f"best, {count(player['inaccuracies'], 'inaccuracy', 'inaccuracies')} (?!)"
            f"{lost * bool(player['plies_lost'])}, {count(player['blunders'], 'blunder')} (??)."
        )
