"""What the commands `uci` and `usi` share, which is all but the protocol that they begin in."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from retrozoo.cli.options import add_options
from retrozoo.cli.thinking import add_engine_options
from retrozoo.cli.uci.dialogue import Dialogue
from retrozoo.cli.uci.settings import MEGABYTE, Settings
from retrozoo.core.text_files import open_input
from retrozoo.games.registry import GAME_NAMES
from retrozoo.tablebase.budget import parse_size


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "game", metavar="GAME", nargs="?", default=GAME_NAMES[0], help=", ".join(GAME_NAMES)
    )
    add_options(parser, "rules", "variant")
    add_engine_options(parser)


def converse(protocol: str, args: Namespace) -> None:
    settings = Settings(args.game, args.level, args.seed, args.rules, args.variant, args.tables)
    if args.cache:
        settings = settings._replace(cache=max(parse_size(args.cache, "cache") // MEGABYTE, 1))
    Dialogue(protocol, settings).run(_lines())


def _lines() -> Iterator[str]:
    """The client's lines, which may end in CR alone. A path keeps any bytes that are not UTF-8."""
    unfinished = b""
    with open_input("-") as client:
        while data := client.read1():
            *lines, unfinished = re.split(b"[\r\n]", unfinished + data)
            yield from (line.decode(errors="surrogateescape") for line in lines)
    yield unfinished.decode(errors="surrogateescape")
