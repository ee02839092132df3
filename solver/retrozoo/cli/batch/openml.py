"""Van Rijn and Vis's two-piece Jungle outcomes: OpenML's data set 41027, as ARFF or as CSV.

A row has the strength, file and rank of White's animal and then of Black's, each counted from 0,
and a class: w, b or d. White is the first player, and is to move.
"""

import re
from collections.abc import Sequence
from functools import partial

from retrozoo.cli.batch.lines import Line, Lines
from retrozoo.cli.batch.published import Published, Sheet, cell_at, column_of, number_in
from retrozoo.cli.batch.rows import BLANKS, is_empty, read_row
from retrozoo.core.errors import InvalidInputError, InvalidPositionError, quote
from retrozoo.core.values import DRAW, LOSS, WIN
from retrozoo.games.jungle.position import GAME

RULES = "leiden"

_LETTERS = [GAME.kinds[rank].letter for rank in sorted(GAME.kinds)]
_BOUNDS = {"strength": len(_LETTERS), "file": GAME.board.files, "rank": GAME.board.ranks}
_NUMBERS = {
    f"{colour}_piece0_{part}": bound
    for colour in ("white", "black")
    for part, bound in _BOUNDS.items()
}
_CLASSES = {"w": WIN, "d": DRAW, "b": LOSS}
_MOST_ABOVE = 1000  # lines; an ARFF file may begin with its whole description


def openml_sheet(lines: Lines) -> Sheet | None:
    """Read the header, or leave `lines` as they were if the file is of another kind."""
    seen: list[Line] = []
    for number, line in lines:
        seen.append((number, line))
        text = line.strip(BLANKS).lower()
        if text.startswith("@relation"):
            return _sheet(",", _attributes(lines))
        if re.search(r"white.piece0.strength\b", text) and not text.startswith(("%", "#")):
            delimiter = max(",;\t", key=text.count)
            return _sheet(delimiter, read_row(line.lower(), delimiter, lines)[0])
        if len(seen) == _MOST_ABOVE:
            break
    lines.put_back(seen)
    return None


def _attributes(lines: Lines) -> list[str]:
    """The names of an ARFF file's columns."""
    names: list[str] = []
    for number, line in lines:
        text = line.strip(BLANKS).lower()
        if text.startswith("@data"):
            return names
        if found := re.match(r"""@attribute\s+('[^']*'|"[^"]*"|\S+)""", text):
            names.append(found[1].strip("'\""))
        elif not (is_empty(text) or text.startswith("%")):
            raise InvalidInputError(f"line {number}: {quote(line, 60)} is no @attribute or @data")
    raise InvalidInputError("the ARFF file ends before its line @data")


def _sheet(delimiter: str, headings: list[str]) -> Sheet:
    headings = [heading.replace(" ", "_") for heading in headings]
    columns = {name: column_of(name, headings) for name in (*_NUMBERS, "class")}
    return Sheet(delimiter, partial(_published, columns), comment=("%",))


def _published(columns: dict[str, int], cells: Sequence[str]) -> Published:
    row = {name: cell_at(column, cells).strip("'") for name, column in columns.items()}
    numbers = []
    for name, bound in _NUMBERS.items():
        numbers.append(number := number_in(name, row[name]))
        if number >= bound:
            raise InvalidInputError(f"{name} is {number}; it must be from 0 to {bound - 1}")
    if (outcome := _CLASSES.get(row["class"].lower())) is None:
        raise InvalidInputError(f"class is {quote(row['class'], 30)}; it must be w, b or d")
    return Published(_fen(numbers[:3], numbers[3:]), outcome)


def _fen(white: list[int], black: list[int]) -> str:
    if white[1:] == black[1:]:
        raise InvalidPositionError("both animals are on one square")
    ranks = [["1"] * GAME.board.files for _ in range(GAME.board.ranks)]
    for (strength, file, rank), case in ((white, str.upper), (black, str.lower)):
        ranks[rank][file] = case(_LETTERS[strength])
    board = "/".join(map("".join, reversed(ranks)))
    return re.sub("1+", lambda empty: str(len(empty[0])), board) + " w"
