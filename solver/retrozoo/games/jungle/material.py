"""Which animals are on the board, written as `ERvLT`.

Materials that play alike share a table.

All that the rules ask of an animal is how it moves and which enemies it can capture. So wolf
against cat is the same game as leopard against dog, and as cat against wolf with the board turned.
The classes are found by questioning the scalar rules, so they follow every house rule.
"""

from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.types import FIRST, SECOND, State, piece_of
from retrozoo.games.jungle.position import GAME
from retrozoo.games.jungle.rules import ALIVE, captures, reach

KINDS = tuple(GAME.kinds)  # the strongest first
_BY_LETTER = {kind.letter: number for number, kind in GAME.kinds.items()}


class Material(NamedTuple):
    """Each player's kinds, the strongest first."""

    first: tuple[int, ...]
    second: tuple[int, ...]

    @classmethod
    def parse(cls, text: str) -> "Material":
        """Read a name such as "ERvLT", in any order and letter case."""

        def refuse(reason: str) -> InvalidInputError:
            return InvalidInputError(f"the material {quote(text)} {reason}")

        if not isinstance(text, str):
            raise InvalidInputError(f'a material is text such as "ERvLT", not {text!r:.100}')
        sides = text.strip().upper().split("V")
        if len(sides) != 2 or not all(sides):
            raise refuse("needs animals on both sides of one v, as in ERvLT")
        for letters in sides:
            for letter in letters:
                if letter not in _BY_LETTER:
                    known = ", ".join(f"{kind.letter} {kind.name}" for kind in GAME.kinds.values())
                    raise refuse(f"has {quote(letter)}, which is no animal; they are {known}")
                if letters.count(letter) > 1:
                    name = GAME.kinds[_BY_LETTER[letter]].name
                    raise refuse(f"has more than one {name} on a side")
        return cls(*(tuple(sorted(map(_BY_LETTER.__getitem__, s), reverse=True)) for s in sides))

    @classmethod
    def of(cls, state: State) -> "Material":
        return cls.from_sets(*(state[ALIVE + piece_of(0, side)] for side in (FIRST, SECOND)))

    @classmethod
    def from_sets(cls, first: int, second: int) -> "Material":
        """From two sets of kinds, a bit each."""
        return cls(*(tuple(k for k in KINDS if kinds >> k & 1) for kinds in (first, second)))

    @property
    def size(self) -> int:
        return len(self.first) + len(self.second)

    def swapped(self) -> "Material":
        return Material(self.second, self.first)

    def without(self, piece: int) -> "Material":
        """What is left when one animal is captured. That may be a side with none."""
        kept = ([k for k in self[side] if piece_of(k, side) != piece] for side in (FIRST, SECOND))
        return Material(*map(tuple, kept))

    def endings(self) -> Iterator["Material"]:
        """Every material that captures can lead to, the smallest first and this one last."""
        for size in range(2, self.size + 1):
            yield from materials(size, self)

    def __str__(self) -> str:
        return "v".join("".join(GAME.kinds[kind].letter for kind in side) for side in self)


def materials(size: int, within: Material = Material(KINDS, KINDS)) -> Iterator[Material]:  # noqa: B008
    """Every material of exactly `size` animals."""
    for firsts in reversed(range(1, size)):
        for first in combinations(within.first, firsts):
            for second in combinations(within.second, size - firsts):
                yield Material(first, second)


MAX_PIECES = 6


class Equivalence(NamedTuple):
    """How a material maps onto the one that its table is named after."""

    model: Material
    swapped: bool  # whether the players are exchanged
    pieces: dict[int, int]  # for each of the model's pieces, the one that plays its part


@cache
def equivalence_of(material: Material, rule_flags: int) -> Equivalence:
    """The model is the strongest material of the class, with the larger side first.

    Two materials are of one class if they have one signature. Each has its animals in some order in
    that signature, and pairing the two orders says which animal plays which part.
    """
    options = []
    for swapped, seen in ((False, material), (True, material.swapped())):
        if len(seen.first) >= len(seen.second):
            signature, order = _signature(seen, rule_flags)
            model, model_order = next(
                (candidate, found[1])
                for first in _alike_in_moves(seen.first, rule_flags)
                for second in _alike_in_moves(seen.second, rule_flags)
                if (found := _signature(candidate := Material(first, second), rule_flags))[0]
                == signature
            )
            pieces = {
                piece_of(part, side): piece_of(actor, side ^ swapped)
                for side in (FIRST, SECOND)
                for part, actor in zip(model_order[side], order[side], strict=True)
            }
            options.append(Equivalence(model, swapped, pieces))
    return max(options, key=lambda option: option.model)


@cache
def _alike_in_moves(kinds: tuple[int, ...], rule_flags: int) -> list[tuple[int, ...]]:
    """The sides that have as many walkers, swimmers and leapers as one, the strongest first."""

    def gaits(side: tuple[int, ...]) -> list[int]:
        return sorted(_gait(kind, rule_flags) for kind in side)

    return [side for side in combinations(KINDS, len(kinds)) if gaits(side) == gaits(kinds)]


@cache
def _signature(material: Material, rule_flags: int) -> tuple[Any, Material]:
    """All that matters of a material, and the order of its animals in that description."""

    def in_order(kinds: tuple[int, ...], enemies: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(kinds, key=lambda k: sorted(_duel(k, e, rule_flags) for e in enemies)))

    order = Material(in_order(*material), in_order(*material.swapped()))
    return [
        [_duel(kind, enemy, rule_flags) for enemy in order.second] for kind in order.first
    ], order


@cache
def _gait(kind: int, rule_flags: int) -> int:
    """How many moves an animal has on the whole empty board, which tells the gaits apart."""
    return len(reach(piece_of(kind, FIRST), rule_flags))


@cache
def _duel(kind: int, enemy: int, rule_flags: int) -> tuple[Any, ...]:
    """How two enemies move, and every move with which one can capture the other."""
    return (
        _gait(kind, rule_flags),
        _gait(enemy, rule_flags),
        captures(piece_of(kind, FIRST), piece_of(enemy, SECOND), rule_flags),
        captures(piece_of(enemy, FIRST), piece_of(kind, SECOND), rule_flags),
    )
