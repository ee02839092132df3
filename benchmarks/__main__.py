"""Run benchmarks, print their figures as a table, and save them as JSON with the hardware.

Only figures from one run can be compared with each other.
"""

import json
import multiprocessing
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.hardware import hardware
from benchmarks.stopwatch import RETROZOO, timed

USUAL = ("dobutsu", "jungle", "lookups", "labels", "search", "matches", "explorer")
LONG = ("checks", "five", "six", "connect_four")


def main() -> None:
    args = _arguments()
    report: dict[str, dict[str, Any]] = {"hardware": hardware()}
    _show("hardware", report["hardware"])
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.tables or Path(scratch)
        timed([*RETROZOO, "solve", "--tables", folder])  # which also fills the JIT cache
        for section in args.sections or USUAL:
            options = {"gentb": args.gentb} if section == "dobutsu" else {}
            # A process for each, so that none finds the memory or the caches of another.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                measure = import_module(f"benchmarks.{section}").measure
                report[section] = pool.submit(measure, folder, args.quick, **options).result()
            _show(section, report[section])
            args.json.write_text(json.dumps(report, indent=2, ensure_ascii=False), "utf-8")
    print(f"Saved as {args.json}.", file=sys.stderr)


def _arguments() -> Namespace:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"any of {', '.join(USUAL)} (the default), and the long {', '.join(LONG)}",
    )
    parser.add_argument("--gentb", type=Path, help="clausecker/dobutsu's solver, to time it too")
    parser.add_argument("--quick", action="store_true", help="small samples, as a trial")
    parser.add_argument("--tables", type=Path, help="use these tables, and add what is missing")
    parser.add_argument("--json", type=Path, default=Path("benchmarks.json"), metavar="FILE")
    args = parser.parse_args()
    if unknown := set(args.sections) - {*USUAL, *LONG}:
        parser.error(f"unknown section {min(unknown)}; choose from {', '.join(USUAL + LONG)}")
    if args.gentb and not args.gentb.is_file():
        parser.error(f"there is no program at {args.gentb}")
    return args


def _show(section: str, figures: dict[str, Any]) -> None:
    width = max(map(len, figures))
    print(section, *(f"  {k:<{width}}  {_text(v):>12}" for k, v in figures.items()), sep="\n")
    print(flush=True)


def _text(figure: Any) -> str:
    if isinstance(figure, str):
        return figure
    return f"{figure:,.0f}" if abs(figure) >= 1000 else f"{figure:.4g}"


if __name__ == "__main__":
    main()
