"""Find positions with exactly one winning move, and print them or make a sheet of them.

Dōbutsu's can be reached from the start. Jungle's hold under the 30-move rule, and with no MATERIAL
they come from all the built tables of up to four pieces.

themes, each of which may have not- before it:
  drop, capture, promotion, leap   what the winning move is
  check       it threatens the lion or the den
  sacrifice   it captures nothing, and the best defence takes the piece
  try         the line ends in a try
  in-check    the winner begins in check

examples:
  retrozoo puzzles dobutsu --plies 3 --output sheet.html
  retrozoo puzzles dobutsu --plies 5 --theme drop --theme not-in-check --seed 7
  retrozoo puzzles jungle ERvLT --plies 9 --count 100 --json
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from retrozoo.cli.options import add_options, selection_from
from retrozoo.cli.output import check_output, note, print_json, print_rows, save, show_board
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.text import format_count
from retrozoo.core.values import clock_fields
from retrozoo.games.registry import SOLVED_GAMES
from retrozoo.notation.moves import write_moves
from retrozoo.runtime.jobs import Progress
from retrozoo.tablebase.clocks import ClockProber
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.tablebase import open_tablebase

if TYPE_CHECKING:
    from retrozoo.analysis.puzzles import Puzzle


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("game", metavar="GAME", help=" or ".join(SOLVED_GAMES))
    add("materials", metavar="MATERIAL", nargs="?", help="such as ERvLT; as for export")
    add("--plies", metavar="N", type=int, required=True, help="the length of the win: 1, 3, 5, ...")
    add("--count", metavar="K", type=int, default=12, help="how many; default: 12")
    add("--seed", metavar="S", type=int, default=0, help="another gives other puzzles; default: 0")
    add(
        "--theme",
        metavar="NAME",
        action="append",
        default=[],
        help="one of those above; may be repeated",
    )
    add("--output", metavar="FILE", help="an HTML sheet to print, with a page of answers")
    add_options(parser, "to", "rules", "variant", "without", "tables", "cache", "json")


def run(args: Namespace) -> None:
    from retrozoo.analysis.puzzles import find_puzzles
    from retrozoo.analysis.worksheet import puzzle_sheet

    game = selection_from(args).game
    game.notations.usual_name(game, args.to or "san")  # refuses an unknown one before the search
    check_output(args.output, ["html", "htm"], args.json)
    options = {name: getattr(args, name) for name in ("plies", "count", "seed", "rules", "without")}
    with open_tablebase(args.tables, args.cache) as tables, Progress("Looking for puzzles", None):
        puzzles = find_puzzles(
            tables, args.game, args.materials, themes=args.theme, variant=args.variant, **options
        )
        clocks = ClockProber(tables)
        reports = [_fields(puzzle, clocks, args.to or "fen") for puzzle in puzzles if args.json]
    if not puzzles:
        others = "fewer themes" if args.theme else "another material"
        raise InvalidInputError(
            f"there is no such puzzle of {format_count(args.plies, 'ply')}; try other plies or {others}"
        )
    if len(puzzles) < args.count:
        note(f"The tables hold only {format_count(len(puzzles), 'such puzzle')}.")
    if args.output is not None:
        save(args.output, puzzle_sheet(puzzles, args.to or "san").encode())
    if args.json:
        for report in reports:
            print_json(report)
    elif args.output is None:
        _show(puzzles, args.to or "san")
    elif args.output != "-":
        print(f"{args.output}: {format_count(len(puzzles), 'puzzle')}, and the answers")


def _fields(puzzle: "Puzzle", clocks: ClockProber, notation: str) -> dict[str, object]:
    line = write_moves(puzzle.position, puzzle.line, notation)
    fields: dict[str, object] = {
        "position": puzzle.position.write(notation),
        "move": line[0],
        "plies": puzzle.plies,
        "line": line,
        "themes": puzzle.themes,
    }
    if table_family(puzzle.position.game).has_dtz:
        fields["clock"] = clock_fields(clocks.probe(puzzle.position, 0))
    return fields


def _show(puzzles: Sequence["Puzzle"], notation: str) -> None:
    from retrozoo.analysis.worksheet import solution, task

    for number, puzzle in enumerate(puzzles, 1):
        position = puzzle.position
        print(f"Puzzle {number}. {task(puzzle)}.\n{position.fen()}\n\n{show_board(position)}\n")
    print("Answers")
    answers = [(solution(puzzle, notation), ", ".join(puzzle.themes)) for puzzle in puzzles]
    print_rows([(f"Puzzle {number}:", *row) for number, row in enumerate(answers, 1)], "<<<")
