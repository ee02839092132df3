"""A solved custom game: looking up its values, saving and loading it. This never imports numba."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from retrozoo.core.errors import InvalidInputError, InvalidPositionError, ResourceError
from retrozoo.core.metrics import NO_PLIES, Values
from retrozoo.core.text import format_count, format_size
from retrozoo.core.types import Ints
from retrozoo.core.values import Outcome, Value
from retrozoo.runtime.files import resolve_output, writing
from retrozoo.runtime.jobs import Job
from retrozoo.runtime.resources import thread_count, usable_memory
from retrozoo.storage.folder import parse_path
from retrozoo.storage.format import CUSTOM_GAME, Statistics
from retrozoo.storage.reader import TableFile
from retrozoo.storage.writer import Dataset, Solution, write_table

_INT64 = range(-(2**63), 2**63)
_OUTCOMES = {outcome.sign: outcome for outcome in Outcome}
_SLICE = 1 << 22  # positions counted at a time


class _UnreachableError(InvalidPositionError, KeyError):
    __str__ = Exception.__str__  # KeyError would put the message in quotes


class SolvedGame(Mapping[int, Value]):
    """A mapping from every reachable position to its value for the player to move."""

    def __init__(self, start: int, positions: Ints, values: Values) -> None:
        self._start, self._positions, self._values = start, positions, values

    @property
    def start(self) -> int:
        return self._start

    @property
    def positions(self) -> Ints:
        """All the positions, ascending, as a read-only array."""
        view = self._positions.view()
        view.flags.writeable = False
        return view

    def __repr__(self) -> str:
        return f"<{format_count(len(self), 'position')}; the start is a {self[self.start]}>"

    def __len__(self) -> int:
        return self._positions.size

    def __iter__(self) -> Iterator[int]:
        return map(int, self._positions)

    def __getitem__(self, position: int) -> Value:
        index = int(self._positions.searchsorted(position := parse_int64(position)))
        if index == len(self) or self._positions[index] != position:
            raise _UnreachableError(f"position {position} cannot be reached from {self.start}")
        plies = int(self._values.plies[index])
        return Value(_OUTCOMES[self._values.outcomes[index]], None if plies == NO_PLIES else plies)

    def probe_many(self, positions: ArrayLike) -> Values:
        """Return the `outcomes` and `plies` of an array of positions, in the same shape.

        The plies are int16, or int32 if the game is too long for that.
        """
        given = np.asarray(positions)
        if given.size and (given.dtype.kind not in "iu" or int(given.max()) not in _INT64):
            raise InvalidPositionError(f"positions must fit int64, and these are {given.dtype}")
        wanted = given.astype(np.int64, copy=False).ravel()
        order, index = np.argsort(wanted), np.empty(wanted.size, np.intp)  # sorted is faster
        index[order] = self._positions.searchsorted(wanted[order]).clip(max=len(self) - 1)
        if (rows := np.flatnonzero(self._positions[index] != wanted)).size:
            raise _UnreachableError(
                f"position {wanted[rows[0]]}, in row {rows[0]}, cannot be reached from {self.start}"
            )
        outcomes, plies = self._values
        return Values(outcomes[index].reshape(given.shape), plies[index].reshape(given.shape))

    def stats(self) -> Statistics:
        """Return a dictionary with positions, wins, losses, draws, longest, start and by_plies."""
        by_plies = np.zeros(int(self._values.plies.max()) + 1, np.int64)
        for first in range(0, len(self), _SLICE):
            plies = self._values.plies[first : first + _SLICE]
            by_plies += np.bincount(plies[plies != NO_PLIES], minlength=by_plies.size)
        return self._totals() | {"by_plies": {str(n): c for n, c in enumerate(by_plies.tolist())}}

    def _totals(self) -> Statistics:
        """Return the statistics to store. A long game's `by_plies` would not fit an attribute."""
        outcomes, opening = self._values.outcomes, self[self.start]
        decided, lead = int(np.count_nonzero(outcomes)), int(outcomes.sum(dtype=np.int64))
        return {
            "positions": len(self),
            "wins": (decided + lead) // 2,
            "losses": (decided - lead) // 2,
            "draws": len(self) - decided,
            "longest": max(int(self._values.plies.max()), 0),
            "start": {"position": self.start, "outcome": opening.outcome, "plies": opening.plies},
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one HDF5 file for `load_game`. On failure, any existing file is left as it was."""
        path = parse_path(path, "the game's file")
        if os.path.isdir(path):  # noqa: PTH112 - this never raises
            raise InvalidInputError(f"{path} is a folder; give the name of a file")
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            if (target := resolve_output(path)) is None:
                raise InvalidInputError(f"{path} is a pipe or a device; give the name of a file")
        solution = Solution({}, self._totals)
        for name, array in {"positions": self._positions, **self._values._asdict()}.items():
            little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
            solution.datasets[name] = Dataset.of(little_endian.view(np.uint8))
        # Ctrl-C reaches only the calling thread, and must not interrupt HDF5, so write on another.
        with ThreadPoolExecutor(1) as writer, Job(thread_count()) as job:
            writer.submit(write_table, target, CUSTOM_GAME, solution, job.stream).result()


def load_game(path: str | os.PathLike[str]) -> SolvedGame:
    """Load a saved game. The whole file is read and checked, so any damage is found at once."""
    file = TableFile(parse_path(path, "the game's file"))
    if file.key != CUSTOM_GAME:
        raise InvalidInputError(
            f"{file.path} is not from SolvedGame.save; open its folder with open_tablebase"
        )
    dtypes = file.open_custom_game()
    with file.translate_errors():
        start = int(file.statistics["start"]["position"])
    if (needed := sum(data.size for data in file.datasets.values())) > (free := usable_memory()):
        raise ResourceError(
            f"{file.path} needs {format_size(needed)} of memory; "
            f"only {format_size(free)} is available"
        )
    stored = file.read_whole()
    positions, *values = (
        stored[name].view(dtype.newbyteorder("<")).astype(dtype, copy=False)
        for name, dtype in dtypes.items()
    )
    if start not in (game := SolvedGame(start, positions, Values(*values))):
        raise file.damaged("it has no value for its start")
    return game


def parse_int64(given: object) -> int:
    if isinstance(given, bool) or not isinstance(given, Integral) or int(given) not in _INT64:
        raise _UnreachableError(f"a position is an integer that fits int64, not {given!r:.100}")
    return int(given)
