"""What every notation offers, and what it can say about a move."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from retrozoo.core.errors import InvalidMoveError
from retrozoo.core.game import Game
from retrozoo.core.position import NEW_GAME, Counters
from retrozoo.core.types import Setup, Side


class Pattern(NamedTuple):
    """What a text says of a move, in our own squares. An empty field says nothing."""

    target: int | None  # None for "where the last move went"
    kinds: tuple[int, ...] = ()  # what the piece may be, before the move
    file: int | None = None  # of the origin
    rank: int | None = None
    drops: bool | None = None
    captures: bool = False
    promotes: bool | None = None
    side: Side | None = None
    becomes: int | None = None  # the piece's kind after the move
    checks: bool = False  # marked with a "+" that ought to mean check
    or_kinds: tuple[int, ...] = ()  # what the piece may be, if none of `kinds` has such a move
    bearing: str = ""  # Japanese words that choose between like pieces


class MoveNotation(ABC):
    """A way of writing moves."""

    name: str

    @abstractmethod
    def read_move(self, game: Game, text: str) -> Pattern | None:
        """What the text says, or None if it does not have this notation's form."""

    @abstractmethod
    def write_move(self, game: Game, code: int, legal: Sequence[int]) -> str:
        """One of the `legal` moves."""


class Notation(MoveNotation):
    """A way of writing positions too."""

    # Whether a position is ranks between slashes and no more, so that its shape tells the game.
    slashed = False

    @abstractmethod
    def recognises(self, game: Game, text: str) -> bool:
        """Whether the text is meant as a position in this notation, be it valid or not."""

    @abstractmethod
    def read_position(self, game: Game, text: str) -> Setup: ...

    @abstractmethod
    def write_position(self, game: Game, setup: Setup) -> str: ...

    def read_counters(self, text: str, to_move: Side) -> Counters:
        """Those of a text that `read_position` has accepted."""
        return NEW_GAME

    def lines_from(self, line: str) -> int:
        """How many lines a position takes if this is its first, or else 0."""
        return 0


class Grid(NamedTuple):
    """A way of naming squares, by a character for the file and one for the rank."""

    files: str
    ranks: str
    from_right: bool = False
    from_top: bool = False

    def name(self, game: Game, square: int) -> str:
        rank, file = divmod(square, game.board.files)
        file, rank = self._turn(game, file, rank)
        return self.files[file] + self.ranks[rank]

    def place(self, game: Game, name: str) -> tuple[int | None, int | None]:
        """The file and rank of a square; an empty name leaves both open."""
        if not name:
            return None, None
        rank, file = divmod(self.square(game, name), game.board.files)
        return file, rank

    def square(self, game: Game, name: str) -> int:
        board = game.board
        file, rank = self.files.find(name[0]), self.ranks.find(name[1])
        if not (0 <= file < board.files and 0 <= rank < board.ranks):
            last = self.files[board.files - 1] + self.ranks[board.ranks - 1]
            raise InvalidMoveError(
                f"names {name}, which is off the board; "
                f"the squares run from {self.files[0]}{self.ranks[0]} to {last}"
            )
        file, rank = self._turn(game, file, rank)
        return rank * board.files + file

    def _turn(self, game: Game, file: int, rank: int) -> tuple[int, int]:
        return (
            game.board.files - 1 - file if self.from_right else file,
            game.board.ranks - 1 - rank if self.from_top else rank,
        )


LETTERS, DIGITS = "abcdefghi", "123456789"


def kinds_lettered(game: Game, letter: str) -> tuple[int, ...]:
    """The kinds that a move's letter can stand for: a hen is H or +C."""
    if kinds := tuple(n for n, kind in game.kinds.items() if letter in (kind.letter, kind.symbol)):
        return kinds
    known = ", ".join(f"{kind.letter} {kind.name}" for kind in game.kinds.values())
    raise InvalidMoveError(f"has {letter}, which is no {game.title} piece; they are {known}")
