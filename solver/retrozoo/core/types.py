"""Boards, pieces, and the integer encodings of states and moves.

Each game writes its rules once, as *scalar rules*: functions on integers and flat sequences.
`Position` runs them as Python on lists. Perft, the verifier and the search run the same functions
compiled, on int64 arrays.

A *piece* is a kind from 1 to 15, plus 16 for the second player. A *state* is a position:

    state[square]            the piece there, or EMPTY; square = rank * files + file, a1 = 0
    state[squares + piece]   how many of the piece are in hand, or in Jungle where it stands
    state[RULE_FLAGS]        the rule variations in force, one bit each
    state[TURN]              FIRST or SECOND

A *move* is one integer, with enough in it to be unmade:

    bits 0-7   origin, or HAND for a drop      bits 21-25  the captured piece, or EMPTY
    bits 8-15  target                          bit 26      set for a promotion
    bits 16-20 the moving piece
"""

# numpy gives no type to a shifted or masked array.
# mypy: disable-error-code="no-any-return"

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Flags: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[Any]  # usually int64
Packed: TypeAlias = NDArray[Any]  # one position per element; the dtype identifies the game
Numbers = TypeVar("Numbers", int, "NDArray[Any]")  # an integer, or an array of them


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
        """Return the square with a name such as "b2", or None if it is off the board."""
        file, rank = ord(name[0]) - ord("a"), int(name[1:]) - 1
        return rank * self.files + file if file < self.files and 0 <= rank < self.ranks else None

    def rows(self) -> list[range]:
        """Return the squares rank by rank, in printing order: the top rank first."""
        return [range(r * self.files, (r + 1) * self.files) for r in reversed(range(self.ranks))]


class PieceKind(NamedTuple):
    """How one kind of piece is written, named and drawn."""

    symbol: str  # in FEN, for the first player: "L", "+C"
    letter: str  # in SAN and on a text board: "L", "H"
    name: str
    emoji: str
    steps: tuple[tuple[int, int], ...] = ()  # (right, forward); drawn as dots on the piece
    rank: int | None = None  # its strength, in games where that decides captures
    slides: tuple[tuple[int, int], ...] = ()  # the directions in which it moves any distance


class Setup(NamedTuple):
    """The pieces and the turn, in FEN symbols, before the rules have checked them."""

    pieces: Mapping[int, str]  # by square
    hands: tuple[str, ...]
    to_move: Side

    def hand(self, side: Side) -> list[str]:
        return [symbol for symbol in self.hands if symbol.isupper() == (side is Side.FIRST)]


class State(Protocol):
    """A tuple or a list of integers in Python, and an int64 array when compiled."""

    @overload
    def __getitem__(self, slot: int, /) -> int: ...
    @overload
    def __getitem__(self, slots: slice, /) -> Iterable[int]: ...
    def __iter__(self) -> Iterator[int]: ...
    def __len__(self) -> int: ...


class MutableState(State, Protocol):
    """A state that a function may change, unlike the tuple inside a `Position`."""

    def __setitem__(self, slot: int, number: int, /) -> None: ...


Moves: TypeAlias = MutableState  # a buffer for generated moves

FIRST, SECOND = 0, 1
EMPTY = 0
PIECE_SLOTS = 32
RULE_FLAGS, TURN = -2, -1

HAND = 255  # the origin of a drop
MAX_MOVES = 600  # no shogi position has more than 593

LOST, ONGOING, WON = -1, 0, 1
TIED = 2  # drawn by the position alone, not by repetition


class ScalarRules(Protocol):
    """The interface of a game's `rules` module."""

    @property
    def TAG(self) -> NamedTuple:  # noqa: N802 - a module's constant
        """A tuple of a unique type, by which shared kernels dispatch to these rules."""

    def game_result(self, state: State) -> int:
        """Return WON, LOST or TIED for the mover, or ONGOING. Stalemate is not detected."""

    def generate_moves(self, state: MutableState, moves: Moves) -> int:
        """Write the legal moves of an ONGOING state into `moves`, and return their number."""

    def make_move(self, state: MutableState, move: int) -> None:
        """Play a generated move in place."""

    def unmake_move(self, state: MutableState, move: int) -> None:
        """Take back the move that was made last."""

    def in_check(self, state: State) -> bool:
        """Whether the player to move would lose at once by passing."""

    def termination(self, state: State) -> str:
        """Return a few words on why a finished game is over."""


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
