"""A sheet's rows and cells, and the lines that are no rows."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from retrozoo.cli.batch.lines import LONGEST_LINE, Line, Lines
from retrozoo.core.errors import InvalidInputError
from retrozoo.games.wrappings import is_link

BLANKS = " \t\u00a0\u3000\ufeff\u200b\x0c\x1a\0"

_FAILED_FORMULA = re.compile(r"""["']?#(?:N/[AD]|NV|[¡¿]?[A-ZÀ-Ý/0]+[!?])"?(?:[\t;,]|$)""")
_COMMENT = re.compile(r'"?(?:#(?! ?[0-9]+"?[\t;,])|//|```)')  # but #12 may be a row's name
_REMARK = re.compile(r"\s(?:#|//).*")
_TALLEST_ROW = 10_000  # lines of a row with line breaks in its cells


def line_too_long() -> InvalidInputError:
    return InvalidInputError(f"the line is over {LONGEST_LINE:,} characters, the limit")


def no_position_in(column: int) -> InvalidInputError:
    return InvalidInputError(f"column {column + 1}, where the positions are, is empty")


def is_empty(text: str) -> bool:
    """A lone quote may open a cell that begins with a line break."""
    return not text.strip(',;"\t ') and text.count('"') % 2 == 0


def is_failed_formula(text: str) -> bool:
    """Whether text begins with a cell such as #N/A or #REF!."""
    return bool(_FAILED_FORMULA.match(text))


def looks_like_comment(text: str) -> bool:
    return (
        text[0] in '#/`"'
        and bool(_COMMENT.match(text))
        and not (is_failed_formula(text) or is_link(text))
    )


def without_remark(text: str) -> str:
    return _REMARK.sub("", text).rstrip() if "#" in text or "//" in text else text


def read_row(line: str, delimiter: str, lines: Lines) -> tuple[list[str], list[Line]]:
    """A row's cells, and the further lines that its quoted cells take.

    A quote that is not closed as CSV demands is a stray one. It must not swallow the rows below.
    """
    if '"' not in line:
        return _stripped(line.split(delimiter)), []
    taken: list[Line] = []

    def source() -> Iterator[str]:
        yield line.rstrip(" ") + "\n"
        for following in islice(lines, _TALLEST_ROW):
            taken.append(following)
            yield following[1].rstrip(" ") + "\n"

    try:
        reader = csv.reader(source(), delimiter=delimiter, skipinitialspace=True, strict=True)
        return _stripped(next(reader)), taken
    except csv.Error:
        lines.put_back(taken)
    line = line[:LONGEST_LINE].replace('"', "" if line.count('"') % 2 else '"')
    return _stripped(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [""])), []


def peek_row(line: str, delimiter: str, lines: Lines) -> list[str]:
    cells, taken = read_row(line, delimiter, lines)
    lines.put_back(taken)
    return cells


def _stripped(cells: list[str]) -> list[str]:
    return [cell.strip(BLANKS) for cell in cells]
