"""Two results of the benchmarks, side by side."""

import json
import subprocess
import sys
from pathlib import Path


def compare(folder, *reports):
    paths = [folder / f"{number}.json" for number in range(len(reports))]
    for path, report in zip(paths, reports, strict=True):
        path.write_text(report if isinstance(report, str) else json.dumps(report))
    command = [sys.executable, "-m", "benchmarks.report", *paths]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)


def result(quick=False, **figures):
    return {"run": {"quick": quick}, "dobutsu": figures}


def test_each_figure_gets_its_ratio_under_a_heading(tmp_path):
    done = compare(tmp_path, result(solve_s=4.0, file_mb=77), result(solve_s=5.0))
    assert [line.split() for line in done.stdout.splitlines()] == [
        ["dobutsu", "before", "after", "ratio"],
        ["solve_s", "4", "5", "1.25"],
        ["file_mb", "77", "-"],
    ]


def test_a_trial_is_not_compared_with_a_real_run(tmp_path):
    done = compare(tmp_path, result(solve_s=4.0), result(quick=True, solve_s=1.0))
    assert done.returncode == 1 and "one run is --quick" in done.stderr


def test_a_file_that_is_no_result_is_named(tmp_path):
    done = compare(tmp_path, result(), "solve_s 4")
    assert done.returncode == 1 and "1.json is no result of python -m benchmarks" in done.stderr
