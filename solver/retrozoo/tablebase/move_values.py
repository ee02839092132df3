"""The value of every move in an array of positions, and the scoring of a policy against them.

An *action* is a move's number in a list that is the same for every position and both players, as in
reinforcement learning. All values here ignore the 30-move rule. This module imports numba.

A WDL table gives a move's outcome but no plies. Such a move counts as `best` only if no length
could change that: it draws a drawn game, or it is the only move that keeps the outcome.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from retrozoo.core import metrics, types
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.metrics import (
    ALL_CODES,
    CODE_COUNT,
    DRAWN,
    NO_PLIES,
    plies_of,
    preference_of,
    sign_of,
)
from retrozoo.core.types import Bytes, Flags, Ints, Packed, moved_piece, origin_of, target_of
from retrozoo.core.values import Outcome
from retrozoo.games.arrays import (
    NO_ACTION,
    action_table,
    as_array,
    count_actions,
    integer_array,
    shape_error,
)
from retrozoo.games.registry import arrays_of, game_in
from retrozoo.jit.compile import allow_in_kernels, kernel
from retrozoo.runtime.jobs import Job
from retrozoo.tablebase.arrays import probe_codes_or_wdl
from retrozoo.tablebase.files import TableFiles

allow_in_kernels(types, metrics)

ILLEGAL = -2  # the outcome of an illegal action: below a loss, so that argmax skips it
_SLICE = 1 << 23  # actions at a time
_SOME_WIN, _SOME_LOSS = CODE_COUNT, CODE_COUNT + 1  # stand for codes whose plies are unknown


class MoveValues(NamedTuple):
    """The value of each move for the player who makes it. Every array is [position, action]."""

    legal: Flags
    best: Flags  # the quickest wins, the draws, or the slowest losses
    outcomes: NDArray[np.int8]  # 1 for a win, 0 for a draw, -1 for a loss, -2 if not legal
    plies: NDArray[np.int16]  # the move included; -1 in a draw, if unknown, and if not legal


def move_values(files: TableFiles, packed: Packed, threads: int = 1) -> MoveValues:
    """Probe every move. The positions must be legal, since the kernels do not check them."""
    game, parts = game_in(packed), _slices(packed)
    shape = (len(packed), count_actions(game))
    legal, best = np.zeros(shape, np.bool_), np.zeros(shape, np.bool_)
    values = MoveValues(legal, best, np.empty(shape, np.int8), np.empty(shape, np.int16))

    def fill(part: slice) -> None:
        values.outcomes[part], values.plies[part] = ILLEGAL, NO_PLIES
        rows, moves, after = arrays_of(game.name).successors(packed[part])
        codes, wdl_moves, wdl = probe_codes_or_wdl(files, after)
        rows, actions = part.start + rows, action_table(game)
        _fill_rows(values, actions, rows, moves, codes)  # it takes NO_POSITION for a draw
        if wdl_moves.size:
            moves = moves[wdl_moves]
            cells = rows[wdl_moves], actions[moved_piece(moves), origin_of(moves), target_of(moves)]
            values.outcomes[cells] = -np.sign(wdl)
            touched = np.unique(cells[0])
            values.best[touched] = _known_best(values.outcomes[touched], values.plies[touched])

    if len(parts) == 1:
        fill(parts[0])
    else:
        with Job(threads) as job:
            job.run(fill, parts)
    return values


def _known_best(outcomes: NDArray[np.int8], plies: NDArray[np.int16]) -> Flags:
    """Like `are_best` for the rows of `MoveValues`, with False where it is unknown."""
    top = outcomes.max(axis=1, keepdims=True)
    keeps = outcomes == top
    preferences = np.where(keeps, -top * np.where(plies == NO_PLIES, CODE_COUNT, plies), -np.inf)
    best = preferences == preferences.max(axis=1, keepdims=True)
    is_open = (keeps & (plies == NO_PLIES)).any(axis=1) & (keeps.sum(axis=1) > 1) & (top[:, 0] != 0)
    return np.asarray(best & (~is_open[:, None] | (plies == 1)))


def _slices(packed: Packed) -> list[slice]:
    """Split an array into slices small enough to list all their moves at once."""
    size = _SLICE // count_actions(game_in(packed))
    return [slice(start, start + size) for start in range(0, len(packed), size)]


@kernel
def _fill_rows(values: MoveValues, actions: Ints, rows: Ints, moves: Ints, codes: Bytes) -> None:
    """Write moves into `values`, given the codes after them, which are the opponent's values."""
    stop = 0
    while stop < rows.size:
        start, row, lowest = stop, rows[stop], preference_of(codes[stop])
        while stop < rows.size and rows[stop] == row:
            lowest = min(lowest, preference_of(codes[stop]))
            stop += 1
        for number in range(start, stop):
            move, code = moves[number], codes[number]
            action = actions[moved_piece(move), origin_of(move), target_of(move)]
            values.legal[row, action] = True
            values.best[row, action] = preference_of(code) == lowest
            values.outcomes[row, action] = -sign_of(code)
            values.plies[row, action] = plies_of(code) + (plies_of(code) != NO_PLIES)


