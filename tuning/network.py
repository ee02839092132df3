"""Fitting the network that judges five animals to five-piece tables."""

import random
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

import numba
import numpy as np
from benchmarks import search

import retrozoo
from retrozoo import jungle
from retrozoo.core import metrics, types
from retrozoo.engine import tb_probe
from retrozoo.engine.eval import jungle_tables
from retrozoo.engine.tb_probe import Loader
from retrozoo.games.jungle import arrays, index, rules
from retrozoo.games.jungle import packed as fields
from retrozoo.games.jungle.material import Material, equivalence_of, materials
from retrozoo.games.jungle.rules import RAT
from retrozoo.jit.compile import allow_in_kernels
from retrozoo.runtime.files import output_file
from tuning.fit import SCALE, expectation

_MATERIALS, _TRIES = 56, 1_500_000  # random positions of each
_LONG = 40  # plies. Shorter wins are many and easy to tell, so the shorter, the fewer are kept
_DOUBT = 0.001  # of a point, for each ply of a win, so that the winner has a slope to climb
_WIDTHS = 64, 32, 1
_BATCH, _BATCHES, _RATE, _DECAY = 2048, 50_000, 0.004, 0.02
_STEP = 1 / 64  # between two values of a weight that is stored as an integer

allow_in_kernels(types, metrics, tb_probe, rules, fields, index, jungle_tables, jungle_tables)


def lesson_materials() -> list[Material]:
    """Materials of different classes, and of none that the benchmarks try.

    They are a random few, and the rest of those with two rats, whose duels are the hardest.
    """
    classes = _classes()
    few = list(islice(classes, _MATERIALS))
    return few + [each for each in classes if RAT in each.first and RAT in each.second]


def _classes() -> Iterator[Material]:
    seen = {equivalence_of(Material.parse(name), 0).model for name in search.MATERIALS}
    every = [
        each for each in materials(jungle_tables.ANIMALS) if len(each.first) > len(each.second)
    ]
    for material in random.Random(0).sample(every, len(every)):
        is_wanted = len(material.second) > 1 or len(seen) % 8 == 0  # a lone animal teaches little
        if is_wanted and (model := equivalence_of(material, 0).model) not in seen:
            seen.add(model)
            yield model


def lessons(material: Material, folder: Path | None) -> tuple[np.ndarray, np.ndarray]:
    """The features of random positions, and the larger army's points in each."""
    retrozoo.solve("jungle", str(material), folder=folder, progress=False)
    chance, indexer = np.random.default_rng(0), jungle.Indexer(str(material))
    indices = np.sort(chance.integers(indexer.size, size=_TRIES))
    packed = indexer.positions(indices[indexer.valid(indices)])
    with retrozoo.open_tablebase(folder) as tables:
        outcomes, plies = tables.probe_many(packed)
        kept = (outcomes == 0) | (chance.random(len(packed)) < (plies / _LONG) ** 2)
        chosen = arrays.as_fields(packed[kept])
        pages = tb_probe.new_page_table(jungle_tables.LAYOUT_SIZE, rules.STATE_SIZE)
        loader, done = Loader(pages, tables, jungle.Position.start()), 0
        features = np.empty((len(chosen), jungle_tables.FEATURES), np.int16)
        while (done := _describe(chosen, pages, features, done)) < len(chosen):
            loader.serve()
    lead = (outcomes * (0.5 - _DOUBT * plies))[kept]
    return features, (0.5 + np.where(features[:, 0], -lead, lead)).astype(np.float32)


@numba.njit
def _describe(
    chosen: np.ndarray, pages: tb_probe.PageTable, features: np.ndarray, start: int
) -> int:
    """Returns the row for which a page must first be loaded, or else the number of rows."""
    state = np.zeros(rules.STATE_SIZE, np.int64)
    pieces, codes = np.zeros((2, jungle_tables.ANIMALS), np.int64)
    for row in range(start, len(chosen)):
        fields.from_fields(chosen[row], state)
        if jungle_tables.spare_each(state, pages, pieces, codes):
            return row
        jungle_tables.describe(state, pieces, codes, features[row])
    return len(chosen)


