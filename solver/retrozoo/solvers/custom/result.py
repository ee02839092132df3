"""The values of a solved game, and its file. Nothing here imports numba."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from retrozoo.core.errors import InvalidInputError, InvalidPositionError, ResourceError
from retrozoo.core.metrics import NO_PLIES, Values
from retrozoo.core.text import format_count, format_size
from retrozoo.core.types import Bytes, Ints
from retrozoo.core.values import Outcome, Value
from retrozoo.runtime.files import file_to_replace, writing
from retrozoo.runtime.jobs import Job
from retrozoo.runtime.resources import thread_count, usable_memory
from retrozoo.storage.folder import user_path
from retrozoo.storage.format import OWN_GAME, Statistics
from retrozoo.storage.reader import TableFile
from retrozoo.storage.writer import Dataset, Solution, write_table

_INT64 = range(-(2**63), 2**63)
_OUTCOMES = {outcome.sign: outcome for outcome in Outcome}
_SLICE = 1 << 22  # positions counted at a time


class _UnreachedError(InvalidPositionError, KeyError):
    __str__ = Exception.__str__  # KeyError would put the message in quotes


class SolvedGame(Mapping[int, Value]):
    """The value, for the player to move, of every position that the start leads to."""

    def __init__(self, start: int, positions: Ints, values: Values) -> None:
        self._start, self._positions, self._values = start, positions, values

    @property
    def start(self) -> int:
        return self._start

    @property
    def positions(self) -> Ints:
        """All of them, ascending, as a read-only array."""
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
        at = int(self._positions.searchsorted(position := position_from(position)))
        if at == len(self) or self._positions[at] != position:
            raise _UnreachedError(f"position {position} cannot be reached from {self.start}")
        plies = int(self._values.plies[at])
        return Value(_OUTCOMES[self._values.outcomes[at]], None if plies == NO_PLIES else plies)

    def probe_many(self, positions: ArrayLike) -> Values:
        """The `outcomes` and `plies` of an array of positions, in its shape.

        The plies are int16, or int32 if the game needs it.
        """
        given = np.asarray(positions)
        if given.size and (given.dtype.kind not in "iu" or int(given.max()) not in _INT64):
            raise InvalidPositionError(f"positions must fit int64, and these are {given.dtype}")
        wanted = given.astype(np.int64, copy=False).ravel()
        order, at = np.argsort(wanted), np.empty(wanted.size, np.intp)  # in order it is quicker
        at[order] = self._positions.searchsorted(wanted[order]).clip(max=len(self) - 1)
        if (rows := np.flatnonzero(self._positions[at] != wanted)).size:
            raise _UnreachedError(
                f"position {wanted[rows[0]]}, in row {rows[0]}, cannot be reached from {self.start}"
            )
        outcomes, plies = self._values
        return Values(outcomes[at].reshape(given.shape), plies[at].reshape(given.shape))

    def stats(self) -> Statistics:
        """A dictionary of positions, wins, losses, draws, longest, start and by_plies."""
        by_plies = np.zeros(int(self._values.plies.max()) + 1, np.int64)
        for at in range(0, len(self), _SLICE):
            plies = self._values.plies[at : at + _SLICE]
            by_plies += np.bincount(plies[plies != NO_PLIES], minlength=by_plies.size)
        return self._totals() | {"by_plies": {str(n): c for n, c in enumerate(by_plies.tolist())}}

    def _totals(self) -> Statistics:
        """What a file states. A long game's counts by plies would not fit in an attribute."""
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
        """Write one HDF5 file, for `load_game`. On any failure, what was there before stays."""
        path = user_path(path, "the game's file")
        if os.path.isdir(path):  # noqa: PTH112 - this never raises
            raise InvalidInputError(f"{path} is a folder; give the name of a file")
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            if (target := file_to_replace(path)) is None:
                raise InvalidInputError(f"{path} is a pipe or a device; give the name of a file")
        arrays = {"positions": self._positions, **self._values._asdict()}
        solution = Solution({n: Dataset.of(_bytes_of(a)) for n, a in arrays.items()}, self._totals)
        # Ctrl-C reaches only this thread, and must not strike inside HDF5.
        with ThreadPoolExecutor(1) as writer, Job(thread_count()) as job:
            writer.submit(write_table, target, OWN_GAME, solution, job.stream).result()


def load_game(path: str | os.PathLike[str]) -> SolvedGame:
    """A game that was saved. The whole file is read, so any damage is found at once."""
    file = TableFile(user_path(path, "the game's file"))
    try:
        if file.key != OWN_GAME:
            raise InvalidInputError(
                f"{file.path} is not from SolvedGame.save; open its folder with open_tablebase"
            )
        with file.guard():
            stated = file.statistics
            count, start = int(stated["positions"]), int(stated["start"]["position"])
            plies = plies_type(stated["longest"])
        kinds: dict[str, np.dtype] = {
            "positions": np.dtype(np.int64),
            "outcomes": np.dtype(np.int8),
            "plies": plies,
        }
        sizes = {name: count * kind.itemsize for name, kind in kinds.items()}
        file.expect(OWN_GAME, sizes)
        if (needed := sum(sizes.values())) > (free := usable_memory()):
            raise ResourceError(
                f"{file.path} needs {format_size(needed)} of memory; "
                f"only {format_size(free)} is available"
            )
        stored = file.read_whole()
        positions, *values = (_numbers_in(stored[name], kind) for name, kind in kinds.items())
        if start not in (game := SolvedGame(start, positions, Values(*values))):
            raise file.damaged("it has no value for its start")
        return game
    finally:
        file.close()


def position_from(given: object) -> int:
    if isinstance(given, bool) or not isinstance(given, Integral) or int(given) not in _INT64:
        raise _UnreachedError(f"a position is an integer that fits int64, not {given!r:.100}")
    return int(given)


def plies_type(longest: int) -> np.dtype:
    return np.dtype(np.int16 if longest < 2**15 else np.int32)


def _bytes_of(numbers: Ints) -> Bytes:
    return numbers.astype(numbers.dtype.newbyteorder("<"), copy=False).view(np.uint8)


def _numbers_in(data: Bytes, kind: np.dtype) -> Ints:
    return data.view(kind.newbyteorder("<")).astype(kind, copy=False)
