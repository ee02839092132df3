"""The commands that report on finished tables: `tables`, `stats` and `export`."""

import csv
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from retrozoo.cli.options import add_selection, selection_from
from retrozoo.cli.output import check_output, note, print_json, print_rows, saving
from retrozoo.cli.parser import Parser
from retrozoo.core.errors import CorruptTableError, InvalidInputError, ResourceError, quote
from retrozoo.core.metrics import MAX_PLIES
from retrozoo.core.text import format_count, format_size
from retrozoo.core.values import Outcome, explain_unknown
from retrozoo.games.registry import SOLVED_GAMES
from retrozoo.runtime.files import open_output, resolve_output
from retrozoo.runtime.jobs import Progress
from retrozoo.storage.folder import tables_folder, with_tables_option
from retrozoo.storage.format import Statistics
from retrozoo.tablebase.files import list_tables
from retrozoo.tablebase.registry import summary_of
from retrozoo.tablebase.tablebase import files_of, open_tablebase

_BINARY_FORMATS = ("npz", "parquet")
_FORMATS = {form: form for form in ("csv", "tsv", "jsonl", *_BINARY_FORMATS)}  # by a name's suffix
_FORMATS["ndjson"] = "jsonl"
_FLAGS = {
    "--non-terminal": "leave out terminal positions",
    "--zugzwang": "only where the player to move loses, and would win by passing",
    "--half-zugzwang": "only where a pass would turn a loss into a draw, or a draw into a win",
    "--changed": "for Jungle: only the wins and losses that the 30-move rule draws",
    "--with-moves": "add the best moves, and every legal move with its value",
    "--shuffle": "in random order, not in order of index",
}


def configure_tables(parser: Parser) -> None:
    """List the tables that have been built, with their sizes and digests.

    examples:
      retrozoo tables
      retrozoo tables --tables /data/zoo --json
      retrozoo tables --catalogue > catalogue.jsonl
    """
    parser.add_flag("--catalogue", "print each table's digest and totals, as JSON Lines")
    parser.add_shared("tables", "json")


def run_tables(args: Namespace) -> int:
    folder = tables_folder(args.tables)
    if args.catalogue:
        from retrozoo.verifier.verify import catalogue_lines

        for line in catalogue_lines(folder):
            print(line)
        return 0
    listing = list_tables(folder)
    if args.json:
        print_json(listing)
    elif found := listing["tables"]:
        total = format_size(sum(table["bytes"] for table in found))
        rows = [(t["name"], t["rules"], format_size(t["bytes"]), t["digest"]) for t in found]
        summary = f"{format_count(len(found), 'table')}, {total}, in {listing['folder']}/"
        print_rows([("table", "rules", "size", "digest"), *rows, (summary,)], "<<><")
    else:
        print(f"No tables in {folder}/; run: {with_tables_option('retrozoo solve', folder)}")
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


def configure_stats(parser: Parser) -> None:
    """Count a table's wins, losses and draws, for the player to move.

    examples:
      retrozoo stats dobutsu
      retrozoo stats dobutsu --variant 3x5 --space
      retrozoo stats jungle ERvLT --plot depths.png
      retrozoo stats jungle --pieces 4 --json
      retrozoo stats jungle EPvL --metric dtz
      retrozoo stats jungle EvL LvT ERvLT --format latex
      retrozoo stats jungle --pieces 3 --each --format csv --plot materials.png
    """
    add_selection(parser, "the total over every material of exactly N pieces")
    parser.add_shared("metric")
    parser.add_option(
        "--dtz", "short for --metric dtz", action="append_const", dest="metric", const="dtz"
    )
    parser.add_flag("--each", "with --pieces: a row for each material")
    parser.add_flag(
        "--space",
        "for Dōbutsu: also count all positions, reachable or not, and mirror images apart",
    )
    parser.add_option("--format", "default: text", choices=("text", "csv", "latex"))
    parser.add_option(
        "--plot FILE",
        "save the histogram of plies, or for several materials a chart of which beats which",
        type=Path,
    )
    parser.add_shared("threads", "tables", "cache", "json")


def run_stats(args: Namespace) -> None:
    if args.json and args.format:
        raise InvalidInputError(f"--json and --format {args.format} are two formats; keep one")
    summary = summary_of(args.game)
    if args.space and args.game != "dobutsu":
        raise InvalidInputError(f"--space is for dobutsu; {args.game}'s totals are all of it")
    with open_tablebase(args.tables, args.cache) as tables:
        statistics = summary.statistics(selection_from(args), files_of(tables).statistics)
        if args.space:
            from retrozoo.analysis.stats import count_space

            options = {name: getattr(args, name) for name in ("rules", "variant", "without")}
            statistics["space"] = count_space(tables, threads=args.threads, **options)
    if args.plot:
        from retrozoo.analysis.plots import save_plot

        with saving(args.plot):
            save_plot(statistics, args.plot)
    if args.json:
        print_json(statistics)
    elif args.format == "csv":
        rows = summary.summary_rows(statistics)
        csv.writer(sys.stdout, lineterminator="\n").writerows([rows[0], *map(dict.values, rows)])
    elif args.format == "latex":
        print(*_latex(statistics["title"], summary.summary_rows(statistics)), sep="\n")
    else:
        print_rows(summary.format_rows(statistics), "<<" if "each" in statistics else "<")


