"""Run benchmarks, print their figures as a table, and save them as JSON with the hardware.

Times are fairly compared only within one run. To set two runs side by side, see benchmarks.report.
"""

import compileall
import json
import multiprocessing
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

import retrozoo
from benchmarks.hardware import circumstances, hardware
from benchmarks.report import Report, table
from benchmarks.stopwatch import RETROZOO, timed
from retrozoo.runtime.files import output_file

USUAL = ("dobutsu", "release", "jungle", "lookups", "labels", "search", "matches", "explorer")
LONG = ("checks", "five", "six", "variants", "connect_four", "tactics", "duel")


def main() -> None:
    args = _arguments()
    report: Report = {"run": circumstances(args.quick), "hardware": hardware()}
    print(*(table(*section) for section in report.items()), sep="\n")
    if args.quick:
        print("A trial, with smaller games and samples: these are not the real figures.\n")
    compileall.compile_dir(Path(retrozoo.__file__).parent, quiet=1)  # as an installation does
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.tables or Path(scratch)
        timed([*RETROZOO, "solve", "--tables", folder])  # which also fills the JIT cache
        for section in args.sections or USUAL:
            # A process for each, so that none finds the memory or the caches of another.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                measure = import_module(f"benchmarks.{section}").measure
                running = pool.submit(measure, folder, args.quick, **_options(section, args))
                report[section] = running.result()
            print(table(section, report[section]), flush=True)
            with output_file(args.json) as file:
                file.write(json.dumps(report, indent=2, ensure_ascii=False).encode())
    print(f"Saved as {args.json}.", file=sys.stderr)


def _options(section: str, args: Namespace) -> dict[str, Any]:
    names = {"dobutsu": ["gentb"], "duel": ["rival", "seconds", "by_nodes", "games"]}
    return {name: given for name in names.get(section, []) if (given := getattr(args, name))}


def _arguments() -> Namespace:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"any of {', '.join(USUAL)} (the default), and the long {', '.join(LONG)}",
    )
    parser.add_argument("--gentb", type=Path, help="clausecker/dobutsu's solver, to time it too")
    parser.add_argument("--rival", metavar="COMMAND", help="for duel: any engine that speaks UCI")
    parser.add_argument("--seconds", type=float, help="for duel: the time for each move")
    parser.add_argument("--games", type=int, help="for duel")
    parser.add_argument("--by-nodes", action="store_true", help="for duel on a busy machine")
    parser.add_argument("--quick", action="store_true", help="smaller games, as a trial")
    parser.add_argument("--tables", type=Path, help="use these tables, and add what is missing")
    parser.add_argument("--json", type=Path, default=Path("benchmarks.json"), metavar="FILE")
    args = parser.parse_args()
    if unknown := set(args.sections) - {*USUAL, *LONG}:
        parser.error(f"unknown section {min(unknown)}; choose from {', '.join(USUAL + LONG)}")
    if ("duel" in args.sections) != bool(args.rival):
        parser.error("the section duel and --rival COMMAND go together")
    if args.gentb and not args.gentb.is_file():
        parser.error(f"there is no program at {args.gentb}")
    return args


if __name__ == "__main__":
    main()
