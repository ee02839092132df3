"""Printing a run's results, and comparing two saved runs.

Each section maps keys to figures. A key ends in its unit, and stays the same from run to run.

    python -m benchmarks.report BEFORE.json AFTER.json
"""

import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from retrozoo.runtime.stopwatch import Timing

Report: TypeAlias = dict[str, dict[str, Any]]

_CONDITIONS = ("run", "hardware")  # the sections that are not figures


def timing_figures(name: str, run: Timing) -> dict[str, float]:
    peak = run.peak_bytes / 1e6
    return {f"{name}_s": run.wall, f"{name}_cpu_s": run.cpu, f"{name}_peak_mb": peak}


def format_section(section: str, figures: Mapping[str, Any]) -> str:
    width = max(map(len, figures))
    rows = (f"  {key:<{width}}  {_format_figure(figure):>12}" for key, figure in figures.items())
    return "\n".join([section, *rows, ""])


def comparison(before: Report, after: Report) -> Iterator[str]:
    """Yield a row per key with both figures and their ratio, and the conditions that differ."""
    if before["run"]["quick"] != after["run"]["quick"]:
        raise ValueError("one run is --quick, which solves smaller games, and the other is not")
    for section in dict.fromkeys([*before, *after]):
        old, new = before.get(section, {}), after.get(section, {})
        keys = [k for k in {**old, **new} if section not in _CONDITIONS or old.get(k) != new.get(k)]
        width = max(map(len, [section, *keys]))
        if keys:
            ratio = "" if section in _CONDITIONS else f"{'ratio':>8}"
            yield f"{section:<{width + 2}}  {'before':>12}  {'after':>12}{ratio}"
        for key in keys:
            one, other = old.get(key, "-"), new.get(key, "-")
            has_ratio = one and section not in _CONDITIONS and str not in (type(one), type(other))
            ratio = f"{other / one:8.2f}" if has_ratio else ""
            yield f"  {key:<{width}}  {_format_figure(one):>12}  {_format_figure(other):>12}{ratio}"


def _format_figure(figure: Any) -> str:
    if isinstance(figure, str | bool):
        return str(figure)
    return f"{figure:,.0f}" if abs(figure) >= 1000 else f"{figure:.4g}"


def _read(name: str) -> Report:
    try:
        report = json.loads(Path(name).read_text("utf-8"))
    except ValueError:
        report = None
    if not (isinstance(report, dict) and "run" in report):
        raise ValueError(f"{name} is no result of python -m benchmarks")
    return report


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        print(*comparison(*map(_read, sys.argv[1:])), sep="\n")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