def refit(folder: Path | None) -> None:
    taught = (lessons(material, folder) for material in lesson_materials())
    save(train(*map(np.concatenate, zip(*taught, strict=True))))


def train(features: np.ndarray, points: np.ndarray, batches: int = _BATCHES) -> list[np.ndarray]:
    """The layers that best predict the points, by Adam at a rate that falls to nothing."""
    chance = np.random.default_rng(0)
    layers = [chance.normal(0, 0.1, (jungle_tables.ROWS, _WIDTHS[0]))]
    layers += [chance.normal(0, n**-0.5, (n + 1, m)) for n, m in pairwise(_WIDTHS)]
    layers = [layer.astype(np.float32) for layer in layers]
    moments = [np.zeros((2, layer.size), np.float32) for layer in layers]
    order = chance.permutation(len(points))
    features, points = features[order], points[order]
    for batch in range(batches):
        start = batch * _BATCH % (len(points) - _BATCH)
        slopes = _slopes(layers, features[start : start + _BATCH], points[start : start + _BATCH])
        rate = _RATE * min(batch / 500, 1 - batch / batches)
        for layer, slope, moment in zip(layers, slopes, moments, strict=True):
            _descend(layer.ravel(), slope.ravel(), *moment, np.float32(rate))
    return layers


def _slopes(layers: list[np.ndarray], features: np.ndarray, points: np.ndarray) -> list[np.ndarray]:
    """How the cross-entropy of a batch changes with each weight."""
    signals = [_gather(layers[0], features)]
    for layer in layers[1:]:
        signals.append(np.maximum(signals[-1], 0, out=signals[-1]) @ layer[:-1] + layer[-1])
    error, slopes = expectation(SCALE * signals.pop()) - points[:, None], []
    for layer, signal in zip(layers[:0:-1], signals[::-1], strict=True):
        slopes.append(np.vstack([signal.T @ error, error.sum(0)]))
        error = np.dot(error, layer[:-1].T) * (signal > 0)
    return [_scatter(error, features), *slopes[::-1]]


@numba.njit
def _gather(first: np.ndarray, features: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(features), _WIDTHS[0]), np.float32)
    for row in range(len(features)):
        for feature in features[row]:
            for unit in range(_WIDTHS[0]):
                sums[row, unit] += first[feature, unit]
    return sums


@numba.njit
def _scatter(error: np.ndarray, features: np.ndarray) -> np.ndarray:
    slope = np.zeros((jungle_tables.ROWS, _WIDTHS[0]), np.float32)
    for row in range(len(features)):
        for feature in features[row]:
            for unit in range(_WIDTHS[0]):
                slope[feature, unit] += error[row, unit]
    return slope


@numba.njit(fastmath=True, error_model="numpy")
def _descend(
    weights: np.ndarray, slope: np.ndarray, mean: np.ndarray, square: np.ndarray, rate: float
) -> None:
    """One step of Adam. Weights decay, and stay within what a byte can hold."""
    real, most = np.float32, np.float32(127 * _STEP)
    for n in range(weights.size):
        noisy = slope[n] + real(1e-12)  # means that faded to nothing would be slow to compute with
        mean[n] += real(0.1) * (noisy - mean[n])
        square[n] += real(0.002) * (noisy * noisy - square[n])
        step = mean[n] / (np.sqrt(square[n]) + real(0.01)) + real(_DECAY) * weights[n]
        weights[n] = min(max(weights[n] - rate * step, -most), most)


def save(layers: list[np.ndarray]) -> None:
    """Each layer of integers makes the signals 1 / _STEP times larger, which the last undoes."""
    first, second, last = layers
    with output_file(jungle_tables.FILE) as file:
        np.savez_compressed(
            file,
            first=np.rint(first / _STEP).astype(np.int8),
            second=np.rint(second[:-1].T / _STEP).astype(np.int16, order="C"),
            bias=np.rint(second[-1] / _STEP**2).astype(np.int32),
            last=SCALE * np.append(last[:-1] * _STEP**2, last[-1]),
        )
