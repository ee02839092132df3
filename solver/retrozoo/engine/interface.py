"""What the search needs of a game, and the functions by which its kernel calls each game's own."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, Protocol

from retrozoo.core.types import State
from retrozoo.engine.tb_probe import Lookup
from retrozoo.games.dispatch import by_tag
from retrozoo.games.registry import package_of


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


@dataclass(frozen=True)
class GameSupport:
    """What it takes to play a game."""

    evaluation: Evaluation
    lookup: Lookup


evaluate = by_tag(Evaluation.evaluate)
evaluate_boldly = by_tag(Evaluation.evaluate_boldly)
wins_next = by_tag(Evaluation.wins_next)
surely_has_move = by_tag(Evaluation.surely_has_move)
may_capture = by_tag(Evaluation.may_capture)
moving_helps = by_tag(Evaluation.moving_helps)
moves_to_win = by_tag(Evaluation.moves_to_win)
is_urgent = by_tag(Evaluation.is_urgent)
table_code = by_tag(Lookup.table_code)
informed_guess = by_tag(Lookup.informed_guess)


@cache
def support_for(game: str) -> GameSupport:
    """A game's modules in `engine/eval/`. Only Jungle's search reads tables."""
    names = package_of(game), "jungle_tables" if game == "jungle" else "no_tables"
    modules: list[Any] = [import_module(f"{__package__}.eval.{name}") for name in names]
    return GameSupport(*modules)
