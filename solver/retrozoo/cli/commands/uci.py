"""Speak UCI on standard input and output, as Fairy-Stockfish does, to a board or a match runner.

The arguments are the defaults of the options UCI_Variant, Level, Seed, Rules and Tables.

examples:
  retrozoo uci
  retrozoo uci jungle --level medium
"""

import sys
from argparse import ArgumentParser, Namespace

from retrozoo.cli.options import add_options
from retrozoo.cli.thinking import add_engine_options
from retrozoo.cli.uci.dialogue import Dialogue, Settings
from retrozoo.games.registry import GAME_NAMES


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "game", metavar="GAME", nargs="?", default=GAME_NAMES[0], help=", ".join(GAME_NAMES)
    )
    add_options(parser, "rules")
    add_engine_options(parser)


def run(args: Namespace) -> None:
    Dialogue(Settings(args.game, args.level, args.seed, args.rules, args.tables)).run(sys.stdin)
