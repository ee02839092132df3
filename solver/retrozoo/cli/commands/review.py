"""Go through a game record: each move's value, the mistakes, and what was better.

It reads PGN, KIF, CSA, USI and UCI position commands, links, Tanaka's move lists and bare moves.
?? marks a move that changed the outcome, and ?! one that won later or lost sooner than it could.
Where no table reaches, a search judges the move, and the review says how sure it is.

examples:
  retrozoo review game.pgn
  retrozoo review game.kif --pgn > annotated.pgn
  retrozoo review jungle.pgn --time 1
  retrozoo review "b2b3 c4b3 b1b2" --json
  retrozoo review moves.txt --start "7/7/L6/7/7/w6/7/7/7 w"
"""

import os
import re
from argparse import ArgumentParser, Namespace

from retrozoo.analysis.review import (
    DEFAULT_SECONDS,
    Review,
    annotated_pgn,
    check_time,
    is_searched,
    review_record,
)
from retrozoo.cli.options import add_options, add_time, check_for_many, position_text, reading_from
from retrozoo.cli.output import note, print_json
from retrozoo.cli.review import show_review
from retrozoo.core.errors import InvalidInputError, RetrozooError
from retrozoo.core.text import read_text
from retrozoo.formats.detect import is_link
from retrozoo.formats.reader import read_records
from retrozoo.formats.record import Record
from retrozoo.formats.replay import require_reviewable
from retrozoo.formats.unparsed import MAX_RECORD_BYTES
from retrozoo.runtime.jobs import Progress
from retrozoo.tablebase.tablebase import Tablebase, open_tablebase


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "record", metavar="RECORD", help="a file, - for standard input, or the moves themselves"
    )
    parser.add_argument(
        "--start", metavar="POSITION", help="where the games begin, if the record does not say"
    )
    parser.add_argument("--pgn", action="store_true", help="print annotated PGN")
    add_time(
        parser,
        f"search each move beyond the tables this long; default: {DEFAULT_SECONDS}; 0: not at all",
    )
    add_options(
        parser, "json", "from", "encoding", "to", "rules", "variant", "without", "tables", "cache"
    )


def run(args: Namespace) -> int:
    """A game that fails does not stop the others. The exit code is that of the first to fail."""
    as_pgn, code = args.pgn or args.to == "pgn", 0
    notation = _notation(args, as_pgn)
    seconds = DEFAULT_SECONDS if args.time is None else args.time
    check_time(seconds)
    check_for_many(args, notation)
    start = args.start and position_text(args.start, args.encoding)
    records = read_records(
        _text(args.record, args.encoding), reading_from(args)._replace(start=start)
    )
    with open_tablebase(args.tables, args.cache) as tables:
        for number, (line, record) in enumerate(records, 1):
            try:
                if isinstance(record, RetrozooError):
                    raise record
                if not as_pgn:
                    require_reviewable(record, seconds)
                review = _review(tables, number, record, notation, seconds)
            except RetrozooError as error:
                code = code or error.exit_code
                note(f"error: game {number}: {error}")
                if args.json:
                    print_json({"line_number": line, "error": str(error)})
                continue
            if args.json:
                print_json(review)
            elif as_pgn:
                print(annotated_pgn(record, review), end="")
            else:
                show_review(number, record, review)
    return code


def _notation(args: Namespace, as_pgn: bool) -> str:
    if as_pgn and args.json:
        raise InvalidInputError("choose one of --pgn and --json")
    if args.pgn and args.to not in (None, "pgn", "san"):
        raise InvalidInputError("PGN has its own notation; choose one of --pgn and --to")
    return "fen" if as_pgn else args.to or ("fen" if args.json else "san")


def _text(record: str, encoding: str | None) -> str:
    """A single word that has an extension, or no digit, is a mistyped file name and no move."""
    is_name = re.fullmatch(r"\D*|.*\.[A-Za-z]{2,4}|[.~/]\S*", record)
    if (is_name and not is_link(record)) or os.path.exists(record):  # noqa: PTH110 - this never raises
        return read_text(record, MAX_RECORD_BYTES, "a record", encoding)
    return record


def _review(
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
