"""One six-piece Jungle table beside five-piece ones. It needs 10 GB of memory and 10 GB of disk."""

import json
import tempfile
from pathlib import Path

from benchmarks.jungle import SAMPLES, seconds_to_build
from benchmarks.stopwatch import RETROZOO, timed
from retrozoo.tablebase.catalogue import catalogue_digests


def measure(folder: Path, quick: bool) -> dict[str, float | str]:
    """The time includes building the subtables. A quick run uses two pieces fewer."""
    material, smaller = ("ELvLT", SAMPLES[3]) if quick else ("ELTvLTR", SAMPLES[5])
    seconds_to_build(["EvR"])  # JIT warm-up
    one_smaller = seconds_to_build(smaller) / len(smaller)
    with tempfile.TemporaryDirectory() as scratch:
        run = timed([*RETROZOO, "solve", "jungle", material, "--tables", scratch, "--json"])
        table = json.loads(run.out)["built"][-1]
        size = Path(table["path"]).stat().st_size
    if table["digest"] != catalogue_digests()[table["name"]]:
        raise RuntimeError("the table's digest is not the catalogue's")
    return {
        "material": material,
        **run.figures("solve"),
        "file_mb": size / 1e6,
        "one_piece_fewer_s": one_smaller,
        "times_as_long_as_one_piece_fewer": run.wall / one_smaller,
    }
