"""Which pieces a game of Dōbutsu is played with."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from retrozoo.core.errors import InvalidInputError, quote, unknown_name
from retrozoo.core.scalar import FIRST, SECOND, State, kind_of, piece_of
from retrozoo.games.dobutsu.pieces import CHICK, ELEPHANT, GIRAFFE, HEN
from retrozoo.games.dobutsu.rules import HANDS

NAMES = ("chick", "elephant", "giraffe")

_KINDS = bytes(map(kind_of, range(256)))


class Material(NamedTuple):
    """How many there are of each piece but the lions, between both players."""

    chicks: int = 2
    elephants: int = 2
    giraffes: int = 2

    def without(self, names: Iterable[str]) -> "Material":
        """This set less the pieces named; a name may come twice."""
        missing = [name.lower() for name in ([names] if isinstance(names, str) else names)]
        for name in missing:
            if name not in NAMES:
                raise unknown_name("handicap piece", name, NAMES)
            if missing.count(name) > (most := self[NAMES.index(name)]):
                has = (f"no {name}", f"only one {name}", f"only two {name}s")[most]
                raise InvalidInputError(f"the game has {has} to do without")
        return Material(*(n - missing.count(name) for name, n in zip(NAMES, self, strict=True)))

    def missing_from(self, whole: "Material") -> Iterator[str]:
        for name, number, most in zip(NAMES, self, whole, strict=True):
            yield from [name] * (most - number)

    def is_within(self, whole: "Material") -> bool:
        return all(number <= most for number, most in zip(self, whole, strict=True))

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
    kinds = bytes(state[:HANDS]).translate(_KINDS)
    first, second = HANDS + piece_of(0, FIRST), HANDS + piece_of(0, SECOND)
    return (
        kinds.count(CHICK) + kinds.count(HEN) + state[first + CHICK] + state[second + CHICK],
        kinds.count(ELEPHANT) + state[first + ELEPHANT] + state[second + ELEPHANT],
        kinds.count(GIRAFFE) + state[first + GIRAFFE] + state[second + GIRAFFE],
    )
