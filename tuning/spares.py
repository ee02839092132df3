"""Fitting the weights for positions that have one animal too many for the tables."""

import numba
import numpy as np

from retrozoo import Tablebase, jungle
from retrozoo.core import scalar, value_code
from retrozoo.core.position import state_of
from retrozoo.engine.loader import Loader
from retrozoo.games import directory
from retrozoo.games.jungle import endings, evaluation, index, rules, weights
from retrozoo.retrograde.jit import allow_in_kernels
from tuning.evaluation import calm_positions
from tuning.fit import refit_terms

# None is of the same class as one that benchmarks/search.py tries.
MATERIALS = ("ETRvLW", "LPCvEW", "EDRvTR", "PWCvLD", "TPRvER", "ELDvEL", "PDCvPW", "LDCRvE")
_POSITIONS = 200_000
_SETTLED = 1500  # a score that shows that a player wins even without an animal

allow_in_kernels(scalar, value_code, directory, rules, index, weights, evaluation, endings)


@numba.njit
def _judge(state: np.ndarray, pages: directory.Directory, tallies: np.ndarray) -> int:
    tallies[:] = 0
    tallies[0, weights.TRUST, 0, 0] = evaluation.evaluate(state) / 100
    return endings.judge_by_spares(state, pages, 0, tallies[0], tallies[1])


def refit(tables: Tablebase) -> np.ndarray:
    """The tables include those of MATERIALS, which give the answers."""
    positions, points = calm_positions(tables, MATERIALS, _POSITIONS)
    pages = directory.new_directory(endings.GUIDE_SIZE, rules.STATE_SIZE)
    loader = Loader(pages, tables, jungle.Position.start())
    cells = weights.cells_of(range(weights.SPARE, len(weights.SHAPES)))
    tallies, counts, rows = np.zeros((2, *cells.shape), np.float32), [], []
    for row, position in enumerate(positions):
        state = np.array(state_of(position))
        while (score := _judge(state, pages, tallies)) == directory.REQUESTED:
            loader.serve()
        if abs(score) < _SETTLED:
            counts.append((tallies[0] - tallies[1])[cells])
            rows.append(row)
    return refit_terms(cells, np.array(counts), points[rows])
