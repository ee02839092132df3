"""Everything that a game owes to shared code.

Its `Game` holds its board, its pieces and its `ScalarRules`. Its `parts.py` hands over the rest:
a `Play`, and `Tables` if it can be solved. A protocol here is met by a module of the game's
folder. Nothing is optional, so mypy finds a part that is missing or misspelt, and so does
tests/core/test_contract.py.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from retrozoo.core.arrays import Bytes, Ints, Packed
from retrozoo.core.board import Board
from retrozoo.core.game import Game
from retrozoo.core.scalar import MutableState, State
from retrozoo.games.indexer import Successors
from retrozoo.games.selection import Selection
from retrozoo.games.tables import Chosen, Stored, TableFamily
from retrozoo.storage.format import Statistics

if TYPE_CHECKING:
    from retrozoo.games.directory import Directory

Options = TypeVar("Options", bound=Selection)


class Evaluation(Protocol):
    """What a search asks about a state, as scalar functions. A cautious answer is never wrong."""

    @property
    def WORTH(self) -> dict[int, int]:  # noqa: N802 - a module's constant
        """Of each kind of piece, where the least is about 100."""

    def evaluate(self, state: State) -> int:
        """A guess at the mover's advantage, in the units of WORTH."""

    def evaluate_boldly(self, state: State) -> int:
        """A guess that favours attack. It is `evaluate`, unless that is content to wait."""

    def wins_next(self, state: State) -> bool:
        """True only if the mover has a move that ends the game in a win."""

    def surely_has_move(self, state: State) -> bool:
        """True only if the mover has a move. It is quicker than listing them."""

    def may_capture(self, state: State) -> bool:
        """False only if the mover has no capture. It is quicker than listing the moves."""

    def moving_helps(self, state: State) -> bool:
        """Whether zugzwang is so unlikely that some move can be taken to be as good as a pass."""

    def moves_to_win(self, state: State, side: int) -> int:
        """The fewest moves in which a player could win a race. It is 1 if the game has none."""

    def is_urgent(self, move: int) -> bool:
        """Whether a move may decide the game, though it captures nothing."""


class Lookup(Protocol):
    """How a compiled search finds a state in the tables. `no_lookup` is for one that need not."""

    @property
    def LAYOUT_SIZE(self) -> int:  # noqa: N802 - a module's constant
        """The greatest length of a `flat_layout`."""

    def flat_layout(self, state: State) -> Ints:
        """What `table_code` needs to know of a state's material. Only Python calls this."""

    def most_pieces(self, names: Iterable[str]) -> int:
        """The pieces in the largest of the game's tables, by some file names. Likewise."""

    def table_code(self, state: State, directory: "Directory", metric: int) -> int:
        """An undecided state's byte in its table of PLIES or DTZ; or NO_TABLE, or REQUESTED."""

    def informed_guess(self, state: MutableState, directory: "Directory") -> int:
        """A guess from what the tables hold of similar states; or NO_TABLE, or REQUESTED."""


@dataclass(frozen=True)
class Play:
    """What it takes to play a game."""

    evaluation: Evaluation
    lookup: Lookup
    primer: Callable[[State], list[str]]  # the rules in a few sentences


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


class Actions(Protocol):
    """A numbering of moves that is the same in every position, as the mover sees it."""

    def count(self, board: Board) -> int:
        """How many actions there are."""

    def number(self, board: Board, moves: Ints) -> Ints:
        """The actions of an array of the scalar rules' moves. It accepts moves that cannot be."""


class Summary(Protocol[Chosen]):
    """What tables hold, in figures and in words."""

    def statistics(self, selection: Chosen, stored: Stored) -> Statistics:
        """What `stats` reports for a selection, from what its tables store."""

    def headline(self, selection: Chosen, stored: Stored) -> str:
        """What was found by solving a selection, in a line for each of its parts."""

    def figures(self, statistics: Statistics) -> list[Statistics]:
        """The result of `statistics` as rows for other programs, all with the same flat fields."""

    def describe(self, statistics: Statistics) -> list[tuple[str, ...]]:
        """The result of `statistics` as rows of a table for people, the heading first."""


@dataclass(frozen=True)
class Tables(Generic[Options]):
    """What a solved game owes besides. It also has a line in `research.verify.PROVERS`."""

    selection: type[Options]
    family: TableFamily[Options]
    packing: Packing
    actions: Actions
    summary: Summary[Options]
