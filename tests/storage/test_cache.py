"""The cache of table bytes: right at any size, and within its share of memory."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrozoo.storage import cache, handle
from retrozoo.storage.cache import PAGE_BYTES, Cache
from retrozoo.storage.format import TableKey
from retrozoo.storage.reader import TableFile
from retrozoo.storage.writer import Dataset, Solution, write_table

KEY = TableKey("game", "rules", "material")
PAGES = {"large": 40, "small": 6, "twin": 6}
DATA = {
    name: np.random.default_rng(seed).integers(4, size=pages * PAGE_BYTES - 5, dtype=np.uint8)
    for seed, (name, pages) in enumerate(PAGES.items())
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("cache") / "table.h5"
    write_table(path, KEY, Solution({name: Dataset.of(DATA[name]) for name in DATA}, dict))
    return path


@pytest.fixture
def opened(path, monkeypatch):
    """Opens the table on a machine where the cache's share is so many pages."""
    monkeypatch.setattr(cache, "_STEP", 0)

    def open_with(pages):
        def free_memory():
            filled = sum(len(dataset.pages.arrays) for dataset in file.datasets.values())
            return (2 * pages - filled) * PAGE_BYTES

        file, shared = TableFile(path), Cache(free_memory)
        file.expect(KEY, {name: DATA[name].size for name in DATA}, shared)
        return file.datasets, shared

    return open_with


@pytest.fixture
def chunks_read(monkeypatch):
    read, calls = handle.Handle.read_chunk, []
    monkeypatch.setattr(handle.Handle, "read_chunk", lambda *a: calls.append(a[1:]) or read(*a))
    return calls


def look_up(datasets, name, count, seed):
    indices = np.random.default_rng(seed).integers(DATA[name].size, size=count)
    found = [datasets[name][int(indices[0])]] if count == 1 else datasets[name].take(indices)
    assert np.array_equal(found, DATA[name][indices])


LOOKUPS = st.tuples(st.sampled_from([*DATA]), st.sampled_from([0, 1, 3, 200]), st.integers(0, 99))


@settings(max_examples=30)
@given(st.sampled_from([1, 8, 45, 100]), st.lists(LOOKUPS, max_size=10))
def test_any_lookups_are_right_and_stay_within_the_share(opened, pages, lookups):
    datasets, shared = opened(pages)
    for lookup in lookups:
        look_up(datasets, *lookup)
        assert shared.bytes_held <= pages * PAGE_BYTES


def test_threads_may_evict_each_others_pages(opened):
    datasets, _ = opened(8)
    lookups = [(name, count, seed) for seed in range(8) for name in DATA for count in (1, 30)]
    with ThreadPoolExecutor(7) as pool:
        list(pool.map(lambda lookup: look_up(datasets, *lookup), lookups))


def test_only_what_is_asked_for_is_unpacked_and_only_once(opened, chunks_read):
    datasets, _ = opened(100)
    for _ in range(50):
        datasets["large"].take(np.array([3, 9 * PAGE_BYTES]))
    assert {start for _, start, _ in chunks_read} == {0, 9 * PAGE_BYTES}
    for _ in range(2):
        chunks_read.clear()
        look_up(datasets, "large", 5000, 0)
    assert chunks_read == []


def test_the_dataset_used_longest_ago_makes_room(opened, chunks_read):
    datasets, _ = opened(47)
    for name in ("small", "twin", "small", "large"):
        look_up(datasets, name, 500, 0)
    assert [name for name in DATA if datasets[name].pages.bytes_held] == ["large", "small"]


def test_streams_leave_the_cache_alone(opened):
    datasets, shared = opened(100)
    assert np.array_equal(datasets["large"].read(0, DATA["large"].size), DATA["large"])
    assert shared.bytes_held == 0


def test_a_search_keeps_the_addresses_of_pages_that_were_evicted(opened):
    datasets, _ = opened(2)
    pages = datasets["large"].load(7)
    look_up(datasets, "large", 500, 0)
    assert datasets["large"].pages is not pages
    page = ctypes.string_at(int(pages.addresses[7]), PAGE_BYTES)
    assert page == DATA["large"][7 * PAGE_BYTES :][:PAGE_BYTES].tobytes()
