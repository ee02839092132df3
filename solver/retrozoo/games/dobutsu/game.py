"""Each variant as a Game, and what it allows of a position."""

from abc import ABCMeta
from typing import ClassVar, TypeVar, cast

from retrozoo.core import position
from retrozoo.core.board import SIDES, Board, PieceKind
from retrozoo.core.errors import InvalidPositionError
from retrozoo.core.game import Game, Repetition
from retrozoo.core.scalar import SECOND, SWITCHES, piece_of
from retrozoo.core.words import count
from retrozoo.games.dobutsu import rules
from retrozoo.games.dobutsu.material import NAMES, count_pieces
from retrozoo.games.dobutsu.notation.clausecker import CLAUSECKER
from retrozoo.games.dobutsu.notation.lishogi import KIF, KITAO_KAWASAKI, LISHOGI
from retrozoo.games.dobutsu.notation.tanaka import JAPANESE, TANAKA
from retrozoo.games.dobutsu.pieces import CHICK, ELEPHANT, GIRAFFE, HEN, LION
from retrozoo.games.dobutsu.rules import HANDS, LIONS, NO_DROPS, TAKEN
from retrozoo.games.dobutsu.variant import RULE_BOOK, USUAL, Variant
from retrozoo.notation.catalog import Catalog

Class = TypeVar("Class", bound="type[VariantPosition]")

# Each player's lion, the slot that holds it once it is captured, and the slot of its square.
_LIONS = [
    (side, piece_of(LION, n), HANDS + piece_of(LION, 1 - n), LIONS + piece_of(0, n))
    for n, side in enumerate(SIDES)
]


def _as_game(variant: Variant) -> Game:
    steps = variant.steps
    return Game(
        name="dobutsu",
        title="Dōbutsu" if variant == USUAL else f"Dōbutsu {variant.name}",
        board=Board(variant.files, variant.ranks),
        kinds={
            LION: PieceKind("L", "L", "lion", "🦁", steps[LION]),
            GIRAFFE: PieceKind("G", "G", "giraffe", "🦒", steps[GIRAFFE]),
            CHICK: PieceKind("C", "C", "chick", "🐤", steps[CHICK]),
            ELEPHANT: PieceKind("E", "E", "elephant", "🐘", steps[ELEPHANT]),
            HEN: PieceKind("+C", "H", "hen", "🐔", steps[HEN]),
        },
        start=f"{variant.start} - - 0 1",
        definition="" if variant == USUAL else variant.definition,
        scalar=rules,
        has_hands=True,
        repetition=Repetition(occurrences=3),
        promotions={CHICK: HEN},
        rule_book=RULE_BOOK,
        notations=Catalog(LISHOGI, KIF, KITAO_KAWASAKI, CLAUSECKER, TANAKA, JAPANESE),
    )


GAME = _as_game(USUAL)


class VariantPosition(position.Position):
    """A position of the usual game. Those of each other variant are of a subclass.

    It is `Position` less the ways to name a variant, so that `variant_file` can check a start.
    """

    __slots__ = ()
    _game = GAME
    _variant: ClassVar[Variant] = USUAL

    @classmethod
    def _complete(cls, state: list[int]) -> None:
        variant = cls._variant
        state[SWITCHES] = variant.switches_with(state[SWITCHES])
        for slot, entry in variant.own_slots:
            state[slot] = entry
        _find_lions(state)
        if state[SWITCHES] & NO_DROPS and any(state[HANDS + piece] for piece in GAME.symbols):
            raise InvalidPositionError("there is a piece in hand; under no-drops, hands are empty")
        for name, number, most in zip(NAMES, count_pieces(state), variant.material, strict=True):
            if number > most:
                hens = " and hens" if name == "chick" and number > 1 else ""
                raise InvalidPositionError(
                    f"there {'are' if number > 1 else 'is'} {count(number, name)}{hens}; "
                    f"the game has {('none', 'one', 'two')[most]}"
                )


def _find_lions(state: list[int]) -> None:
    """Note where the lions stand. Under no-drops a captured one has left the game."""
    board, leaves = state[:HANDS], state[SWITCHES] & NO_DROPS
    for side, lion, held, where in _LIONS:
        lions = board.count(lion) + state[held]
        if lions > 1 or not (lions or leaves):
            raise InvalidPositionError(
                f"the {side} player has {lions or 'no'} lions; each side has one, "
                "on the board or, once captured, in the other's hand"
                + ("" if lions else ", and a mating problem needs both lions too")
            )
        state[where] = board.index(lion) if lion in board else TAKEN
        state[held] *= not leaves
    if state[LIONS] == TAKEN == state[LIONS + piece_of(0, SECOND)]:
        fate = "gone" if leaves else "in hand"
        raise InvalidPositionError(f"both lions are {fate}; the game ends when one is captured")


def subclass_for(base: Class, variant: Variant) -> Class:
    names = {"__slots__": (), "_game": _as_game(variant), "_variant": variant}
    return cast(Class, ABCMeta(base.__name__, (base,), names | {"__module__": base.__module__}))
