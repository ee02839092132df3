"""Boards, pieces, and an arrangement of the two that no rule has checked yet.

Names for the array types that pass between the layers.

The conventions of the scalar rules: plain functions on integers and arrays.

Each game writes its rules once in this form. Positions call them as Python on lists, and perft,
the verifier and the search call them compiled on int64 arrays.

A *state* is one flat sequence of integers:

    state[square]              the piece there, or EMPTY; square = rank * files + file, a1 = 0
    state[squares + piece]     one slot a piece: how many are in hand, or where it stands
    state[SWITCHES]            the house rules in force, one bit each
    state[TURN]                FIRST or SECOND

A *piece* is a kind from 1 to 15 and a side. A *move* is one integer that holds enough to undo it.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray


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


Bytes: TypeAlias = NDArray[np.uint8]
Flags: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[Any]  # int64, unless a narrower type is worth the trouble
Packed: TypeAlias = NDArray[Any]  # positions, one an element; the dtype tells the game


# numpy gives no type to a shifted or masked array.
# mypy: disable-error-code="no-any-return"


Numbers = TypeVar("Numbers", int, "NDArray[Any]")  # an integer, or an array of them


class State(Protocol):
    """A tuple or a list of integers in Python, and an int64 array when compiled."""

    @overload
    def __getitem__(self, slot: int, /) -> int: ...
    @overload
    def __getitem__(self, slots: slice, /) -> Iterable[int]: ...
    def __iter__(self) -> Iterator[int]: ...
    def __len__(self) -> int: ...


class MutableState(State, Protocol):
    """One that a function may change. A position's own state is not."""

    def __setitem__(self, slot: int, number: int, /) -> None: ...


Moves: TypeAlias = MutableState  # room for moves is a row of integers too

FIRST, SECOND = 0, 1
EMPTY = 0
PIECE_SLOTS = 32
RULE_FLAGS, TURN = -2, -1

HAND = 255  # the origin of a drop
MAX_MOVES = 600  # shogi's record is 593

LOST, ONGOING, WON = -1, 0, 1
TIED = 2  # over, and drawn by the position itself


class ScalarRules(Protocol):
    """A game's `rules` module. `games/contract.py` has what else a game owes."""

    @property
    def TAG(self) -> NamedTuple:  # noqa: N802 - a module's constant
        """Of a type of its own, which selects these rules in a kernel that serves several games."""

    def game_result(self, state: State) -> int:
        """WON, LOST or TIED for the mover if the game is over. Having no move is not tested."""

    def generate_moves(self, state: MutableState, moves: Moves) -> int:
        """Write the legal moves of an undecided state into `moves`, and return their number."""

    def make_move(self, state: MutableState, move: int) -> None:
        """Play a generated move in place."""

    def unmake_move(self, state: MutableState, move: int) -> None:
        """Take back the move that was made last."""

    def in_check(self, state: State) -> bool:
        """Whether the player to move would lose at once by passing."""

    def termination(self, state: State) -> str:
        """What has ended a finished game, in a few words."""


def state_size(squares: int) -> int:
    return squares + PIECE_SLOTS + 2


def piece_of(kind: int, side: int) -> int:
    return kind | side << 4


def kind_of(piece: Numbers) -> Numbers:
    return piece & 15


def side_of(piece: Numbers) -> Numbers:
    return piece >> 4


def move_of(origin: int, target: int, piece: int, captured: int, promotes: int) -> int:
    return origin | target << 8 | piece << 16 | captured << 21 | promotes << 26


def origin_of(move: Numbers) -> Numbers:
    return move & 255


def target_of(move: Numbers) -> Numbers:
    return move >> 8 & 255


def moved_piece(move: Numbers) -> Numbers:
    return move >> 16 & 31


def captured_piece(move: Numbers) -> Numbers:
    return move >> 21 & 31


def is_promotion(move: Numbers) -> Numbers:
    return move >> 26 & 1
