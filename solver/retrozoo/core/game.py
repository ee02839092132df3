"""The description of a game that shared code works from.

A game's house rules. A rule set is a frozen set of switches, one bit of an integer each.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

from retrozoo.core.errors import InvalidInputError, quote, unknown_name
from retrozoo.core.types import (
    FIRST,
    SECOND,
    Board,
    PieceKind,
    ScalarRules,
    Setup,
    State,
    kind_of,
    piece_of,
)

STANDARD = "standard"


@dataclass(frozen=True)
class RuleBook:
    """The switches and the named rule sets of one game. The standard rules have no switch on."""

    rule_flags: Mapping[str, int] = field(default_factory=dict)
    presets: Mapping[str, int] = field(default_factory=lambda: {STANDARD: 0})
    conflicts: tuple[int, ...] = ()  # switches that contradict each other

    def parse(self, text: str) -> int:
        """The switches of text such as "leiden" or "standard,no-far-drop"."""
        known = {**self.presets, **self.rule_flags}
        chosen = 0
        for word in text.lower().split(","):
            if word.strip() not in known:
                raise unknown_name("rule set or switch", word.strip(), known)
            chosen |= known[word.strip()]
        for conflict in self.conflicts:
            if chosen & conflict == conflict:
                both = " and ".join(self.flag_names(conflict))
                raise InvalidInputError(f"the rules {quote(text)} have both {both}; choose one")
        return chosen

    def allows(self, chosen: int) -> bool:
        return not chosen & ~sum(self.rule_flags.values()) and all(
            chosen & conflict != conflict for conflict in self.conflicts
        )

    def name(self, chosen: int) -> str:
        """The one spelling of a rule set that tables record: the nearest preset, then the rest."""
        fitting = [name for name, bits in self.presets.items() if chosen & bits == bits]
        preset = max(fitting, key=lambda name: self.presets[name].bit_count())
        return ",".join([preset, *self.flag_names(chosen & ~self.presets[preset])])

    def flag_names(self, chosen: int) -> list[str]:
        return [name for name, bit in self.rule_flags.items() if chosen & bit]


DEFAULT_NOTATION = "fen"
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
    why_illegal: Callable[[State, int], str | None] | None = None  # what forbids a move, in words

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
