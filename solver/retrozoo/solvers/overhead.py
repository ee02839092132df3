"""What a build costs whatever the size of its tables: compiling, starting up, and each file.

For a small job that is nearly all of the cost. Each game's `cost.py` estimates the rest. The times
are for whole processes on the two cores of docs/benchmarks.md. This module does not import numba.
"""

from collections.abc import Sequence

from retrozoo.runtime.resources import cache_folder
from retrozoo.runtime.sources import source_digest
from retrozoo.tablebase.table import Table

_COMPILE_SECONDS = {"dobutsu": 12.0, "jungle": 7.0}
_START_SECONDS = 0.9  # to import numba and load the kernels
_TABLE_SECONDS = 0.02  # in Python, so more threads do not shorten it
FILE_BYTES = 2500  # a table's header and statistics


def compile_time(tables: Sequence[Table]) -> float:
    """Estimate the seconds to compile those of the tables' solvers that are not in the cache."""
    games = {table.key.game for table in tables}
    return sum(_COMPILE_SECONDS[game] for game in games if not _is_cached(game))


def fixed_time(tables: Sequence[Table]) -> float:
    """Estimate the seconds that building these tables takes besides compiling and solving."""
    return _START_SECONDS + _TABLE_SECONDS * len(tables) if tables else 0.0


def _is_cached(game: str) -> bool:
    """Whether the cache has a folder for the present source of the game's main kernels."""
    return (cache_folder() / source_digest(f"retrozoo.solvers.{game}.sweep")).is_dir()
