"""Printing results."""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence

from retrozoo.core.drawing.text import draw_with_legend
from retrozoo.core.position import Position, game_of, setup_of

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
