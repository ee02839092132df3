"""Building every Jungle table of up to five pieces. It needs 8 GB in the temporary folder."""

from pathlib import Path

from benchmarks.jungle import whole_set


def measure(folder: Path, quick: bool) -> dict[str, float]:
    return whole_set(2 if quick else 5)
