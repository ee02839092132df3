"""What a check finds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from retrozoo.core.arrays import Flags, Ints
from retrozoo.core.dtz_code import decode_clock, dtz_of, dtz_sign_of, is_stored_dtz_code
from retrozoo.core.value_code import (
    CODES,
    DRAWN,
    EVERY_CODE,
    NO_POSITION,
    decode_value,
    plies_of,
    sign_of,
)
from retrozoo.games.indexer import position_or_none
from retrozoo.games.tables import Table
from retrozoo.retrograde.jit import inline

SHOWN = 10  # failures a table


class Failure(NamedTuple):
    """One thing in a table that is not as it should be."""

    subject: str  # a position's FEN, or what else is at fault
    stored: str  # what the table says
    due: str  # what it should say


@dataclass
class Verification:
    """The result of checking one table file."""

    name: str
    positions: int = 0  # checked
    failures: int = 0
    first_failures: list[Failure] = field(default_factory=list)
    catalogued: bool = False  # whether there was a committed digest to compare it with
    path: str = ""  # of the file; each copy of a table has a result of its own


class Notes(NamedTuple):
    """Where a kernel notes what it has seen."""

    codes: Ints  # [side or kind of position, code]: how many there were
    failed: Ints  # [0] is how many
    first: Ints  # [failure]: what identifies the position, the stored code, the code due

    @classmethod
    def empty(cls) -> "Notes":
        return cls(np.zeros((2, CODES), int), np.zeros(1, int), np.zeros((SHOWN, 3), int))

    def enter(
        self, result: Verification, describe: Callable[[int], str], dtz: bool = False
    ) -> None:
        rows = self.first[: self.failed[0]].tolist()
        found = [
            Failure(describe(at), _words(stored, dtz), _words(due, dtz)) for at, stored, due in rows
        ]
        add_failures(result, found, int(self.failed[0]))


@inline
def note(notes: Notes, at: int, stored: int, due: int) -> None:
    """Note a failure if the stored code is not the one due."""
    if stored != due:
        if notes.failed[0] < SHOWN:
            row = notes.first[notes.failed[0]]
            row[0], row[1], row[2] = at, stored, due
        notes.failed[0] += 1


def totals(codes: Ints, dtz: bool = False) -> dict[str, Any]:
    """The statistics of positions, from how many have each code."""
    signs = dtz_sign_of(EVERY_CODE, 0) if dtz else sign_of(EVERY_CODE)
    plies = dtz_of(EVERY_CODE) if dtz else plies_of(EVERY_CODE)

    def by_plies(chosen: Flags) -> dict[str, int]:
        found = np.unique(plies[chosen & (codes > 0)])
        return {str(each): int(codes[chosen & (plies == each)].sum()) for each in found}

    return {
        "wins": int(codes[signs > 0].sum()),
        "losses": int(codes[signs < 0].sum()),
        "draws": int(codes[DRAWN]),
        "longest": max(map(int, by_plies(signs != 0)), default=0),
        "by_plies": by_plies(signs != 0),
    } | ({"wins_by_plies": by_plies(signs > 0)} if dtz else {})


def describe_index(table: Table, at: int) -> str:
    position = position_or_none(table.indexer, at)
    return position.fen() if position else f"index {at}"


def _words(code: int, dtz: bool) -> str:
    if code >= CODES:
        return "more plies than a table holds"
    if code == NO_POSITION:
        return "no position"
    if dtz:
        return str(decode_clock(code, 0)) if is_stored_dtz_code(code) else f"the unused code {code}"
    return str(decode_value(code))


def add_failures(result: Verification, failures: Iterable[Failure], count: int) -> None:
    result.failures += count
    result.first_failures = [*result.first_failures, *failures][:SHOWN]


def compare(result: Verification, subject: str, stored: Any, due: Any) -> None:
    if stored != due:
        add_failures(result, [Failure(subject, str(stored), str(due))], 1)
