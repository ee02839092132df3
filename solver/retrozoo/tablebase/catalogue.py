"""The catalogue: the digests and totals of known tables, which come with the package."""

import json
from functools import cache
from pathlib import Path

from retrozoo.storage.format import Statistics

_IN_WHEEL = Path(__file__).with_name("catalogue.jsonl")
_IN_CLONE = Path(__file__).parents[3] / "tablebases" / "catalogue.jsonl"


@cache
def catalogue() -> dict[str, Statistics]:
    """Return the entries by table name: a `digest`, and the statistics without histograms."""
    lines = (_IN_WHEEL if _IN_WHEEL.exists() else _IN_CLONE).read_text("utf-8").splitlines()
    return {entry["name"]: entry for entry in map(json.loads, lines)}


@cache
def catalogue_digests() -> dict[str, str]:
    return {name: entry["digest"] for name, entry in catalogue().items()}


def without_histograms(statistics: Statistics) -> Statistics:
    return {
        name: without_histograms(value) if isinstance(value, dict) else value
        for name, value in statistics.items()
        if not name.endswith("by_plies")
    }