def _latex(title: str, rows: list[Statistics]) -> Iterator[str]:
    """Yield a tabular that needs no package. The title may be a user's text, so it is a comment."""
    yield f"% {' '.join(title.split())}"
    columns = "".join("r" if isinstance(cell, int) else "l" for cell in rows[0].values())
    yield rf"\begin{{tabular}}{{{columns}}}"
    yield r"\hline"
    yield " & ".join(name.replace("_", " ") for name in rows[0]) + r" \\ \hline"
    for row in rows:
        cells = (f"{cell:,}" if isinstance(cell, int) else cell or "" for cell in row.values())
        yield " & ".join(cells) + r" \\"
    yield r"\hline"
    yield r"\end{tabular}"


def configure_export(parser: Parser) -> None:
    """Write each position once, with its value, as CSV, TSV, JSON Lines, .npz or Parquet.

    A Jungle MATERIAL chooses the table. A Dōbutsu MATERIAL keeps the positions in which the player
    to move owns the pieces left of the v, and the opponent those right of it.

    examples:
      retrozoo export dobutsu --reachable --plies 173
      retrozoo export dobutsu GGEEvCC --outcome loss --sample 1000 --seed 7
      retrozoo export jungle ERvLT --plies 40- --format jsonl --output long.jsonl
      retrozoo export dobutsu --non-terminal --sample 1000 --shuffle --with-moves --output train.npz
      retrozoo export jungle LvT --zugzwang
    """
    parser.add_option("game GAME", " or ".join(SOLVED_GAMES))
    parser.add_option("materials MATERIAL", "such as ERvLT or GGEvECC", nargs="?")
    parser.add_option(
        "--outcome",
        "only this, for the player to move; may be repeated",
        choices=list(map(str, Outcome)),
        action="append",
    )
    parser.add_option("--plies RANGE", "only wins and losses this long: 173, 10-20 or 100-")
    parser.add_option(
        "--reachable", "only positions reachable from the start", action="store_const", const=True
    )
    parser.add_option(
        "--unreachable", "only the rest", dest="reachable", action="store_const", const=False
    )
    for flag, meaning in _FLAGS.items():
        parser.add_flag(flag, meaning)
    parser.add_option("--sample N", "keep a uniform random sample of N rows", type=int)
    parser.add_option("--seed N", "for --sample and --shuffle; default: 0", type=int, default=0)
    parser.add_flag("--count", "print only how many rows there would be")
    parser.add_option(
        "--format", "default: by --output's suffix, or csv", choices=sorted({*_FORMATS.values()})
    )
    parser.add_option("--output FILE", "default: standard output", type=Path)
    parser.add_shared("rules", "variant", "without", "threads", "tables", "cache", "json")


def run_export(args: Namespace) -> None:
    from retrozoo.analysis.export import make_exporter
    from retrozoo.analysis.sample import Filters
    from retrozoo.analysis.scan import SampleOptions, Scanner

    plies = None if args.plies is None else _parse_plies(args.plies)
    filters = Filters(*(getattr(args, name) for name in Filters._fields))._replace(plies=plies)
    form, path = _export_format(args), None if str(args.output) == "-" else args.output
    if form in _BINARY_FORMATS and not (path or args.count) and sys.stdout.isatty():
        raise InvalidInputError(f"{form} is not for a terminal; give --output FILE")
    with open_tablebase(args.tables, args.cache) as tables, ExitStack() as stack:
        bar = stack.enter_context(Progress("Exporting", 1))
        sampling = SampleOptions(args.sample, args.shuffle, args.seed)
        listener = bar.listener(args.game, 1)
        scanner = Scanner(tables, selection_from(args), filters, sampling, args.threads, listener)
        if args.count:
            total = scanner.count()
        elif path is None:
            hide_progress = stack.close if sys.stdout.isatty() else lambda: None
            make_exporter(scanner, form, args.with_moves, None, hide_progress)(sys.stdout.buffer)
        else:
            with saving(path):
                # Put scratch files beside the output, since /tmp may be held in memory.
                target = resolve_output(path)
                write = make_exporter(scanner, form, args.with_moves, target and target.parent)
                with open_output(path) as file:
                    write(file)
    if args.count:
        print(total)
    if scanner.clocks and scanner.clocks.missing:
        note(explain_unknown(scanner.clocks.missing))


def _export_format(args: Namespace) -> str:
    """Return the format named by --format, --json or --output's suffix. They must agree."""
    if args.count and args.output:
        raise InvalidInputError("--count prints a number and writes no --output; keep one")
    # A .json name alone implies one JSON value, but is accepted if JSON Lines are asked for.
    offered = [*_FORMATS, *["json"] * (args.json or args.format == "jsonl")]
    suffix = check_output(args.output and str(args.output), offered, has_json=False)
    requests = {
        "--format": args.format,
        "--json": "jsonl" if args.json and not args.count else None,
        "the name of --output": _FORMATS.get(suffix or ""),
    }
    given = {form: option for option, form in requests.items() if form}
    if len(given) > 1:
        clauses = (f"{option} asks for {form}" for form, option in given.items())
        raise InvalidInputError(f"{', but '.join(clauses)}; keep one")
    return next(iter(given), "csv")


def _parse_plies(text: str) -> range:
    bounds = re.fullmatch(r"([0-9]{1,9})(?:(-)([0-9]{0,9}))?", text)
    if not bounds or int(bounds[3] or bounds[1]) < int(bounds[1]):
        raise InvalidInputError(f"--plies is {quote(text)}; write it as 173, 10-20 or 100-")
    low, dash, high = bounds.groups()
    return range(int(low), int(high or (MAX_PLIES if dash else low)) + 1)
