"""The conventions of the scalar rules: plain functions on integers and arrays.

Each game writes its rules once in this form. Positions call them as Python on lists, and perft,
the verifier and the search call them compiled on int64 arrays.

A *state* is one flat sequence of integers:

    state[square]              the piece there, or EMPTY; square = rank * files + file, a1 = 0
    state[squares + piece]     one slot a piece: how many are in hand, or where it stands
    state[SWITCHES]            the house rules in force, one bit each
    state[TURN]                FIRST or SECOND

A *piece* is a kind from 1 to 15 and a side. A *move* is one integer that holds enough to undo it.
"""

# numpy gives no type to a shifted or masked array.
# mypy: disable-error-code="no-any-return"

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias, TypeVar, overload

if TYPE_CHECKING:
    from numpy.typing import NDArray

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
SWITCHES, TURN = -2, -1

HAND = 255  # the origin of a drop
MAX_MOVES = 600  # shogi's record is 593

LOST, UNDECIDED, WON = -1, 0, 1
TIED = 2  # over, and drawn by the position itself


class ScalarRules(Protocol):
    """A game's `rules` module. `games/contract.py` has what else a game owes."""

    @property
    def TAG(self) -> NamedTuple:  # noqa: N802 - a module's constant
        """Of a type of its own, which selects these rules in a kernel that serves several games."""

    def verdict(self, state: State) -> int:
        """WON, LOST or TIED for the mover if the game is over. Having no move is not tested."""

    def generate_moves(self, state: MutableState, moves: Moves) -> int:
        """Write the legal moves of an undecided state into `moves`, and return their number."""

    def make_move(self, state: MutableState, move: int) -> None:
        """Play a generated move in place."""

    def unmake_move(self, state: MutableState, move: int) -> None:
        """Take back the move that was made last."""

    def in_check(self, state: State) -> bool:
        """Whether the player to move would lose at once by passing."""

    def why_over(self, state: State) -> str:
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
