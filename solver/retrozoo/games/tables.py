"""A table, and how to find the one that is wanted."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from retrozoo.core.arrays import Bytes, Flags, Ints, Packed
from retrozoo.core.position import Position
from retrozoo.core.rule_sets import STANDARD
from retrozoo.core.value_code import ALREADY_LOST, NO_POSITION, WIN_IN_1
from retrozoo.games.indexer import Indexer
from retrozoo.games.selection import Selection
from retrozoo.storage.format import Statistics, TableKey

if TYPE_CHECKING:
    from retrozoo.retrograde.job import Job
    from retrozoo.retrograde.scratch import Scratch
    from retrozoo.storage.writer import Solution


Chosen = TypeVar("Chosen", bound=Selection, contravariant=True)


class Cost(NamedTuple):
    """An estimate of what building a table takes."""

    seconds: float  # on one core
    memory: int  # the least that it can do with
    disk: int
    per_thread: int = 0  # more memory, for the buffers of each thread that works on it
    scratch: int = 0  # the size of its journal and store, as they would be on disk
    useful: int = 0  # the memory that is worth giving those, to spare the disk
    deflated: bool = False  # whether the journal is to be compressed, which `scratch` counts on


HISTOGRAM = object()  # in a statistics_shape: counts by plies


class Table(ABC):
    """One table that could be built, whether or not it has been."""

    key: TableKey
    path: Path  # its usual place in the tables folder
    label: str  # for messages: "ERvLT"
    selection: Selection  # what selects it
    statistics_shape: ClassVar[Statistics]  # the type of each stored statistic
    unstored_codes: ClassVar[tuple[int, ...]] = ()  # of the indices beyond the stored values

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    @abstractmethod
    def indexer(self) -> Indexer[Position]: ...

    @property
    def dtz(self) -> "Table":
        """The table of the same positions under the 30-move rule, if the family `has_dtz`."""
        raise NotImplementedError

    @abstractmethod
    def sizes(self) -> Mapping[str, int]:
        """The length of each dataset."""

    def terminal_codes(self, start: int, stop: int, stored: Bytes) -> Bytes:
        """A range's codes where the game is all but over, and NO_POSITION elsewhere.

        `stored` is what the file has of the range, and all beyond it is terminal. Unless a game
        says otherwise, a position is terminal if the mover has lost or can win at once.
        """
        return np.where((stored == ALREADY_LOST) | (stored == WIN_IN_1), stored, NO_POSITION)

    @abstractmethod
    def cost(self) -> Cost: ...

    @abstractmethod
    def rehearsal(self) -> "Table":
        """A tiny table that takes all the same kernels to build."""

    @abstractmethod
    def solve(self, job: "Job", scratch: "Scratch") -> "Solution":
        """Compute the table, in phases whose shares leave WRITING_SHARE of the job."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


WRITING_SHARE = 0.2

Stored: TypeAlias = Callable[[Table], Statistics]  # reads the statistics in a table's file


class Place(NamedTuple):
    """Where a position is: the table of its material, and its index there or NO_INDEX.

    With neither an index nor a code, it is worth its best move: every successor has one of the two.
    """

    table: Table
    at: int
    code: int = NO_POSITION  # its value's code if the rules give it, so that the table need not


class Places(NamedTuple):
    """Where some rows of an array of positions are. Its arrays correspond to Place's fields."""

    rows: Ints | slice
    table: Table | None  # None if all these games are over
    at: Ints
    codes: Bytes


class TableFamily(ABC, Generic[Chosen]):
    """Finds the tables of one game: by a selection, by a file's key, or by a position in them."""

    has_reachable: bool = False
    has_dtz: bool = False

    @abstractmethod
    def select(self, selection: Chosen) -> list[Table]:
        """The tables that answer for a selection and for every position that follows from it."""

    @abstractmethod
    def table(self, key: TableKey) -> Table:
        """The table that a file's attributes describe."""

    @abstractmethod
    def locate(self, position: Position) -> Place | None:
        """Where a position is, or None for a finished game that no index covers."""

    @abstractmethod
    def locate_many(self, packed: Packed) -> Iterator[Places]:
        """Where packed positions are, table by table."""

    @abstractmethod
    def narrow(self, selection: Chosen) -> tuple[Table, Callable[[Packed], Flags] | None]:
        """The one table with a selection's positions, and the test for them if it has others."""


def file_stem(*parts: str) -> str:
    """A file name's stem. It leaves out the standard rules, and has no commas."""
    words = (word for part in parts for word in part.split(","))
    return "-".join(word for word in words if word != STANDARD)
