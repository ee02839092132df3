"""List the tables that are there, with their sizes and digests.

examples:
  retrozoo tables
  retrozoo tables --tables /data/zoo --json
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from retrozoo.cli.options import add_options
from retrozoo.cli.output import note, print_json, print_rows
from retrozoo.core import words
from retrozoo.core.errors import CorruptTableError, ResourceError
from retrozoo.storage.folder import in_folder, tables_folder
from retrozoo.tablebase.listing import list_tables


def configure(parser: ArgumentParser) -> None:
    add_options(parser, "tables", "json")


def run(args: Namespace) -> int:
    listing = list_tables(folder := tables_folder(args.tables))
    if args.json:
        print_json(listing)
    elif found := listing["tables"]:
        total = words.size(sum(table["bytes"] for table in found))
        rows = [(t["name"], t["rules"], words.size(t["bytes"]), t["digest"]) for t in found]
        summary = f"{words.count(len(found), 'table')}, {total}, in {listing['folder']}/"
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
