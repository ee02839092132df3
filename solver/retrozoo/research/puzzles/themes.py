"""What a puzzle is about. `retrozoo puzzles --help` says what each theme means."""

from collections.abc import Callable, Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Flags
from retrozoo.core.errors import InvalidInputError, unknown_name
from retrozoo.core.scalar import (
    HAND,
    captured_piece,
    is_promotion,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.games.registry import game_in
from retrozoo.research.puzzles.solutions import Solutions, in_check
from retrozoo.storage.format import TableKey

_NOT = "not-"


class Theme(NamedTuple):
    test: Callable[[Solutions], Flags]
    needs_line: bool = False  # or else the first move tells
    game: str | None = None  # the only one that has it
    switch: str | None = None  # that rules it out


def _is_sacrifice(found: Solutions) -> Flags:
    first, reply = found.lines[:, 0], found.lines[:, 1:2]
    is_taken = (target_of(reply) == target_of(first)[:, None]).any(axis=1)
    return np.asarray(is_taken & (captured_piece(first) == 0))


def _ends_in_try(found: Solutions) -> Flags:
    game, last = game_in(found.packed), found.lines[:, -1]
    lions, ranks = [game.pieces["L"], game.pieces["l"]], target_of(last) // game.board.files
    far = np.where(moved_piece(last) == lions[0], game.board.ranks - 1, 0)
    is_lion = np.isin([moved_piece(last), captured_piece(last)], lions)
    return np.asarray(is_lion[0] & ~is_lion[1] & (ranks == far))


def _is_leap(found: Solutions) -> Flags:
    first, files = found.lines[:, 0], game_in(found.packed).board.files
    return np.isin(abs(target_of(first) - origin_of(first)), (1, files), invert=True)


def _gives_check(found: Solutions) -> Flags:
    return np.asarray(in_check(found.after) & (found.lines.shape[1] > 1))


def _drops(found: Solutions) -> Flags:
    return np.asarray(origin_of(found.lines[:, 0]) == HAND)


def _promotes(found: Solutions) -> Flags:
    return np.asarray(is_promotion(found.lines[:, 0]) != 0)


THEMES = {
    "drop": Theme(_drops, game="dobutsu", switch="no-drops"),
    "capture": Theme(lambda found: captured_piece(found.lines[:, 0]) != 0),
    "promotion": Theme(_promotes, game="dobutsu", switch="no-promotion"),
    "leap": Theme(_is_leap, game="jungle"),
    "check": Theme(_gives_check, needs_line=True),
    "sacrifice": Theme(_is_sacrifice, needs_line=True),
    "try": Theme(_ends_in_try, needs_line=True, game="dobutsu", switch="no-try"),
    "in-check": Theme(lambda found: in_check(found.packed)),
}
_AT_ODDS = ({"drop", "capture"}, {"drop", "promotion"}, {"capture", "sacrifice"})


def themes_in(key: TableKey) -> list[str]:
    """The themes that a table's game and rules allow."""
    return [
        name
        for name, theme in THEMES.items()
        if theme.game in (None, key.game) and theme.switch not in key.rules.split(",")
    ]


def read_themes(given: str | Iterable[str], key: TableKey) -> dict[str, bool]:
    """Whether each theme that a user names is wanted. What no puzzle could be is refused."""
    wanted: dict[str, bool] = {}
    words = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for word in (part.strip().lower() for each in words for part in str(each).split(",")):
        name, is_wanted = word.removeprefix(_NOT), not word.startswith(_NOT)
        if name not in THEMES:
            names = themes_in(key)
            raise unknown_name("theme", word, [*names, *(_NOT + each for each in names)])
        if wanted.setdefault(name, is_wanted) != is_wanted:
            raise InvalidInputError(f"no puzzle is both {name} and {_NOT}{name}; keep one")
        if is_wanted and name not in themes_in(key):
            where = f"under {THEMES[name].switch}" if THEMES[name].game == key.game else "here"
            raise InvalidInputError(
                f"there is no {name} {where}; the themes of {key.game} "
                f"({key.rules} rules) are {', '.join(themes_in(key))}"
            )
    for pair in combinations(filter(wanted.get, wanted), 2):
        if set(pair) in _AT_ODDS:
            raise InvalidInputError(f"no move is both a {pair[0]} and a {pair[1]}; keep one")
    return {name: wanted[name] for name in themes_in(key) if name in wanted}


def with_themes(found: Solutions, wanted: dict[str, bool], by_line: bool) -> Solutions:
    """The puzzles that agree with the themes that need a whole line, or with the others."""
    for name, is_wanted in wanted.items():
        if THEMES[name].needs_line == by_line:
            found = found.take(THEMES[name].test(found) == is_wanted)
    return found
