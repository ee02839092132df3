"""Play in the terminal: against the engine or another person, or watch engine against engine.

Type moves such as b2b3 or Cxb3, or "help" for undo, hints, draw offers, saving and the rest.

examples:
  retrozoo play dobutsu
  retrozoo play jungle --first engine --level medium
  retrozoo play gorogoro --second person
  retrozoo play jungle --first easy --second hard --save game.pgn
  retrozoo play "gl1/1e1/3/ELG[Cc] w - - 0 1"
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from retrozoo.cli.options import add_engine_options, add_position, add_time, history_from
from retrozoo.cli.play import TerminalGame
from retrozoo.core.errors import unknown_name
from retrozoo.core.types import SIDES
from retrozoo.engine.engine import Engine
from retrozoo.engine.types import LEVELS, Limits, level_named
from retrozoo.tablebase.tablebase import open_tablebase

_PERSON, _ENGINE = "person", "engine"
_PLAYERS = (_PERSON, _ENGINE, *LEVELS)


def configure(parser: ArgumentParser) -> None:
    add_position(parser)
    parser.add_argument(
        "--first",
        metavar="PLAYER",
        help=f"the first player: {', '.join(_PLAYERS)}; default: person",
    )
    parser.add_argument(
        "--second",
        metavar="PLAYER",
        help="the second player; default: engine if the first is a person, or else person",
    )
    add_time(parser, "how long the engine may think about each move")
    parser.add_argument("--save", metavar="FILE", type=Path, help="add the game to this PGN file")
    add_engine_options(parser)


def run(args: Namespace) -> None:
    first = args.first or _PERSON
    players = first, args.second or (_ENGINE if first == _PERSON else _PERSON)
    for player in players:
        if player not in _PLAYERS:
            raise unknown_name("player", player, _PLAYERS)
    level_named(args.level), Limits(args.time)  # refuse bad values before the game begins
    history = history_from(args)
    with open_tablebase(args.tables, args.cache) as tables:
        engines = {
            side: Engine(tables, level=args.level if player == _ENGINE else player, seed=args.seed)
            for side, player in zip(SIDES, players, strict=True)
            if player != _PERSON
        }
        adviser = Engine(tables, seed=args.seed)
        TerminalGame(history, engines, adviser, args.time, args.save, tables.folder).play()
