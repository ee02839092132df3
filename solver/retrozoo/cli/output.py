"""Printing results, and saving the files that a user names."""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.position import Position, game_of, setup_of
from retrozoo.core.render import draw_with_legend
from retrozoo.runtime.files import open_output, resolve_output

DIFFERENCE = 1  # the exit code of a check that finds a difference

_COLOURS = {"win": "32", "draw": "33", "loss": "31", "bold": "1", "dim": "2"}
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")
_COLOUR_SEQUENCE = re.compile("\x1b\\[[0-9;]*m")


def print_json(data: object) -> None:
    print(json.dumps(data))


def note(message: str) -> None:
    """Print a message on standard error, apart from the results."""
    print(message, file=sys.stderr)


def as_spreadsheet_text(cell: str) -> str:
    """Escape a cell that a spreadsheet would take for a formula, such as the FEN +C2/..."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_SIGNS) else cell


def paint(text: str, style: str) -> str:
    """Colour some text, if standard output is a terminal that accepts colour."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m"


def show_board(position: Position) -> str:
    """Draw a board with its legend, in emoji if the terminal can show them or else in ASCII."""
    unicode = (
        sys.stdout.isatty()
        and sys.stdout.encoding.lower().startswith("utf")
        and os.environ.get("TERM") not in ("dumb", "linux")  # the Linux console has no emoji
        and not os.environ.get("RETROZOO_ASCII")
    )
    return draw_with_legend(game_of(position), setup_of(position), unicode=unicode)


def print_rows(rows: Iterable[Sequence[str]], align: str = "<") -> None:
    """Print aligned columns. `align` has < or > for each; any further columns are right-aligned.

    A row with one cell is printed as it is, and does not affect the widths.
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
    """Return the width of text on a terminal: 0 for a colour sequence, and 2 for a kanji."""
    return sum(
        1 + (unicodedata.east_asian_width(c) in "WF") for c in _COLOUR_SEQUENCE.sub("", text)
    )


# Data and game formats that `mimetypes` lacks, at least in some versions of Python.
_KNOWN_SUFFIXES = """
    7z arrow avro bod br bz2 csa db docx duckdb epd feather fen gz hdf hdf5 ipc jkf joblib jsonl
    ki2 ki2u kif kifu lz4 mat md ndjson npy npz ods odt orc parquet pgn pickle pkl pq psn pt rar rds
    safetensors sfen sgf sql sqlite sqlite3 svgz tfrecord tgz toml usi webp xlsb xlsm xlsx xz yaml
    yml zarr zst
""".split()  # noqa: SIM905 - a list would take a line for each
_NEUTRAL_TYPES = ("text/plain", "application/octet-stream")


@contextmanager
def saving(path: object) -> Iterator[None]:
    """Turn an OSError inside the block into an error message about the file `path`."""
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise InvalidInputError(f"cannot write {quote(str(path), 300)}: {cause}") from None


def save(path: str, data: bytes) -> None:
    """Write a file atomically. "-" is standard output."""
    if path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        return
    with saving(path), open_output(Path(path)) as file:
        file.write(data)


def save_svg(path: str | None, position: Position) -> None:
    """Save the picture that --svg asks for, if it was given."""
    if path is not None:
        format_in_name(path, ["svg"])
        with saving(path), open_output(Path(path)) as file:
            file.write(position.svg().encode())


def format_in_name(path: str | os.PathLike[str], offered: Collection[str]) -> str | None:
    """Return a file name's suffix if it is among those `offered`, such as "csv".

    The suffix of any other known format is an error. A neutral name, such as out.txt or
    /dev/stdout, gives None.
    """
    suffix = Path(path).suffix[1:].lower()
    if suffix in offered:
        return suffix
    if suffix in _KNOWN_SUFFIXES or _has_mime_type(suffix):
        *others, last = (f".{each}" for each in offered)
        choices = f"{', '.join(others)} or {last}" if others else last
        raise InvalidInputError(
            f"cannot write {quote(str(path), 300)}: its name promises another format; "
            f"end it in {choices}"
        )
    return None


def check_output(path: str | None, offered: Collection[str], has_json: bool) -> str | None:
    """Like `format_in_name`, but also check that --output is writable, before any work is done."""
    if path is None:
        return None
    if path == "-" and has_json:
        raise InvalidInputError("--output - and --json both want standard output; keep one")
    if path != "-":
        with saving(path):
            resolve_output(Path(path))
    return format_in_name(path, offered)


def _has_mime_type(suffix: str) -> bool:
    from mimetypes import MimeTypes

    return MimeTypes().types_map[True].get(f".{suffix}", _NEUTRAL_TYPES[0]) not in _NEUTRAL_TYPES
