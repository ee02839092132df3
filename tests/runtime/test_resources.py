"""The limits of control groups, in mock folders laid out as the kernel's admin guide describes."""

import os

import pytest

from retrozoo.runtime import resources

NO_LIMIT = 9223372036854771712  # as version 1 spells it


@pytest.fixture
def mock(tmp_path, monkeypatch):
    def mock(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(os.fsencode(f"{text}\n"))
        monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
        monkeypatch.setattr(resources, "_MEMBERSHIP", tmp_path / "membership")

    return mock


def version_2(stat):
    return "0::/a", {"a/memory.max": 800, "a/memory.stat": stat}


def version_1(stat, limit=800):
    return "4:memory:/a", {"memory/a/memory.limit_in_bytes": limit, "memory/a/memory.stat": stat}


LEAVING_500 = {
    "high alone": ("0::/a", {"a/memory.max": "max", "a/memory.high": 500}),
    "high below max": ("0::/a", {"a/memory.max": 900, "a/memory.high": 500}),
    "max below high": ("0::/a", {"a/memory.max": 500, "a/memory.high": 900}),
    "an ancestor's high, less what all its groups use": (
        "0::/a/b/c",
        {"a/b/c/memory.high": 600, "a/memory.high": 900, "a/memory.stat": "anon 400"},
    ),
    "a namespace's root": ("0::/", {"memory.high": 500}),
    "a hybrid layout": ("1:cpu:/\n0::/a", {"unified/a/memory.high": 500}),
    "a name that is not UTF-8": ("0::/\udcff:x", {"\udcff:x/memory.high": 500}),
    "shared memory, and not files": version_2("anon 100\nfile 600\nshmem 200\nactive_file 400"),
    "the kernel's": version_2("anon 100\npagetables 80\nslab_unreclaimable 70\nsock 50"),
    "not slabs that yield": version_2("anon 300\nslab_reclaimable 200\nslab 200"),
    "locked files": version_2("anon 100\nactive_anon 100\nunevictable 200"),
    "locked pages once": version_2("anon 300\ninactive_anon 100\nunevictable 200"),
    "total_shmem": version_1("rss 1\nshmem 2\ntotal_rss 100\ntotal_shmem 200\ntotal_cache 600"),
    "a kernel without total_shmem": version_1("total_rss 100\ntotal_inactive_anon 300"),
    "an unseen ancestor": version_1("hierarchical_memory_limit 600\ntotal_rss 100", NO_LIMIT),
    "memory and swap": version_1("hierarchical_memsw_limit 900\ntotal_rss 100\ntotal_swap 300"),
    "a group in a container": (
        "4:memory:/docker/1f/job",
        {"memory/job/memory.limit_in_bytes": 500},
    ),
}


@pytest.mark.parametrize(("membership", "files"), LEAVING_500.values(), ids=LEAVING_500)
def test_the_tightest_memory_limit_is_kept(mock, membership, files):
    mock(membership, files)
    assert resources.usable_memory() == 500


def test_a_group_over_its_limit_has_no_memory(mock):
    mock(*version_2("anon 900"))
    assert resources.usable_memory() == 0


def quota(folder, microseconds):
    return {f"{folder}/cpu.cfs_quota_us": microseconds, f"{folder}/cpu.cfs_period_us": 100_000}


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/a", {"a/cpu.max": "max 100000"}, 64),
        ("0::/a", {"a/cpu.max": "125000 50000"}, 3),
        ("0::/a/b", {"a/b/cpu.max": "800000 100000", "a/cpu.max": "400000 100000"}, 4),
        ("3:cpu,cpuacct:/a", quota("cpu,cpuacct/a", -1), 64),
        ("3:cpu,cpuacct:/a/b", quota("cpu,cpuacct/a/b", -1) | quota("cpu,cpuacct/a", 200_000), 2),
        ("3:cpuacct,cpu:/a", quota("cpu/a", 200_000), 2),
        ("3:cpuset:/a", quota("cpu/a", 200_000), 64),
    ],
)
def test_the_tightest_processor_quota_is_kept(mock, monkeypatch, membership, files, cores):
    mock(membership, files)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    assert resources.usable_cores() == cores
