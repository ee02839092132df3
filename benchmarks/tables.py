"""Timing single Jungle tables, writing included."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from time import perf_counter

from retrozoo.core.metrics import DTM
from retrozoo.games.jungle.material import Material
from retrozoo.solvers.build import build
from retrozoo.solvers.plan import Budget
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.jungle import table_for
from retrozoo.verifier.verify import committed_digests


def seconds_to_build(names: Iterable[str], metric: str = DTM) -> float:
    """One table after the other, each on all cores and without its endings' tables."""
    seconds = 0.0
    for name in names:
        table = table_for(Material.parse(name), 0, metric)
        with tempfile.TemporaryDirectory() as folder:
            began = perf_counter()
            (built,) = build(TableFiles(Path(folder)), [table], Budget(), progress=False)
            seconds += perf_counter() - began
        if built.digest != committed_digests()[table.name]:
            raise RuntimeError(f"the digest of {table.name} is not the catalogue's")
    return seconds
