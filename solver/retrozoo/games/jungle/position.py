"""Jungle's Game and Position, the notations it adds, and its rules explained in words."""

from collections.abc import Mapping
from itertools import compress
from typing import ClassVar

from retrozoo.core import position
from retrozoo.core.errors import InvalidPositionError
from retrozoo.core.game import STANDARD, Game, Repetition, RuleBook
from retrozoo.core.types import (
    RULE_FLAGS,
    SIDES,
    Board,
    PieceKind,
    Setup,
    Side,
    State,
    kind_of,
    moved_piece,
    origin_of,
    side_of,
    target_of,
)
from retrozoo.games.jungle import rules
from retrozoo.games.jungle.rules import DENS, SQUARE_OF, SQUARES, TRAPS, WATER, is_water
from retrozoo.notation.base import Pattern
from retrozoo.notation.catalog import Catalog
from retrozoo.notation.fen import Fen
from retrozoo.notation.western import Algebraic

_LEOPARD = str.maketrans("Jj", "Pp")  # from KataGomo's letter to ours


class JungleFen(Fen):
    """FEN that also accepts KataGomo's J for the leopard, and Mistboard's r (red) for w."""

    sides: ClassVar[Mapping[str, Side]] = {**Fen.sides, "r": Side.FIRST}

    def read_position(self, game: Game, text: str) -> Setup:
        return super().read_position(game, text.translate(_LEOPARD))


class JungleAlgebraic(Algebraic):
    def read_move(self, game: Game, text: str) -> Pattern | None:
        return super().read_move(game, text[:1].translate(_LEOPARD) + text[1:])


def why_illegal(state: State, move: int) -> str | None:
    """Explain which rule forbids a move. Return None if the target is simply out of reach."""
    piece, origin, target = moved_piece(move), origin_of(move), target_of(move)
    for direction in range(len(rules.DIRECTIONS)):
        landing = adjacent = int(rules.NEIGHBOUR[origin, direction])
        while adjacent >= 0 and not is_water(origin) and is_water(landing):
            landing = int(rules.NEIGHBOUR[landing, direction])
        if target not in (adjacent, landing):
            continue
        if rules.destination(state, piece, origin, direction) == target:
            return _why_no_capture(state, origin, target)
        if target == DENS[side_of(piece)]:
            return "an animal may not enter its own den"
        if target == adjacent:
            return "only a rat goes into the water"
        if rules.can_leap(kind_of(piece), direction, state[RULE_FLAGS]):
            return "a swimming rat blocks the leap"
        if kind_of(piece) == rules.TIGER:
            return "under these rules a tiger leaps only lengthwise"
        return "only a lion or a tiger leaps the river"
    return None


def _why_no_capture(state: State, origin: int, target: int) -> str:
    attacker, victim = kind_of(state[origin]), kind_of(state[target])
    if is_water(origin) != is_water(target):
        return "that capture would cross the river's bank"
    if state[RULE_FLAGS] & rules.TRAPPED_CANNOT_CAPTURE and rules.is_trapped(state[origin], origin):
        return "under these rules a trapped animal cannot capture"
    if (attacker, victim) == (rules.ELEPHANT, rules.RAT):
        return "the elephant cannot capture the rat there"
    return f"an animal of rank {attacker} cannot capture one of rank {victim} outside a trap"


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
    repetition=Repetition(occurrences=5, halfmove_limit=60, by_offer=True),
    rule_book=RuleBook(
        rule_flags={
            "elephant-takes-rat": rules.ELEPHANT_TAKES_RAT,
            "rats-fight-across-bank": rules.RATS_FIGHT_ACROSS_BANK,
            "tiger-lengthwise-only": rules.TIGER_LENGTHWISE_ONLY,
            "elephant-never-takes-rat": rules.ELEPHANT_NEVER_TAKES_RAT,
            "trapped-cannot-capture": rules.TRAPPED_CANNOT_CAPTURE,
        },
        presets={STANDARD: 0, "leiden": rules.ELEPHANT_TAKES_RAT | rules.RATS_FIGHT_ACROSS_BANK},
        conflicts=(rules.ELEPHANT_TAKES_RAT | rules.ELEPHANT_NEVER_TAKES_RAT,),
    ),
    notations=Catalog(JungleFen(), JungleAlgebraic("san"), JungleAlgebraic("lan")),
    why_illegal=why_illegal,
)

_EMPTY_PIECE_LIST = rules.empty_state()[SQUARE_OF:RULE_FLAGS]


class Position(position.Position):
    """A position of Jungle (Dou Shou Qi)."""

    __slots__ = ()
    _game = GAME

    @classmethod
    def _complete(cls, state: list[int]) -> None:
        if not (occupied := list(compress(range(SQUARES), state))):
            raise InvalidPositionError("the board has no animal on it")
        state[SQUARE_OF:RULE_FLAGS] = _EMPTY_PIECE_LIST
        for square in occupied:
            piece = state[square]
            if problem := _why_misplaced(state, piece, square):
                animal = f"{SIDES[side_of(piece)]} player's {GAME.kinds[kind_of(piece)].name}"
                raise InvalidPositionError(f"the {animal} on {GAME.board.name(square)} {problem}")
            rules.put_piece(state, piece, square)
        if state[DENS[0]] and state[DENS[1]]:
            raise InvalidPositionError("both dens are taken; the game ends when one is entered")


def _why_misplaced(state: list[int], piece: int, square: int) -> str | None:
    if state[SQUARE_OF + piece] != rules.CAPTURED:
        other = GAME.board.name(state[SQUARE_OF + piece])
        return f"has a twin on {other}; a side has one animal of each kind"
    if is_water(square) and kind_of(piece) != rules.RAT:
        return "is in the river; only a rat swims"
    if square == DENS[side_of(piece)]:
        return "is in its own den, which it may never enter"
    return None


def rules_summary(state: State) -> list[str]:
    def either(flag: int, on: str, off: str) -> str:
        return on if state[RULE_FLAGS] & flag else off

    ranks = ", ".join(f"{kind.rank} {kind.name} ({kind.letter})" for kind in GAME.kinds.values())
    usually = either(rules.ELEPHANT_TAKES_RAT, "the rat too", "the rat only on a trap")
    elephant = either(rules.ELEPHANT_NEVER_TAKES_RAT, "no rat, even on a trap", usually)
    bank = either(
        rules.RATS_FIGHT_ACROSS_BANK, "only a rat captures, and only a rat", "none captures"
    )
    tiger = either(rules.TIGER_LENGTHWISE_ONLY, " (the tiger only lengthwise)", "")
    trapped = either(rules.TRAPPED_CANNOT_CAPTURE, ", and cannot capture from there", "")
    return [
        f"The ranks: {ranks}.",
        "An animal steps one square straight, and captures an equal or lower rank.",
        f"The rat captures the elephant, and the elephant captures {elephant}.",
        f"Only the rat swims (~). Between land and water, {bank}.",
        f"The lion and the tiger leap a river{tiger}, unless a rat swims in the way.",
        f"An enemy on one of your traps (#) can be captured by any of your animals{trapped}.",
        "Win by entering the enemy's den (@), or by capturing every enemy.",
    ]
