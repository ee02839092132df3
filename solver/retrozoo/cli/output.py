"""Printing results.

Writing the files that a user names. Each is what its name says, and is whole or absent.

A lookup in words. The 30-move rule is named only where it changes a value, or may.
"""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.history import History
from retrozoo.core.position import Counters, Position, game_of, setup_of
from retrozoo.core.render import draw_with_legend
from retrozoo.core.text import format_count
from retrozoo.core.values import (
    DRAW,
    DRAWS,
    MAX_DTZ,
    STANDS,
    THIRTY_MOVES,
    UNKNOWN,
    WIN,
    Outcome,
    Value,
    effect_of,
)
from retrozoo.notation.moves import number_moves
from retrozoo.runtime.files import file_to_replace, output_file
from retrozoo.tablebase.report import Report

DIFFERENCE = 1  # the exit code of a check that finds one

_COLOURS = {"win": "32", "draw": "33", "loss": "31", "bold": "1", "dim": "2"}
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")
_COLOUR = re.compile("\x1b\\[[0-9;]*m")


def print_json(data: object) -> None:
    print(json.dumps(data))


def note(message: str) -> None:
    """Tell the user something that is not the result."""
    print(message, file=sys.stderr)


def as_spreadsheet_text(cell: str) -> str:
    """A cell that a spreadsheet will not take for a formula, as it would a FEN such as +C2/..."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_SIGNS) else cell


def paint(text: str, style: str) -> str:
    """Text in a style's colour, on a terminal that wants colour."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m"


def show_board(position: Position) -> str:
    """A board with its legend: with animals on a terminal that can show them, or else in ASCII."""
    unicode = (
        sys.stdout.isatty()
        and sys.stdout.encoding.lower().startswith("utf")
        and os.environ.get("TERM") not in ("dumb", "linux")  # the Linux console has no emoji
        and not os.environ.get("RETROZOO_ASCII")
    )
    return draw_with_legend(game_of(position), setup_of(position), unicode=unicode)


def print_rows(rows: Iterable[Sequence[str]], align: str = "<") -> None:
    """Print a table. `align` has < or > for each column, and > is for the rest.

    A row of one cell is a line of text, which takes no part in the columns.
    """
    rows = list(rows)
    columns = zip(*(row for row in rows if len(row) > 1), strict=True)
    widths = [max(map(_width, column)) for column in columns]
    for row in rows:
        cells = zip(row, align.ljust(len(row), ">"), widths, strict=False)
        line = "  ".join(
            f"{cell:{side}{width + len(cell) - _width(cell)}}" for cell, side, width in cells
        )
        print(line.rstrip() if len(row) > 1 else row[0])


def _width(text: str) -> int:
    """The columns that a terminal gives some text: none for colours, and two for a kanji."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in _COLOUR.sub("", text))


# Formats of data and of games that Python's own list lacks, or has only in some versions.
_FORMATS = """
    7z arrow avro bod br bz2 csa db docx duckdb epd feather fen gz hdf hdf5 ipc jkf joblib jsonl
    ki2 ki2u kif kifu lz4 mat md ndjson npy npz ods odt orc parquet pgn pickle pkl pq psn pt rar rds
    safetensors sfen sgf sql sqlite sqlite3 svgz tfrecord tgz toml usi webp xlsb xlsm xlsx xz yaml
    yml zarr zst
""".split()  # noqa: SIM905 - a list would take a line for each
_PLAIN = ("text/plain", "application/octet-stream")


@contextmanager
def saving(path: object) -> Iterator[None]:
    """A context in which the system's errors are about a file that the user has named."""
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise InvalidInputError(f"cannot write {quote(str(path), 300)}: {cause}") from None


def save(path: str, data: bytes) -> None:
    """Write a file that the user has named, where - is standard output."""
    if path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        return
    with saving(path), output_file(Path(path)) as file:
        file.write(data)


def save_svg(path: str | None, position: Position) -> None:
    """Obey --svg."""
    if path is not None:
        format_in_name(path, ["svg"])
        with saving(path), output_file(Path(path)) as file:
            file.write(position.svg().encode())


def format_in_name(path: str | os.PathLike[str], offered: Collection[str]) -> str | None:
    """Which of the `offered` suffixes, such as "csv", a name has. Another format's is refused.

    A name that promises no format, such as out.txt or /dev/stdout, gives None.
    """
    suffix = Path(path).suffix[1:].lower()
    if suffix in offered:
        return suffix
    if suffix in _FORMATS or _is_registered(suffix):
        *others, last = (f".{each}" for each in offered)
        choices = f"{', '.join(others)} or {last}" if others else last
        raise InvalidInputError(
            f"cannot write {quote(str(path), 300)}: its name promises another format; "
            f"end it in {choices}"
        )
    return None


def check_output(path: str | None, offered: Collection[str], has_json: bool) -> str | None:
    """`format_in_name` for an --output. What could not be saved is refused before any work."""
    if path is None:
        return None
    if path == "-" and has_json:
        raise InvalidInputError("--output - and --json both want standard output; keep one")
    if path != "-":
        with saving(path):
            file_to_replace(Path(path))
    return format_in_name(path, offered)


def _is_registered(suffix: str) -> bool:
    from mimetypes import MimeTypes

    return MimeTypes().types_map[True].get(f".{suffix}", _PLAIN[0]) not in _PLAIN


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
    length = format_count(plies, "ply")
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
        needed = format_count(clock["dtz"], "ply")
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
