"""argparse, with errors in our own style, and with no option dropped in silence."""

import re
import shutil
import textwrap
from argparse import Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from typing import Any, NoReturn

from retrozoo.core.errors import InvalidInputError, quote, suggestion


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
