"""What a check finds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.values import DRAWN, NO_POSITION, decode_value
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
        return cls(np.zeros((2, 256), int), np.zeros(1, int), np.zeros((SHOWN, 3), int))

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
    by_plies = {str(code - 1): int(n) for code, n in enumerate(codes[:DRAWN]) if n and code}
    return {
        "wins": int(codes[2:DRAWN:2].sum()),
        "losses": int(codes[1:DRAWN:2].sum()),
        "draws": int(codes[DRAWN]),
        "longest": max(map(int, by_plies), default=0),
        "by_plies": by_plies,
    }


def _words(code: int) -> str:
    if code > DRAWN:
        return "more plies than a table holds"
    return "no position" if code == NO_POSITION else str(decode_value(code))


def add_failures(result: Verification, failures: Iterable[Failure], count: int) -> None:
    result.failures += count
    result.first_failures = [*result.first_failures, *failures][:SHOWN]


def compare(result: Verification, subject: str, stored: Any, due: Any) -> None:
    if stored != due:
        add_failures(result, [Failure(subject, str(stored), str(due))], 1)
