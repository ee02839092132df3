"""Texel tuning of Jungle's evaluation: logistic regression on self-play and table positions.

A position's inputs are how often it uses each weight. Its target is the expected points, from 0 to
1, of the player to move. The regression is L2-regularised and solved by Newton's method.
"""

from pathlib import Path

import numba
import numpy as np

import retrozoo
from retrozoo import Tablebase, jungle
from retrozoo.core import types
from retrozoo.core.position import state_of
from retrozoo.engine.eval import jungle as evaluation
from retrozoo.engine.eval.jungle import IS_WEIGHT, MATERIAL, WEIGHTS
from retrozoo.games.jungle import rules
from retrozoo.jit.compile import allow_in_kernels
from retrozoo.runtime.files import open_output

# The stronger animal is on either side.
MATERIALS = ("ERvLT", "LTvEW", "EWvPR", "LRvLR", "PDvPC", "TWvLD", "ECvTR", "ELWvT", "PDCvL")
_TABLE_SHARE = 0.04  # table positions drawn for each self-play position
_TD_LAMBDA = 0.8  # the weight of the rest of the game, against the position's own search score
SCALE = 250  # the score at which the odds of winning are e to 1
_L2_PENALTY = 30.0  # keeps a rarely used weight from fitting noise
_NEWTON_STEPS = 4
_BLOCK_ROWS = 20_000

allow_in_kernels(types, rules, evaluation)


def refit(plies: np.ndarray, folder: Path | None) -> None:
    """Rewrite weights.toml from the plies of recorded games and the tables in `folder`."""
    calm = plies["calm"]
    retrozoo.solve("jungle", *MATERIALS, folder=folder)
    with retrozoo.open_tablebase(folder) as tables:
        known, outcomes = _table_positions(tables, int(_TABLE_SHARE * calm.sum()))
    positions = [*jungle.unpack(plies["position"][calm]), *known]
    states = np.array([state_of(position) for position in positions], np.int16)
    counts = np.zeros((len(states), IS_WEIGHT.sum()), np.int8)
    _trace_weights(states, np.flatnonzero(IS_WEIGHT), counts)
    _write_weights(_fit_weights(counts, np.concatenate([_td_targets(plies)[calm], outcomes])))


def _write_weights(fitted: np.ndarray) -> None:
    lines = ["# Written by `python -m tuning`. jungle.py explains the rows and columns."]
    for term, (name, (rows, columns)) in enumerate(evaluation.TERM_SHAPES.items()):
        lines += [f"{name} = [", *(f"  {row}," for row in fitted[term, :rows, :columns].tolist())]
        lines += ["]"]
    with open_output(evaluation.WEIGHTS_FILE) as file:
        file.write(("\n".join(lines) + "\n").encode())


def _td_targets(plies: np.ndarray) -> np.ndarray:
    """Return each position's TD(lambda) target: its own score, blended with those that followed."""
    points = expected_points(plies["score"].astype(np.float64))
    for row in np.flatnonzero(plies["continued"])[::-1]:
        points[row] += _TD_LAMBDA * (1 - points[row + 1] - points[row])
    return points


def _table_positions(tables: Tablebase, tries: int) -> tuple[list[jungle.Position], np.ndarray]:
    """Return random table positions with no capture or den threat, and their exact points."""
    rng, positions = np.random.default_rng(0), []
    for indexer in map(jungle.Indexer, MATERIALS):
        indices = rng.integers(indexer.size, size=tries // len(MATERIALS))
        for index in indices[indexer.valid(indices)].tolist():
            state = state_of(position := indexer.position(index))
            at_den = evaluation.wins_in_one(state) or rules.in_check(state)
            if not at_den and not evaluation.may_capture(state):
                positions.append(position)
    return positions, (tables.probe_many(jungle.pack(positions)).outcomes + 1) / 2


@numba.njit
def _trace_weights(states: np.ndarray, cells: np.ndarray, counts: np.ndarray) -> None:
    """Count each weight's uses by the player to move minus its uses by the opponent."""
    for row in range(len(states)):
        mine, theirs = np.zeros_like(WEIGHTS), np.zeros_like(WEIGHTS)
        evaluation.sum_terms(states[row].astype(np.int64), mine, theirs)
        counts[row] = mine.ravel()[cells] - theirs.ravel()[cells]


def expected_points(scores: np.ndarray) -> np.ndarray:
    """Convert scores to expected points by the logistic function."""
    return 0.5 + 0.5 * np.tanh(scores / (2 * SCALE))


def _fit_weights(counts: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return new weights. `counts` has a row for each position and a column for each weight."""
    penalty, fitted = np.full(IS_WEIGHT.shape, _L2_PENALTY), WEIGHTS.copy()
    penalty[MATERIAL] = 0.01
    fitted[IS_WEIGHT] = _newton(counts, points, WEIGHTS[IS_WEIGHT], penalty[IS_WEIGHT]).round()
    sample = counts[::10].astype(np.float32)
    errors = (expected_points(sample @ w[IS_WEIGHT]) - points[::10] for w in (WEIGHTS, fitted))
    before, after = (np.sqrt(np.mean(error**2)) for error in errors)  # root mean square
    print(f"{len(points):,} positions: the error goes from {before:.4f} to {after:.4f}")
    return fitted


def _newton(
    counts: np.ndarray, points: np.ndarray, start: np.ndarray, penalty: np.ndarray
) -> np.ndarray:
    """Return the weights for which `counts @ weights` best predicts `points`."""
    weights = start.astype(np.float64)
    for _ in range(_NEWTON_STEPS):
        gradient, hessian = penalty * weights / SCALE, np.diag(penalty)
        for first in range(0, len(points), _BLOCK_ROWS):
            block = counts[first : first + _BLOCK_ROWS].astype(np.float32)
            predicted = expected_points(block @ weights.astype(np.float32))
            gradient += (predicted - points[first : first + _BLOCK_ROWS]).astype(np.float32) @ block
            block *= np.sqrt(np.maximum(predicted * (1 - predicted), 0.05))[:, None]
            hessian += block.T @ block
        weights -= SCALE * np.linalg.solve(hessian, gradient)
    return weights
