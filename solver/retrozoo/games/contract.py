"""What a game owes to shared code. Its `parts.py` hands it over, where mypy checks it.

A protocol here is met by a module of the game's folder.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from retrozoo.core.arrays import Bytes, Packed
from retrozoo.core.game import Game
from retrozoo.games.indexer import Successors
from retrozoo.games.selection import Selection
from retrozoo.games.tables import Chosen, Stored, TableFamily
from retrozoo.storage.format import Statistics

Options = TypeVar("Options", bound=Selection)


class Packing(Protocol):
    """Positions in numpy arrays, one an element."""

    def game_in(self, packed: Packed) -> Game | None:
        """The game, with its board, of an array's positions, or None if it is not from `pack`."""

    def pack(self, positions: Iterable[Any]) -> Packed:
        """An array of positions, rules included."""

    def unpack(self, packed: Packed) -> list[Any]:
        """The positions in an array."""

    def states(self, packed: Packed) -> Bytes:
        """Legal packed positions as rows of states: their boards, hands and turns."""

    def from_states(self, states: Bytes, game: Game) -> Packed:
        """The reverse of `states`, with the switches too. An illegal position is refused."""

    def successors(self, packed: Packed) -> Successors:
        """Every legal move of some legal positions."""


class Summary(Protocol[Chosen]):
    """What tables hold, in figures and in words."""

    def statistics(self, selection: Chosen, stored: Stored) -> Statistics:
        """What `stats` reports for a selection, from what its tables store."""

    def headline(self, selection: Chosen, stored: Stored) -> str:
        """What was found by solving a selection, in a line for each of its parts."""

    def describe(self, statistics: Statistics) -> list[tuple[str, ...]]:
        """The result of `statistics` as rows of a table for people, the heading first."""


@dataclass(frozen=True)
class Tables(Generic[Options]):
    """What a solved game owes besides."""

    selection: type[Options]
    family: TableFamily[Options]
    packing: Packing
    summary: Summary[Options]
