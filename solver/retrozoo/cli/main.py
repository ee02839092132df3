"""The `retrozoo` command. Only the chosen command's module is imported."""

import argparse
import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from retrozoo.core.errors import InvalidInputError, RetrozooError, quote, suggestion, unknown_name
from retrozoo.core.version import __version__

COMMANDS = {
    "solve": "build tables",
    "probe": "look a position up",
    "stats": "count wins, losses and draws",
    "tables": "list the tables that are there",
    "verify": "prove tables from the rules",
    "reproduce": "set the published Dōbutsu results beside ours",
    "export": "write positions and values as CSV or JSON Lines",
    "review": "find the mistakes in a game record",
    "convert": "write a position in another notation",
    "perft": "count move sequences",
    "bestmove": "choose a move",
    "mate": "prove the shortest forced win",
    "play": "play a game in the terminal",
    "uci": "speak UCI to a board or a match runner",
    "serve": "open the explorer in a browser",
    "completion": "print a script that completes commands in a shell",
}

INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InvalidInputError(f"{message}; see {self.prog} --help")


def _parse(parser: argparse.ArgumentParser, words: Sequence[str]) -> argparse.Namespace:
    args, extra = parser.parse_known_intermixed_args(_attach_moves(words))
    if not extra:
        return args
    if extra[0].startswith("--"):
        option = extra[0].partition("=")[0]
        known = re.findall(r"--[a-z][-a-z]*", parser.format_usage())
        hint = suggestion(option, known) or f"see {parser.prog} --help"
        raise InvalidInputError(f"unknown option {quote(option)}; {hint}")
    raise InvalidInputError(f"{quote(' '.join(extra))} is left over; text with blanks needs quotes")


def _attach_moves(words: Sequence[str]) -> list[str]:
    """The second player's moves in Tanaka's notation begin with a minus, but are no options."""
    attached: list[str] = []
    for word in words:
        if attached[-1:] == ["--moves"] and not word.startswith("--"):
            attached[-1] += f"={word}"
        else:
            attached.append(word)
    return attached


def command_parser(name: str) -> argparse.ArgumentParser:
    """A command's parser. The module's docstring is its description and then its examples."""
    if name not in COMMANDS:
        raise unknown_name("command", name, COMMANDS)
    module = import_module(f"retrozoo.cli.commands.{name}")
    description, _, examples = (module.__doc__ or "").partition("\n\nexamples:")
    parser = _Parser(
        prog=f"retrozoo {name}",
        description=description,
        epilog=f"examples:{examples}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # or a later option could break a script
    )
    module.configure(parser)
    parser.set_defaults(run=module.run)
    return parser


def _overview() -> str:
    commands = "\n".join(f"  {name:<12}{purpose}" for name, purpose in COMMANDS.items())
    return (
        "usage: retrozoo COMMAND [options]\n\n"
        "Solves Dōbutsu shōgi and Jungle endings, and looks positions up.\n\n"
        f"commands:\n{commands}\n\n"
        "examples:\n  retrozoo solve\n  retrozoo probe dobutsu\n  retrozoo probe --help"
    )


def run(arguments: Sequence[str]) -> int:
    """Carry out a command line, and return its exit code."""
    name, *rest = arguments or ["--help"]
    try:
        if name in ("-h", "--help", "help"):
            print(command_parser(rest[0]).format_help() if rest else _overview())
        elif name == "--version":
            print(f"retrozoo {__version__}")
        elif name.startswith("-"):
            raise InvalidInputError(
                "options follow the command, as in: retrozoo probe dobutsu --json"
            )
        else:
            args = _parse(command_parser(name), rest)
            return int(args.run(args) or 0)
    except RetrozooError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code
    return 0


def main() -> NoReturn:
    # numpy starts a thread a core for linear algebra, of which there is none here.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # imports make many objects, and no garbage
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        code = 0
    except KeyboardInterrupt:
        print("\ninterrupted", file=sys.stderr)
        code = INTERRUPTED
    except (OSError, MemoryError) as error:
        print(f"error: {str(error) or 'out of memory'}", file=sys.stderr)
        code = RetrozooError.exit_code
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)  # an orderly exit would wait for abandoned kernels and compilations
