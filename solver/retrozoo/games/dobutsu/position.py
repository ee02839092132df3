"""Dōbutsu shōgi as a Game, and its positions."""

from collections.abc import Iterable
from typing import Self

from retrozoo.core import position
from retrozoo.core.board import SIDES, Board, PieceKind
from retrozoo.core.errors import InvalidPositionError
from retrozoo.core.game import Game, Repetition
from retrozoo.core.position import from_state, state_of
from retrozoo.core.rule_sets import STANDARD, RuleBook
from retrozoo.core.scalar import EMPTY, FIRST, SECOND, piece_of
from retrozoo.games.dobutsu import rules
from retrozoo.games.dobutsu.material import NAMES, Material, count_pieces
from retrozoo.games.dobutsu.notation.clausecker import CLAUSECKER
from retrozoo.games.dobutsu.notation.lishogi import KIF, KITAO_KAWASAKI, LISHOGI
from retrozoo.games.dobutsu.notation.tanaka import JAPANESE, TANAKA
from retrozoo.games.dobutsu.rules import CHICK, ELEPHANT, GIRAFFE, HANDS, HEN, LION, SQUARES, STEPS
from retrozoo.notation.catalog import Catalog

GAME = Game(
    name="dobutsu",
    title="Dōbutsu",
    board=Board(rules.FILES, rules.RANKS),
    kinds={
        LION: PieceKind("L", "L", "lion", "🦁", STEPS[LION]),
        GIRAFFE: PieceKind("G", "G", "giraffe", "🦒", STEPS[GIRAFFE]),
        CHICK: PieceKind("C", "C", "chick", "🐤", STEPS[CHICK]),
        ELEPHANT: PieceKind("E", "E", "elephant", "🐘", STEPS[ELEPHANT]),
        HEN: PieceKind("+C", "H", "hen", "🐔", STEPS[HEN]),
    },
    start="gle/1c1/1C1/ELG[] w - - 0 1",
    scalar=rules,
    has_hands=True,
    repetition=Repetition(occurrences=3),
    promotions={CHICK: HEN},
    rule_book=RuleBook(switches={"no-far-drop": rules.NO_FAR_DROP, "safe-try": rules.SAFE_TRY}),
    notations=Catalog(LISHOGI, KIF, KITAO_KAWASAKI, CLAUSECKER, TANAKA, JAPANESE),
)
_LIONS = (piece_of(LION, FIRST), piece_of(LION, SECOND))


class Position(position.Position):
    """A position of Dōbutsu shōgi."""

    __slots__ = ()
    _game = GAME

    @classmethod
    def start(cls, rules: str = STANDARD, without: Iterable[str] = ()) -> Self:
        """The starting position. The first player lacks the pieces named, then the second."""
        state = list(state_of(cls(GAME.start, rules)))
        for kind, number in zip((CHICK, ELEPHANT, GIRAFFE), Material.without(without), strict=True):
            for side in (FIRST, SECOND)[: 2 - number]:
                state[state.index(piece_of(kind, side))] = EMPTY
        return from_state(cls, state)

    @classmethod
    def _complete(cls, state: list[int]) -> None:
        board, captured = state[:SQUARES], (state[HANDS + _LIONS[1]], state[HANDS + _LIONS[0]])
        for side in (FIRST, SECOND):
            lions = board.count(_LIONS[side]) + captured[side]
            if lions != 1:
                raise InvalidPositionError(
                    f"the {SIDES[side]} player has {lions or 'no'} lions; each side has one, "
                    "on the board or, once captured, in the other's hand"
                )
        if all(captured):
            raise InvalidPositionError("both lions are in hand; the game ends when one is captured")
        for name, number in zip(NAMES, count_pieces(state), strict=True):
            if number > 2:
                hens = " and hens" if name == "chick" else ""
                raise InvalidPositionError(f"there are {number} {name}s{hens}; the game has two")
