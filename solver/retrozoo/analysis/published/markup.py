"""Writing one document as Markdown, HTML or LaTeX, with its plots inside the file.

A plot is laid out once, as rectangles and labels. HTML has it as SVG, and Markdown as the same SVG
in a data URI. LaTeX has it in a `picture`, and uses only packages that every installation has.
"""

import base64
import html
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from retrozoo.core.metrics import wins_in

Rows: TypeAlias = Sequence[Sequence[str]]  # the first is the heading

DIFFERS = "DIFFERS"  # a cell with this text is highlighted
_RED, _BLUE, _ORANGE, _GREY = "B2182B", "2166AC", "E08214", "D8D8D8"

# A plot's size and its axes' area, in points from the lower left corner.
_WIDTH, _HEIGHT = 450, 190
_LEFT, _BOTTOM, _RIGHT, _TOP = 56, 30, 446, 168


class _Rectangle(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str


class _Label(NamedTuple):
    x: float
    y: float  # of its baseline
    text: str
    anchor: str = "middle"  # or "start" or "end", as in SVG


def _bar_chart(positions: Mapping[int, int]) -> Iterator[_Rectangle | _Label]:
    """Lay out the numbers of positions by plies, on a logarithmic scale."""
    longest, decades = max(positions), len(str(max(positions.values())))
    step = (_RIGHT - _LEFT) / (longest + 1)

    def height(number: int) -> float:  # the axis begins below 1, so that a single position shows
        return (_TOP - _BOTTOM) * (math.log10(number) + 0.3) / (decades + 0.3)

    for number in (10**power for power in range(decades + 1)):
        yield _Rectangle(_LEFT, _BOTTOM + height(number), _RIGHT - _LEFT, 0.4, _GREY)
        yield _Label(_LEFT - 4, _BOTTOM + height(number) - 2.5, f"{number:,}", "end")
    for plies, number in positions.items():
        colour = _BLUE if wins_in(plies) else _ORANGE
        yield _Rectangle(_LEFT + (plies - 0.5) * step, _BOTTOM, step, height(number), colour)
    for plies in positions if len(positions) < 30 else range(0, longest + 1, 20):
        yield _Label(_LEFT + plies * step, _BOTTOM - 11, str(plies))
    yield _Label((_LEFT + _RIGHT) / 2, _BOTTOM - 24, "plies")
    yield _Label(_LEFT - 4, _TOP + 11, "positions", "end")
    for x, name, colour in ((_RIGHT - 150, "wins", _BLUE), (_RIGHT - 75, "loses", _ORANGE)):
        if not all(map(wins_in, positions)):
            yield _Rectangle(x, _TOP + 10, 7, 7, colour)
            yield _Label(x + 10, _TOP + 11, f"the mover {name}", "start")


def _svg(positions: Mapping[int, int], title: str) -> str:
    def draw(shape: _Rectangle | _Label) -> str:
        if isinstance(shape, _Label):
            x, y, text, anchor = shape
            return f'<text x="{x:.2f}" y="{_HEIGHT - y:.2f}" text-anchor="{anchor}">{text}</text>'
        x, y, width, height, colour = shape
        size = f'width="{width:.2f}" height="{height:.2f}"'
        return f'<rect x="{x:.2f}" y="{_HEIGHT - y - height:.2f}" {size} fill="#{colour}"/>'

    shapes = [_Rectangle(0, 0, _WIDTH, _HEIGHT, "FFFFFF"), *_bar_chart(positions)]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="0 0 {_WIDTH} {_HEIGHT}" '
        f'width="{1.6 * _WIDTH:.0f}" font-family="sans-serif" font-size="8">'
        f"<title>{html.escape(title)}</title>{''.join(map(draw, shapes))}</svg>"
    )


class Markup(ABC):
    """Each method returns one block of the document. All take plain text, and escape it."""

    @abstractmethod
    def heading(self, text: str, level: int) -> str:
        """Level 1 is the title."""

    @abstractmethod
    def paragraph(self, text: str) -> str: ...

    @abstractmethod
    def table(self, rows: Rows, align: str) -> str:
        """`align` has l or r for each column."""

    @abstractmethod
    def plot(self, positions: Mapping[int, int], title: str) -> str:
        """Draw the numbers of positions by plies."""

    def document(self, title: str, body: str) -> str:
        return f"{body}\n"


class Markdown(Markup):
    @staticmethod
    def _escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~^$]", r"\\\g<0>", text)

    def heading(self, text: str, level: int) -> str:
        return f"{'#' * level} {self._escape(text)}"

    def paragraph(self, text: str) -> str:
        return self._escape(text)

    def table(self, rows: Rows, align: str) -> str:
        heading, *cells = (
            [f"**{cell}**" if cell == DIFFERS else self._escape(cell) for cell in row]
            for row in rows
        )
        rule = ["---" if side == "l" else "--:" for side in align]
        return "\n".join(f"| {' | '.join(row)} |" for row in (heading, rule, *cells))

    def plot(self, positions: Mapping[int, int], title: str) -> str:
        data = base64.b64encode(_svg(positions, title).encode()).decode()
        return f"![{self._escape(title)}](data:image/svg+xml;base64,{data})"


