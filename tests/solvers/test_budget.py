"""Keeping to --memory, and to the limits of ulimit -v."""

import json
import re
import resource
import subprocess
import sys

import pytest

import retrozoo
from retrozoo.runtime import resources
from retrozoo.runtime.resources import parse_size
from retrozoo.solvers.dobutsu import layout
from retrozoo.solvers.plan import Budget, allocate
from retrozoo.solvers.retrograde import Cost
from retrozoo.tablebase.catalogue import catalogue_digests
from support import COMMAND, run_process

SMALL = {"game": "dobutsu", "without": ["elephant", "giraffe", "chick"]}

PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def solve_with_peak(*arguments):
    """What `solve --json` prints, and the peak memory of the largest process in it."""
    command = [sys.executable, "-c", PEAK, *COMMAND, "solve", *map(str, arguments), "--json"]
    *printed, peak = subprocess.check_output(command, encoding="utf-8").splitlines()
    return json.loads("\n".join(printed)), int(peak)


@pytest.mark.parametrize(
    ("text", "size"),
    [("350M", 350e6), ("8G", 8e9), ("1.5 gb", 1.5e9), ("2GiB", 2**31), ("900000k", 9e8), (12, 12)],
)
def test_sizes_are_decimal_unless_they_say_otherwise(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["", "lots", "-1G", "0", "1,5G", "8X", "1e9", "50%", "9" * 400])
def test_an_invalid_size_is_refused(cli, text):
    result = cli("solve", "jungle", "EvL", f"--memory={text}")
    assert result.code == 2 and "such as 350M or 8G" in result.err


@pytest.mark.slow
def test_all_of_dobutsu_is_solved_in_350_megabytes(tmp_path):
    printed, peak = solve_with_peak("dobutsu", "--memory", "350M", "--tables", tmp_path)
    assert peak <= 350_000_000
    assert printed["built"][0]["digest"] == catalogue_digests()["dobutsu"]
    assert [path.name for path in tmp_path.iterdir()] == ["dobutsu.h5"]


def test_finished_tables_take_no_memory_from_the_budget(folder):
    few, many = (solve_with_peak("jungle", "--pieces", n, "--tables", folder) for n in (2, 4))
    assert many[0]["skipped"] == 372 and many[1] - few[1] < 30_000_000


@pytest.mark.slow
@pytest.mark.parametrize(
    "what", ["dobutsu", "jungle ELRvTW --dtz", "jungle EWRvPR --metric wdl", "jungle --pieces 4"]
)
def test_the_least_budget_that_is_named_works_from_a_cold_cache(tmp_path, monkeypatch, what):
    monkeypatch.setenv("RETROZOO_CACHE", str(tmp_path / "cache"))
    options = (*what.split(), "--tables", tmp_path, "--threads", "4", "--memory")
    (least,) = re.findall(r"--memory (\d+M)", run_process("solve", *options, "1M").err)
    assert solve_with_peak(*options, least)[1] <= parse_size(least)


def test_a_budget_that_cannot_work_is_refused_with_the_least_that_would(tmp_path):
    options = ("solve", "dobutsu", "--tables", tmp_path, "--memory")
    result = run_process(*options, "200M")
    (least,) = re.findall(r"the least that works is --memory (\d+)M", result.err)
    assert result.code == 2 and not list(tmp_path.iterdir())
    assert run_process(*options, f"{least}M", "--dry-run").code == 0
    assert run_process(*options, f"{int(least) - 20}M", "--dry-run").code == 2


def test_less_memory_means_scratch_files_then_fewer_tables_then_fewer_threads(monkeypatch):
    monkeypatch.setattr(resources, "resident_memory", lambda: 0)
    monkeypatch.setattr(resources, "usable_memory", lambda: 10**12)
    costs = [Cost(1, memory=10**10, disk=0, per_thread=10**9, useful=10**9)] * 9
    shares = [allocate(costs, Budget(4, gigabytes * 10**9)) for gigabytes in (99, 45, 25, 13, 10)]
    assert [(each.threads, each.at_once) for each in shares] == [
        (4, 4),
        (4, 4),
        (4, 2),
        (2, 1),
        (1, 1),
    ]
    assert shares[0].allowance == 10**9 > shares[1].allowance
    assert [each.shortfall > 0 for each in shares] == [False] * 4 + [True]


@pytest.mark.parametrize(("threads", "span"), [(1, 1), (2, 100), (7, 700)])
def test_neither_threads_nor_spans_change_a_table(tmp_path, monkeypatch, threads, span):
    (usual,) = retrozoo.solve(**SMALL, folder=tmp_path)
    monkeypatch.setattr(layout, "SPAN_CELLS", span)
    assert (
        retrozoo.solve(**SMALL, folder=tmp_path, threads=threads, force=True)[0].digest
        == usual.digest
    )


def test_a_scratch_folder_that_cannot_be_made_is_named_at_once(cli, tmp_path):
    (tmp_path / "file").touch()
    result = cli("solve", "jungle", "EvL", "--tables", tmp_path, "--scratch", tmp_path / "file/x")
    assert result.code == 2 and str(tmp_path / "file") in result.err


def solve_under_ulimit(kilobytes, threads, folder):
    result = run_process(
        *("solve", "jungle", "--pieces", "3", "--threads", threads, "--tables", folder),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (kilobytes * 1024,) * 2),
    )
    is_refused = result.code == 2 and re.fullmatch("error: .* of memory is available\n", result.err)
    assert is_refused or (result.code, result.err) == (0, ""), result.err
    return not is_refused


@pytest.mark.parametrize(
    ("kilobytes", "threads", "works"), [(440_000, 2, False), (1_000_000, 16, True)]
)
def test_a_limit_on_addresses_means_fewer_threads_or_a_refusal(tmp_path, kilobytes, threads, works):
    assert solve_under_ulimit(kilobytes, threads, tmp_path) == works


@pytest.mark.slow
@pytest.mark.parametrize("kilobytes", range(300_000, 760_000, 40_000))
def test_no_limit_on_addresses_crashes_the_compiler(tmp_path, monkeypatch, kilobytes):
    monkeypatch.setenv("RETROZOO_CACHE", str(tmp_path / "cache"))
    assert solve_under_ulimit(kilobytes, 16, tmp_path) or kilobytes < 700_000
