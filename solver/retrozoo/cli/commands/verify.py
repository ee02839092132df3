"""Prove tables from the rules: every value must follow from the values after each move.

With no game, it takes every table file that is there. With a game, it takes every copy of the
selected tables, and their DTZ tables if those are there. It names whatever it does not check.
docs/verification.md says why this is a proof.

examples:
  retrozoo verify dobutsu
  retrozoo verify jungle --pieces 4 --metric dtz
  retrozoo verify --quick
"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from retrozoo.cli.options import add_options, add_selection, selections_from
from retrozoo.cli.output import DIFFERENCE, note, paint, print_json
from retrozoo.core.errors import MissingTableError, ResourceError
from retrozoo.core.text import format_count
from retrozoo.storage.folder import in_folder, tables_folder
from retrozoo.tablebase.files import Survey, TableFiles
from retrozoo.tablebase.table import metrics_named

if TYPE_CHECKING:
    from retrozoo.verifier.checks import Verification

_NAMES_SHOWN = 3  # of the files that are not selected; --json has them all


def configure(parser: ArgumentParser) -> None:
    add_selection(parser, "every material of up to N pieces", optional=True)
    add_options(parser, "metric")
    parser.add_argument("--dtz", action="store_true", help="short for --metric dtm --metric dtz")
    parser.add_argument(
        "--quick",
        action="store_true",
        help="only check each file's digest, and compare it with the known one",
    )
    add_options(parser, "threads", "tables", "json")


def run(args: Namespace) -> int:
    from retrozoo.verifier.verify import survey_all, survey_selection, verify_files

    files, selections = TableFiles(tables_folder(args.tables)), selections_from(args)
    if args.game:
        survey = survey_selection(files, selections[args.game])
    else:
        survey = survey_all(files, metrics_named(args.metric, args.dtz))
    _note_unchecked(survey, files.folder)
    if not survey.tables and not survey.unreadable:
        raise MissingTableError(
            f"no tables{' of that metric' * bool(survey.unselected)} in {files.folder}/",
            in_folder("retrozoo solve", files.folder),
        )
    results = verify_files(files, survey.tables, args.quick, args.threads)
    if args.json:
        entries = [
            asdict(result) | {"first_failures": [each._asdict() for each in result.first_failures]}
            for result in results
        ]
        print_json({"tables": entries, **survey.unopened()})
    else:
        _show(results, args.quick, len(survey.unreadable))
    if any(result.failures for result in results):
        return DIFFERENCE
    return ResourceError.exit_code if survey.unreadable else 0


def _note_unchecked(survey: Survey, folder: Path) -> None:
    for reason in (survey.unreadable | survey.skipped).values():
        note(f"Not checked: {reason}")
    if names := [path.name for path in survey.unselected]:
        shown = ", ".join(names[:_NAMES_SHOWN] + ["..."] * (len(names) > _NAMES_SHOWN))
        note(
            f"Not checked: {format_count(len(names), 'other file')} ({shown}); "
            f"to check all, run: {in_folder('retrozoo verify', folder)}"
        )


def _show(results: list["Verification"], quick: bool, unreadable: int) -> None:
    failed = [result for result in results if result.failures]
    unlisted = [result.name for result in results if not result.catalogued]
    for result in failed:
        failures = paint(format_count(result.failures, "failure"), "loss")
        print(f"{result.name}: {failures} in {result.path}")
        for subject, stored, due in result.first_failures:
            print(f"  {subject}: stored {stored}; due {due}")
    tables = format_count(len(results), "table")
    if failed:
        print(f"{len(failed):,} of {tables} failed.")
    elif unreadable:
        print(f"{tables} passed, but {format_count(unreadable, 'path')} could not be read.")
    elif quick and (listed := len(results) - len(unlisted)):
        print(f"{paint('The digests match', 'win')} in {format_count(listed, 'table')}.")
    elif not quick:
        positions = format_count(sum(result.positions for result in results), "position")
        print(f"{paint('Proved', 'win')} {tables} from the rules: {positions}, no failures.")
    if unlisted:
        which = unlisted[0] if len(unlisted) == 1 else format_count(len(unlisted), "table")
        print(f"No committed digest exists for {which}, so there is nothing to compare with.")
        if quick and not failed:
            print("Such a file is only known to be undamaged; to prove it, leave out --quick.")
