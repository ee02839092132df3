"""What a check finds.

The one equation that a table must satisfy: a position is worth its best move.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core import metrics
from retrozoo.core.metrics import (
    ALREADY_LOST,
    CODES,
    DRAWN,
    DTM,
    DTZ,
    NO_POSITION,
    Metric,
    code_of,
    decode_clock,
    decode_value,
)
from retrozoo.core.types import Flags, Ints
from retrozoo.games.index import position_or_none
from retrozoo.jit.compile import allow_in_kernels, inline
from retrozoo.tablebase.table import Table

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
        self, result: Verification, describe: Callable[[int], str], metric: Metric = DTM
    ) -> None:
        rows = self.first[: self.failed[0]].tolist()
        found = [
            Failure(describe(at), _words(stored, metric), _words(due, metric))
            for at, stored, due in rows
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


def totals(codes: Ints, metric: Metric = DTM) -> dict[str, Any]:
    """The statistics of positions, from how many have each code."""
    signs, plies = metric.signs, metric.distances

    def by_plies(chosen: Flags) -> dict[str, int]:
        found = np.unique(plies[chosen & (codes > 0)])
        return {str(each): int(codes[chosen & (plies == each)].sum()) for each in found}

    return {
        "wins": int(codes[signs > 0].sum()),
        "losses": int(codes[signs < 0].sum()),
        "draws": int(codes[DRAWN]),
        "longest": max(map(int, by_plies(signs != 0)), default=0),
        "by_plies": by_plies(signs != 0),
    } | ({"wins_by_plies": by_plies(signs > 0)} if metric is DTZ else {})


def describe_index(table: Table, at: int) -> str:
    position = position_or_none(table.indexer, at)
    return position.fen() if position else f"index {at}"


def _words(code: int, metric: Metric) -> str:
    if code >= CODES:
        return "more plies than a table holds"
    if code == NO_POSITION:
        return "no position"
    if metric is DTZ:
        return str(decode_clock(code, 0)) if DTZ.is_stored[code] else f"the unused code {code}"
    return str(decode_value(code))


def add_failures(result: Verification, failures: Iterable[Failure], count: int) -> None:
    result.failures += count
    result.first_failures = [*result.first_failures, *failures][:SHOWN]


def compare(result: Verification, subject: str, stored: Any, due: Any) -> None:
    if stored != due:
        add_failures(result, [Failure(subject, str(stored), str(due))], 1)


allow_in_kernels(metrics)

_FAR = 1000
NO_MOVE = -_FAR - 1  # the score of having no move, which is below every move's


def _scores(metric: Metric, captures: bool) -> Ints:
    """By code: how good a move to a position with that code is.

    A code that no position has scores NO_MOVE. That fault is reported where the code stands.
    """
    scores = np.full(CODES, NO_MOVE)
    for code in np.flatnonzero(metric.is_stored).tolist():
        move = metric.value_of_move(metric.values[code], captures)
        scores[code] = move.outcome.sign * (_FAR + 1 - (move.plies or 0))
    return scores


SCORE = _scores(DTM, captures=False)


@inline
def code_due(best: int) -> int:
    """The code of a position whose best move has this score."""
    if best == NO_MOVE:
        return ALREADY_LOST
    return DRAWN if best == 0 else int(code_of(_FAR - abs(best) + 1))


class Equation(NamedTuple):
    """The equation of either metric, as lists. Scores are counted up from that of no move."""

    quiet: NDArray[np.uint16]  # [code]: the score of a quiet move to a position with that code
    capture: NDArray[np.uint16]
    game_over: int  # the score of a move that wins the game
    no_move: int
    due: Ints  # [score]: the code of a position whose best move has it


@cache
def equation(metric: Metric) -> Equation:
    quiet, capture = (_scores(metric, captures) - NO_MOVE for captures in (False, True))
    scores = range(NO_MOVE, _FAR + 1)
    due = [metric.encode(s > 0, _FAR - abs(s) + 1) if s else DRAWN for s in scores]
    return Equation(
        quiet.astype(np.uint16), capture.astype(np.uint16), _FAR - NO_MOVE, 0, np.array(due)
    )
