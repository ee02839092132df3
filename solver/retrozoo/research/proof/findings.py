"""What a check finds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.value_code import (
    CODES,
    DRAWN,
    EVERY_CODE,
    NO_POSITION,
    decode_value,
    plies_of,
    sign_of,
)
from retrozoo.retrograde.jit import inline

SHOWN = 10  # failures a table


class Failure(NamedTuple):
    """One thing in a table that is not as it should be."""

    subject: str  # a position's FEN, or what else is at fault
    stored: str
    due: str


@dataclass
class Verification:
    """The result of checking one table."""

    name: str
    positions: int = 0  # checked
    failures: int = 0
    first_failures: list[Failure] = field(default_factory=list)


class Log(NamedTuple):
    """Where a kernel notes what it has seen."""

    codes: Ints  # [side or kind of position, code]: how many there were
    failed: Ints  # [0] is how many
    first: Ints  # [failure]: what identifies the position, the stored code, the code due

    @classmethod
    def empty(cls) -> "Log":
        return cls(np.zeros((2, CODES), int), np.zeros(1, int), np.zeros((SHOWN, 3), int))

    def enter(self, result: Verification, describe: Callable[[int], str]) -> None:
        rows = self.first[: self.failed[0]].tolist()
        found = [Failure(describe(at), _words(stored), _words(due)) for at, stored, due in rows]
        add_failures(result, found, int(self.failed[0]))


@inline
def note(log: Log, at: int, stored: int, due: int) -> None:
    """Note a failure if the stored code is not the one due."""
    if stored != due:
        if log.failed[0] < SHOWN:
            row = log.first[log.failed[0]]
            row[0], row[1], row[2] = at, stored, due
        log.failed[0] += 1


def totals(codes: Ints) -> dict[str, Any]:
    """The statistics of positions, from how many have each code."""
    signs = sign_of(EVERY_CODE)
    decided = np.flatnonzero(codes * signs).tolist()
    by_plies = {str(plies_of(code)): int(codes[code]) for code in decided}
    return {
        "wins": int(codes[signs > 0].sum()),
        "losses": int(codes[signs < 0].sum()),
        "draws": int(codes[DRAWN]),
        "longest": max(map(int, by_plies), default=0),
        "by_plies": by_plies,
    }


def _words(code: int) -> str:
    if code >= CODES:
        return "more plies than a table holds"
    return "no position" if code == NO_POSITION else str(decode_value(code))


def add_failures(result: Verification, failures: Iterable[Failure], count: int) -> None:
    result.failures += count
    result.first_failures = [*result.first_failures, *failures][:SHOWN]


def compare(result: Verification, subject: str, stored: Any, due: Any) -> None:
    if stored != due:
        add_failures(result, [Failure(subject, str(stored), str(due))], 1)