@dataclass(frozen=True)
class Score:
    """A policy's results in some positions, as shares from 0 to 1, or NaN with no positions."""

    positions: int
    keeps_outcome: float  # in a lost position, every legal move does
    best: float  # plays a quickest win, a draw, or a slowest loss; NaN if plies are unknown
    illegal: float  # chooses an illegal action; with weights, the share of weight on those


@dataclass(frozen=True)
class PolicyScore(Score):
    """The score over all positions that have a move, and broken down by their value."""

    by_outcome: dict[Outcome, Score]
    by_plies: dict[int, Score]  # odd plies are wins and even plies losses
    finished: int  # positions that were left out, since the game is over

    def __str__(self) -> str:
        def line(name: str, score: Score) -> str:
            best = "unknown" if np.isnan(score.best) else f"{score.best:.1%}"
            shares = f"{score.keeps_outcome:15.1%}{best:>8}{score.illegal:9.1%}"
            return f"{name:4}{score.positions:13,}{shares}"

        lines = [f"{'positions':>17}  keeps outcome    best  illegal"]
        scores = [*self.by_outcome.items(), ("all", self)]
        lines += [line(name, score) for name, score in scores if score.positions]
        return "\n".join(
            lines + [f"Finished games left out: {self.finished:,}"] * bool(self.finished)
        )


def score_policy(files: TableFiles, packed: Packed, actions: ArrayLike) -> PolicyScore:
    """Score a policy. Results are summed by the position's code, and then grouped for the means."""
    count = count_actions(game_in(packed))
    policy = _parse_policy(actions, len(packed), count)
    codes, wdl_rows, wdl = probe_codes_or_wdl(files, packed)
    groups = codes.astype(np.int16)
    groups[wdl_rows] = np.array([DRAWN, _SOME_WIN, _SOME_LOSS])[np.sign(wdl)]
    signs, plies = np.append(sign_of(ALL_CODES), [1, -1]), plies_of(ALL_CODES)
    sums = np.zeros((signs.size, 4))  # [the position's group, a field of Score]
    for part in _slices(packed):
        values = move_values(files, packed[part])
        playing = np.asarray(values.legal.any(axis=1))
        keeps = values.outcomes == signs[groups[part]][:, None]
        measure = _score_actions if policy.ndim == 1 else _score_weights
        shares = measure(policy[part], values.legal, keeps, values.best)
        if (no_action := playing & np.isnan(shares[-1])).any():
            raise InvalidInputError(
                f"the policy has no action for position {part.start + np.argmax(no_action)}, "
                "though the game is not over"
            )
        for field, share in enumerate((playing, *shares)):
            sums[:, field] += np.bincount(groups[part][playing], share[playing], signs.size)

    sums[CODE_COUNT:, 2] = np.where(sums[CODE_COUNT:, 0], np.nan, 0)  # the best moves are unknown
    decided = np.flatnonzero((sums[:, 0] * signs)[:CODE_COUNT])
    return PolicyScore(
        *_means(sums.sum(axis=0)),
        by_outcome={each: Score(*_means(sums[signs == each.sign].sum(axis=0))) for each in Outcome},
        by_plies={int(plies[code]): Score(*_means(sums[code])) for code in decided},
        finished=len(packed) - int(sums[:, 0].sum()),
    )


def _parse_policy(actions: ArrayLike, size: int, count: int) -> NDArray[Any]:
    policy = as_array("actions", actions)
    if policy.shape == (size,):
        if policy.dtype == np.bool_:
            raise InvalidInputError("actions must hold integers, not bool")
        return integer_array("actions", policy, NO_ACTION, count - 1)
    if policy.shape != (size, count):
        raise shape_error("actions", policy, f"({size},), or ({size}, {count}) for weights")
    if policy.size and not 0 <= policy.min() <= policy.max() < np.inf:
        raise InvalidInputError(
            "weights must be finite and not negative; of logits, give their softmax or their argmax"
        )
    return policy


def _score_actions(
    actions: NDArray[Any], legal: Flags, keeps: Flags, best: Flags
) -> list[NDArray[Any]]:
    """Return each position's keeps_outcome, best and illegal; the last is NaN with no action."""
    chosen = np.arange(len(actions)), actions
    return [keeps[chosen], best[chosen], np.where(actions == NO_ACTION, np.nan, ~legal[chosen])]


def _score_weights(
    weights: NDArray[Any], legal: Flags, keeps: Flags, best: Flags
) -> list[NDArray[Any]]:
    """Like `_score_actions`, for a policy that picks a legal move in proportion to its weight."""
    maximum = weights.max(axis=1, keepdims=True).astype(np.float64)
    with np.errstate(invalid="ignore"):
        scaled = weights / maximum  # so no sum overflows
        playable, kept, right, rest = (
            np.einsum("ij,ij->i", scaled, flags) for flags in (legal, keeps, best, ~legal)
        )
        return [*np.nan_to_num([kept / playable, right / playable]), rest / (playable + rest)]


def _means(sums: NDArray[Any]) -> tuple[int, float, float, float]:
    positions, *totals = sums.tolist()
    keeps, best, illegal = (total / positions if positions else np.nan for total in totals)
    return int(positions), keeps, best, illegal
