"""List the tables that are there, with their sizes and digests.

examples:
  retrozoo tables
  retrozoo tables --tables /data/zoo --json
  retrozoo tables --catalogue > catalogue.jsonl
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from retrozoo.cli.options import add_options
from retrozoo.cli.output import note, print_json, print_rows
from retrozoo.core.errors import CorruptTableError, ResourceError
from retrozoo.core.text import format_count, format_size
from retrozoo.storage.folder import in_folder, tables_folder
from retrozoo.tablebase.files import list_tables


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--catalogue",
        action="store_true",
        help="print each table's digest and totals, as JSON Lines",
    )
    add_options(parser, "tables", "json")


def run(args: Namespace) -> int:
    if args.catalogue:
        from retrozoo.verifier.verify import catalogue_lines

        for line in catalogue_lines(tables_folder(args.tables)):
            print(line)
        return 0
    listing = list_tables(folder := tables_folder(args.tables))
    if args.json:
        print_json(listing)
    elif found := listing["tables"]:
        total = format_size(sum(table["bytes"] for table in found))
        rows = [(t["name"], t["rules"], format_size(t["bytes"]), t["digest"]) for t in found]
        summary = f"{format_count(len(found), 'table')}, {total}, in {listing['folder']}/"
        print_rows([("table", "rules", "size", "digest"), *rows, (summary,)], "<<><")
    else:
        print(f"No tables in {folder}/; run: {in_folder('retrozoo solve', folder)}")
    for table in listing["tables"]:
        if Path(table["path"]).name != (usual := f"{table['name']}.h5"):
            note(f"{table['path']} is not used for lookups; to use it, rename it to {usual}")
    for skipped in listing["skipped"]:
        note(f"Not listed: {skipped['reason']}")
    for failure in listing["damaged"] + listing["unreadable"]:
        note(f"error: {failure['error']}")
    if listing["damaged"]:
        return CorruptTableError.exit_code
    return ResourceError.exit_code if listing["unreadable"] else 0
