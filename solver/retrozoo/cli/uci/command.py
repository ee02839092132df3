"""What the commands `uci` and `usi` share, which is all but the protocol that they begin in."""

import sys
from argparse import ArgumentParser, Namespace

from retrozoo.cli.options import add_options
from retrozoo.cli.thinking import add_engine_options
from retrozoo.cli.uci.dialogue import Dialogue
from retrozoo.cli.uci.settings import Settings
from retrozoo.games.registry import GAME_NAMES


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "game", metavar="GAME", nargs="?", default=GAME_NAMES[0], help=", ".join(GAME_NAMES)
    )
    add_options(parser, "rules", "variant")
    add_engine_options(parser)


def converse(protocol: str, args: Namespace) -> None:
    settings = Settings(args.game, args.level, args.seed, args.rules, args.variant, args.tables)
    Dialogue(protocol, settings).run(sys.stdin)
