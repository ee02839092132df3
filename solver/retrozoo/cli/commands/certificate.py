"""Write the winner's whole strategy from a Dōbutsu position, for a sceptic to check.

tools/check_certificate.py checks the file from the rules, with Python's standard library alone.

examples:
  retrozoo certificate dobutsu --output proof.txt.gz
  retrozoo certificate "gle/1C1/3/ELG[C] b" --output proof.txt
"""

import gzip
from argparse import ArgumentParser, Namespace

from retrozoo.cli.options import add_options, add_position, history_from
from retrozoo.cli.output import check_output, print_json, save
from retrozoo.core.text import format_count
from retrozoo.runtime.jobs import Progress
from retrozoo.tablebase.tablebase import open_tablebase


def configure(parser: ArgumentParser) -> None:
    add_position(parser)
    parser.add_argument(
        "--output", metavar="FILE", required=True, help="text, gzipped if the name ends in .gz"
    )
    add_options(parser, "tables", "cache", "json")


def run(args: Namespace) -> None:
    from retrozoo.analysis.certificate import make_certificate

    position = history_from(args).position
    suffix = check_output(args.output, ["txt", "tsv", "gz"], args.json)
    with (
        open_tablebase(args.tables, args.cache) as tables,
        Progress("Choosing the winner's moves", None),
    ):
        winner, plies, positions, text = make_certificate(tables, position)
    save(args.output, gzip.compress(text, compresslevel=6, mtime=0) if suffix == "gz" else text)
    if args.json:
        fields = {"winner": winner, "plies": plies, "positions": positions}
        print_json({"position": position.fen(), **fields})
    elif args.output != "-":
        print(
            f"{args.output}: the {winner} player wins within {format_count(plies, 'ply')}, "
            f"by a move for each of {format_count(positions, 'position')}"
        )
