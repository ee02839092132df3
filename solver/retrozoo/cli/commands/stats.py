"""Count a table's wins, losses and draws, for the player to move.

examples:
  retrozoo stats dobutsu
  retrozoo stats jungle ERvLT --plot depths.png
  retrozoo stats jungle --pieces 4 --json
  retrozoo stats jungle EPvL --dtz
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from retrozoo.cli.options import add_options, add_selection, selection_from
from retrozoo.cli.output import print_json, print_rows, saving
from retrozoo.games.registry import summary_of
from retrozoo.tablebase.tablebase import files_of, open_tablebase


def configure(parser: ArgumentParser) -> None:
    add_selection(parser, "the total over every material of exactly N pieces")
    parser.add_argument("--dtz", action="store_true", help="for Jungle: under the 30-move rule")
    parser.add_argument("--plot", metavar="FILE", type=Path, help="save the histogram of plies")
    add_options(parser, "tables", "json")


def run(args: Namespace) -> None:
    summary = summary_of(args.game)
    with open_tablebase(args.tables) as tables:
        statistics = summary.statistics(selection_from(args), files_of(tables).statistics)
    if args.plot:
        from retrozoo.research.plots import save_plot

        with saving(args.plot):
            save_plot(statistics, args.plot)
    if args.json:
        print_json(statistics)
    else:
        print_rows(summary.describe(statistics))
