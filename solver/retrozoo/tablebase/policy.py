"""How well a policy plays, measured against the tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from retrozoo.core.arrays import Flags, Packed
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.value_code import CODES, EVERY_CODE, plies_of, sign_of
from retrozoo.core.values import Outcome
from retrozoo.games.actions import action_count
from retrozoo.games.boards import as_array, whole_numbers, wrong_shape
from retrozoo.games.registry import game_in
from retrozoo.tablebase.arrays import codes_of
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.move_values import move_values, slices_of

NO_ACTION = -1  # may be given for a finished game


@dataclass(frozen=True)
class Score:
    """How a policy did in some positions. Its shares are from 0 to 1, and NaN with no positions."""

    positions: int
    keeps_outcome: float  # in a lost position, every legal move does
    best: float  # plays a quickest win, a draw, or a slowest loss
    illegal: float  # names an action that is no move; with weights, their share on such actions


@dataclass(frozen=True)
class PolicyScore(Score):
    """The score over all positions that have a move, and by their value."""

    by_outcome: dict[Outcome, Score]
    by_plies: dict[int, Score]  # odd plies are wins and even plies losses
    finished: int  # positions that were left out, since the game is over

    def __str__(self) -> str:
        def line(name: str, score: Score) -> str:
            shares = f"{score.keeps_outcome:15.1%}{score.best:8.1%}{score.illegal:9.1%}"
            return f"{name:4}{score.positions:13,}{shares}"

        lines = [f"{'positions':>17}  keeps outcome    best  illegal"]
        scores = [*self.by_outcome.items(), ("all", self)]
        lines += [line(name, score) for name, score in scores if score.positions]
        return "\n".join(
            lines + [f"Finished games left out: {self.finished:,}"] * bool(self.finished)
        )


def score_policy(files: TableFiles, packed: Packed, actions: ArrayLike) -> PolicyScore:
    """Add each position's shares up under its value's code. Every mean is then over some codes."""
    count = action_count(game_in(packed))
    policy, codes = _checked(actions, len(packed), count), codes_of(files, packed)
    sums = np.zeros((CODES, 4))  # [the position's code, a field of Score]
    for part in slices_of(packed):
        values = move_values(files, packed[part])
        playing = np.asarray(values.legal.any(axis=1))
        keeps = values.outcomes == sign_of(codes[part])[:, None]
        measure = _of_actions if policy.ndim == 1 else _of_weights
        shares = measure(policy[part], values.legal, keeps, values.best)
        if (silent := playing & np.isnan(shares[-1])).any():
            raise InvalidInputError(
                f"the policy has no action for position {part.start + np.argmax(silent)}, "
                "though the game is not over"
            )
        for field, share in enumerate((playing, *shares)):
            sums[:, field] += np.bincount(codes[part][playing], share[playing], CODES)

    signs, plies = sign_of(EVERY_CODE), plies_of(EVERY_CODE)
    decided = np.flatnonzero(sums[:, 0] * signs)
    return PolicyScore(
        *_means(sums.sum(axis=0)),
        by_outcome={each: Score(*_means(sums[signs == each.sign].sum(axis=0))) for each in Outcome},
        by_plies={int(plies[code]): Score(*_means(sums[code])) for code in decided},
        finished=len(packed) - int(sums[:, 0].sum()),
    )


def _checked(actions: ArrayLike, size: int, count: int) -> NDArray[Any]:
    policy = as_array("actions", actions)
    if policy.shape == (size,):
        if policy.dtype == np.bool_:
            raise InvalidInputError("actions must hold integers, not bool")
        return whole_numbers("actions", policy, NO_ACTION, count - 1)
    if policy.shape != (size, count):
        raise wrong_shape("actions", policy, f"({size},), or ({size}, {count}) for weights")
    if policy.size and not 0 <= policy.min() <= policy.max() < np.inf:
        raise InvalidInputError(
            "weights must be finite and not negative; of logits, give their softmax or their argmax"
        )
    return policy


def _of_actions(
    actions: NDArray[Any], legal: Flags, keeps: Flags, best: Flags
) -> list[NDArray[Any]]:
    """For each position, the shares of a Score. The last is NaN if the policy has no action."""
    chosen = np.arange(len(actions)), actions
    return [keeps[chosen], best[chosen], np.where(actions == NO_ACTION, np.nan, ~legal[chosen])]


def _of_weights(
    weights: NDArray[Any], legal: Flags, keeps: Flags, best: Flags
) -> list[NDArray[Any]]:
    """The same for a policy that draws a legal move by weight, and fails if none has any."""
    heaviest = weights.max(axis=1, keepdims=True).astype(np.float64)
    with np.errstate(invalid="ignore"):
        scaled = weights / heaviest  # so no sum overflows
        playable, kept, right, rest = (
            np.einsum("ij,ij->i", scaled, flags) for flags in (legal, keeps, best, ~legal)
        )
        return [*np.nan_to_num([kept / playable, right / playable]), rest / (playable + rest)]


def _means(sums: NDArray[Any]) -> tuple[int, float, float, float]:
    positions, *totals = sums.tolist()
    keeps, best, illegal = (total / positions if positions else np.nan for total in totals)
    return int(positions), keeps, best, illegal
