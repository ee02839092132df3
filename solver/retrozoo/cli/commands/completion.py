"""Print a script that makes the Tab key complete commands, options, games and notations.

examples:
  eval "$(retrozoo completion bash)"
  retrozoo completion zsh > ~/.zfunc/_retrozoo
  retrozoo completion fish > ~/.config/fish/completions/retrozoo.fish
"""

from argparse import ArgumentParser, Namespace

import shtab

from retrozoo.cli.main import COMMANDS, command_parser
from retrozoo.games.parse import notation_names
from retrozoo.games.registry import GAME_NAMES, position_type

_PATHS = {"FILE": shtab.FILE, "RECORD": shtab.FILE, "DIR": shtab.DIRECTORY}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def run(args: Namespace) -> None:
    books = [position_type(game)._game.rule_book for game in GAME_NAMES]
    rules = sorted({name for book in books for name in (*book.presets, *book.switches)})
    words = {"game": GAME_NAMES, "position": GAME_NAMES, "rules": rules}
    words |= dict.fromkeys(("notation", "to"), notation_names())
    whole = ArgumentParser(prog="retrozoo")
    commands = whole.add_subparsers()
    for name, purpose in COMMANDS.items():
        parser = command_parser(name)
        for action in parser._actions:
            if action.metavar in _PATHS:
                vars(action)["complete"] = _PATHS[str(action.metavar)]
            elif not action.choices:
                action.choices = words.get(action.dest)
        commands.add_parser(name, help=purpose, parents=[parser], add_help=False)
    print(shtab.complete(whole, args.shell))
