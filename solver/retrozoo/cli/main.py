"""The `retrozoo` command. Only the chosen command's module is imported.

argparse, with errors in our own style, and with no option dropped in silence.

The standard streams, made safe to use whatever the shell has done with them.
"""

import errno
import gc
import io
import os
import re
import shutil
import signal
import sys
import textwrap
from argparse import Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn, TextIO

from retrozoo.core.errors import InvalidInputError, RetrozooError, quote, suggestion, unknown_name
from retrozoo.core.version import __version__
from retrozoo.runtime.files import discard_unfinished


class _Once(Action):
    """Stores a value. argparse's own action would let a second one replace the first."""

    def __call__(
        self, parser: ArgumentParser, args: Namespace, value: Any, option: str | None = None
    ) -> None:
        spelled = option if self.nargs == 0 else f"{option} {quote(str(value), 40)}"
        value = self.const if self.nargs == 0 else value
        if option:
            given = vars(args).setdefault("_given", {})
            earlier, earlier_spelled = given.setdefault(self.dest, (value, spelled))
            if earlier is not value and earlier != value:
                raise InvalidInputError(f"both {earlier_spelled} and {spelled} are given; keep one")
        setattr(args, self.dest, value)


class _ConstantOnce(_Once):
    def __init__(self, **settings: Any) -> None:
        super().__init__(nargs=0, **settings)


class Joined(Action):
    """Stores a list that may come in several parts, with `const` between them."""

    def __call__(
        self, parser: ArgumentParser, args: Namespace, value: Any, option: str | None = None
    ) -> None:
        parts = vars(args).setdefault("_parts", {}).setdefault(self.dest, [])
        parts.append(value)
        setattr(args, self.dest, self.const.join(parts))


class Parser(ArgumentParser):
    """An option that may be repeated is `Joined` or "append". Any other takes one value."""

    def __init__(self, command: str, description: str, examples: str) -> None:
        super().__init__(
            prog=f"retrozoo {command}",
            description=wrap(description),
            epilog=f"examples:{examples}",
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,  # or a later option could break a script
        )
        for name, action in ((None, _Once), ("store", _Once), ("store_const", _ConstantOnce)):
            self.register("action", name, action)

    def error(self, message: str) -> NoReturn:
        raise InvalidInputError(f"{message}; see {self.prog} --help")

    def read(self, words: Sequence[str]) -> Namespace:
        args, extra = self.parse_known_intermixed_args(_attach_values(words))
        if not extra:
            return args
        if extra[0].startswith("--"):
            option = extra[0].partition("=")[0]
            known = re.findall(r"--[a-z][-a-z]*", self.format_usage())
            hint = suggestion(option, known) or f"see {self.prog} --help"
            raise InvalidInputError(f"unknown option {quote(option)}; {hint}")
        raise InvalidInputError(
            f"{quote(' '.join(extra))} is left over; text with blanks needs quotes"
        )


def wrap(text: str, indent: int = 0) -> str:
    """Paragraphs at the width that argparse gives the options. One with indented lines stays."""
    width = max(shutil.get_terminal_size().columns - 2 - indent, 20)
    return "\n\n".join(
        each if "\n " in each else textwrap.fill(each, width, break_on_hyphens=False)
        for each in text.split("\n\n")
    )


def _attach_values(words: Sequence[str]) -> list[str]:
    """The second player's moves in Tanaka's notation begin with a minus, but are no options."""
    attached: list[str] = []
    for word in words:
        if attached[-1:] == ["--moves"] and not word.startswith("--"):
            attached[-1] += f"={word}"
        else:
            attached.append(word)
    return attached


_INPUT, _OUTPUT, _ERRORS = range(3)


class _Forgiving(io.FileIO):
    """Messages that nobody reads any more must not cost the results theirs."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data) or 0
        except OSError:
            return len(data)


def prepare_streams() -> None:
    """A terminal keeps its encoding. A file or a pipe has UTF-8, whatever the locale says."""
    sys.stdin = sys.stdin or _stand_in(_INPUT, os.O_RDONLY, "r")
    sys.stdout = sys.stdout or _stand_in(_OUTPUT, os.O_RDONLY, "w")  # so that writing fails
    sys.stderr = sys.stderr or _stand_in(_ERRORS, os.O_WRONLY, "w")
    if not sys.stderr.isatty():
        sys.stderr = io.TextIOWrapper(
            io.BufferedWriter(_Forgiving(_ERRORS, "w", closefd=False)), "utf-8", line_buffering=True
        )
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def _stand_in(number: int, access: int, mode: str) -> TextIO:
    """For a closed stream, whose number the next file to be opened would otherwise get."""
    os.dup2(os.open(os.devnull, access), number)
    return io.TextIOWrapper(open(number, f"{mode}b", closefd=False), "utf-8")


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
