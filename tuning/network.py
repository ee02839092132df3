"""Trains the network of engine/eval/jungle_tables.py on positions from five-piece tables."""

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
from retrozoo.engine.eval import jungle as evaluation
from retrozoo.engine.eval import jungle_tables
from retrozoo.engine.tb_probe import PageLoader
from retrozoo.games.jungle import arrays, index, rules
from retrozoo.games.jungle import packed as fields
from retrozoo.games.jungle.material import Material, equivalence_of, materials
from retrozoo.games.jungle.rules import RAT
from retrozoo.jit.compile import allow_in_kernels
from retrozoo.runtime.files import open_output
from tuning.evaluation import SCALE, expected_points

_MATERIALS, _SAMPLES = 56, 1_500_000  # random positions of each
_LONG_WIN = 40  # plies; shorter wins are common and easy, so they are subsampled
_PLY_PENALTY = 0.001  # points per ply of a win, so that the network prefers faster wins
_WIDTHS = 64, 32, 1
_BATCH, _BATCHES, _LEARNING_RATE, _WEIGHT_DECAY = 2048, 50_000, 0.004, 0.02
_QUANTUM = 1 / 64  # the step between quantised weights

allow_in_kernels(types, metrics, tb_probe, rules, fields, index, evaluation, jungle_tables)


def training_materials() -> list[Material]:
    """Return materials of distinct equivalence classes, none of which the benchmarks test on.

    They are a random sample, plus all the others with two rats, which are the hardest to learn.
    """
    classes = _material_classes()
    few = list(islice(classes, _MATERIALS))
    return few + [each for each in classes if RAT in each.first and RAT in each.second]


def _material_classes() -> Iterator[Material]:
    seen = {equivalence_of(Material.parse(name), 0).canonical for name in search.MATERIALS}
    every = [
        each
        for each in materials(jungle_tables.NETWORK_PIECES)
        if len(each.first) > len(each.second)
    ]
    for material in random.Random(0).sample(every, len(every)):
        is_wanted = len(material.second) > 1 or len(seen) % 8 == 0  # a lone animal teaches little
        if is_wanted and (model := equivalence_of(material, 0).canonical) not in seen:
            seen.add(model)
            yield model


