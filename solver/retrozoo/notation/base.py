"""The interface of a notation, and the helpers that notations share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from retrozoo.core.errors import InvalidMoveError
from retrozoo.core.game import Game
from retrozoo.core.position import DEFAULT_COUNTERS, Counters
from retrozoo.core.types import HAND, Setup, Side, kind_of, moved_piece, origin_of

LETTERS, DIGITS = "abcdefghi", "123456789"


class Pattern(NamedTuple):
    """The constraints that a move's text puts on the move. An empty field is no constraint."""

    target: int | None  # None for the target of the previous move
    kinds: tuple[int, ...] = ()  # the possible kinds of the piece before the move
    file: int | None = None  # of the origin
    rank: int | None = None
    drops: bool | None = None
    captures: bool = False
    promotes: bool | None = None
    side: Side | None = None
    becomes: int | None = None  # the piece's kind after the move
    checks: bool = False  # the text ends in a "+" that normally means check
    or_kinds: tuple[int, ...] = ()  # tried if no move fits `kinds`
    bearing: str = ""  # Japanese words, such as 左 (left), that choose between like pieces


class MoveNotation(ABC):
    """A notation for moves only."""

    name: str

    @abstractmethod
    def read_move(self, game: Game, text: str) -> Pattern | None:
        """Parse a move's text, or return None if it does not have this notation's syntax."""

    @abstractmethod
    def write_move(self, game: Game, move: int, legal: Sequence[int]) -> str:
        """Write one of the `legal` moves. The others decide how much must be disambiguated."""


class Notation(MoveNotation):
    """A notation for both positions and moves."""

    # Whether the board is written as in FEN, so that its dimensions identify the game.
    slashed = False

    @abstractmethod
    def recognises(self, game: Game, text: str) -> bool:
        """Whether the text looks like a position in this notation, even an invalid one."""

    @abstractmethod
    def read_position(self, game: Game, text: str) -> Setup: ...

    @abstractmethod
    def write_position(self, game: Game, setup: Setup) -> str: ...

    def read_counters(self, text: str, to_move: Side) -> Counters:
        """Return the halfmove clock and move number of a text that `read_position` accepted."""
        return DEFAULT_COUNTERS

    def position_line_count(self, line: str) -> int:
        """Return how many lines a position takes if it begins with this line, or else 0."""
        return 0


class Grid(NamedTuple):
    """A coordinate system that names a square by a file character and a rank character."""

    files: str
    ranks: str
    from_right: bool = False
    from_top: bool = False

    def name(self, game: Game, square: int) -> str:
        rank, file = divmod(square, game.board.files)
        file, rank = self._flip(game, file, rank)
        return self.files[file] + self.ranks[rank]

    def coordinates(self, game: Game, name: str) -> tuple[int | None, int | None]:
        """Return the file and rank of a named square, or (None, None) for an empty name."""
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
        file, rank = self._flip(game, file, rank)
        return rank * board.files + file

    def pattern(self, game: Game, origin: str, target: str, promotes: bool = False) -> Pattern:
        """Return the pattern of a move that is given by its two squares."""
        file, rank = self.coordinates(game, origin)
        return Pattern(self.square(game, target), (), file, rank, False, promotes=promotes or None)

    def _flip(self, game: Game, file: int, rank: int) -> tuple[int, int]:
        return (
            game.board.files - 1 - file if self.from_right else file,
            game.board.ranks - 1 - rank if self.from_top else rank,
        )


def kinds_lettered(game: Game, letter: str) -> tuple[int, ...]:
    """Return the kinds that a letter in a move can mean. A hen is either H or +C."""
    if kinds := tuple(n for n, kind in game.kinds.items() if letter in (kind.letter, kind.symbol)):
        return kinds
    known = ", ".join(f"{kind.letter} {kind.name}" for kind in game.kinds.values())
    raise InvalidMoveError(f"has {letter}, which is no {game.title} piece; they are {known}")


def is_drop(move: int) -> bool:
    return origin_of(move) == HAND


def moved_symbol(game: Game, move: int) -> str:
    """Return the upper-case FEN symbol of the piece that moves."""
    return game.kinds[kind_of(moved_piece(move))].symbol
