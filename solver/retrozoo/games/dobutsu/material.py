"""Which pieces a game of Dōbutsu is played with."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from retrozoo.core.errors import InvalidInputError, quote, unknown_name
from retrozoo.core.scalar import FIRST, SECOND, State, kind_of, piece_of
from retrozoo.games.dobutsu.rules import CHICK, ELEPHANT, GIRAFFE, HANDS, HEN, SQUARES

NAMES = ("chick", "elephant", "giraffe")


class Material(NamedTuple):
    """How many there are of each piece but the lions, between both players."""

    chicks: int = 2
    elephants: int = 2
    giraffes: int = 2

    @classmethod
    def without(cls, names: Iterable[str]) -> "Material":
        """The full set less the pieces named; a name may come twice."""
        missing = [name.lower() for name in ([names] if isinstance(names, str) else names)]
        for name in missing:
            if name not in NAMES:
                raise unknown_name("handicap piece", name, NAMES)
            if missing.count(name) > 2:
                raise InvalidInputError(f"the game has only two {name}s to do without")
        return cls(*(2 - missing.count(name) for name in NAMES))

    def missing(self) -> Iterator[str]:
        for name, number in zip(NAMES, self, strict=True):
            yield from [name] * (2 - number)

    def __str__(self) -> str:
        return "LL" + "G" * self.giraffes + "E" * self.elephants + "C" * self.chicks


def parse_ownership(text: str) -> tuple[Material, Material]:
    """What the player to move and the opponent own, from text such as "GGEvECC"."""
    if sides := re.fullmatch("L?([CEG]*)L?VL?([CEG]*)L?", text.upper()):
        mover, opponent = (Material(*map(side.count, "CEG")) for side in sides.groups())
        if all(ours + theirs <= 2 for ours, theirs in zip(mover, opponent, strict=True)):
            return mover, opponent
    raise InvalidInputError(
        f"the material {quote(text)} should be like GGEvECC: at most two each of G, E and C"
    )


def count_pieces(state: State) -> tuple[int, int, int]:
    """The chicks (hens included), elephants and giraffes on the board and in both hands."""
    chicks, elephants, giraffes = _held(state, CHICK), _held(state, ELEPHANT), _held(state, GIRAFFE)
    for square in range(SQUARES):
        kind = kind_of(state[square])
        chicks += (kind == CHICK) | (kind == HEN)
        elephants += kind == ELEPHANT
        giraffes += kind == GIRAFFE
    return chicks, elephants, giraffes


def _held(state: State, kind: int) -> int:
    return int(state[HANDS + piece_of(kind, FIRST)] + state[HANDS + piece_of(kind, SECOND)])
