"""The `retrozoo` command. Only the chosen command's module is imported."""

import errno
import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from retrozoo.cli.parser import Parser
from retrozoo.cli.streams import prepare_streams
from retrozoo.core.errors import InvalidInputError, RetrozooError, unknown_name
from retrozoo.core.version import __version__
from retrozoo.storage.atomic import discard_unfinished

_GROUPS = {
    "start here": {
        "solve": "solve the games, and save their tables",
        "probe": "look a position up",
        "play": "play a game in the terminal",
        "serve": "open the explorer in a browser",
    },
    "study games and positions": {
        "review": "find the mistakes in a game record",
        "bestmove": "choose a move",
        "mate": "prove the shortest forced win",
        "book": "show the best lines as a tree, or as PGN",
        "puzzles": "find positions with one winning move, and make a sheet",
        "convert": "write a position in another notation",
    },
    "work with the tables": {
        "tables": "list the tables that are there",
        "stats": "count wins, losses and draws",
        "export": "write positions and values as CSV, JSON Lines or arrays",
    },
    "check the results": {
        "verify": "prove tables from the rules",
        "certificate": "write a winning strategy that anyone can check",
        "reproduce": "set the published Dōbutsu results beside ours",
        "perft": "count move sequences",
    },
    "connect other programs": {
        "uci": "speak UCI to a board or a match runner",
        "usi": "speak USI to a shogi board or to lishogi's bot",
        "completion": "print a script that completes commands in a shell",
    },
}
COMMANDS = {name: purpose for group in _GROUPS.values() for name, purpose in group.items()}

INTERRUPTED = 130


def command_parser(name: str) -> Parser:
    """A command's parser. The module's docstring is its description and then its examples."""
    if name not in COMMANDS:
        raise unknown_name("command", name, COMMANDS)
    module = import_module(f"retrozoo.cli.commands.{name}")
    description, _, examples = (module.__doc__ or "").partition("\n\nexamples:")
    parser = Parser(name, description, examples)
    module.configure(parser)
    parser.set_defaults(run=module.run)
    return parser


def _overview() -> str:
    groups = (
        f"{title}:" + "".join(f"\n  {name:<13}{purpose}" for name, purpose in group.items())
        for title, group in _GROUPS.items()
    )
    return "\n\n".join(
        [
            "usage: retrozoo COMMAND [options]",
            "Solves Dōbutsu shōgi and Jungle endings, and looks positions up.\n"
            "It plays dobutsu, jungle and the larger gorogoro and greenwood.",
            *groups,
            "examples:\n  retrozoo solve\n  retrozoo probe dobutsu\n  retrozoo probe --help",
        ]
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
            args = command_parser(name).read(rest)
            return int(args.run(args) or 0)
    except RetrozooError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code
    return 0


def _stop(number: int, _: object) -> NoReturn:
    """Delete partial files, and then end by the signal as if it had not been caught."""
    if discard_unfinished():
        with suppress(OSError):  # the terminal may be gone
            name = signal.Signals(number).name
            os.write(2, f"error: stopped by {name}; unfinished files were not saved\n".encode())
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process outlives the signal


def main() -> NoReturn:
    # numpy starts a thread a core for linear algebra, of which there is none here.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # imports make many objects, and no garbage
    prepare_streams()
    for number in signal.Signals:
        # nohup has SIGHUP ignored, and Windows has none.
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _stop)
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        code = 0
    except KeyboardInterrupt:
        print("\ninterrupted", file=sys.stderr)
        code = INTERRUPTED
    except (OSError, MemoryError) as error:
        is_closed = isinstance(error, OSError) and error.errno == errno.EBADF
        cause = "standard input or output is closed" if is_closed else str(error)
        print(f"error: {cause or 'out of memory'}", file=sys.stderr)
        code = RetrozooError.exit_code
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    discard_unfinished()  # the partial files of abandoned threads
    os._exit(code)  # an orderly exit would wait for abandoned kernels and compilations
