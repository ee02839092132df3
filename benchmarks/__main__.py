"""Run benchmarks, print their figures as a table, and save them as JSON with the hardware.

Times are comparable only within one run. To compare two saved runs, use benchmarks.report.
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
from benchmarks.hardware import hardware, run_details
from benchmarks.report import Report, format_section
from benchmarks.stopwatch import RETROZOO, timed
from retrozoo.runtime.files import open_output

DEFAULT = ("dobutsu", "jungle", "lookups", "labels", "search", "matches", "explorer")
LONG = ("checks", "tanaka", "five", "six", "variants", "connect_four", "tactics", "duel")


def main() -> None:
    args = _parse_arguments()
    report: Report = {"run": run_details(args.quick), "hardware": hardware()}
    print(*(format_section(*section) for section in report.items()), sep="\n")
    if args.quick:
        print("A quick run, with smaller games and samples: these are not the real figures.\n")
    compileall.compile_dir(Path(retrozoo.__file__).parent, quiet=1)  # as an installation does
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.tables or Path(scratch)
        timed([*RETROZOO, "solve", "--tables", folder])  # also the JIT warm-up
        for section in args.sections or DEFAULT:
            # Each section gets a fresh process, so that none inherits memory or caches.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                measure = import_module(f"benchmarks.{section}").measure
                running = pool.submit(measure, folder, args.quick, **_options(section, args))
                report[section] = running.result()
            print(format_section(section, report[section]), flush=True)
            with open_output(args.json) as file:
                file.write(json.dumps(report, indent=2, ensure_ascii=False).encode())
    print(f"Saved as {args.json}.", file=sys.stderr)


def _options(section: str, args: Namespace) -> dict[str, Any]:
    names = {"dobutsu": ["gentb"], "duel": ["rival", "seconds", "by_nodes", "games"]}
    return {name: given for name in names.get(section, []) if (given := getattr(args, name))}


def _parse_arguments() -> Namespace:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"any of {', '.join(DEFAULT)} (the default), and the long {', '.join(LONG)}",
    )
    parser.add_argument("--gentb", type=Path, help="clausecker/dobutsu's solver, to time it too")
    parser.add_argument("--rival", metavar="COMMAND", help="for duel: the opponent, any UCI engine")
    parser.add_argument("--seconds", type=float, help="for duel: the time for each move")
    parser.add_argument("--games", type=int, help="for duel: the number of games")
    parser.add_argument("--by-nodes", action="store_true", help="for duel: limit nodes, not time")
    parser.add_argument("--quick", action="store_true", help="smaller games, as a smoke test")
    parser.add_argument("--tables", type=Path, help="use these tables, and add what is missing")
    parser.add_argument("--json", type=Path, default=Path("benchmarks.json"), metavar="FILE")
    args = parser.parse_args()
    if unknown := set(args.sections) - {*DEFAULT, *LONG}:
        parser.error(f"unknown section {min(unknown)}; choose from {', '.join(DEFAULT + LONG)}")
    if ("duel" in args.sections) != bool(args.rival):
        parser.error("the section duel and --rival COMMAND go together")
    if args.gentb and not args.gentb.is_file():
        parser.error(f"there is no program at {args.gentb}")
    return args


if __name__ == "__main__":
    main()
