"""The filters of `export`, `stats` and `scan`.

`Filters` is the only list of them. The commands' options, the Python keywords and the parameters of
the web route are all made from it, and `rows.RowFilter` applies them. This module does not import
numba, which statistics without filters do not need.
"""

import inspect
import re
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Annotated, Any, NamedTuple, TypedDict, TypeVar, cast, get_args

from retrozoo.core.errors import InvalidInputError, quote, unknown_name, whole_number
from retrozoo.core.game import Game
from retrozoo.core.metrics import MAX_PLIES
from retrozoo.core.types import Side
from retrozoo.core.values import Outcome


class Option(NamedTuple):
    """How a filter is presented."""

    label: str  # in a title; {} stands for the value
    help: str
    metavar: str = ""  # empty for a flag
    game: str = ""  # the only game that has the filter


class Filters(TypedDict, total=False):
    """A position must meet every filter that is set. Values are those without the 30-move rule."""

    outcome: Annotated[
        str | Iterable[str] | None,
        Option("outcome {}", "win, draw or loss, for the player to move; may be repeated", "NAME"),
    ]
    plies: Annotated[
        int | range | None,
        Option("{} plies", "wins and losses this long: 173, 10-20 or 100-", "RANGE"),
    ]
    reachable: Annotated[
        bool | None, Option("reachable", "positions that can arise from the start", game="dobutsu")
    ]
    non_terminal: Annotated[bool, Option("non-terminal", "all but the terminal positions")]
    zugzwang: Annotated[
        bool, Option("mutual zugzwangs", "mutual zugzwangs: whoever is to move loses")
    ]
    half_zugzwang: Annotated[
        bool, Option("half zugzwangs", "one player loses if to move, and the other only draws")
    ]
    once: Annotated[bool, Option("each once", "each zugzwang once, not with each player to move")]
    changed: Annotated[
        bool,
        Option("drawn by rule", "wins and losses that the 30-move rule draws", game="jungle"),
    ]
    to_move: Annotated[
        str | None,
        Option(
            "{} to move", "positions with this player to move: first or second", "SIDE", "jungle"
        ),
    ]
    at_home: Annotated[
        bool, Option("at home", "every animal on its owner's first three ranks", game="jungle")
    ]
    winning_moves: Annotated[
        int | None,
        Option("winning moves: {}", "non-terminal positions in which exactly N moves win", "N"),
    ]
    theme: Annotated[
        str | Iterable[str] | None,
        Option("theme {}", "one winning move, of a theme as in puzzles; may be repeated", "NAME"),
    ]


TYPES = {name: get_args(hint)[0] for name, hint in Filters.__annotations__.items()}
OPTIONS: dict[str, Option] = {
    name: get_args(hint)[1] for name, hint in Filters.__annotations__.items()
}
REPEATABLE = {name for name, hint in TYPES.items() if Iterable[str] in get_args(hint)}
DEFAULTS = {name: False if hint is bool else None for name, hint in TYPES.items()}

Function = TypeVar("Function", bound=Callable[..., Any])


def lists_filters(function: Function) -> Function:
    """Spell out a function's `**filters` in its signature, for `help` and for Tab completion."""
    signature, keyword = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
    *own, _ = signature.parameters.values()
    own += (inspect.Parameter(n, keyword, default=DEFAULTS[n], annotation=TYPES[n]) for n in TYPES)
    vars(function)["__signature__"] = signature.replace(parameters=own)
    return function


def filters_from_options(options: object) -> Filters:
    """Collect the filters among a command's or a route's options, where plies are text."""
    filters = {name: getattr(options, name) for name in OPTIONS}
    if (text := filters["plies"]) is not None:
        bounds = re.fullmatch(r"([0-9]{1,9})(?:(-)([0-9]{0,9}))?", text)
        if not bounds or int(bounds[3] or bounds[1]) < int(bounds[1]):
            raise InvalidInputError(f"--plies is {quote(text)}; write it as 173, 10-20 or 100-")
        low, dash, high = bounds.groups()
        filters["plies"] = range(int(low), int(high or (MAX_PLIES if dash else low)) + 1)
    return cast(Filters, filters)


def parse_filters(given: Filters, game: Game) -> Filters:
    """Validate a caller's filters, and return those that are set, with lists for repeated ones."""
    if unknown := given.keys() - OPTIONS.keys():
        raise unknown_name("filter", min(unknown), OPTIONS)
    filters: dict[str, Any] = {}
    for name, option in OPTIONS.items():
        if (value := given.get(name)) is None:
            continue
        if option.metavar:
            value = _PARSERS[name](value)
        elif value not in (False, True):
            raise InvalidInputError(f"{name} is {value!r}; it must be True or False")
        elif (value := bool(value)) is DEFAULTS[name]:
            continue
        if option.game not in ("", game.name):
            flag = "unreachable" if value is False else name.replace("_", "-")
            raise InvalidInputError(f"{game.title} takes no --{flag}; it is for {option.game}")
        if value is not None:
            filters[name] = value
    if "once" in filters and not filters.keys() & {"zugzwang", "half_zugzwang"}:
        raise InvalidInputError("--once lists each zugzwang once; add --zugzwang")
    return cast(Filters, filters)


def describe_filters(filters: Filters) -> tuple[dict[str, Any], list[str]]:
    """Return parsed filters as JSON, and as phrases for a title."""
    fields: dict[str, Any] = dict(filters)
    if isinstance(plies := fields.get("plies"), range):
        fields["plies"] = _format_range(plies)
    phrases = [
        "un" * (value is False)
        + OPTIONS[name].label.format(", ".join(value) if isinstance(value, list) else value)
        for name, value in fields.items()
    ]
    return fields, phrases


def _format_range(plies: range) -> str:
    numbers = [number for number in range(MAX_PLIES + 1) if number in plies]
    if len(numbers) < 2 or abs(plies.step) > 1:
        return ", ".join(map(str, numbers)) or "no"
    return f"{numbers[0]}-{numbers[-1] if numbers[-1] < MAX_PLIES else ''}"


def _parse_plies(given: object) -> object:
    if isinstance(given, range):
        return given
    if isinstance(given, Real):
        return (
            range(int(number), int(number) + 1) if (number := float(given)) % 1 == 0 else range(0)
        )
    raise InvalidInputError(f"plies is {given!r}; give a number, or a range such as range(10, 21)")


def as_words(given: object) -> list[str]:
    """Return the distinct words of one name or several. Commas separate names too."""
    names = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [*{word.strip().lower(): None for name in names for word in str(name).split(",")}]


def _one_of(kind: str, given: object, names: Iterable[str]) -> str:
    if str(given) not in {*names}:
        raise unknown_name(kind, str(given), names)
    return str(given)


_PARSERS: dict[str, Callable[[object], object]] = {
    "outcome": lambda given: [_one_of("outcome", word, Outcome) for word in as_words(given)],
    "plies": _parse_plies,
    "to_move": lambda given: _one_of("side", given, Side),
    "winning_moves": lambda given: whole_number("the number of winning moves", given),
    "theme": lambda given: as_words(given) or None,
}
