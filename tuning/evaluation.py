"""Fitting the weights of Jungle's evaluation to games and to the tables."""

from pathlib import Path

import numba
import numpy as np

import retrozoo
from retrozoo import Tablebase, jungle
from retrozoo.core import types
from retrozoo.core.position import state_of
from retrozoo.engine.eval import jungle as evaluation
from retrozoo.engine.eval.jungle import CELLS
from retrozoo.games.jungle import rules
from retrozoo.jit.compile import allow_in_kernels
from retrozoo.runtime.files import output_file
from tuning.fit import expectation, fit_weights

# The stronger animal is on either side.
MATERIALS = ("ERvLT", "LTvEW", "EWvPR", "LRvLR", "PDvPC", "TWvLD", "ECvTR", "ELWvT", "PDCvL")
_TABLE_SHARE = 0.04
_TRUST = 0.8  # in the rest of the game, as against the position's own search

allow_in_kernels(types, rules, evaluation, evaluation)


def refit(plies: np.ndarray, folder: Path | None) -> None:
    """Rewrite the weights, from the plies of recorded games and from the tables in a folder."""
    calm = plies["calm"]
    retrozoo.solve("jungle", *MATERIALS, folder=folder)
    with retrozoo.open_tablebase(folder) as tables:
        known, outcomes = _calm_positions(tables, int(_TABLE_SHARE * calm.sum()))
    positions = [*jungle.unpack(plies["position"][calm]), *known]
    states = np.array([state_of(position) for position in positions], np.int16)
    counts = np.zeros((len(states), CELLS.sum()), np.int8)
    _count(states, np.flatnonzero(CELLS), counts)
    _write(fit_weights(counts, np.concatenate([_points(plies)[calm], outcomes])))


def _write(fitted: np.ndarray) -> None:
    lines = ["# Written by `python -m tuning`. weights.py explains the rows and columns."]
    for term, (name, (rows, columns)) in enumerate(evaluation.SHAPES.items()):
        lines += [f"{name} = [", *(f"  {row}," for row in fitted[term, :rows, :columns].tolist())]
        lines += ["]"]
    with output_file(evaluation.FILE) as file:
        file.write(("\n".join(lines) + "\n").encode())


def _points(plies: np.ndarray) -> np.ndarray:
    """What each position proved to be worth: its score, blended with those that followed."""
    points = expectation(plies["score"].astype(np.float64))
    for row in np.flatnonzero(plies["continued"])[::-1]:
        points[row] += _TRUST * (1 - points[row + 1] - points[row])
    return points


def _calm_positions(tables: Tablebase, tries: int) -> tuple[list[jungle.Position], np.ndarray]:
    """Random positions with their points, but none in which a capture or a den is at hand."""
    chance, positions = np.random.default_rng(0), []
    for indexer in map(jungle.Indexer, MATERIALS):
        indices = chance.integers(indexer.size, size=tries // len(MATERIALS))
        for index in indices[indexer.valid(indices)].tolist():
            state = state_of(position := indexer.position(index))
            at_den = evaluation.wins_next(state) or rules.in_check(state)
            if not at_den and not evaluation.may_capture(state):
                positions.append(position)
    return positions, (tables.probe_many(jungle.pack(positions)).outcomes + 1) / 2


@numba.njit
def _count(states: np.ndarray, cells: np.ndarray, counts: np.ndarray) -> None:
    """How much more often the mover has each cell than the opponent."""
    for row in range(len(states)):
        mine, theirs = np.zeros_like(evaluation.WEIGHTS), np.zeros_like(evaluation.WEIGHTS)
        evaluation.judge(states[row].astype(np.int64), mine, theirs)
        counts[row] = mine.ravel()[cells] - theirs.ravel()[cells]
