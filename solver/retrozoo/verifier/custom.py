"""Proving a solved custom game: every value must follow from the values after each move.

The proof is the one in `checks`, with distances of any length. It shares only `games.custom`, which
calls the user's function, with the solver. It finds positions by binary search, and not by hashing.
"""

import numpy as np

from retrozoo.core.metrics import NO_PLIES, Values
from retrozoo.core.types import Ints
from retrozoo.core.values import DRAW, LOSS, WIN, Value
from retrozoo.games.custom import ENDS_DRAWN, ENDS_WON, Expander
from retrozoo.runtime.jobs import Job
from retrozoo.verifier.checks import MAX_SHOWN, Failure, Verification, add_failures

_TASK_SIZE = 1 << 15  # positions
_WON = 1 << 40  # a win in n plies scores _WON - n, a loss the negative of that, and a draw 0


def verify_custom(expander: Expander, positions: Ints, values: Values, job: Job) -> Verification:
    def check(first: int) -> list[tuple[list[Failure], int]]:
        found = []
        for returned, children in expander.successors(positions[first : first + _TASK_SIZE]):
            found.append(_check(positions, values, first, returned, children))
            first += returned.size
        return found

    result = Verification(expander.name, positions.size)
    for found in job.stream(check, range(0, positions.size, _TASK_SIZE)):
        for shown, failures in found:
            add_failures(result, shown, failures)
    return result


def _check(
    positions: Ints, values: Values, first: int, returned: Ints, children: Ints
) -> tuple[list[Failure], int]:
    """Check the positions from `first` on. Return the first failures, and the number of all."""
    order, indices = np.argsort(children), np.empty_like(children)  # a sorted search is faster
    indices[order] = positions.searchsorted(children[order]).clip(max=positions.size - 1)
    parents = np.repeat(np.arange(returned.size), returned.clip(min=0))
    best = np.select([returned == ENDS_WON, returned == ENDS_DRAWN], [_WON, 0], -_WON)
    plies_after = values.plies[indices].astype(np.int64)
    np.maximum.at(best, parents, (plies_after + 1 - _WON) * values.outcomes[indices])
    due = np.sign(best), np.where(best == 0, NO_PLIES, _WON - abs(best))
    stored = [array[first : first + returned.size] for array in values]
    is_wrong = (stored[0] != due[0]) | (stored[1] != due[1])
    is_unknown = positions[indices] != children
    is_wrong[parents[is_unknown]] = True

    def failure(row: int) -> Failure:
        unknown = children[is_unknown & (parents == row)]
        return Failure(
            f"position {positions[first + row]}",
            _describe(stored[0][row], stored[1][row]),
            f"unknown, since a move leads to {unknown[0]}, which has no value"
            if unknown.size
            else _describe(due[0][row], due[1][row]),
        )

    rows = np.flatnonzero(is_wrong).tolist()
    return [failure(row) for row in rows[:MAX_SHOWN]], len(rows)


def _describe(sign: int, plies: int) -> str:
    return str(Value(WIN if sign > 0 else LOSS, int(plies)) if sign else Value(DRAW))
