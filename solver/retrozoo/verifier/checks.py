"""The check that every position must pass, and the record of those that fail it.

A position's stored value must be the value of its best move, as computed from the stored values of
its successors. If every position passes, the table is exact: the distance falls at each ply of a
win, so no cycle can support a false one, and by induction on the true distance none is missed.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core import metrics
from retrozoo.core.metrics import CODE_COUNT, DRAWN, DTM, DTZ, NO_POSITION, Metric
from retrozoo.core.types import Ints
from retrozoo.games.index import position_or_none
from retrozoo.jit.compile import inline
from retrozoo.tablebase.table import Table

MAX_SHOWN = 10  # failures listed for each table

_MAX_DISTANCE = 1000  # more than any code holds
NO_MOVE = 0  # the score of having no move, which is below the score of every move
_DRAW = _MAX_DISTANCE + 1  # a loss in n plies scores n, and a win in n scores 2 * _DRAW - n
GAME_WON = 2 * _DRAW - 1  # the score of a move that wins at once


class Scoring(NamedTuple):
    """Lookup tables that order moves by integer scores, so that the best move is the maximum."""

    quiet: NDArray[np.uint16]  # [code]: the score of a quiet move to a position with that code
    capture: NDArray[np.uint16]  # [code]: likewise for a capture, which resets the halfmove clock
    expected: Ints  # [score]: the code of a position whose best move has that score


@cache
def scoring(metric: Metric) -> Scoring:
    """Build a metric's lookup tables. An invalid code scores NO_MOVE, and fails where it stands."""
    quiet, capture = np.full((2, CODE_COUNT), NO_MOVE, np.uint16)
    for code in np.flatnonzero(metric.is_stored).tolist():
        for scores, captures in ((quiet, False), (capture, True)):
            move = metric.value_of_move(metric.values[code], captures)
            scores[code] = _DRAW + move.outcome.sign * (_DRAW - (move.plies or 0))
    losses = [metric.encode(False, plies) for plies in range(_DRAW)]
    wins = [metric.encode(True, plies) for plies in range(_MAX_DISTANCE, 0, -1)]
    return Scoring(quiet, capture, np.array([*losses, DRAWN, *wins]))


class Failure(NamedTuple):
    """One discrepancy in a table."""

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
    catalogued: bool = False  # whether the catalogue has a digest to compare it with
    path: str = ""  # of the file; each copy of a table has a result of its own


class Findings(NamedTuple):
    """The arrays in which a kernel records what it has checked."""

    code_counts: Ints  # [group, code]: how many positions; each game chooses its two groups
    failed: Ints  # one element: the number of failures
    first: Ints  # [failure]: the index or sample, the stored code, the expected code

    @classmethod
    def empty(cls) -> "Findings":
        return cls(np.zeros((2, CODE_COUNT), int), np.zeros(1, int), np.zeros((MAX_SHOWN, 3), int))

    def add_to(
        self, result: Verification, describe: Callable[[int], str], metric: Metric = DTM
    ) -> None:
        shown = [
            Failure(describe(index), *(_describe_code(code, metric) for code in codes))
            for index, *codes in self.first[: self.failed[0]].tolist()
        ]
        add_failures(result, shown, int(self.failed[0]))


@inline
def check_code(findings: Findings, index: int, stored: int, expected: int) -> None:
    """Record a failure if the stored code is not the expected one."""
    if stored != expected:
        if findings.failed[0] < MAX_SHOWN:
            row = findings.first[findings.failed[0]]
            row[0], row[1], row[2] = index, stored, expected
        findings.failed[0] += 1


def describe_index(table: Table, index: int) -> str:
    position = position_or_none(table.indexer, index)
    return position.fen() if position else f"index {index}"


def _describe_code(code: int, metric: Metric) -> str:
    if code >= CODE_COUNT:
        return "more plies than a table holds"
    if code == NO_POSITION:
        return "no position"
    if metric is DTM:
        return str(metrics.decode_value(code))
    return str(metrics.decode_clock(code, 0)) if DTZ.is_stored[code] else f"the unused code {code}"


def add_failures(result: Verification, failures: Iterable[Failure], count: int) -> None:
    result.failures += count
    result.first_failures = [*result.first_failures, *failures][:MAX_SHOWN]


def compare(result: Verification, subject: str, stored: Any, expected: Any) -> None:
    if stored != expected:
        add_failures(result, [Failure(subject, str(stored), str(expected))], 1)
