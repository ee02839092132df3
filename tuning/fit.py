"""Logistic regression, by Newton's method."""

import numpy as np

from retrozoo.engine.eval.jungle import CELLS, PIECE_WEIGHTS, WEIGHTS

SCALE = 250  # the score at which the odds are e to 1
_STIFFNESS = 30.0  # pulls a weight towards 0, so that one of a rare cell does not follow noise
_STEPS = 4
_BLOCK = 20_000


def expectation(scores: np.ndarray) -> np.ndarray:
    """The share of a point that a score promises."""
    return 0.5 + 0.5 * np.tanh(scores / (2 * SCALE))


def fit_weights(counts: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The weights, fitted anew. `counts` has a column for each of their cells."""
    stiffness, fitted = np.full(CELLS.shape, _STIFFNESS), WEIGHTS.copy()
    stiffness[PIECE_WEIGHTS] = 0.01
    fitted[CELLS] = _fit(counts, points, WEIGHTS[CELLS], stiffness[CELLS]).round()
    before, after = (_error(counts[::10], points[::10], each[CELLS]) for each in (WEIGHTS, fitted))
    print(f"{len(points):,} positions: the error goes from {before:.4f} to {after:.4f}")
    return fitted


def _fit(
    counts: np.ndarray, points: np.ndarray, start: np.ndarray, stiffness: np.ndarray
) -> np.ndarray:
    """The weights with which `counts @ weights` best predicts each row's points, from 0 to 1."""
    weights = start.astype(np.float64)
    for _ in range(_STEPS):
        slope, curvature = stiffness * weights / SCALE, np.diag(stiffness)
        for first in range(0, len(points), _BLOCK):
            block = counts[first : first + _BLOCK].astype(np.float32)
            guess = expectation(block @ weights.astype(np.float32))
            slope += (guess - points[first : first + _BLOCK]).astype(np.float32) @ block
            block *= np.sqrt(np.maximum(guess * (1 - guess), 0.05))[:, None]
            curvature += block.T @ block
        weights -= SCALE * np.linalg.solve(curvature, slope)
    return weights


def _error(counts: np.ndarray, points: np.ndarray, weights: np.ndarray) -> float:
    """The root mean square error of the predicted points."""
    return float(np.sqrt(np.mean((expectation(counts @ weights.astype(np.float32)) - points) ** 2)))
