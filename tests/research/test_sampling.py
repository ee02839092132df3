"""Samples and shuffles must be even at sizes that no table in the tests has."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrozoo.research.scanning import sampling
from retrozoo.research.scanning.sampling import draw_quotas, in_batches, shuffled


def test_a_sample_of_tens_of_billions_of_rows_is_exact_and_in_proportion():
    counts = np.tile([1 << 18, 0, 1 << 17], 100_000)
    for size in (0, 1, 3_000_000, 20 * 10**9, counts.sum() - 1, counts.sum() + 1):
        quotas = draw_quotas(counts, size, np.random.default_rng(0))
        assert quotas.sum() == min(size, counts.sum())
        assert (quotas >= 0).all() and (quotas <= counts).all()
        assert size < 2 or quotas[::3].sum() / size == pytest.approx(2 / 3, abs=0.002)


def test_beyond_numpys_limit_quotas_are_still_hypergeometric(monkeypatch):
    monkeypatch.setattr(sampling, "_NUMPYS_LIMIT", 0)
    random, trials = np.random.default_rng(0), 4000
    drawn = Counter(draw_quotas(np.array([3, 0, 2]), 2, random)[0] for _ in range(trials))
    assert [drawn[n] / trials for n in range(3)] == pytest.approx([0.1, 0.6, 0.3], abs=0.025)


def test_a_shuffle_by_way_of_the_disk_gives_every_order_alike(monkeypatch, tmp_path):
    monkeypatch.setattr(sampling, "_RUN", 3)
    random, orders = np.random.default_rng(0), Counter()
    for _ in range(2400):
        total, runs = shuffled([np.arange(2), np.arange(2, 4)], random, tmp_path)
        orders[tuple(np.concatenate([*runs]))] += 1
    assert total == 4 and len(orders) == 24 and {*map(frozenset, orders)} == {frozenset(range(4))}
    assert sum((seen - 100) ** 2 / 100 for seen in orders.values()) < 50  # χ², at the 0.1% level
    assert not any(tmp_path.iterdir())


@given(st.lists(st.integers(0, 20), max_size=8), st.integers(1, 9))
def test_batches_keep_every_row_in_order(sizes, size):
    rows = np.arange(sum(sizes))
    batches = list(in_batches(np.split(rows, np.cumsum(sizes, dtype=int)), size))
    assert [batch.tolist() for batch in batches] == [
        rows[start : start + size].tolist() for start in range(0, rows.size, size)
    ]
