"""What tells Dōbutsu's variants apart: the board, the start, the switches and the steps.

Which pieces a game of Dōbutsu is played with.
"""

import hashlib
import json
import re
import shlex
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from retrozoo.core.errors import InvalidInputError, quote, unknown_name
from retrozoo.core.game import Game, RuleBook
from retrozoo.core.types import FIRST, RULE_FLAGS, SECOND, State, kind_of, piece_of
from retrozoo.games.dobutsu import rules
from retrozoo.games.dobutsu.rules import (
    CHICK,
    ELEPHANT,
    GIRAFFE,
    HANDS,
    HEN,
    NAMES,
    Steps,
    read_steps,
    write_steps,
)

MATERIAL_NAMES = ("chick", "elephant", "giraffe")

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
            if name not in MATERIAL_NAMES:
                raise unknown_name("handicap piece", name, MATERIAL_NAMES)
            if missing.count(name) > (most := self[MATERIAL_NAMES.index(name)]):
                has = (f"no {name}", f"only one {name}", f"only two {name}s")[most]
                raise InvalidInputError(f"the game has {has} to do without")
        return Material(
            *(n - missing.count(name) for name, n in zip(MATERIAL_NAMES, self, strict=True))
        )

    def missing_from(self, whole: "Material") -> Iterator[str]:
        for name, number, most in zip(MATERIAL_NAMES, self, whole, strict=True):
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


RULE_BOOK = RuleBook(
    rule_flags={
        "no-far-drop": rules.NO_FAR_DROP,
        "safe-try": rules.SAFE_TRY,
        "no-drops": rules.NO_DROPS,
        "no-try": rules.NO_TRY,
        "no-promotion": rules.NO_PROMOTION,
    },
    conflicts=(rules.SAFE_TRY | rules.NO_TRY,),
)
USUAL_STEPS = ((), *map(read_steps, ("fW", "F", "W", "K", "WfF")))  # by kind


@dataclass(frozen=True, repr=False)
class Variant:
    """A game of Dōbutsu's family. `load_variant` makes one, and checks it."""

    name: str
    start: str  # FEN, without its counters
    rule_flags: int = 0  # always on, beside those that a user adds
    steps: tuple[Steps, ...] = USUAL_STEPS  # by kind

    @cached_property
    def ranks(self) -> int:
        return self.start.count("/") + 1

    @cached_property
    def files(self) -> int:
        rank = self.start.partition("/")[0]
        return sum(int(each) if each.isdigit() else each.isalpha() for each in rank)

    @cached_property
    def squares(self) -> int:
        return self.files * self.ranks

    @cached_property
    def material(self) -> Material:
        """The pieces of the start."""
        return Material(*map(self.start.upper().count, "CEG"))

    @cached_property
    def is_built_in(self) -> bool:
        return BUILT_IN.get(self.name) == self

    @cached_property
    def definition(self) -> str:
        """The keys of its file as a line of JSON. Equal variants give the same text."""
        steps = {piece: write_steps(self.steps[kind]) for kind, piece in NAMES.items()}
        rule_flags = RULE_BOOK.name(self.rule_flags)
        return json.dumps(
            {"name": self.name, "start": self.start, "rules": rule_flags, "steps": steps}
        )

    @cached_property
    def stem(self) -> str:
        """Its part of a file's name, which changes whenever a user's definition does."""
        if self.is_built_in:
            return self.name
        letters = unicodedata.normalize("NFKD", self.name).encode("ascii", "ignore").decode()
        fingerprint = hashlib.sha256(self.definition.encode()).hexdigest()[:8]
        return "-".join([*re.findall("[a-z0-9]+", letters.lower()[:40]), fingerprint])

    def rule_flags_with(self, added: str | int) -> int:
        """Its own switches, and those of a rule set that a user adds."""
        rule_flags = self.rule_flags | (RULE_BOOK.parse(added) if isinstance(added, str) else added)
        if self.rule_flags and not RULE_BOOK.allows(rule_flags):
            RULE_BOOK.parse(RULE_BOOK.name(rule_flags))  # to say which two are at odds
        return rule_flags

    def new_state(self, rule_flags: int = 0) -> list[int]:
        """The state of its empty board."""
        state = list(self._empty_state)
        state[RULE_FLAGS] = rule_flags | self.rule_flags
        return state

    @cached_property
    def _empty_state(self) -> list[int]:
        return rules.empty_state(self.files, self.ranks, self.steps)

    @cached_property
    def own_slots(self) -> list[tuple[int, int]]:
        """Where a state tells the variant, and what it holds there."""
        return [(slot, entry) for slot, entry in enumerate(self._empty_state) if entry]

    def __hash__(self) -> int:
        return hash(self.start)  # every probe asks, and the steps are slow to hash

    def __str__(self) -> str:
        """What to write after --variant."""
        return self.name if self.is_built_in else shlex.quote(SOURCES.get(self, self.definition))

    def __repr__(self) -> str:
        return f"<Variant {self.name}: {self.start}>"


SOURCES: dict[Variant, str] = {}  # the file that each was last read from

STANDARD_VARIANT = Variant("3x4", "gle/1c1/1C1/ELG[] w")
BUILT_IN = {
    variant.name: variant
    for variant in (
        STANDARD_VARIANT,
        Variant("3x5", "gle/1c1/3/1C1/ELG[] w"),
        Variant("3x6", "gle/1c1/3/3/1C1/ELG[] w"),
    )
}


def is_usual_board(game: Game) -> bool:
    return (game.board.files, game.board.ranks) == (STANDARD_VARIANT.files, STANDARD_VARIANT.ranks)


def require_usual_board(game: Game, whose: str) -> None:
    """For the notations of programs that know no other."""
    if not is_usual_board(game):
        raise InvalidInputError(f"{whose} notation spells only the 3x4 board; use fen or sfen")