_STYLE = f"""
body {{ font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 56rem;
  margin: 2rem auto; padding: 0 1rem }}
h1 {{ line-height: 1.2 }}
h2 {{ margin-top: 2.5rem; border-bottom: 1px solid #888 }}
h3 {{ margin: 1.8rem 0 0.3rem; break-after: avoid }}
p {{ margin: 0.4rem 0 }}
div {{ overflow-x: auto; margin: 0.8rem 0 }}
table {{ border-collapse: collapse; font-size: 0.85rem; font-variant-numeric: tabular-nums }}
th, td {{ padding: 0.15rem 0.6rem; border-bottom: 1px solid #ddd; white-space: nowrap }}
.l {{ text-align: left }} .r {{ text-align: right }}
strong {{ color: #{_RED} }}
svg {{ max-width: 100% }}
"""
_MAX_OPEN_ROWS = 60  # in HTML, a longer table is folded


class Html(Markup):
    def heading(self, text: str, level: int) -> str:
        return f"<h{level}>{html.escape(text)}</h{level}>"

    def paragraph(self, text: str) -> str:
        return f"<p>{html.escape(text)}</p>"

    def table(self, rows: Rows, align: str) -> str:
        def line(row: Sequence[str], tag: str) -> str:
            texts = (f"<strong>{c}</strong>" if c == DIFFERS else html.escape(c) for c in row)
            cells = (f'<{tag} class="{a}">{c}</{tag}>' for a, c in zip(align, texts, strict=True))
            return f"<tr>{''.join(cells)}</tr>\n"

        heading, body = line(rows[0], "th"), "".join(line(row, "td") for row in rows[1:])
        table = f"<div><table>\n<thead>{heading}</thead>\n{body}</table></div>"
        if len(rows) > _MAX_OPEN_ROWS and not any(DIFFERS in row for row in rows):
            return f"<details><summary>Show all {len(rows) - 1} rows</summary>{table}</details>"
        return table

    def plot(self, positions: Mapping[int, int], title: str) -> str:
        return _svg(positions, title)

    def document(self, title: str, body: str) -> str:
        return (
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width">\n'
            f"<title>{html.escape(title)}</title>\n<style>{_STYLE}</style>\n{body}\n</html>\n"
        )


_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{color,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5em}
\setlength{\LTleft}{0pt}
\raggedright
"""
_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "[": "{[}", "*": "{*}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "ō": r"\={o}"}
    | {"“": "``", "”": "{}''", "‘": "`", "’": "'"}
)
_MAX_SMALL_WIDTH = 105  # characters in a row; a wider table gets a smaller font


class Latex(Markup):
    @staticmethod
    def _escape(text: str) -> str:
        """Any other character outside ASCII, as in a processor's name, could stop TeX."""
        return text.translate(_LATEX_ESCAPES).encode("ascii", "replace").decode()

    @staticmethod
    def _coloured(colour: str, text: str) -> str:
        parts = ",".join(f"{part / 255:.2f}" for part in bytes.fromhex(colour))
        return rf"\textcolor[rgb]{{{parts}}}{{{text}}}"

    def heading(self, text: str, level: int) -> str:
        if level == 1:
            return rf"{{\LARGE\bfseries {self._escape(text)}\par}}"
        return rf"\{'sub' * (level - 2)}section*{{{self._escape(text)}}}"

    def paragraph(self, text: str) -> str:
        return self._escape(text)

    def table(self, rows: Rows, align: str) -> str:
        differs = self._coloured(_RED, rf"\textbf{{{DIFFERS}}}")
        heading, *lines = (
            " & ".join(differs if cell == DIFFERS else self._escape(cell) for cell in row) + r" \\"
            for row in rows
        )
        width = sum(max(map(len, column)) for column in zip(*rows, strict=True))
        size = r"\small" if width <= _MAX_SMALL_WIDTH else r"\scriptsize"
        begin = rf"{{{size}\begin{{longtable}}{{{align}}}"
        return "\n".join([begin, heading + r" \hline\endhead", *lines, r"\end{longtable}}"])

    def plot(self, positions: Mapping[int, int], title: str) -> str:
        def draw(shape: _Rectangle | _Label) -> str:
            if isinstance(shape, _Label):
                side = {"start": "l", "middle": "c", "end": "r"}[shape.anchor]
                drawn = rf"\makebox[0pt][{side}]{{\footnotesize {shape.text}}}"
            else:
                bar = rf"\rule{{{shape.width:.2f}pt}}{{{shape.height:.2f}pt}}"
                drawn = self._coloured(shape.colour, bar)
            return rf"\put({shape.x:.2f},{shape.y:.2f}){{{drawn}}}"

        begin = rf"\begin{{picture}}({_WIDTH},{_HEIGHT})"
        return "\n".join([begin, *map(draw, _bar_chart(positions)), r"\end{picture}"])

    def document(self, title: str, body: str) -> str:
        return f"{_PREAMBLE}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


MARKUPS: dict[str, Markup] = {"md": Markdown(), "html": Html(), "tex": Latex()}  # by suffix
