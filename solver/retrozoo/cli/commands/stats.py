"""Count a table's wins, losses and draws, for the player to move.

examples:
  retrozoo stats dobutsu
  retrozoo stats dobutsu --variant 3x5 --space
  retrozoo stats jungle ERvLT --plot depths.png
  retrozoo stats jungle --pieces 4 --json
  retrozoo stats jungle EPvL --metric dtz
  retrozoo stats jungle EvL LvT ERvLT --format latex
  retrozoo stats jungle --pieces 3 --each --format csv --plot materials.png
"""

import csv
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from retrozoo.cli.options import add_options, add_selection, selection_from
from retrozoo.cli.output import print_json, print_rows, saving
from retrozoo.core.errors import InvalidInputError
from retrozoo.storage.format import Statistics
from retrozoo.tablebase.registry import summary_of
from retrozoo.tablebase.tablebase import files_of, open_tablebase


def configure(parser: ArgumentParser) -> None:
    add_selection(parser, "the total over every material of exactly N pieces")
    add_options(parser, "metric")
    parser.add_argument(
        "--dtz", action="append_const", dest="metric", const="dtz", help="short for --metric dtz"
    )
    parser.add_argument(
        "--each", action="store_true", help="with --pieces: a row for each material"
    )
    parser.add_argument(
        "--space",
        action="store_true",
        help="for Dōbutsu: also count all positions, reachable or not, and mirror images apart",
    )
    parser.add_argument("--format", choices=("text", "csv", "latex"), help="default: text")
    parser.add_argument(
        "--plot",
        metavar="FILE",
        type=Path,
        help="save the histogram of plies, or for several materials a chart of which beats which",
    )
    add_options(parser, "threads", "tables", "cache", "json")


def run(args: Namespace) -> None:
    if args.json and args.format:
        raise InvalidInputError(f"--json and --format {args.format} are two formats; keep one")
    summary = summary_of(args.game)
    if args.space and args.game != "dobutsu":
        raise InvalidInputError(f"--space is for dobutsu; {args.game}'s totals are all of it")
    with open_tablebase(args.tables, args.cache) as tables:
        statistics = summary.statistics(selection_from(args), files_of(tables).statistics)
        if args.space:
            from retrozoo.analysis.stats import count_space

            options = {name: getattr(args, name) for name in ("rules", "variant", "without")}
            statistics["space"] = count_space(tables, threads=args.threads, **options)
    if args.plot:
        from retrozoo.analysis.plots import save_plot

        with saving(args.plot):
            save_plot(statistics, args.plot)
    if args.json:
        print_json(statistics)
    elif args.format == "csv":
        rows = summary.figures(statistics)
        csv.writer(sys.stdout, lineterminator="\n").writerows([rows[0], *map(dict.values, rows)])
    elif args.format == "latex":
        print(*_latex(statistics["title"], summary.figures(statistics)), sep="\n")
    else:
        print_rows(summary.describe(statistics), "<<" if "each" in statistics else "<")


def _latex(title: str, rows: list[Statistics]) -> Iterator[str]:
    """A tabular that needs no package. Only the title can be a user's text, and it is a remark."""
    yield f"% {' '.join(title.split())}"
    columns = "".join("r" if isinstance(cell, int) else "l" for cell in rows[0].values())
    yield rf"\begin{{tabular}}{{{columns}}}"
    yield r"\hline"
    yield " & ".join(name.replace("_", " ") for name in rows[0]) + r" \\ \hline"
    for row in rows:
        cells = (f"{cell:,}" if isinstance(cell, int) else cell or "" for cell in row.values())
        yield " & ".join(cells) + r" \\"
    yield r"\hline"
    yield r"\end{tabular}"
