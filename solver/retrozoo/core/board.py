"""Boards, pieces, and an arrangement of the two that no rule has checked yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple


class Side(StrEnum):
    """A player. The first player's pieces are upper case and start at the bottom."""

    FIRST = "first"
    SECOND = "second"

    @property
    def opponent(self) -> "Side":
        return Side.SECOND if self is Side.FIRST else Side.FIRST


SIDES = (Side.FIRST, Side.SECOND)


@dataclass(frozen=True)
class Board:
    """A grid whose squares are numbered from a1, rank by rank."""

    files: int
    ranks: int
    terrain: Mapping[int, str] = field(default_factory=dict)  # "water", "trap" or "den"

    @cached_property
    def squares(self) -> int:
        return self.files * self.ranks

    def name(self, square: int) -> str:
        rank, file = divmod(square, self.files)
        return f"{chr(ord('a') + file)}{rank + 1}"

    def square(self, name: str) -> int | None:
        """The square with a name such as "b2", or None if it is off the board."""
        file, rank = ord(name[0]) - ord("a"), int(name[1:]) - 1
        return rank * self.files + file if file < self.files and 0 <= rank < self.ranks else None

    def rows(self) -> list[range]:
        """The squares as they are printed: the top rank first."""
        return [range(r * self.files, (r + 1) * self.files) for r in reversed(range(self.ranks))]


class PieceKind(NamedTuple):
    """How one kind of piece is written, named and drawn."""

    symbol: str  # in FEN, for the first player: "L", "+C"
    letter: str  # in SAN and on a text board: "L", "H"
    name: str
    emoji: str
    steps: tuple[tuple[int, int], ...] = ()  # (right, forward), where the piece's face shows them
    rank: int | None = None  # where captures go by rank
    slides: tuple[tuple[int, int], ...] = ()  # the steps that it may repeat


class Setup(NamedTuple):
    """What a notation says of a position, in FEN's piece symbols."""

    pieces: Mapping[int, str]  # by square
    hands: tuple[str, ...]
    to_move: Side

    def hand(self, side: Side) -> list[str]:
        return [symbol for symbol in self.hands if symbol.isupper() == (side is Side.FIRST)]
