"""Samples and shuffles must be uniform at sizes that no table in the tests has."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrozoo.analysis import sample as sampling
from retrozoo.analysis.sample import draw_quotas, in_batches, sampled, shuffled
from retrozoo.runtime.jobs import Job
from retrozoo.tablebase.query.rows import ENTRY


def test_a_sample_of_tens_of_billions_of_rows_is_exact_and_in_proportion():
    counts = np.tile([1 << 18, 0, 1 << 17], 100_000)
    for size in (0, 1, 3_000_000, 20 * 10**9, counts.sum() - 1, counts.sum() + 1):
        quotas = draw_quotas(counts, size, np.random.default_rng(0))
        assert quotas.sum() == min(size, counts.sum())
        assert (quotas >= 0).all() and (quotas <= counts).all()
        assert size < 2 or quotas[::3].sum() / size == pytest.approx(2 / 3, abs=0.002)


def test_beyond_numpys_limit_quotas_are_still_hypergeometric(monkeypatch):
    monkeypatch.setattr(sampling, "_NUMPY_LIMIT", 0)
    random, trials = np.random.default_rng(0), 4000
    drawn = Counter(draw_quotas(np.array([3, 0, 2]), 2, random)[0] for _ in range(trials))
    assert [drawn[n] / trials for n in range(3)] == pytest.approx([0.1, 0.6, 0.3], abs=0.025)


class FakeFilter:
    """A fake `Blocks`, in which `passing(block)` gives the offsets that pass."""

    def __init__(self, blocks, step, passing):
        self.starts, self.passing, self.read = range(0, blocks * step, step), passing, []

    def entries(self, start, choose):
        self.read.append(start)
        offsets = self.passing(start // self.starts.step)
        entries = np.zeros(len(chosen := np.sort(choose(len(offsets)))), ENTRY)
        entries["index"] = start + offsets[chosen]
        return entries

    def sample(self, size, seed, job):
        return np.concatenate([*sampled(self, size, seed, job, 1)])["index"].tolist()


def test_a_sample_of_a_large_table_makes_every_set_equally_likely(monkeypatch):
    monkeypatch.setattr(sampling, "_NUMPY_LIMIT", 0)
    table = FakeFilter(9, 4, lambda block: np.arange([3, 0, 0, 1, 0, 0, 0, 0, 2][block]))
    with Job() as job:
        drawn = Counter(tuple(table.sample(2, seed, job)) for seed in range(300))
        assert table.sample(7, 0, job) == [0, 1, 2, 12, 32, 33] and table.sample(0, 0, job) == []
    assert set(drawn) == set(combinations([0, 1, 2, 12, 32, 33], 2))
    assert sum((seen - 20) ** 2 / 20 for seen in drawn.values()) < 36  # χ², at the 0.1% level


def test_a_small_sample_of_a_large_table_reads_few_blocks_and_none_twice():
    everything = np.arange(1 << 18)
    tables = [FakeFilter(50_000, everything.size, lambda _: everything) for _ in range(2)]
    with Job(1) as one, Job(3) as three:
        indices = tables[0].sample(20, 7, one)
        assert indices == tables[1].sample(20, 7, three) == sorted(set(indices))
    assert len(indices) == 20 and indices[-1] > 2**32
    assert len(set(tables[0].read)) == len(tables[0].read) < 400


def test_a_shuffle_on_disk_makes_every_order_equally_likely(monkeypatch, tmp_path):
    monkeypatch.setattr(sampling, "_RUN", 3)
    random, orders = np.random.default_rng(0), Counter()
    for _ in range(720):
        total, runs = shuffled([np.arange(2), np.arange(2, 4)], random, tmp_path)
        orders[tuple(np.concatenate([*runs]))] += 1
    assert total == 4 and len(orders) == 24 and {*map(frozenset, orders)} == {frozenset(range(4))}
    assert sum((seen - 30) ** 2 / 30 for seen in orders.values()) < 50  # χ², at the 0.1% level
    assert not any(tmp_path.iterdir())


@given(st.lists(st.integers(0, 20), max_size=8), st.integers(1, 9))
def test_batches_keep_every_row_in_order(sizes, size):
    rows = np.arange(sum(sizes))
    batches = list(in_batches(np.split(rows, np.cumsum(sizes, dtype=int)), size))
    assert [batch.tolist() for batch in batches] == [
        rows[start : start + size].tolist() for start in range(0, rows.size, size)
    ]
