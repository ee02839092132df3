"""Every error that retrozoo raises on purpose, each with the exit code that it causes."""

from collections.abc import Iterable
from numbers import Integral
from typing import TypeVar

Invalid = TypeVar("Invalid", bound="InvalidInputError")


class RetrozooError(Exception):
    """The base of retrozoo's errors. The message says what is wrong and what to do."""

    exit_code = 2


class InvalidInputError(RetrozooError, ValueError):
    """A name, option or file that makes no sense."""


class InvalidPositionError(InvalidInputError):
    """Text that is no position, or a position that the rules do not allow."""


class InvalidMoveError(InvalidInputError):
    """Text that is no move."""


class IllegalMoveError(InvalidInputError):
    """A well-formed move that cannot be played in this position."""


class MatingDropError(IllegalMoveError):
    """A chick that is dropped to give mate. Some programs let it be played, and then it loses."""


class AmbiguousMoveError(InvalidInputError):
    """Text that fits more than one legal move."""


class ResourceError(RetrozooError):
    """A job that this machine cannot do: too little memory or disk, or a missing package."""


class MissingTableError(RetrozooError, KeyError):
    """A table that has not been built. The message gives the command that builds it."""

    exit_code = 3

    def __init__(self, message: str, command: str | None = None) -> None:
        super().__init__(f"{message}; run: {command}" if command else message)
        self.problem, self.command = message, command

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the message in quotes


class CorruptTableError(RetrozooError):
    """A table file that is damaged, foreign, or of a newer format."""

    exit_code = 4


def quote(text: str, limit: int = 100) -> str:
    """A user's text for a message: shortened, and with nothing that a terminal would obey."""
    shown = text if len(text) <= limit else text[:limit] + "..."
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in shown) + '"'


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A "did you mean" with the nearest of `choices`, or "" if none is near."""
    from difflib import get_close_matches

    near = get_close_matches(name[:100].lower(), list(choices), n=1)
    return f"did you mean {near[0]}?" if near else ""


def unknown_name(what: str, name: str, choices: Iterable[str]) -> InvalidInputError:
    """The error for a name that is none of `choices`, with the nearest one if any is near."""
    known = list(choices)
    hint = f"{near} Choose" if (near := suggestion(name, known)) else "choose"
    return InvalidInputError(f"unknown {what} {quote(name)}; {hint} from {', '.join(known)}")


def whole_number(name: str, given: object) -> int:
    """An argument that counts something."""
    if isinstance(given, bool) or not isinstance(given, Integral) or int(given) < 0:
        raise InvalidInputError(
            f"{name} is {given!r:.100}; it must be a whole number, and not negative"
        )
    return int(given)


def require_text(what: str, given: object) -> None:
    """For an argument in whose place a path, a file, a number or a position is easily given."""
    if not isinstance(given, str):
        raise InvalidInputError(f"{what} must be text, not {type(given).__name__}")


def missing_extra(extra: str, purpose: str) -> ResourceError:
    """The error for a feature whose optional packages are not installed."""
    return ResourceError(
        f'{purpose} needs the "{extra}" extra; in a clone of retrozoo, run: '
        f'pip install ".[{extra}]"'
    )


def at_place(error: Invalid, place: str) -> Invalid:
    """The same error, with the place in a longer input where it arose."""
    return type(error)(f"{place}: {error}")


def with_command(error: MissingTableError, command: str) -> MissingTableError:
    """The same problem with another remedy, for the same folder."""
    _, option, folder = (error.command or "").partition(" --tables ")
    return MissingTableError(error.problem, command + option + folder)
