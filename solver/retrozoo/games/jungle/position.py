"""Jungle as a Game, and its positions."""

from itertools import compress

from retrozoo.core import position
from retrozoo.core.board import SIDES, Board, PieceKind
from retrozoo.core.errors import InvalidPositionError
from retrozoo.core.game import Game, Repetition
from retrozoo.core.rule_sets import STANDARD, RuleBook
from retrozoo.core.scalar import SWITCHES, kind_of, side_of
from retrozoo.games.jungle import rules
from retrozoo.games.jungle.notation import NOTATIONS
from retrozoo.games.jungle.obstacles import obstacle
from retrozoo.games.jungle.rules import CAPTURED, DENS, RAT, SQUARES, TRAPS, WATER, WHERE
from retrozoo.notation.catalog import Catalog

_ANIMALS = (
    (rules.ELEPHANT, "E", "elephant", "🐘"),
    (rules.LION, "L", "lion", "🦁"),
    (rules.TIGER, "T", "tiger", "🐯"),
    (rules.LEOPARD, "P", "leopard", "🐆"),
    (rules.WOLF, "W", "wolf", "🐺"),
    (rules.DOG, "D", "dog", "🐶"),
    (rules.CAT, "C", "cat", "🐱"),
    (rules.RAT, "R", "rat", "🐭"),
)
_TERRAIN = {"water": WATER, "trap": TRAPS[0] | TRAPS[1], "den": 1 << DENS[0] | 1 << DENS[1]}

GAME = Game(
    name="jungle",
    title="Jungle",
    board=Board(
        rules.FILES,
        rules.RANKS,
        {at: name for name, mask in _TERRAIN.items() for at in range(SQUARES) if mask >> at & 1},
    ),
    kinds={
        rank: PieceKind(letter, letter, name, emoji, rank=rank)
        for rank, letter, name, emoji in _ANIMALS
    },
    start="l5t/1d3c1/r1p1w1e/7/7/7/E1W1P1R/1C3D1/T5L w - - 0 1",
    scalar=rules,
    has_hands=False,
    repetition=Repetition(occurrences=5, quiet_plies=60, by_offer=True),
    rule_book=RuleBook(
        switches={
            "elephant-takes-rat": rules.ELEPHANT_TAKES_RAT,
            "rats-fight-across-bank": rules.RATS_FIGHT_ACROSS_BANK,
            "tiger-lengthwise-only": rules.TIGER_LENGTHWISE_ONLY,
            "elephant-never-takes-rat": rules.ELEPHANT_NEVER_TAKES_RAT,
            "trapped-cannot-capture": rules.TRAPPED_CANNOT_CAPTURE,
        },
        presets={STANDARD: 0, "leiden": rules.ELEPHANT_TAKES_RAT | rules.RATS_FIGHT_ACROSS_BANK},
        conflicts=(rules.ELEPHANT_TAKES_RAT | rules.ELEPHANT_NEVER_TAKES_RAT,),
    ),
    notations=Catalog(*NOTATIONS),
    obstacle=obstacle,
)

# The slots after the board, while no animal has been placed.
_CLEARED = rules.empty_state()[WHERE:SWITCHES]


class Position(position.Position):
    """A position of Jungle (Dou Shou Qi)."""

    __slots__ = ()
    _game = GAME

    @classmethod
    def _complete(cls, state: list[int]) -> None:
        if not (occupied := list(compress(range(SQUARES), state))):
            raise InvalidPositionError("the board has no animal on it")
        state[WHERE:SWITCHES] = _CLEARED
        for square in occupied:
            piece = state[square]
            if problem := _misplaced(state, piece, square):
                animal = f"{SIDES[side_of(piece)]} player's {GAME.kinds[kind_of(piece)].name}"
                raise InvalidPositionError(f"the {animal} on {GAME.board.name(square)} {problem}")
            rules.place(state, piece, square)
        if state[DENS[0]] and state[DENS[1]]:
            raise InvalidPositionError("both dens are taken; the game ends when one is entered")


def _misplaced(state: list[int], piece: int, square: int) -> str | None:
    if state[WHERE + piece] != CAPTURED:
        other = GAME.board.name(state[WHERE + piece])
        return f"has a twin on {other}; a side has one animal of each kind"
    if rules.is_water(square) and kind_of(piece) != RAT:
        return "is in the river; only a rat swims"
    if square == DENS[side_of(piece)]:
        return "is in its own den, which it may never enter"
    return None
