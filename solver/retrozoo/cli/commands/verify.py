"""Prove tables from the rules: every value must follow from the values after each move.

With no game, it takes every table that is there. docs/verification.md says why this is a proof.

examples:
  retrozoo verify dobutsu
  retrozoo verify jungle --pieces 4 --dtz
  retrozoo verify --quick
"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from retrozoo.cli.options import add_options, add_selection, selections_from
from retrozoo.cli.output import DIFFERENCE, paint, print_json
from retrozoo.core.errors import MissingTableError
from retrozoo.core.words import count
from retrozoo.games.registry import selected_tables
from retrozoo.games.tables import Table
from retrozoo.storage.folder import in_folder, table_files, tables_folder
from retrozoo.tablebase.files import TableFiles

if TYPE_CHECKING:
    from retrozoo.research.proof.findings import Verification


def configure(parser: ArgumentParser) -> None:
    add_selection(parser, "every material of up to N pieces", optional=True)
    parser.add_argument(
        "--dtz", action="store_true", help="for Jungle: also the tables under the 30-move rule"
    )
    parser.add_argument(
        "--quick",
        action="store_true",
        help="only check each file's digest, and compare it with the known one",
    )
    add_options(parser, "threads", "tables", "json")


def run(args: Namespace) -> int:
    from retrozoo.research.verify import verify_tables

    files = TableFiles(tables_folder(args.tables))
    results = verify_tables(files, _chosen(files, args), args.quick, args.threads)
    if args.json:
        entries = [
            asdict(result) | {"first_failures": [each._asdict() for each in result.first_failures]}
            for result in results
        ]
        print_json({"tables": entries})
    else:
        _show(results, args.quick)
    return DIFFERENCE if any(result.failures for result in results) else 0


def _show(results: list["Verification"], quick: bool) -> None:
    failed = [result for result in results if result.failures]
    unlisted = [result.name for result in results if not result.catalogued]
    for result in failed:
        print(f"{result.name}: {paint(count(result.failures, 'failure'), 'loss')}")
        for subject, stored, due in result.first_failures:
            print(f"  {subject}: stored {stored}; due {due}")
    tables = count(len(results), "table")
    if failed:
        print(f"{len(failed):,} of {tables} failed.")
    elif quick and (listed := len(results) - len(unlisted)):
        print(f"{paint('The digests match', 'win')} in {count(listed, 'table')}.")
    elif not quick:
        positions = count(sum(result.positions for result in results), "position")
        print(f"{paint('Proved', 'win')} {tables} from the rules: {positions}, no failures.")
    if unlisted:
        which = unlisted[0] if len(unlisted) == 1 else count(len(unlisted), "table")
        print(f"No committed digest exists for {which}, so there is nothing to compare with.")
        if quick and not failed:
            print("Such a file is only known to be undamaged; to prove it, leave out --quick.")


def _chosen(files: TableFiles, args: Namespace) -> list[Table]:
    selections = selections_from(args)
    if args.game:
        return selected_tables(selections[args.game])
    tables = list(dict.fromkeys(filter(None, map(files.adopt, table_files(files.folder)))))
    if not tables:
        raise MissingTableError(
            f"no tables in {files.folder}/", in_folder("retrozoo solve", files.folder)
        )
    return sorted(tables, key=lambda table: table.cost().seconds)
