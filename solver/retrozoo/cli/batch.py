"""`probe --batch`: one answer for each line of a file."""

import sys
from argparse import Namespace
from pathlib import Path

from retrozoo.cli.output import note, print_json
from retrozoo.core.errors import RetrozooError
from retrozoo.games.parse import parse_position
from retrozoo.tablebase.report import probe_report
from retrozoo.tablebase.tablebase import Tablebase


def run_batch(tables: Tablebase, args: Namespace) -> int:
    """Returns the exit code of the first line that fails."""
    code = 0
    with sys.stdin if args.batch == "-" else Path(args.batch).open(errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                report = probe_report(tables, parse_position(line, rules=args.rules), moves=False)
            except RetrozooError as error:
                code = code or error.exit_code
                report = {"line_number": number, "error": str(error)}
            if args.json:
                print_json(report)
            elif "error" in report:
                note(f"error: line {number}: {report['error']}")
            else:
                print(report["position"], report["outcome"], report["plies"], sep="\t")
    return code
