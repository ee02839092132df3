"""The description of a game that shared code works from."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

from retrozoo.core.board import Board, PieceKind, Setup
from retrozoo.core.rule_sets import RuleBook
from retrozoo.core.scalar import FIRST, SECOND, ScalarRules, State, kind_of, piece_of

USUAL_NOTATION = "fen"
MATING_DROP = "a chick may not be dropped to give mate"  # an obstacle with an error of its own


class Notations(Protocol):
    """How a game's positions and moves are read and written. `notation.catalog` supplies it."""

    def usual_name(self, game: "Game", notation: str) -> str:
        """The one name of a notation, which the game must have."""

    def read_fen(self, game: "Game", text: str) -> Setup: ...

    def write_position(self, game: "Game", setup: Setup, notation: str) -> str: ...

    def write_move(self, game: "Game", code: int, legal: Sequence[int], notation: str) -> str: ...

    def read_move(self, game: "Game", turn: "Turn", text: str) -> tuple[int, list[str]]:
        """The legal move that a text means, and the notations in which it does."""


class Turn(NamedTuple):
    """All that the meaning of a move's text depends on."""

    state: State
    legal: Sequence[int]
    fen: str  # for messages
    notation: str  # that the position was read from
    familiar: Collection[str]  # the notations of the moves before
    last_target: int | None  # of the move before


class Repetition(NamedTuple):
    """How a game's history can end it."""

    occurrences: int  # of one position with the same player to move
    quiet_plies: int | None = None  # without a capture
    by_offer: bool = False  # reaching either count brings a draw offer, not a draw
    perpetual_check_loses: bool = False


@dataclass(frozen=True, eq=False)
class Game:
    """A game as data, and its scalar rules."""

    name: str
    title: str
    board: Board
    kinds: Mapping[int, PieceKind]  # by the scalar rules' number, in the order that hands list
    start: str  # FEN
    scalar: ScalarRules
    has_hands: bool
    repetition: Repetition
    notations: Notations
    promotions: Mapping[int, int] = field(default_factory=dict)  # kind to kind
    rule_book: RuleBook = field(default_factory=RuleBook)
    definition: str = ""  # of a variant, as `variant=` takes it
    obstacle: Callable[[State, int], str | None] | None = None  # what forbids a move, in words

    @cached_property
    def symbols(self) -> dict[int, str]:
        """The FEN symbol of each piece."""
        return {
            piece_of(number, side): kind.symbol if side == FIRST else kind.symbol.lower()
            for side in (FIRST, SECOND)
            for number, kind in self.kinds.items()
        }

    @cached_property
    def pieces(self) -> dict[str, int]:
        """The piece of each FEN symbol."""
        return {symbol: piece for piece, symbol in self.symbols.items()}

    def kind(self, symbol: str) -> PieceKind:
        """The kind of either player's piece."""
        return self.kinds[kind_of(self.pieces[symbol])]