def training_set(material: Material, folder: Path | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the features of random positions, and the larger army's points in each."""
    retrozoo.solve("jungle", str(material), folder=folder, progress=False)
    rng, indexer = np.random.default_rng(0), jungle.Indexer(str(material))
    indices = np.sort(rng.integers(indexer.size, size=_SAMPLES))
    packed = indexer.positions(indices[indexer.valid(indices)])
    with retrozoo.open_tablebase(folder) as tables:
        outcomes, plies = tables.probe_many(packed)
        kept = (outcomes == 0) | (rng.random(len(packed)) < (plies / _LONG_WIN) ** 2)
        chosen = arrays.as_fields(packed[kept])
        pages = tb_probe.new_page_table(jungle_tables.INDEX_PARAMS_SIZE, rules.STATE_SIZE)
        loader, done = PageLoader(pages, tables, jungle.Position.start(), jungle_tables), 0
        features = np.empty((len(chosen), jungle_tables.ACTIVE_FEATURES), np.int16)
        while (done := _extract_features(chosen, pages, features, done)) < len(chosen):
            loader.serve()
    lead = (outcomes * (0.5 - _PLY_PENALTY * plies))[kept]
    return features, (0.5 + np.where(features[:, 0], -lead, lead)).astype(np.float32)


@numba.njit
def _extract_features(
    chosen: np.ndarray, pages: tb_probe.PageTable, features: np.ndarray, start: int
) -> int:
    """Fill `features` from row `start` on. Return the row that needs a page, or the row count."""
    state = np.zeros(rules.STATE_SIZE, np.int64)
    pieces, codes = np.zeros((2, jungle_tables.NETWORK_PIECES), np.int64)
    for row in range(start, len(chosen)):
        fields.from_fields(chosen[row], state)
        if jungle_tables.probe_without_each(state, pages, tb_probe.BY_DTM, pieces, codes):
            return row
        jungle_tables.extract_features(state, pieces, codes, features[row])
    return len(chosen)


def refit(folder: Path | None) -> None:
    sets = (training_set(material, folder) for material in training_materials())
    save(train(*map(np.concatenate, zip(*sets, strict=True))))


def train(features: np.ndarray, points: np.ndarray, batches: int = _BATCHES) -> list[np.ndarray]:
    """Fit the layers by Adam, with a learning rate that warms up and then falls linearly to 0."""
    rng = np.random.default_rng(0)
    layers = [rng.normal(0, 0.1, (jungle_tables.INPUTS, _WIDTHS[0]))]
    layers += [rng.normal(0, n**-0.5, (n + 1, m)) for n, m in pairwise(_WIDTHS)]
    layers = [layer.astype(np.float32) for layer in layers]
    moments = [np.zeros((2, layer.size), np.float32) for layer in layers]
    order = rng.permutation(len(points))
    features, points = features[order], points[order]
    for batch in range(batches):
        start = batch * _BATCH % (len(points) - _BATCH)
        rows = slice(start, start + _BATCH)
        gradients = _gradients(layers, features[rows], points[rows])
        rate = _LEARNING_RATE * min(batch / 500, 1 - batch / batches)
        for layer, gradient, moment in zip(layers, gradients, moments, strict=True):
            _adam_step(layer.ravel(), gradient.ravel(), *moment, np.float32(rate))
    return layers


def _gradients(
    layers: list[np.ndarray], features: np.ndarray, points: np.ndarray
) -> list[np.ndarray]:
    """Return the gradient of a batch's cross-entropy for each layer, by backpropagation."""
    outputs = [_sparse_forward(layers[0], features)]
    for layer in layers[1:]:
        outputs.append(np.maximum(outputs[-1], 0, out=outputs[-1]) @ layer[:-1] + layer[-1])
    error, gradients = expected_points(SCALE * outputs.pop()) - points[:, None], []
    for layer, output in zip(layers[:0:-1], outputs[::-1], strict=True):
        gradients.append(np.vstack([output.T @ error, error.sum(0)]))
        error = np.dot(error, layer[:-1].T) * (output > 0)
    return [_sparse_backward(error, features), *gradients[::-1]]


@numba.njit
def _sparse_forward(first: np.ndarray, features: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(features), _WIDTHS[0]), np.float32)
    for row in range(len(features)):
        for feature in features[row]:
            for unit in range(_WIDTHS[0]):
                sums[row, unit] += first[feature, unit]
    return sums


@numba.njit
def _sparse_backward(error: np.ndarray, features: np.ndarray) -> np.ndarray:
    gradient = np.zeros((jungle_tables.INPUTS, _WIDTHS[0]), np.float32)
    for row in range(len(features)):
        for feature in features[row]:
            for unit in range(_WIDTHS[0]):
                gradient[feature, unit] += error[row, unit]
    return gradient


@numba.njit(fastmath=True, error_model="numpy")
def _adam_step(
    weights: np.ndarray, gradient: np.ndarray, mean: np.ndarray, square: np.ndarray, rate: float
) -> None:
    """Take one step of AdamW, and clip the weights to what a quantised byte can hold."""
    real, limit = np.float32, np.float32(127 * _QUANTUM)
    for n in range(weights.size):
        noisy = gradient[n] + real(1e-12)  # avoids slow denormal numbers
        mean[n] += real(0.1) * (noisy - mean[n])
        square[n] += real(0.002) * (noisy * noisy - square[n])
        step = mean[n] / (np.sqrt(square[n]) + real(0.01)) + real(_WEIGHT_DECAY) * weights[n]
        weights[n] = min(max(weights[n] - rate * step, -limit), limit)


def save(layers: list[np.ndarray]) -> None:
    """Quantise and write the layers. The output layer undoes the hidden layers' scaling."""
    first, second, last = layers
    with open_output(jungle_tables.NETWORK_FILE) as file:
        np.savez_compressed(
            file,
            first=np.rint(first / _QUANTUM).astype(np.int8),
            second=np.rint(second[:-1].T / _QUANTUM).astype(np.int16, order="C"),
            bias=np.rint(second[-1] / _QUANTUM**2).astype(np.int32),
            last=SCALE * np.append(last[:-1] * _QUANTUM**2, last[-1]),
        )
