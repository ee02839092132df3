"""argparse with retrozoo's error messages, the options that commands share, and no lost values.

argparse lets a repeated option replace its earlier value. Here an option either accumulates its
values (`_Join` or "append"), or it is an error to give it two different ones.
"""

import re
import shutil
import textwrap
from argparse import Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from functools import partial
from inspect import cleandoc
from typing import Any, NoReturn

from retrozoo.core.errors import InvalidInputError, did_you_mean, quote


class _StoreOnce(Action):
    """Stores a value, and rejects a second, different one."""

    def __call__(
        self, parser: ArgumentParser, args: Namespace, value: Any, option: str | None = None
    ) -> None:
        typed = option if self.nargs == 0 else f"{option} {quote(str(value), 40)}"
        value = self.const if self.nargs == 0 else value
        if option:
            given = vars(args).setdefault("_given", {})
            earlier, earlier_typed = given.setdefault(self.dest, (value, typed))
            if earlier is not value and earlier != value:
                raise InvalidInputError(f"both {earlier_typed} and {typed} are given; keep one")
        setattr(args, self.dest, value)


class _Join(Action):
    """Joins the values of a repeated option into one string, with `const` between them."""

    def __call__(
        self, parser: ArgumentParser, args: Namespace, value: Any, option: str | None = None
    ) -> None:
        parts = vars(args).setdefault("_parts", {}).setdefault(self.dest, [])
        parts.append(value)
        setattr(args, self.dest, self.const.join(parts))


_SHARED = {  # each option's metavar and help
    "rules": ("NAME", "one or more of those, with commas between; default: standard"),
    "variant": ("NAME", "a Dōbutsu variant: 3x5, 3x6 or a TOML file"),
    "without": ("PIECE", "a Dōbutsu handicap: chick, elephant or giraffe; may be repeated"),
    "moves": ("MOVES", 'moves to play first: "b2b3 c4b3"'),
    "from": ("NOTATION", "the input's notation, such as fen or sfen; default: detected"),
    "to": ("NOTATION", "the output's notation; retrozoo convert --help lists them"),
    "encoding": ("NAME", "an input file's encoding, such as shift_jis or gbk; default: detected"),
    "metric": (
        "NAME",
        "dtm (plies to the end), dtz (under Jungle's 30-move rule) or wdl (who wins)",
    ),
    "cache": ("SIZE", "the memory for unpacked table pages; default: 512M"),
    "svg": ("FILE", "draw the position in an SVG file"),
    "threads": ("N", "how many to run; default: one for each core"),
    "tables": (
        "DIR",
        "the tables' folder; default: $RETROZOO_TABLES, ./tablebases or your data folder",
    ),
}
_SETTINGS: dict[str, dict[str, Any]] = {
    "rules": {"action": _Join, "const": ",", "default": "standard"},
    "without": {"action": "append", "default": []},
    "moves": {"action": _Join, "const": " ", "default": ""},
    "from": {"dest": "notation"},
    "metric": {"action": "append", "default": []},
    "threads": {"type": int},
}
# Written out, since asking the games for their rules would import them all.
_RULES = (
    "Dōbutsu has the rules no-far-drop, safe-try, no-drops, no-try and no-promotion. Jungle has "
    "leiden, elephant-takes-rat, elephant-never-takes-rat, rats-fight-across-bank, "
    "tiger-lengthwise-only and trapped-cannot-capture."
)


class Parser(ArgumentParser):
    def __init__(self, command: str, docstring: str) -> None:
        description, _, examples = cleandoc(docstring).partition("\n\nexamples:")
        super().__init__(
            prog=f"retrozoo {command}",
            description=_wrap(description),
            epilog=f"examples:{examples}",
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,  # a new option could make a script's abbreviation ambiguous
        )
        self.register("action", None, _StoreOnce)
        self.register("action", "store_const", partial(_StoreOnce, nargs=0))

    def add_flag(self, name: str, text: str) -> None:
        self.add_argument(name, action="store_true", help=text)

    def add_option(self, usage: str, text: str, **settings: Any) -> None:
        """Add an argument that takes a value. `usage` is its name and metavar: "--depth N"."""
        name, _, metavar = usage.partition(" ")
        self.add_argument(name, metavar=metavar or None, help=text, **settings)

    def add_shared(self, *names: str) -> None:
        """Add shared options. Those that change the rules get a section at the end of the help."""
        rules = (
            self.add_argument_group("other rules", _wrap(_RULES, 2)) if "rules" in names else self
        )
        for name in names:
            if name == "json":
                self.add_flag("--json", "print JSON")
                continue
            group = rules if name in ("rules", "variant", "without") else self
            metavar, text = _SHARED[name]
            group.add_argument(f"--{name}", metavar=metavar, help=text, **_SETTINGS.get(name, {}))

    def error(self, message: str) -> NoReturn:
        raise InvalidInputError(f"{message}; see {self.prog} --help")

    def read(self, words: Sequence[str]) -> Namespace:
        """Parse a command's arguments, and explain any that are left over."""
        args, extra = self.parse_known_intermixed_args(_attach_moves(words))
        if not extra:
            return args
        if extra[0].startswith("--"):
            option = extra[0].partition("=")[0]
            known = re.findall(r"--[a-z][-a-z]*", self.format_usage())
            hint = did_you_mean(option, known) or f"see {self.prog} --help"
            raise InvalidInputError(f"unknown option {quote(option)}; {hint}")
        raise InvalidInputError(
            f"{quote(' '.join(extra))} is left over; text with blanks needs quotes"
        )


def _wrap(text: str, indent: int = 0) -> str:
    """Wrap paragraphs to argparse's width. Those with indented lines are left as they are."""
    width = max(shutil.get_terminal_size().columns - 2 - indent, 20)
    return "\n\n".join(
        each if "\n " in each else textwrap.fill(each, width, break_on_hyphens=False)
        for each in text.split("\n\n")
    )


def _attach_moves(words: Sequence[str]) -> list[str]:
    """Turn `--moves X` into `--moves=X`, since a move in Tanaka's notation can begin with "-"."""
    attached: list[str] = []
    for word in words:
        if attached[-1:] == ["--moves"] and not word.startswith("--"):
            attached[-1] += f"={word}"
        else:
            attached.append(word)
    return attached
