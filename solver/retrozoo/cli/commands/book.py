"""Show the best lines from a position as a tree, or save them as PGN with variations.

Each move has its value for the player who makes it. A position that comes up again, or whose
mirror image does, is continued only once.

examples:
  retrozoo book dobutsu
  retrozoo book dobutsu --moves "Gc2" --depth 20 --margin 2 --output book.pgn
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from retrozoo.analysis.book import Book, Node, book_pgn, in_words
from retrozoo.cli.options import add_options, add_position, history_from
from retrozoo.cli.output import check_output, note, paint, print_json, print_rows, save
from retrozoo.core.history import counters_of
from retrozoo.core.text import format_count
from retrozoo.core.values import DRAWS, STANDS, effect_of, why_unknown
from retrozoo.tablebase.report import Report, brief_report
from retrozoo.tablebase.tablebase import open_tablebase


def configure(parser: ArgumentParser) -> None:
    add_position(parser)
    add = parser.add_argument
    add("--depth", metavar="N", type=int, default=6, help="in plies; default: 6")
    add(
        "--margin",
        metavar="N",
        type=int,
        default=0,
        help="add moves of the same outcome that are up to N plies worse than the best",
    )
    add("--output", metavar="FILE", help="save the tree as PGN")
    add_options(parser, "to", "tables", "cache", "json")


def run(args: Namespace) -> None:
    history = history_from(args)
    start = history.write(args.to or "fen")
    check_output(args.output, ["pgn"], args.json)
    with open_tablebase(args.tables, args.cache) as tables:
        book = Book(tables, history.position, counters_of(history), args.depth, args.margin)
    root = book.root
    if args.output is not None:
        save(args.output, book_pgn(book).encode())
    if args.json:
        report = brief_report(root.position, root.counters, root.value, args.to or "fen")
        print_json(report | _below(root, args.to or "fen"))
    elif args.output is None:
        verdict = "; ".join([str(root.value), *root.remarks("san")])
        print(f"{start}\nThe {root.position.to_move} player is to move: {verdict}\n")
        print_rows(_rows(root, "", args.to or "san"), "<<<")
    elif args.output != "-":
        print(f"{args.output}: {format_count(book.moves, 'move')}")
    if book.clocks.missing:
        note(why_unknown(book.clocks.missing))


def _rows(parent: Node, indent: str, notation: str) -> Iterator[tuple[str, str, str]]:
    """A move that has no rival stays under the one before, so only a choice takes up width."""
    for node in parent.children:
        branch, below = "+- ", "   " if node is parent.children[-1] else "|  "
        if len(parent.children) == 1:
            branch = below = ""
        value = paint(str(node.value), node.value.outcome)
        yield indent + branch + in_words([node], notation), value, "; ".join(node.remarks(notation))
        yield from _rows(node, indent + below, notation)


def _below(node: Node, notation: str) -> Report:
    other, fields = node.same_as, node.fields()
    return {
        **fields,
        "too_late": {STANDS: False, DRAWS: True}.get(effect_of(fields)),
        "same_as": other and [each.written(notation) for each in other.path()],
        "mirrored": other is not None and other.position != node.position,
        "moves": [
            {"move": child.written(notation), **_below(child, notation)} for child in node.children
        ],
    }
