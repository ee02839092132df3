"""Adding up Jungle's statistics, and putting them into words."""

from collections import Counter

from retrozoo.core.board import SIDES
from retrozoo.storage.format import Statistics

_COUNTS = ("positions", "wins", "losses", "draws")


def total(parts: list[tuple[Statistics, int]]) -> Statistics:
    """The sum of several sides' statistics, each taken a number of times."""
    by_plies: Counter[int] = Counter()
    for counts, times in parts:
        by_plies.update({int(plies): n * times for plies, n in counts["by_plies"].items()})
    return {
        **{name: sum(counts[name] * times for counts, times in parts) for name in _COUNTS},
        "longest": max(by_plies),
        "longest_win": max((counts["longest_win"] for counts, _ in parts), key=_plies),
        "by_plies": {str(plies): number for plies, number in sorted(by_plies.items())},
    }


def headline(statistics: Statistics) -> str:
    rows = _rows(statistics).values()
    positions = next(iter(rows))["positions"]
    longest = max(_plies(counts["longest_win"]) for counts in rows)
    title = statistics["title"]
    return f"{title}: {positions:,} positions; the longest win takes {longest} plies"


def describe(statistics: Statistics) -> list[tuple[str, ...]]:
    rows = _rows(statistics)
    longest = max((counts["longest_win"] for counts in rows.values()), key=_plies)
    return [
        (statistics["title"],),
        ("to move", *_COUNTS, "longest"),
        *(
            (side, *(f"{counts[n]:,}" for n in (*_COUNTS, "longest")))
            for side, counts in rows.items()
        ),
        (f"The longest win takes {longest['plies']} plies: {longest['position']}",),
    ]


def _rows(statistics: Statistics) -> dict[str, Statistics]:
    if "material" in statistics:
        return {side: statistics[side] for side in SIDES}
    return {SIDES[0]: statistics}


def _plies(win: Statistics) -> int:
    return int(win["plies"])
