"""Which animals are on the board, written as `ERvLT`."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.scalar import FIRST, SECOND, State, piece_of
from retrozoo.games.jungle.position import GAME
from retrozoo.games.jungle.rules import ALIVE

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
