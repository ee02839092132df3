"""The base class of each game's index, and helpers for arrays of packed positions."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from retrozoo.core.errors import InvalidInputError, InvalidPositionError
from retrozoo.core.position import Position, require_position
from retrozoo.core.types import Flags, Ints, Packed

Indexed = TypeVar("Indexed", bound=Position, covariant=True)

NO_INDEX = -1


class Indexer(ABC, Generic[Indexed]):
    """Numbers the positions of one material. Positions that a symmetry relates share a number.

    Some numbers below `size` belong to no position; a table holds 0 there.
    """

    size: int  # one more than the greatest number

    def index(self, position: Position) -> int:
        """The number of a position."""
        require_position(position)
        if (found := self._index(position)) == NO_INDEX:
            raise InvalidPositionError(
                f"{position.fen()} has no index here: it has other pieces, or the game is over"
            )
        return found

    def position(self, index: int) -> Indexed:
        """The position with a number."""
        index = operator.index(index)
        if not 0 <= index < self.size or (found := self._position(index)) is None:
            raise InvalidInputError(f"no position has the index {index}")
        return found

    @abstractmethod
    def indices(self, packed: Packed) -> Ints:
        """The numbers of packed positions, with -1 where `index` would refuse one."""

    def positions(self, indices: ArrayLike) -> Packed:
        """The packed positions with these numbers, all of which must be `valid`."""
        packed, valid = self._positions(_as_indices(indices))
        if not valid.all():
            raise InvalidInputError(f"no position has the index {np.ravel(indices)[~valid][0]}")
        return packed

    def valid(self, indices: ArrayLike) -> Flags:
        """Which of these numbers belong to a position."""
        return self._positions(_as_indices(indices))[1]

    @abstractmethod
    def _index(self, position: Position) -> int: ...

    @abstractmethod
    def _position(self, index: int) -> Indexed | None: ...

    @abstractmethod
    def _positions(self, indices: Ints) -> tuple[Packed, Flags]: ...


def position_or_none(indexer: Indexer[Indexed], index: int) -> Indexed | None:
    """Return the position with an in-range index, or None if the index is unused."""
    return indexer._position(index)


def _as_indices(indices: ArrayLike) -> Ints:
    array = np.asarray(indices)
    if array.size and array.dtype.kind not in "iu":
        raise InvalidInputError(f"indices are integers, not {array.dtype}")
    return np.ascontiguousarray(array, np.int64).ravel()


class Successors(NamedTuple):
    """Every legal move of an array of positions, one move per element, ordered by row."""

    rows: Ints  # the row of the position in which the move is played
    moves: Ints  # as the scalar rules' integers
    after: Packed  # the position after the move


def as_packed(packed: Packed, dtype: np.dtype, game: str) -> Packed:
    """Check that an array holds a game's packed positions, and make it contiguous for a kernel."""
    if not isinstance(packed, np.ndarray) or packed.dtype != dtype or packed.ndim != 1:
        raise InvalidInputError(f"expected a one-dimensional array from {game}.pack()")
    return np.require(packed, requirements=["C", "A", "W"])


class BadRowError(InvalidPositionError):
    """An element of a packed array is not a legal position."""

    row: int


def not_a_position(row: int) -> BadRowError:
    error = BadRowError(f"element {row} of the array is no legal packed position")
    error.row = row
    return error


def iter_positions(positions: Iterable[Indexed]) -> Iterator[Indexed]:
    """Iterate over the argument of `pack`, rejecting a single position or a string."""
    if isinstance(positions, str) or not isinstance(positions, Iterable):
        raise InvalidPositionError(f"expected a list of positions, not {type(positions).__name__}")
    return iter(positions)


def group_rows(groups: np.ndarray) -> Iterator[tuple[int, Ints | slice]]:
    """Yield each distinct number in an array, with the rows that hold it."""
    if groups.size and (groups == groups[0]).all():
        yield int(groups[0]), slice(None)
    elif groups.size:
        order = np.argsort(groups, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            yield int(groups[rows[0]]), rows
